import { createBindGroup, createStorageBuffer, getMaxStorageBytes } from '../gpu/device.js';
import { roundUp } from '../gpu/layout.js';
import { UNIFORM_SLOT_BYTES } from '../gpu/timeline.js';
import type { SetBuffer } from '../sets/upload.js';
import {
  BLOCK_SIZE,
  CASCADE_COUNT,
  CELLS_PER_BLOCK,
  countRecordsPerItem,
  findRecordsInUse,
  ITEM_RECORDS_INDEX,
  JOBS_PER_BLOCK,
  type RecordLayout,
  VIEW,
} from './layout.js';
import { getBindGroupLayouts } from './pipelines.js';

/**
 * A view's item capacity exceeds its set's by this much, so that a stale bind group can still be updated after the set
 * grows.
 */
const EXTRA_ITEM_CAPACITY = 8192;
/** A storage binding's offset must be a multiple of 256 bytes. */
const ALIGNMENT_WORDS = 64;
/** WebGPU quotes this label in the validation error for a pass that references a destroyed buffer. */
const BUFFER_LABEL = 'clusters (read bindGroup after each encode, and record bundles again when it is a new object)';

/** An upper bound on the index buffer's bytes outside the pool: the item lists, padding and one cell per cascade. */
export function computeMaxBytesOutsidePool({ capacity }: SetBuffer): number {
  return 4 * (2 * (capacity + EXTRA_ITEM_CAPACITY) + 2 * ALIGNMENT_WORDS + 2 * CASCADE_COUNT);
}

/** The record and index buffers for one set buffer and one pool size. layout.ts shows their contents. */
export class ViewBuffers {
  readonly items: SetBuffer;
  readonly poolBlocks: number;
  readonly buffers: [records: GPUBuffer, indices: GPUBuffer];
  readonly shadingBindGroup: GPUBindGroup;
  /** Whether the application has received these buffers, through `bindGroup` or `bindGroupEntries`. */
  isExposed = false;
  readonly #device: GPUDevice;
  readonly #layout: RecordLayout;
  readonly #recordsInUse: boolean[];
  readonly #offsets: Record<'listsEnd' | 'poolOffset' | 'ownersOffset' | 'cellsOffset', number>;
  #passBindings: { items: SetBuffer; uniforms: GPUBuffer; bindGroup: GPUBindGroup } | undefined;

  constructor(device: GPUDevice, layout: RecordLayout, items: SetBuffer, poolBlocks: number) {
    this.items = items;
    this.poolBlocks = poolBlocks;
    this.#device = device;
    this.#layout = layout;
    this.#recordsInUse = findRecordsInUse(layout, items.names);
    const listsEnd = items.capacity + EXTRA_ITEM_CAPACITY;
    // Align the pool to `BLOCK_SIZE` slots, so that no two blocks share a cache line.
    const poolOffset = roundUp(listsEnd + JOBS_PER_BLOCK * poolBlocks, BLOCK_SIZE);
    const ownersOffset = poolOffset + BLOCK_SIZE * poolBlocks;
    const cellsOffset = roundUp(2 * (ownersOffset + poolBlocks), ALIGNMENT_WORDS);
    this.#offsets = { listsEnd, poolOffset, ownersOffset, cellsOffset };
    const recordCount = Math.min(this.#countRecords(items, listsEnd), Math.floor(getMaxStorageBytes(device) / 16));
    const indexCount = cellsOffset + 2 * Math.max(CELLS_PER_BLOCK * poolBlocks, CASCADE_COUNT);
    this.buffers = [
      createStorageBuffer(device, BUFFER_LABEL, 16 * recordCount),
      createStorageBuffer(device, BUFFER_LABEL, 4 * indexCount),
    ];
    this.shadingBindGroup = createBindGroup(
      device,
      getBindGroupLayouts(device).shading,
      this.buffers.map((buffer) => ({ buffer })),
    );
  }

  /** Whether the buffers have capacity for the first `count` ids of `items`. */
  canHold(items: SetBuffer, count: number): boolean {
    return count <= this.#offsets.listsEnd && 16 * this.#countRecords(items, count) <= this.buffers[0].size;
  }

  /** Returns the passes' bind group for culling `items` into these buffers. Entries follow `PASS_BINDINGS`. */
  getPassBindGroup(items: SetBuffer, uniforms: GPUBuffer, state: GPUBuffer): GPUBindGroup {
    if (this.#passBindings?.items !== items || this.#passBindings.uniforms !== uniforms) {
      const [records, indices] = this.buffers;
      const cellsByteOffset = 4 * this.#offsets.cellsOffset;
      const uniformSlot = { buffer: uniforms, size: UNIFORM_SLOT_BYTES };
      const wholeBuffers = [items.buffer, state, records].map((buffer) => ({ buffer }));
      const indexRanges = [
        { buffer: indices, size: cellsByteOffset },
        { buffer: indices, offset: cellsByteOffset },
      ];
      this.#passBindings = {
        items,
        uniforms,
        bindGroup: createBindGroup(this.#device, getBindGroupLayouts(this.#device).passes, [
          uniformSlot,
          uniformSlot,
          ...wholeBuffers,
          ...indexRanges,
        ]),
      };
    }
    return this.#passBindings.bindGroup;
  }

  /** Writes the offsets of the buffer regions to the `VIEW` in `view`, for a set with `count` ids. */
  writeOffsets(view: Uint32Array, items: SetBuffer, count: number): void {
    const { offsets } = VIEW;
    view[offsets.listsEnd] = this.#offsets.listsEnd;
    view[offsets.poolOffset] = this.#offsets.poolOffset;
    view[offsets.ownersOffset] = this.#offsets.ownersOffset;
    view[offsets.cellsOffset] = this.#offsets.cellsOffset;
    view[offsets.poolBlocks] = this.poolBlocks;
    const recordsInUse = items === this.items ? this.#recordsInUse : findRecordsInUse(this.#layout, items.names);
    let usedRecordsPerItem = this.#layout.recordsPerItem;
    for (let index = 0; index < recordsInUse.length; index++)
      view[offsets.optionalRecords + index] = recordsInUse[index]
        ? ITEM_RECORDS_INDEX + count * usedRecordsPerItem++
        : 0;
  }

  #countRecords({ names }: SetBuffer, count: number): number {
    return ITEM_RECORDS_INDEX + count * countRecordsPerItem(this.#layout, names);
  }
}
