/** A range of a batchable caster's triangles. Their depth depends on no material, so the library can draw them. */
export interface DrawRange {
  /** `first` and `count` are in indices, or in vertices for a non-indexed geometry. */
  first: number;
  count: number;
  /** Front faces are counter-clockwise. */
  cullMode: GPUCullMode;
  slopeBias: number;
  /**
   * If set, an area light's shadow draws both sides, with this bias. A map of back faces leaks at the base of a wall, and
   * no engine has an area shadow to match.
   */
  twoSidedSlopeBias?: number;
  /** The number of bones that deform each vertex, from 1 to `MAX_INFLUENCE_COUNT`. Default: the caster is rigid. */
  influenceCount?: number;
  /** Makes the engine upload the geometry, and returns its buffers. */
  upload(): GeometryBuffers;
}

export const MAX_INFLUENCE_COUNT = 4;

/** One attribute of a geometry's vertices. */
export interface VertexStream {
  buffer: GPUBuffer;
  /** The byte offset of the first vertex in `buffer`. Default: 0. */
  start?: number;
  arrayStride: number;
  offset: number;
  format: GPUVertexFormat;
}

export interface GeometryBuffers {
  /** The positions, and for a range with an `influenceCount` also the bone indices and the bone weights. */
  streams: VertexStream[];
  indices: GPUBuffer | undefined;
  indexFormat: GPUIndexFormat;
}
