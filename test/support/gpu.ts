import { afterAll, afterEach, beforeEach, expect } from 'vitest';
import { observeResults } from '../../bench/targets/commands.js';
import { gpu } from '../../scripts/node-gpu.js';
import { acquireDevice } from './device-pool.js';

export { gpu };

/**
 * Creates a device for one test file, with WebGPU's default limits and, unless `features` is true, no optional
 * features. A validation error fails the test that caused it.
 */
export async function createTestDevice({ features = false, compatibility = false } = {}) {
  const featureLevel = compatibility ? 'compatibility' : 'core';
  const adapter = await gpu.requestAdapter({ featureLevel });
  const requestedFeatures = features ? ['subgroups', 'timestamp-query'] : [];
  const requiredFeatures = requestedFeatures.filter((name) => adapter.features.has(name));
  const device = await acquireDevice(featureLevel, { requiredFeatures });
  beforeEach(() => device.pushErrorScope('validation'));
  afterEach(async () => expect((await device.popErrorScope())?.message).toBeUndefined());
  afterAll(() => device.destroy());
  return device;
}

export function submitCommands(device, recordCommands) {
  const encoder = device.createCommandEncoder();
  const result = recordCommands(encoder);
  device.queue.submit([encoder.finish()]);
  return result;
}

/** Counts calls to `device` and its queue, and the bytes of live resources, until `stop`. Calls still reach the GPU. */
export function trackDevice(device) {
  const [liveBuffers, liveTextures] = [new Set(), new Set()];
  const tracker = {
    bufferCount: 0,
    shaderCount: 0,
    computePipelineCount: 0,
    uploadCount: 0,
    uploadedBytes: 0,
    get liveBytes() {
      return [...liveBuffers].reduce((sum, buffer) => sum + buffer.size, 0);
    },
    /** Assumes 4 bytes per texel, and counts only mip level 0. */
    get textureBytes() {
      return [...liveTextures].reduce((sum, { width, height }) => sum + 4 * width * height, 0);
    },
    stop() {
      for (const restore of restoreFunctions) restore();
    },
  };
  const restoreFunctions = [];
  const observe = (...args) => restoreFunctions.push(observeResults(...args));
  observe(device, 'createBuffer', (buffer) => {
    tracker.bufferCount++;
    liveBuffers.add(buffer);
    observe(buffer, 'destroy', () => liveBuffers.delete(buffer));
  });
  observe(device, 'createTexture', (texture) => {
    liveTextures.add(texture);
    observe(texture, 'destroy', () => liveTextures.delete(texture));
  });
  for (const name of ['createShaderModule', 'createComputePipeline', 'createRenderPipeline']) {
    observe(device, name, () => tracker.shaderCount++);
  }
  observe(device, 'createComputePipeline', () => tracker.computePipelineCount++);
  observe(device.queue, 'writeBuffer', (_, [, , data, , size]) => {
    tracker.uploadCount++;
    tracker.uploadedBytes += size === undefined ? data.byteLength : size * (data.BYTES_PER_ELEMENT ?? 1);
  });
  return tracker;
}

/** Creates a square `rgba8unorm` texture from the bytes in `data`. */
export function createRgbaTexture(device, size, data) {
  const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
  const texture = device.createTexture({ size: [size, size], format: 'rgba8unorm', usage });
  device.queue.writeTexture({ texture }, data, { bytesPerRow: 4 * size }, [size, size]);
  return texture;
}
