import { vec3d } from 'wgpu-matrix';
import { createBuffer } from '../gpu/device.js';
import type { ResourceTracker } from '../gpu/resource-tracker.js';
import { FOG } from './layout.js';
import type { FogSettings } from './settings.js';

/** Keeps the square of a distance finite in f32. */
const MAX_DISTANCE = 1e9;

const { offsets } = FOG;

/** The buffer with the layout `FOG_MEMBERS`. */
export class FogUniform {
  readonly buffer: GPUBuffer;
  readonly floats = new Float32Array(FOG.wordCount);
  readonly words = new Uint32Array(this.floats.buffer);
  /** Added to the setting `ambient`. */
  engineAmbient = [0, 0, 0];
  readonly #queue: GPUQueue;

  constructor(device: GPUDevice, resources: ResourceTracker) {
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.buffer = resources.track(createBuffer(device, 'fog settings', this.words.byteLength, usage));
    this.#queue = device.queue;
  }

  /** Uploads `settings`, and the other members as they are in `floats` and `words`. */
  upload(settings: FogSettings, isDepthReversed: boolean): void {
    const { floats, words } = this;
    for (const name of ['density', 'anisotropy', 'heightFalloff', 'baseHeight', 'effectSamples'] as const)
      floats[offsets[name]] = settings[name];
    floats.set(vec3d.add([...settings.ambient], this.engineAmbient), offsets.ambient);
    floats.set(settings.albedo, offsets.albedo);
    floats.set(vec3d.normalize([...settings.up]), offsets.up);
    floats[offsets.maxDistance] = Math.min(settings.maxDistance, MAX_DISTANCE);
    words[offsets.texelSize] = 1 / settings.resolutionScale;
    words[offsets.isDepthReversed] = Number(isDepthReversed);
    this.#queue.writeBuffer(this.buffer, 0, words);
  }
}
