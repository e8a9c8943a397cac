import { createStorageBuffer, getMaxStorageBytes, submitCommands } from '../gpu/device.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import type { Timeline } from '../gpu/timeline.js';
import { getHeaderLayout } from './header.js';
import { Scatter } from './scatter.js';
import type { Stream } from './stream.js';
import { getForwardingKernel, WriteForwarder } from './write-forwarder.js';

/** A run of at least this many consecutive changed items gets its own `writeBuffer` call. */
const LONG_RUN_LENGTH = 2048;
/** The first this many shorter runs of a flush also use `writeBuffer`, because a scatter costs an extra submit. */
const MAX_DIRECT_SHORT_RUNS = 8;

/** One allocation of a set's GPU buffer, with a fixed capacity and a fixed list of streams. */
export interface SetBuffer {
  buffer: GPUBuffer;
  capacity: number;
  /** The names of the streams in `buffer`. */
  names: string[];
  header: Uint32Array<ArrayBuffer>;
  /** Whether `buffer` has been exposed to the caller's compute passes through `SetWriter`. */
  isGpuWritable: boolean;
}

/**
 * Synchronizes the GPU copy of a set with the CPU streams. All changes go through the queue instead of the caller's
 * encoder, so no change is lost if that encoder is submitted late or dropped.
 */
export class Uploader {
  readonly #device: GPUDevice;
  readonly #streams: Stream[];
  readonly #resources: ResourceTracker;
  readonly #scatter: Scatter;
  readonly #writeForwarder: WriteForwarder;
  #current: SetBuffer | undefined;

  constructor(device: GPUDevice, timeline: Timeline, streams: Stream[]) {
    this.#device = device;
    this.#streams = streams;
    this.#resources = new ResourceTracker(timeline);
    this.#scatter = new Scatter(device);
    this.#resources.track(this.#scatter.staging);
    this.#writeForwarder = new WriteForwarder(
      device,
      timeline,
      this.#resources,
      streams.map(({ width }) => width),
    );
  }

  get bytes(): number {
    return this.#resources.bytes;
  }

  /** Whether the caller's compute shaders may write the current buffer. */
  get isGpuWritable(): boolean {
    return !!this.#current?.isGpuWritable;
  }

  /** Compiles the programs that uploads may need. A view calls it with its own, so that later changes compile nothing. */
  compile(): void {
    this.#scatter.kernel.compile();
    if (this.isGpuWritable) getForwardingKernel(this.#device).compile();
  }

  async compileAsync(): Promise<void> {
    await Promise.all([
      this.#scatter.kernel.compileAsync(),
      this.isGpuWritable && getForwardingKernel(this.#device).compileAsync(),
    ]);
  }

  /** Uploads the changed items and returns the current buffer. Reallocates for `capacity` if `names` is a new array. */
  flush(capacity: number, names: string[]): SetBuffer {
    // Forward the GPU writes submitted so far first, so that the newer CPU changes overwrite them.
    this.#writeForwarder.submitForwarding();
    const current = this.#current?.names === names ? this.#current : this.#reallocate(capacity, names);
    let directRunBudget = this.#scatter.kernel.isCompiled ? MAX_DIRECT_SHORT_RUNS : Number.POSITIVE_INFINITY;
    for (let index = 0; index < this.#streams.length; index++) {
      const { words, width, changed } = this.#streams[index];
      const streamOffset = current.header[index];
      for (let first = changed.isEmpty ? -1 : changed.findNext(0); first >= 0; first = changed.findNext(first)) {
        const count = changed.findNextGap(first) - first;
        const wordOffset = first * width;
        changed.fill(first, count, false);
        if (count >= LONG_RUN_LENGTH || directRunBudget-- > 0)
          this.#device.queue.writeBuffer(
            current.buffer,
            (streamOffset + wordOffset) * 4,
            words,
            wordOffset,
            count * width,
          );
        else this.#scatter.add(current.buffer, streamOffset, words, wordOffset, wordOffset + count * width);
      }
    }
    this.#scatter.flush(current.buffer);
    return current;
  }

  /** Records in `encoder` the write forwarding that must precede an encode's reads of the items. */
  encodePendingWrites(encoder: GPUCommandEncoder): void {
    this.#writeForwarder.encodeForwarding(encoder);
  }

  #reallocate(capacity: number, names: string[]): SetBuffer {
    const layout = getHeaderLayout(this.#streams.length);
    const header = new Uint32Array(layout.wordCount);
    header[layout.capacityOffset] = capacity;
    let wordCount = layout.wordCount;
    this.#streams.forEach(({ isInUse, width }, index) => {
      if (!isInUse) return;
      header[index] = wordCount;
      wordCount += capacity * width;
    });
    const previous = this.#current;
    const needsForwarding = previous && (previous.isGpuWritable || this.#writeForwarder.isActive);
    if (needsForwarding && (wordCount + capacity) * 4 <= getMaxStorageBytes(this.#device)) {
      header[layout.writeMaskOffset] = wordCount;
      wordCount += capacity;
    }
    const buffer = this.#resources.track(createStorageBuffer(this.#device, SET_BUFFER_LABEL, wordCount * 4));
    this.#device.queue.writeBuffer(buffer, 0, header);
    this.#current = { buffer, capacity, names, header, isGpuWritable: false };
    if (!previous) return this.#current;

    // Copy on the GPU, because compute shaders may have written values that the CPU streams do not contain.
    const count = Math.min(previous.capacity, capacity);
    submitCommands(this.#device, (encoder) => {
      this.#streams.forEach(({ width }, index) => {
        if (previous.header[index] === 0) return;
        encoder.copyBufferToBuffer(
          previous.buffer,
          previous.header[index] * 4,
          buffer,
          header[index] * 4,
          count * width * 4,
        );
      });
    });
    if (needsForwarding) this.#writeForwarder.startForwarding(previous.buffer, buffer, count);
    else this.#resources.retire(previous.buffer);
    return this.#current;
  }
}

/** WebGPU quotes this label in the validation error for a pass that references the buffer after its destruction. */
const SET_BUFFER_LABEL =
  'set buffer (read writer.bindGroup for each pass, and submit within eight encodes of a change in size)';
