import type { DrawRange, GeometryBuffers } from './draw-range.js';

/**
 * Limits the cache for a geometry whose draw range changes every frame. A batched mesh may have tens of thousands of
 * ranges.
 */
const MAX_RANGES_PER_GEOMETRY = 65536;

/** Interns the draw ranges of batched casters, so that meshes which share a geometry are drawn by one instanced call. */
export class DrawRangeCache<Geometry extends object> {
  readonly #upload: (geometry: Geometry, isIndexed: boolean, isSkinned: boolean) => GeometryBuffers;
  readonly #rangesByGeometry = new WeakMap<Geometry, Map<string, DrawRange>>();

  /** `upload` makes the engine upload a geometry, and returns its buffers. */
  constructor(upload: (geometry: Geometry, isIndexed: boolean, isSkinned: boolean) => GeometryBuffers) {
    this.#upload = upload;
  }

  get(geometry: Geometry, isIndexed: boolean, range: Omit<DrawRange, 'upload'>): DrawRange {
    const ranges = this.#rangesByGeometry.get(geometry) ?? new Map<string, DrawRange>();
    this.#rangesByGeometry.set(geometry, ranges);
    if (ranges.size > MAX_RANGES_PER_GEOMETRY) ranges.clear();
    const key = `${isIndexed} ${range.first} ${range.count} ${range.cullMode} ${range.slopeBias} ${range.influenceCount}`;
    if (!ranges.has(key))
      ranges.set(key, { ...range, upload: () => this.#upload(geometry, isIndexed, !!range.influenceCount) });
    return ranges.get(key) as DrawRange;
  }
}
