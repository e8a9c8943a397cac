import { BOUNDS_SIZE, type Frustum, type Vector } from '../../effects/shadows/frustum.js';
import type { Face } from '../../effects/shadows/shadow.js';
import { getViewport } from '../../effects/shadows/tiles.js';
import { createBuffer } from '../../gpu/device.js';
import type { ResourceTracker } from '../../gpu/resource-tracker.js';
import { BoneTexture } from './bone-texture.js';
import { getCasterPipeline } from './caster-pipelines.js';
import type { DrawRange } from './draw-range.js';
import { PAIR_OFFSETS as OFFSETS, PAIR_WORDS } from './layout.js';

/** The arrays of an `InstanceStore`. */
interface InstanceData {
  bounds: number[];
  matrices: number[];
  boneMatrices: (Float32Array | undefined)[];
}

/** (Caster instance, face) pairs as parallel arrays. The instance of pair `i` is `ids[i]` in `stores[i]`. */
class PairList {
  readonly stores: InstanceData[] = [];
  readonly ids: number[] = [];
  readonly faceIndices: number[] = [];
}

/**
 * Draws each `DrawRange` with one instanced call, which has one `PAIR` for each caster instance and each face that it
 * intersects. The viewport is the whole atlas, and clip distances confine each pair to its tile. Without the
 * `clip-distances` feature, pairs that extend outside their tile need one scissored draw per face.
 */
export class CasterBatcher {
  /** The number of pairs added since the last `clear`. */
  pairCount = 0;
  readonly #device: GPUDevice;
  readonly #resources: ResourceTracker;
  readonly #canClip: boolean;
  readonly #bones: BoneTexture;
  readonly #pairsByRange = new Map<DrawRange, { unscissored: PairList; scissored: PairList }>();
  #floats = new Float32Array(0);
  #buffer: GPUBuffer | undefined;

  constructor(device: GPUDevice, resources: ResourceTracker) {
    this.#device = device;
    this.#resources = resources;
    this.#bones = new BoneTexture(device, resources);
    this.#canClip = device.features.has('clip-distances');
  }

  add(range: DrawRange, store: InstanceData, id: number, faceIndex: number, frustum: Frustum): void {
    let lists = this.#pairsByRange.get(range);
    if (!lists) {
      lists = { unscissored: new PairList(), scissored: new PairList() };
      this.#pairsByRange.set(range, lists);
    }
    const pairs =
      this.#canClip || frustum.contains(store.bounds, id * BOUNDS_SIZE) ? lists.unscissored : lists.scissored;
    pairs.stores.push(store);
    pairs.ids.push(id);
    pairs.faceIndices.push(faceIndex);
    this.pairCount++;
    if (range.influenceCount) this.#bones.add(store.boneMatrices[id] as Float32Array);
  }

  /** Draws and then clears the pairs. Submit `pass` before the next call, which overwrites its buffers. */
  draw(pass: GPURenderPassEncoder, faces: Face[], { width, height }: GPUTexture): void {
    pass.setViewport(0, 0, width, height, 0, 1);
    if (this.pairCount === 0) return;
    const viewports = faces.map(getViewport);
    const basePairs = faces.map((face, index) => computeBasePair(face.frustum, viewports[index], width, height));
    const buffer = this.#reserveBuffer();
    pass.setVertexBuffer(0, buffer);
    this.#bones.upload();

    let [pairIndex, isScissored] = [0, false];
    let pipeline: GPURenderPipeline | undefined;
    for (const [range, { unscissored, scissored }] of this.#pairsByRange) {
      const buffers = range.upload();
      const requiredPipeline = getCasterPipeline(this.#device, this.#canClip, range, buffers.streams);
      if (requiredPipeline !== pipeline) {
        pipeline = requiredPipeline;
        pass.setPipeline(pipeline);
        if (range.influenceCount) pass.setBindGroup(0, this.#bones.createBindGroup(pipeline));
      }
      for (const [index, stream] of buffers.streams.entries())
        pass.setVertexBuffer(1 + index, stream.buffer, stream.start);
      if (buffers.indices) pass.setIndexBuffer(buffers.indices, buffers.indexFormat);
      const drawPairs = ({ stores, ids, faceIndices }: PairList, start: number, end: number): void => {
        const firstPair = pairIndex;
        for (let i = start; i < end; i++)
          this.#writePair(pairIndex++, stores[i], ids[i], faces[faceIndices[i]].frustum, basePairs[faceIndices[i]]);
        if (buffers.indices) pass.drawIndexed(range.count, pairIndex - firstPair, range.first, 0, firstPair);
        else pass.draw(range.count, pairIndex - firstPair, range.first, firstPair);
      };

      if (unscissored.ids.length > 0) {
        if (isScissored) pass.setScissorRect(0, 0, width, height);
        isScissored = false;
        drawPairs(unscissored, 0, unscissored.ids.length);
      }
      for (let start = 0, end = 0; start < scissored.ids.length; start = end) {
        while (scissored.faceIndices[end] === scissored.faceIndices[start]) end++;
        const viewport = viewports[scissored.faceIndices[start]];
        pass.setScissorRect(viewport.x, viewport.y, viewport.width, viewport.height);
        isScissored = true;
        drawPairs(scissored, start, end);
      }
    }
    if (isScissored) pass.setScissorRect(0, 0, width, height);
    this.#device.queue.writeBuffer(buffer, 0, this.#floats, 0, pairIndex * PAIR_WORDS);
    this.clear();
  }

  clear(): void {
    this.#pairsByRange.clear();
    this.#bones.clear();
    this.pairCount = 0;
  }

  /**
   * Writes `basePair`, with its rows multiplied by the light-relative world matrix of instance `id`. The light's
   * `position` is subtracted in f64, so a scene far from the origin loses no precision.
   */
  #writePair(
    pairIndex: number,
    { matrices, boneMatrices }: InstanceData,
    id: number,
    { position }: Frustum,
    basePair: number[],
  ): void {
    const out = this.#floats;
    const [offset, matrixOffset] = [pairIndex * PAIR_WORDS, 16 * id];
    for (let column = 0; column < 4; column++) {
      const w = column === 3 ? 1 : 0;
      const x = matrices[matrixOffset + 4 * column] - w * position[0];
      const y = matrices[matrixOffset + 4 * column + 1] - w * position[1];
      const z = matrices[matrixOffset + 4 * column + 2] - w * position[2];
      out[offset + OFFSETS.rowX + column] =
        basePair[OFFSETS.rowX] * x + basePair[OFFSETS.rowX + 1] * y + basePair[OFFSETS.rowX + 2] * z;
      out[offset + OFFSETS.rowY + column] =
        basePair[OFFSETS.rowY] * x + basePair[OFFSETS.rowY + 1] * y + basePair[OFFSETS.rowY + 2] * z;
      out[offset + OFFSETS.rowW + column] =
        basePair[OFFSETS.rowW] * x + basePair[OFFSETS.rowW + 1] * y + basePair[OFFSETS.rowW + 2] * z;
    }
    for (let i = OFFSETS.tileCenter; i < OFFSETS.firstBone; i++) out[offset + i] = basePair[i];
    const bones = boneMatrices[id];
    if (bones) out[offset + OFFSETS.firstBone] = this.#bones.add(bones);
  }

  #reserveBuffer(): GPUBuffer {
    if (this.#buffer && this.#floats.length >= this.pairCount * PAIR_WORDS) return this.#buffer;
    if (this.#buffer) this.#resources.free(this.#buffer);
    this.#floats = new Float32Array(PAIR_WORDS * 2 ** Math.ceil(Math.log2(this.pairCount)));
    const usage = GPUBufferUsage.VERTEX | GPUBufferUsage.COPY_DST;
    this.#buffer = this.#resources.track(createBuffer(this.#device, 'shadow casters', this.#floats.byteLength, usage));
    return this.#buffer;
  }
}

/**
 * Returns a face's `PAIR` for an unrotated, unscaled instance at the light's position. `width` and `height` are the
 * atlas size in texels.
 */
function computeBasePair(
  { projection, near }: Frustum,
  viewport: ReturnType<typeof getViewport>,
  width: number,
  height: number,
): number[] {
  const basePair = new Array<number>(PAIR_WORDS).fill(0);
  const setRow = (offset: number, axis: Vector, tangent: number): void => {
    for (let c = 0; c < 3; c++) basePair[offset + c] = axis[c] / tangent;
  };
  setRow(OFFSETS.rowX, projection.right, projection.tangentX);
  setRow(OFFSETS.rowY, projection.up, projection.tangentY);
  setRow(OFFSETS.rowW, projection.forward, 1);
  basePair[OFFSETS.tileCenter] = (2 * viewport.x + viewport.width) / width - 1;
  basePair[OFFSETS.tileCenter + 1] = 1 - (2 * viewport.y + viewport.height) / height;
  basePair[OFFSETS.halfSize] = viewport.width / width;
  basePair[OFFSETS.halfSize + 1] = viewport.height / height;
  basePair[OFFSETS.near] = near;
  return basePair;
}
