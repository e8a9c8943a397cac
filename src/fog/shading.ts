/** The declarations that shaders/fog/host.wgsl lists, and the bindings of the fog's own bind group. */
import effectsCode from '../../shaders/fog/effects.wgsl?linked';
import densityCode from '../../shaders/volumes/fog-density.wgsl?linked';
import volumesCode from '../../shaders/volumes/shade.wgsl?linked';
import { createShadingBindings } from '../culling/layout.js';
import type { Bindings } from '../gpu/layout.js';
import { replacePrefix } from '../gpu/wgsl.js';
import { FOG } from './layout.js';

/** The parts of the fog's WGSL that differ between the core library and the Babylon.js adapter. */
export interface FogHost {
  /** A WGSL expression for the `fogIntensity` of light `id`. */
  intensity: string;
  /** A WGSL expression for the cookie's color, of `light`, `frame` and `position`. */
  cookie: string;
}

export const DEFAULT_FOG_HOST: FogHost = {
  intensity: 'clusteredFogIntensity(id)',
  cookie: 'clusteredComputeCookie(light, frame, position)',
};

export interface FogFeatures {
  hasEffects: boolean;
  hasVolumes: boolean;
  /** The number of cascades of the sun's shadow, or 0. */
  sunCascadeCount: number;
  isSunArray: boolean;
}

/** Distinguishes the fog's volumes from others that the same shader reads. */
const VOLUME_PREFIX = 'clusteredFog';

export const UNFILTERED = { sampleType: 'unfilterable-float' } as const;

const NO_EFFECTS = `fn clusteredFogBeginEffects(id: u32, origin: vec3f, direction: vec3f, end: f32) {}
fn clusteredFogSampleEffects(light: ClusteredLight, position: vec3f, distance: f32) -> vec3f { return vec3f(1.0); }`;
const NO_VOLUMES =
  'fn clusteredFogVolumeFindSegment(origin: vec3f, direction: vec3f, start: f32, end: f32) -> vec2f { return vec2f(end, 0.0); }';

const getSunNames = (count: number): string[] => Array.from({ length: count }, (_, index) => `clusteredFogSun${index}`);

/** The uniform, then the volumes' two buffers, then the shadow map of each of the sun's cascades. */
export function createFogBindings({ hasVolumes, sunCascadeCount, isSunArray }: FogFeatures): Bindings {
  const sunBinding: Bindings[string] = isSunArray
    ? ['texture_2d_array<f32>', { texture: { ...UNFILTERED, viewDimension: '2d-array' } }]
    : ['texture_2d<f32>', { texture: UNFILTERED }];
  return {
    clusteredFogSettings: [`array<vec4u, ${FOG.wordCount / 4}>`, { buffer: {} }],
    ...(hasVolumes && createShadingBindings(`${VOLUME_PREFIX}Volume`)),
    ...Object.fromEntries(getSunNames(sunCascadeCount).map((name) => [name, sunBinding])),
  };
}

export function createFogHostFunctions(features: FogFeatures, { intensity, cookie }: FogHost): string {
  const { hasEffects, hasVolumes, sunCascadeCount, isSunArray } = features;
  const sunCases = getSunNames(sunCascadeCount).map((name, index) => {
    const texel = `vec2u(uv * vec2f(textureDimensions(${name})))${isSunArray ? ', cascade' : ''}`;
    return `if (cascade == ${index}u) { return textureLoad(${name}, ${texel}, 0).x; }`;
  });
  return [
    `fn clusteredFogLoadIntensity(id: u32) -> f32 { return ${intensity}; }`,
    hasEffects
      ? `${effectsCode}fn clusteredFogSampleCookie(light: ClusteredLight, frame: ClusteredFrame, position: vec3f) -> vec3f { return ${cookie}; }`
      : NO_EFFECTS,
    hasVolumes ? replacePrefix(volumesCode + densityCode, VOLUME_PREFIX) : NO_VOLUMES,
    `const CLUSTERED_FOG_SUN_CASCADE_COUNT = ${sunCascadeCount}u;`,
    `fn clusteredFogLoadSunDepth(uv: vec2f, cascade: u32) -> f32 { ${sunCases.join('')} return 0.0; }\n`,
  ].join('\n');
}
