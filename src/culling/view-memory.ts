import { createStorageBuffer, getMaxStorageBytes } from '../gpu/device.js';
import { Readback } from '../gpu/readback.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import { SLOTS_PER_PAGE } from '../gpu/timeline.js';
import type { AnySet } from '../sets/item-set.js';
import type { SetBuffer } from '../sets/upload.js';
import { COUNTERS, MAX_POOL_OCCUPANCY, type RecordLayout, STATE_WORDS, VIEW } from './layout.js';
import type { PassBindings } from './passes.js';
import { BYTES_PER_BLOCK, estimateInitialPoolBlocks } from './sizes.js';
import { computeMaxBytesOutsidePool, ViewBuffers } from './view-buffers.js';

/** The number of encodes between counter readbacks. The interval is shorter while retired resources await a fence. */
const POLL_INTERVAL = 16;
/** The pool grows to this multiple of the requested blocks, so that a moving camera rarely reallocates it again. */
const HEADROOM = 1.25;

/** A view is idle once the other views of its set have been encoded this many times since its last encode. */
const IDLE_ENCODES = 4;

type CullCallback = (encoder: GPUCommandEncoder, bindings: PassBindings, poolBlocks: number) => void;

/** Owns a view's GPU memory, and reallocates it when the set's capacity changes or the GPU requests a larger pool. */
export class ViewMemory {
  /** The `VIEW` uniform of the next encode, followed by one word for the encode's serial number. */
  readonly words = new Uint32Array(VIEW.wordCount + 1);
  readonly floats = new Float32Array(this.words.buffer);
  readonly resources: ResourceTracker;
  readonly #set: AnySet;
  readonly #recordLayout: RecordLayout;
  readonly #maxListBytes: number;
  readonly #state: GPUBuffer;
  readonly #readback: Readback;
  #current: ViewBuffers | undefined;
  /** The buffers that were last exposed to the application, if `#current` has replaced them since. */
  #stale: ViewBuffers | undefined;
  #idealBlocks = 0;
  #encodesUntilPoll = 1;
  #isPolling = false;
  /** Whether the last encode's buffers were freed because the set shrank while this view was idle. */
  isEvicted = false;
  #lastSerial = 0;

  constructor(set: AnySet, recordLayout: RecordLayout, maxListBytes: number) {
    const { device, timeline } = set;
    this.#set = set;
    this.#recordLayout = recordLayout;
    this.#maxListBytes = maxListBytes;
    this.resources = new ResourceTracker(timeline, () => this.#evictIfOversized());
    this.#state = this.resources.track(createStorageBuffer(device, 'state', STATE_WORDS * 4));
    this.#readback = new Readback(device, this.resources, (STATE_WORDS + SLOTS_PER_PAGE) * 4);
  }

  /** The buffers of the last encode. Before the first encode, buffers with empty lists. */
  get current(): ViewBuffers {
    return this.#current ?? this.#ensureCapacity(this.#set.upload(), 0);
  }

  /** Returns `current`, and records that the application may keep its bind group for more than one frame. */
  exposeBuffers(): ViewBuffers {
    // Retire `#stale` at the current serial number, because every encode so far has also written to it.
    if (this.#stale) this.#retire(this.#stale);
    this.#stale = undefined;
    return Object.assign(this.current, { isExposed: true });
  }

  /**
   * Uploads the set's changes, sizes the buffers for `pixelCount`, and calls `cull` to record the passes.
   *
   * While the application holds a stale bind group, `cull` is also called for the stale buffers. That bind group
   * therefore stays correct until its buffers are destroyed, after which using it is a validation error.
   */
  encode(encoder: GPUCommandEncoder, pixelCount: number, cull: CullCallback): void {
    const { timeline, uploader, idLimit } = this.#set;
    if (this.#encodesUntilPoll-- <= 0 && !this.#isPolling) this.#poll();
    const items = this.#set.upload();
    const previous = this.#current;
    const current = this.#ensureCapacity(items, pixelCount);
    if (previous !== current && previous?.isExposed) this.#stale = previous;
    const stale = this.#stale;

    uploader.encodePendingWrites(encoder);
    if (stale && this.resources.has(stale.buffers[0]) && stale.canHold(items, idLimit)) {
      this.#cullInto(stale, encoder, items, cull);
      if (previous !== current) this.#retire(stale);
    }
    this.#cullInto(current, encoder, items, cull);
    this.#lastSerial = timeline.lastSerial;
    this.isEvicted = false;
  }

  /**
   * Reads back the counters of the last submitted encode and the buffers in `extras`. Also processes the timeline's
   * fences and updates the requested pool size.
   */
  async read(extras: GPUBuffer[] = []): Promise<{ counters: Uint32Array; extras: ArrayBuffer[] }> {
    const { timeline } = this.#set;
    const { fenceBuffers } = timeline;
    const [state, ...rest] = await this.#readback.read([this.#state, ...extras, ...fenceBuffers]);
    timeline.processFences(fenceBuffers, rest.slice(extras.length));

    const counters = new Uint32Array(state);
    const requestedBlocks = Math.max(counters[COUNTERS.idealBlocks], counters[COUNTERS.requestedBlocks]);
    // Ignore counters from before the set shrank, which would overestimate the pool size.
    const isCurrent = counters[COUNTERS.visibleCount] <= (this.#current?.items.capacity ?? 0);
    if (isCurrent && requestedBlocks > MAX_POOL_OCCUPANCY * (this.#current?.poolBlocks ?? 0))
      this.#idealBlocks = Math.ceil(HEADROOM * requestedBlocks);
    return { counters, extras: rest.slice(0, extras.length) };
  }

  #cullInto(buffers: ViewBuffers, encoder: GPUCommandEncoder, items: SetBuffer, cull: CullCallback): void {
    buffers.writeOffsets(this.words, items, this.#set.idLimit);
    const { buffer, offset } = this.#set.timeline.allocateUniformSlot(encoder, this.words);
    encoder.clearBuffer(this.#state);
    const bindGroup = buffers.getPassBindGroup(items, buffer, this.#state);
    cull(encoder, { bindGroup, dynamicOffsets: [offset, offset] }, buffers.poolBlocks);
  }

  /** Returns buffers sized for `items` and `pixelCount`, reallocating if needed. The pool shrinks only with the set. */
  #ensureCapacity(items: SetBuffer, pixelCount: number): ViewBuffers {
    const { device } = this.#set;
    const old = this.#current;
    const hasShrunk = !!old && items.capacity < old.items.capacity;
    this.#idealBlocks = hasShrunk ? 0 : Math.max(this.#idealBlocks, old?.poolBlocks ?? 0);
    const maxPoolBytes = Math.min(this.#maxListBytes, getMaxStorageBytes(device) - computeMaxBytesOutsidePool(items));
    const requestedBlocks = Math.max(estimateInitialPoolBlocks(items.capacity, pixelCount), this.#idealBlocks);
    const poolBlocks = Math.max(Math.min(requestedBlocks, Math.floor(maxPoolBytes / BYTES_PER_BLOCK)), 1);
    if (old?.items === items && old.poolBlocks === poolBlocks) return old;

    const buffers = new ViewBuffers(device, this.#recordLayout, items, poolBlocks);
    this.#current = buffers;
    for (const buffer of buffers.buffers) this.resources.track(buffer);
    if (old) this.#retire(old);
    this.#encodesUntilPoll = Math.min(this.#encodesUntilPoll, 0);
    return buffers;
  }

  /** Frees an idle view's buffers after the set shrinks. `#ensureCapacity` shrinks only views that are encoded. */
  #evictIfOversized(): void {
    const { capacity, timeline } = this.#set;
    const current = this.#current;
    if (!current || current.items.capacity <= capacity || timeline.lastSerial < this.#lastSerial + IDLE_ENCODES) return;
    this.#retire(current);
    this.#current = this.#stale = undefined;
    this.#idealBlocks = 0;
    this.isEvicted = true;
  }

  #retire({ buffers }: ViewBuffers): void {
    for (const buffer of buffers) this.resources.retire(buffer);
  }

  #poll(): void {
    this.#isPolling = true;
    this.#encodesUntilPoll = POLL_INTERVAL;
    this.read().then(
      () => {
        this.#isPolling = false;
        const hasRetiredResources = [...this.#set.timeline.trackers].some((tracker) => tracker.hasRetired);
        if (hasRetiredResources) this.#encodesUntilPoll = Math.min(this.#encodesUntilPoll, 2);
      },
      // `read` rejects only if this view is destroyed or the device is lost, and neither needs cleanup.
      () => {},
    );
  }
}
