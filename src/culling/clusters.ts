import { requireEncoder, throwInvalidArgument } from '../common/errors.js';
import type { ComputeProgram } from '../gpu/compute-program.js';
import { submitCommands } from '../gpu/device.js';
import { createLayoutEntries } from '../gpu/layout.js';
import { type AnySet, ItemSet } from '../sets/item-set.js';
import type { Schema } from '../sets/schema.js';
import { writeCamera } from './camera.js';
import { CASCADE_COUNT, COUNTERS, createShadingBindings, type RecordLayout, VIEW } from './layout.js';
import { type ClustersOptions, readClusterOptions } from './options.js';
import {
  type AnyPassName,
  computeItemsPerThread,
  type DispatchPlan,
  encodeDispatches,
  getPassNames,
  isSmallSetSize,
  type PassBindings,
  planDispatches,
} from './passes.js';
import { type EntryPoint, getBindGroupLayouts, getCullingProgram, getShadingVisibility } from './pipelines.js';
import { BYTES_PER_BLOCK } from './sizes.js';
import { computeListStats, PassTimer, type ViewStats } from './stats.js';
import { type ClusterView, MAX_SIZE_PX } from './view.js';
import type { ViewBuffers } from './view-buffers.js';
import { ViewMemory } from './view-memory.js';

/** @internal A type of item to cull: lights or volumes. The passes use only an item's bounds and id. */
export interface ItemType {
  /** The name of the `Clusters` subclass, for error messages. */
  name: string;
  schema: Pick<Schema, 'owner' | 'noun'>;
  recordLayout: RecordLayout;
  /** The WGSL of the passes, linked with this item type's `readItem`, `writeRecords` and `loadBounds`. */
  passesWgsl: string;
}

/** @internal Compiles the culling and upload pipelines of a set without blocking the page or the GPU. */
export async function compileAsync(
  { device, uploader }: AnySet,
  { passesWgsl, recordLayout }: ItemType,
): Promise<void> {
  await Promise.all([getCullingProgram(device, passesWgsl, recordLayout).compileAsync(), uploader.compileAsync()]);
}

/** The per-cluster item lists of one set for one view. */
export class Clusters {
  /** Whether `readStats` reports `passMs`. Requires the device feature `timestamp-query`. */
  timing: boolean;
  /** @internal Whether the items' lengths and angles are in view space. If so, the view matrix need not be rigid. */
  usesViewSpaceUnits = false;
  /** @internal */
  readonly set: AnySet;
  readonly #itemType: ItemType;
  readonly #memory: ViewMemory;
  /** `binSmallSet` does not support a fixed grid, and needs at least one block per cascade. */
  readonly #allowsSmallSet: boolean;
  readonly #program: ComputeProgram<EntryPoint>;
  readonly #passNames: readonly AnyPassName[];
  #plan: DispatchPlan | undefined;
  #timer: PassTimer | undefined;
  /** The `width * height` of the last encoded view. */
  #pixelCount = 0;
  #isDestroyed = false;

  /** @internal */
  constructor(device: GPUDevice, set: AnySet, itemType: ItemType, options: ClustersOptions) {
    const { name: call, schema } = itemType;
    const { maxListBytes, fixedTileShift, fixedSliceGroups, timing } = readClusterOptions(call, options);
    if (!(set instanceof ItemSet && set.schema === schema)) {
      throwInvalidArgument(call, `${schema.noun}s`, set, `expected a ${schema.owner}`);
    }
    if (set.device !== device)
      throwInvalidArgument(call, 'device', device, `expected the device of the ${schema.owner}`);
    set.assertAlive(call);

    this.timing = timing;
    this.set = set;
    this.#itemType = itemType;
    this.#program = getCullingProgram(device, itemType.passesWgsl, itemType.recordLayout);
    this.#passNames = getPassNames(itemType.recordLayout);
    this.#memory = new ViewMemory(set, itemType.recordLayout, maxListBytes);
    this.#allowsSmallSet = !fixedTileShift && !fixedSliceGroups && maxListBytes >= CASCADE_COUNT * BYTES_PER_BLOCK;
    this.#memory.words[VIEW.offsets.fixedTileShift] = fixedTileShift;
    this.#memory.words[VIEW.offsets.fixedSliceGroups] = fixedSliceGroups;
  }

  /** The layout of `bindGroup`, constant per device. Visible to every stage that can read storage buffers. */
  get bindGroupLayout(): GPUBindGroupLayout {
    return getBindGroupLayouts(this.set.device).shading;
  }

  /** Read `bindGroup` after each `encode`: it is a new object whenever the buffers have been reallocated. */
  get bindGroup(): GPUBindGroup {
    this.assertAlive('bindGroup');
    return this.#exposeBuffers().shadingBindGroup;
  }

  /** @internal The record and index buffers, for an adapter that reads this property after every `encode`. */
  get buffers(): GPUBuffer[] {
    return this.#memory.current.buffers;
  }

  /** @internal */
  get hasEncoded(): boolean {
    return this.#pixelCount > 0;
  }

  /** The two entries for a custom bind group layout, at bindings `first` and `first + 1`. */
  layoutEntries(first = 0, visibility = getShadingVisibility(this.set.device)): GPUBindGroupLayoutEntry[] {
    return createLayoutEntries(createShadingBindings(''), visibility, first);
  }

  /** The two entries for a custom bind group, or for `layout: 'auto'`. The buffers change when `bindGroup` does. */
  bindGroupEntries(first = 0): { binding: number; resource: { buffer: GPUBuffer } }[] {
    this.assertAlive('bindGroupEntries');
    return this.#exposeBuffers().buffers.map((buffer, offset) => ({ binding: first + offset, resource: { buffer } }));
  }

  /** Compiles the culling pipelines in the background. Otherwise the first `encode` on a device compiles them. */
  async compileAsync(): Promise<void> {
    this.assertAlive('compileAsync');
    await compileAsync(this.set, this.#itemType);
  }

  /** Records the culling passes for the camera `frame`. Later passes read the result, until the next `encode`. */
  encode(encoder: GPUCommandEncoder, frame: ClusterView): void {
    const call = this.assertAlive('encode');
    requireEncoder(call, encoder);
    if (!frame) throwInvalidArgument(call, 'the view', frame, 'expected { view, projection, width, height }');
    const width = requirePixelSize(call, 'width', frame.width);
    const height = requirePixelSize(call, 'height', frame.height);
    // Skip validation for an empty view, whose aspect ratio usually puts NaN in `frame.projection`.
    if (width === 0 || height === 0) return;

    this.set.observer?.beforeEncode();
    // A width or height below 1 is culled as 1 pixel.
    writeCamera(call, this.#memory.floats, frame, Math.max(width, 1), Math.max(height, 1), this.usesViewSpaceUnits);
    this.#pixelCount = width * height;
    this.#encodeCulling(encoder);
  }

  /** Returns the buffers for the caller to bind. After an eviction, first culls again with the last camera. */
  #exposeBuffers(): ViewBuffers {
    if (this.#memory.isEvicted) submitCommands(this.set.device, (encoder) => this.#encodeCulling(encoder));
    return this.#memory.exposeBuffers();
  }

  /** Records the passes for the camera that `writeCamera` last wrote to `#memory`. */
  #encodeCulling(encoder: GPUCommandEncoder): void {
    const { device, idLimit, uploader } = this.set;
    const { words, floats, resources } = this.#memory;
    words[VIEW.offsets.idLimit] = idLimit;
    words[VIEW.offsets.itemsPerThread] = computeItemsPerThread(idLimit);
    words[VIEW.offsets.isSmallSet] = Number(this.#isSmallSet);
    this.writeSettings?.(words, floats, VIEW.offsets.settings);

    if (this.timing && device.features.has('timestamp-query'))
      this.#timer ??= new PassTimer(device, resources, this.#passNames);
    // Compile every pipeline now, so that no later change to the set compiles one.
    this.#program.compile();
    uploader.compile();
    this.#memory.encode(encoder, this.#pixelCount, this.#encodePasses);
    if (this.timing) this.#timer?.resolve(encoder);
  }

  readonly #encodePasses = (encoder: GPUCommandEncoder, bindings: PassBindings, poolBlocks: number): void => {
    const { idLimit } = this.set;
    const isSmallSet = this.#isSmallSet;
    let plan = this.#plan;
    if (plan?.idLimit !== idLimit || plan.poolBlocks !== poolBlocks || plan.isSmallSet !== isSmallSet)
      plan = this.#plan = planDispatches(this.#passNames, idLimit, poolBlocks, isSmallSet);
    const pipelines = this.#program.compile();
    if (this.timing && this.#timer) this.#timer.encodePasses(encoder, pipelines, bindings, plan);
    else encodeDispatches(encoder, pipelines, bindings, plan.dispatches);
  };

  get #isSmallSet(): boolean {
    return this.#allowsSmallSet && isSmallSetSize(this.set);
  }

  /** Frees the view's GPU memory. First submit every encoder that references the view. */
  destroy(): void {
    this.#isDestroyed = true;
    this.#memory.resources.destroy();
  }

  /** @internal Writes the item type's `settings` member of the header, starting at word `offset`. */
  protected writeSettings?(words: Uint32Array, floats: Float32Array, offset: number): void;

  /** @internal */
  protected async readViewStats(): Promise<{ view: ViewStats; visible: number; global: number; setBytes: number }> {
    this.assertAlive('readStats');
    const timer = this.timing ? this.#timer : undefined;
    const poolBlocks = this.#memory.isEvicted ? 0 : this.#memory.current.poolBlocks;
    const { counters, extras } = await this.#memory.read(timer ? [timer.results] : []);
    const view = {
      ...computeListStats(counters),
      usedListBytes: counters[COUNTERS.requestedBlocks] * BYTES_PER_BLOCK,
      listBytes: poolBlocks * BYTES_PER_BLOCK,
      viewBytes: this.#memory.resources.bytes,
      ...(timer && { passMs: timer.parseMilliseconds(extras[0]) }),
    };
    const setBytes = this.set.uploader.bytes + this.set.timeline.bytes;
    return { view, visible: counters[COUNTERS.visibleCount], global: counters[COUNTERS.globalCount], setBytes };
  }

  /** @internal Throws if this view or its set is destroyed. Returns "<class>.<method>" for error messages. */
  protected assertAlive(method: string): string {
    const call = `${this.#itemType.name}.${method}`;
    if (this.#isDestroyed) throw new Error(`${call}: the ${this.#itemType.name} has been destroyed`);
    this.set.assertAlive(call);
    return call;
  }
}

function requirePixelSize(call: string, field: string, value: number): number {
  const isValid = typeof value === 'number' && value >= 0 && value <= MAX_SIZE_PX;
  return isValid
    ? value
    : throwInvalidArgument(call, field, value, `expected a number from 0 to ${MAX_SIZE_PX} pixels`);
}
