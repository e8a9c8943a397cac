/** The fog's uniform. The build generates the WGSL module package::fog::layout from these tables. */
import { computeStructLayout, type StructMembers } from '../gpu/layout.js';

export const WORKGROUP_SIDE = 8;
export const MAX_SUN_CASCADES = 4;
export const WORDS_PER_CASCADE = 16;

/** The first members are `FogSettings`. The others are set by the engine adapters. */
export const FOG_MEMBERS = {
  albedo: 'vec3f',
  density: 'f32',
  up: 'vec3f',
  anisotropy: 'f32',
  heightFalloff: 'f32',
  baseHeight: 'f32',
  maxDistance: 'f32',
  effectSamples: 'f32',
  /** Pixels per texel of the reduced resolution, along each axis. */
  texelSize: 'u32',
  isDepthReversed: 'u32',
  /** 1 if the first row of the scene's textures is the view's last. */
  isFlipped: 'u32',
  /** Illuminance in addition to the set's `ambient`. */
  ambient: 'vec3f',
  sunShadowStrength: 'f32',
  /** The unit vector toward the sun, in view space. */
  sunDirection: 'vec3f',
  sunIlluminance: 'vec3f',
  /** If `logarithmicOctaves` is nonzero, the stored depth is log2(depth / logarithmicNear) / logarithmicOctaves. */
  logarithmicNear: 'f32',
  logarithmicOctaves: 'f32',
  /** For each cascade: three matrix rows from view space to (u, v, depth), and its rectangle in the texture. */
  sunCascades: ['array<vec4f>', WORDS_PER_CASCADE * MAX_SUN_CASCADES],
} satisfies StructMembers;

export const FOG = computeStructLayout(FOG_MEMBERS);
export const SUN_CASCADES_INDEX = FOG.offsets.sunCascades / 4;
