import { BoundsIndex, sumMagnitudes } from '../../effects/shadows/bounds-index.js';
import { BOUNDS_SIZE, type Frustum } from '../../effects/shadows/frustum.js';
import { transformBounds } from './bounds.js';
import type { DrawRange } from './draw-range.js';

/** The static index is rebuilt when more than this fraction of the ids are dynamic. */
const MAX_DYNAMIC_FRACTION = 1 / 4;

/** The geometry of a caster instance. `bounds` is in object space. */
export interface CasterGeometry {
  bounds: ArrayLike<number>;
  /** Undefined unless the caster is batchable: only the engine can draw other casters. */
  drawRanges: DrawRange[] | undefined;
  /** The skeleton's column-major matrices, if `drawRanges` have an `influenceCount`. They are read when drawing. */
  boneMatrices?: Float32Array;
}

/** Caster instances in world space, with a spatial index. An instance is a whole mesh, or one instance of a mesh. */
export class InstanceStore<Owner> {
  /**
   * Parallel arrays indexed by id. `bounds` has a stride of `BOUNDS_SIZE`, and `matrices` a stride of 16. A free id has
   * a `layers` of 0.
   */
  readonly bounds: number[] = [];
  readonly matrices: number[] = [];
  readonly owners: (Owner | undefined)[] = [];
  readonly drawRanges: CasterGeometry['drawRanges'][] = [];
  readonly boneMatrices: CasterGeometry['boneMatrices'][] = [];
  readonly layers: number[] = [];
  readonly #freeIds: number[] = [];

  /** Instances that were set since `#staticIndex` was built are dynamic, and are found through `#dynamicIndex`. */
  #staticIndex = new BoundsIndex(this.bounds, []);
  #dynamicIndex: BoundsIndex | undefined;
  #dynamicIds: number[] = [];
  readonly #isDynamic: boolean[] = [];

  /** Adds an instance with the world matrix `matrix`, or replaces `existingId` if it is defined. Returns the id. */
  set(
    existingId: number | undefined,
    owner: Owner,
    geometry: CasterGeometry,
    matrix: ArrayLike<number>,
    layers: number,
  ): number {
    const id = existingId ?? this.#freeIds.pop() ?? this.owners.length;
    const offset = id * BOUNDS_SIZE;
    for (let i = 0; i < 16; i++) this.matrices[16 * id + i] = matrix[i];
    // `transformBounds` writes out of order, so fill sequentially first to keep the growing array packed.
    for (let i = offset; i < offset + BOUNDS_SIZE; i++) this.bounds[i] = 0;
    transformBounds(geometry.bounds, matrix, this.bounds, offset);
    // A GPU discards triangles with NaN vertices, so an instance with NaN bounds casts no shadow.
    this.layers[id] = Number.isNaN(sumMagnitudes(this.bounds, offset)) ? 0 : layers;
    this.owners[id] = owner;
    this.drawRanges[id] = geometry.drawRanges;
    this.boneMatrices[id] = geometry.boneMatrices;
    if (!this.#isDynamic[id]) this.#dynamicIds.push(id);
    this.#isDynamic[id] = true;
    this.#dynamicIndex = undefined;
    return id;
  }

  remove(id: number): void {
    this.layers[id] = 0;
    this.owners[id] = this.drawRanges[id] = this.boneMatrices[id] = undefined;
    this.#freeIds.push(id);
  }

  /**
   * Returns whether `predicate` is true for some instance that intersects `frustum` and shares a bit with `layerMask`.
   * Stops at the first match.
   */
  some(frustum: Frustum, layerMask: number, predicate: (id: number) => boolean): boolean {
    const [layers, isDynamic] = [this.layers, this.#isDynamic];
    if (this.#dynamicIds.length > MAX_DYNAMIC_FRACTION * layers.length) {
      this.#staticIndex = this.createIndex((id) => layers[id] !== 0);
      this.#dynamicIds = [];
      this.#dynamicIndex = undefined;
      isDynamic.fill(false);
    }
    this.#dynamicIndex ??= new BoundsIndex(this.bounds, this.#dynamicIds);
    return (
      this.#staticIndex.some(frustum, (id) => (layers[id] & layerMask) !== 0 && !isDynamic[id] && predicate(id)) ||
      this.#dynamicIndex.some(frustum, (id) => (layers[id] & layerMask) !== 0 && predicate(id))
    );
  }

  createIndex(isIncluded: (id: number) => boolean): BoundsIndex {
    const ids: number[] = [];
    for (let id = 0; id < this.layers.length; id++) if (isIncluded(id)) ids.push(id);
    return new BoundsIndex(this.bounds, ids);
  }
}
