import { type Bindings, READ_ONLY } from '../gpu/layout.js';

export const EFFECT_BINDINGS = {
  clusteredCookies: ['texture_2d<f32>', { texture: {} }],
  clusteredCookies_sampler: ['sampler', { sampler: {} }],
  clusteredTables: ['array<vec4u>', READ_ONLY],
  clusteredShadows: ['texture_depth_2d', { texture: { sampleType: 'depth' } }],
  clusteredShadows_sampler: ['sampler_comparison', { sampler: { type: 'comparison' } }],
} satisfies Bindings;
