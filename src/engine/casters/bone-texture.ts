import { createBindGroup, LABEL } from '../../gpu/device.js';
import type { ResourceTracker } from '../../gpu/resource-tracker.js';
import { BONES_PER_ROW } from './layout.js';

const FLOATS_PER_ROW = 16 * BONES_PER_ROW;

/**
 * The bone matrices of one pass's skinned casters, one column per texel. A storage buffer would need a vertex-stage
 * binding, which compatibility mode may lack.
 */
export class BoneTexture {
  readonly #device: GPUDevice;
  readonly #resources: ResourceTracker;
  readonly #firstBones = new Map<Float32Array, number>();
  #boneCount = 0;
  #floats = new Float32Array(0);
  #texture: GPUTexture | undefined;

  constructor(device: GPUDevice, resources: ResourceTracker) {
    this.#device = device;
    this.#resources = resources;
  }

  /** Adds a skeleton's `matrices` unless they have been added, and returns the index of the first. */
  add(matrices: Float32Array): number {
    let firstBone = this.#firstBones.get(matrices);
    if (firstBone !== undefined) return firstBone;
    firstBone = this.#boneCount;
    this.#firstBones.set(matrices, firstBone);
    this.#boneCount += matrices.length / 16;
    return firstBone;
  }

  /** Uploads the added matrices. Submit the passes that read the previous ones first. */
  upload(): void {
    const rowCount = Math.ceil(this.#boneCount / BONES_PER_ROW);
    if (rowCount === 0) return;
    const texture = this.#reserveTexture(rowCount);
    for (const [matrices, firstBone] of this.#firstBones) this.#floats.set(matrices, 16 * firstBone);
    const layout = { bytesPerRow: 4 * FLOATS_PER_ROW };
    this.#device.queue.writeTexture({ texture }, this.#floats, layout, [texture.width, rowCount]);
  }

  /** Call it after `upload`. */
  createBindGroup(pipeline: GPURenderPipeline): GPUBindGroup {
    return createBindGroup(this.#device, pipeline.getBindGroupLayout(0), [(this.#texture as GPUTexture).createView()]);
  }

  clear(): void {
    this.#firstBones.clear();
    this.#boneCount = 0;
  }

  #reserveTexture(rowCount: number): GPUTexture {
    if (this.#texture && this.#texture.height >= rowCount) return this.#texture;
    if (this.#texture) this.#resources.free(this.#texture);
    const height = 2 ** Math.ceil(Math.log2(rowCount));
    this.#floats = new Float32Array(FLOATS_PER_ROW * height);
    this.#texture = this.#resources.track(
      this.#device.createTexture({
        label: `${LABEL}: bone matrices`,
        size: [4 * BONES_PER_ROW, height],
        format: 'rgba32float',
        usage: GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST,
      }),
    );
    return this.#texture;
  }
}
