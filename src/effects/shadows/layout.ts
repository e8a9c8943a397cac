/** The GPU memory layout of shadows. The build generates part of package::effects::layout from these tables. */
import type { StructMembers } from '../../gpu/layout.js';

/** A tile of level n is a square of 2^n texels per side. This is the minimum level. */
export const MIN_TILE_LEVEL = 3;

/** A face's tile in the atlas. */
export const SHADOW_TILE = {
  /** The tile's origin, in units of 2^MIN_TILE_LEVEL texels. */
  x: 11,
  y: 11,
  /** log2 of the factor by which the face is downscaled from the shadow's full resolution. */
  downscaleShift: 4,
  isRendered: 1,
};

/** The largest texel coordinates of a full-resolution face: `width - 1` and `height - 1`. */
export const SHADOW_RESOLUTION = { maxX: 16, maxY: 16 };

export const AREA_SHAPES = { rect: 1, disc: 2, sphere: 3 };

export const SHADOW_WORD = {
  isCube: 1,
  /** Whether a tap compares one texel instead of blending four comparisons. */
  isNearest: 1,
  /** Whether the taps form a square grid instead of a spiral on a disc. */
  isGrid: 1,
  /** Whether visibility is remapped to sharpen the penumbra, as in a variance shadow map. */
  isVariance: 1,
  /** The total number of taps. */
  tapCount: 10,
  /** One of `AREA_SHAPES`, or 0 for a point or spot light. */
  areaShape: 2,
  /** A 16-bit unorm. */
  strength: 16,
};

/**
 * A shadow's entry in the table buffer: the shadow camera that its faces were rendered with, and its sampling
 * parameters.
 */
export const SHADOW_ENTRY = {
  /** The light's world position is `positionHigh + positionLow`: an f32 and its rounding error. */
  positionHigh: 'vec3f',
  shadowWord: 'u32',
  positionLow: 'vec3f',
  resolution: 'u32',
  /** The filter radius in x and y, in the face's normalized device coordinates. */
  filterRadius: 'vec2f',
  /** The comparison value for a point at depth z in its face is `depthScale / z + depthOffset`. */
  depthScale: 'f32',
  depthOffset: 'f32',
  /** The angle from the light, in radians, over which a sloped surface must not shadow itself. */
  slopeBiasAngle: 'f32',
  /** The maximum distance by which f32 rounding may have displaced the casters. */
  roundingError: 'f32',
  /** The distance by which the sample point is offset along the surface normal. */
  normalBias: 'f32',
  /** Points beyond this depth are unshadowed. */
  far: 'f32',
  /** The `ShadowTile` of the +x, +y, +z and -x, -y, -z faces. A single-face shadow uses `positiveTiles.z`. */
  positiveTiles: 'vec3u',
  negativeTiles: 'vec3u',
  /** The fraction of `filterRadius` that the casters' slope bias does not cover. */
  unbiasedFraction: 'f32',
  /** World-space axes of a single-face shadow. `right` and `down` are scaled so that the edges are at x/z, y/z = ±1. */
  right: 'vec3f',
  down: 'vec3f',
  forward: 'vec3f',
  /** Parameters for an adapter whose shader implements its own filter. */
  engineWord: 'u32',
  engineTerms: 'vec4f',
} satisfies StructMembers;
