import { computeStructLayout, type StructMembers } from '../../gpu/layout.js';

/**
 * The vertex attributes of one (caster instance, face) pair, which is one instance of a draw. The build generates the
 * WGSL module package::engine::layout from this table.
 */
export const PAIR = {
  /** The matrix rows that transform an object-space position to x, y and w in the face's clip space. z is `near`. */
  rowX: 'vec4f',
  rowY: 'vec4f',
  rowW: 'vec4f',
  /** The center and half size of the face's viewport, in the atlas's clip space. */
  tileCenter: 'vec2f',
  halfSize: 'vec2f',
  near: 'f32',
  /** The index of a skinned instance's first matrix in the bone texture. */
  firstBone: 'f32',
} satisfies StructMembers;

export const PAIR_OFFSETS = computeStructLayout(PAIR).offsets;
/** A vertex buffer's stride needs no padding. */
export const PAIR_WORDS = PAIR_OFFSETS.firstBone + 1;
/** The shader locations before this one are for the geometry's streams. */
export const FIRST_PAIR_LOCATION = 3;

/** The matrices in one row of the bone texture. The smallest limit of 4,096 rows then holds a million bones. */
export const BONES_PER_ROW = 256;
