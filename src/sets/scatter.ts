import scatterCode from '../../shaders/sets/scatter.wgsl?linked';
import { type ComputeKernel, defineComputeKernel } from '../gpu/compute-program.js';
import { createStorageBuffer, submitCommands } from '../gpu/device.js';
import { SCATTER_BINDINGS, WORKGROUP_SIZE } from './header.js';

/** Maximum number of words that one upload and dispatch can write. */
const MAX_PAIR_COUNT = 65536;

const getScatterKernel = defineComputeKernel(scatterCode, SCATTER_BINDINGS);

/** Batches writes to non-contiguous words of a buffer, and applies them with one upload and one dispatch. */
export class Scatter {
  readonly staging: GPUBuffer;
  readonly kernel: ComputeKernel;
  readonly #device: GPUDevice;
  /** Interleaved pairs of (word offset in the target buffer, value). */
  readonly #pairs = new Uint32Array(MAX_PAIR_COUNT * 2);
  #pairCount = 0;

  constructor(device: GPUDevice) {
    this.#device = device;
    this.kernel = getScatterKernel(device);
    this.staging = createStorageBuffer(device, 'scatter staging', this.#pairs.byteLength);
  }

  /**
   * Queues the write `target[baseOffset + i] = words[i]` for each i in [first, end). Flushes when the batch is full.
   */
  add(target: GPUBuffer, baseOffset: number, words: Uint32Array, first: number, end: number): void {
    for (let index = first; index < end; index++) {
      this.#pairs[this.#pairCount * 2] = baseOffset + index;
      this.#pairs[this.#pairCount * 2 + 1] = words[index];
      if (++this.#pairCount === MAX_PAIR_COUNT) this.flush(target);
    }
  }

  flush(target: GPUBuffer): void {
    if (this.#pairCount === 0) return;
    const device = this.#device;
    device.queue.writeBuffer(this.staging, 0, this.#pairs, 0, this.#pairCount * 2);
    const resources = [{ buffer: this.staging, size: this.#pairCount * 8 }, { buffer: target }];
    submitCommands(device, (encoder) => this.kernel.dispatch(encoder, resources, this.#pairCount / WORKGROUP_SIZE));
    this.#pairCount = 0;
  }
}
