import type { ClustersOptions } from '../../culling/options.js';
import { type ClusterView, isDrawable } from '../../culling/view.js';
import { createStorageBuffer, getMaxStorageBytes, submitCommands } from '../../gpu/device.js';
import { ResourceTracker } from '../../gpu/resource-tracker.js';
import { type IdRange, LightClusters } from '../../lights/light-clusters.js';
import type { LightSet } from '../../lights/light-set.js';

/** The fraction of one camera's range in a stacked buffer that the list pool may use. The rest is for other lists. */
const POOL_FRACTION = 0.75;

const getArea = ({ width, height }: ClusterView): number => width * height;

/**
 * The clusters that one pass of an engine reads. Several cameras that are drawn with the same bindings, as in stereo,
 * are culled one after another, and each result is copied to its own range of one pair of stacked buffers.
 */
export class CulledView {
  clusters: LightClusters;
  /** The record buffer and the index buffer to bind. */
  buffers: GPUBuffer[];
  /** The number of records, and of indices, between the ranges of two cameras. */
  strides = [0, 0];
  readonly #lights: LightSet;
  readonly #options: ClustersOptions;
  readonly #usesViewSpaceUnits: boolean;
  readonly #resources: ResourceTracker;
  #maxCameraCount = 1;
  #stackedBuffers: GPUBuffer[] = [];

  /** With `usesViewSpaceUnits`, ranges and cones are measured in view space, whatever the camera's scale. */
  constructor(lights: LightSet, options: ClustersOptions = {}, usesViewSpaceUnits = false) {
    this.#lights = lights;
    this.#options = options;
    this.#usesViewSpaceUnits = usesViewSpaceUnits;
    this.#resources = new ResourceTracker(lights.timeline);
    this.clusters = new LightClusters(lights.device, lights, options);
    this.buffers = this.clusters.buffers;
  }

  /** Submits immediately, so no unsubmitted draw may depend on the previous result. Skips degenerate cameras. */
  cull(cameras: ClusterView[], unculledIds: IdRange): void {
    if (cameras.length > this.#maxCameraCount) this.#limitPool(cameras.length);
    const { clusters } = this;
    clusters.usesViewSpaceUnits = this.#usesViewSpaceUnits;
    clusters.unculledIds = unculledIds;
    // The largest camera is encoded first, because it determines the size of the buffers.
    const drawableCameras = cameras.filter(isDrawable);
    if (drawableCameras.length > 1) drawableCameras.sort((a, b) => getArea(b) - getArea(a));
    const isStacked = cameras.length > 1 && drawableCameras.length > 0;
    submitCommands(this.#lights.device, (encoder) => {
      for (const camera of drawableCameras) {
        clusters.encode(encoder, camera);
        if (isStacked) this.#copyToStack(encoder, cameras.indexOf(camera), cameras.length);
      }
    });
    this.buffers = isStacked ? this.#stackedBuffers : clusters.buffers;
  }

  destroy(): void {
    this.clusters.destroy();
    this.#resources.destroy();
  }

  /** Replaces `clusters` with ones whose buffers fit `cameraCount` times in one binding. */
  #limitPool(cameraCount: number): void {
    const { device } = this.#lights;
    const poolBytes = (getMaxStorageBytes(device) / cameraCount) * POOL_FRACTION;
    const maxListBytes = Math.min(this.#options.maxListBytes ?? poolBytes, poolBytes);
    this.#maxCameraCount = cameraCount;
    this.clusters.destroy();
    this.clusters = new LightClusters(device, this.#lights, { ...this.#options, maxListBytes });
  }

  #copyToStack(encoder: GPUCommandEncoder, cameraIndex: number, cameraCount: number): void {
    const { device, count: lightCount } = this.#lights;
    const [records, indices] = this.clusters.buffers;
    this.strides = [records.size / 16, indices.size / 4];
    this.#stackedBuffers = [records, indices].map((source, bufferIndex) => {
      const size = source.size * cameraCount;
      if (size > getMaxStorageBytes(device)) {
        throw new RangeError(
          `ClusteredLighting: the binding size for ${cameraCount} cameras and ${lightCount} lights is ${size} bytes; ` +
            `expected at most ${getMaxStorageBytes(device)}. ` +
            'Use fewer cameras or lights, or request a higher maxStorageBufferBindingSize.',
        );
      }
      let stacked = this.#stackedBuffers[bufferIndex];
      if (!(stacked?.size >= size)) {
        if (stacked) this.#resources.retire(stacked);
        stacked = this.#resources.track(createStorageBuffer(device, 'stacked views', size));
      }
      encoder.copyBufferToBuffer(source, 0, stacked, cameraIndex * source.size, source.size);
      return stacked;
    });
  }
}
