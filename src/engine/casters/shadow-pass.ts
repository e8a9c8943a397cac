import type { ShadowPlan } from '../../effects/shadows/atlas.js';
import { beginShadowPass, clearTiles } from '../../effects/shadows/depth-texture.js';
import type { Face } from '../../effects/shadows/shadow.js';
import { submitCommands } from '../../gpu/device.js';
import type { CasterBatcher } from './caster-batcher.js';
import { type CasterFilter, passesFilter } from './caster-filter.js';
import type { Caster } from './caster-tracker.js';
import type { DrawRange } from './draw-range.js';
import type { InstanceStore } from './instance-store.js';
import type { InstanceTracker } from './instance-tracker.js';

/**
 * The pair buffer's capacity is a power of two, and 2^20 pairs take 72 MiB. The margin of 2^10 is for the draw ranges
 * of the last instance. Beyond this limit the engine draws whole meshes, which needs no per-instance memory.
 */
const MAX_PAIRS = 2 ** 20 - 2 ** 10;

/** Everything that one render draws into the shadow atlas, in a single depth-only pass. */
export class ShadowPass<Mesh> {
  readonly plan: ShadowPlan;
  readonly atlas: GPUTexture;
  /** The casters that the engine must draw, each with the faces that it intersects. */
  readonly engineCasters = new Map<Mesh, Face[]>();
  readonly #device: GPUDevice;
  readonly #batcher: CasterBatcher;

  /** `getFilter` returns the caster filter for the shadow of light `id`. */
  constructor(
    device: GPUDevice,
    plan: ShadowPlan,
    atlas: GPUTexture,
    store: InstanceStore<Caster<Mesh>>,
    batcher: CasterBatcher,
    getFilter: (id: number) => CasterFilter,
  ) {
    this.plan = plan;
    this.atlas = atlas;
    this.#device = device;
    this.#batcher = batcher;
    batcher.clear();
    const faceIndicesByCaster = new Map<Caster<Mesh>, number[]>();
    for (const [faceIndex, face] of plan.faces.entries()) {
      const filter = getFilter(face.shadow.id);
      store.some(face.frustum, filter.layers, (id) => {
        const caster = store.owners[id] as Caster<Mesh>;
        if (!passesFilter(filter, caster.mesh, store.layers[id])) return false;
        if (caster.instances) appendToList(faceIndicesByCaster, caster, faceIndex);
        else if (!this.#addToBatch(store, id, faceIndex)) appendToList(this.engineCasters, caster.mesh, face);
        return false;
      });
    }
    for (const [caster, faceIndices] of faceIndicesByCaster) {
      const instances = caster.instances as InstanceTracker;
      const maxInstanceCount = instances.prepareCulling(faceIndices.length);
      for (const faceIndex of faceIndices) {
        const ids = instances.findInFrustum(plan.faces[faceIndex].frustum, maxInstanceCount);
        if (!ids?.every((id) => this.#addToBatch(instances.store, id, faceIndex)))
          appendToList(this.engineCasters, caster.mesh, plan.faces[faceIndex]);
      }
    }
  }

  /**
   * Clears the faces' tiles and draws the batched casters into the engine's `pass`, which then draws `engineCasters`.
   * `pass` must begin by clearing the atlas to 0 if `plan.clearsAtlas` is true, and otherwise by loading it.
   */
  drawBatchedCasters(pass: GPURenderPassEncoder): void {
    clearTiles(this.#device, pass, this.plan);
    this.#batcher.draw(pass, this.plan.faces, this.atlas);
  }

  /** Encodes and submits a pass that draws only the batched casters. */
  submit(): void {
    submitCommands(this.#device, (encoder) => {
      const pass = beginShadowPass(encoder, this.atlas, this.plan.clearsAtlas);
      this.drawBatchedCasters(pass);
      pass.end();
    });
  }

  /** Adds instance `id` to the batcher. Returns false, and adds nothing, if the engine must draw it. */
  #addToBatch<Owner>(store: InstanceStore<Owner>, id: number, faceIndex: number): boolean {
    const ranges = store.drawRanges[id];
    if (!ranges || this.#batcher.pairCount >= MAX_PAIRS) return false;
    const { frustum, shadow } = this.plan.faces[faceIndex];
    for (const range of ranges)
      this.#batcher.add(shadow.areaShape ? getAreaRange(range) : range, store, id, faceIndex, frustum);
    return true;
  }
}

const areaRanges = new WeakMap<DrawRange, DrawRange>();

/** Returns the variant of `range` for an area light's shadow. The batcher groups pairs by the identity of their range. */
function getAreaRange(range: DrawRange): DrawRange {
  const { twoSidedSlopeBias: slopeBias } = range;
  if (slopeBias === undefined) return range;
  if (!areaRanges.has(range)) areaRanges.set(range, { ...range, cullMode: 'none', slopeBias });
  return areaRanges.get(range) as DrawRange;
}

function appendToList<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}
