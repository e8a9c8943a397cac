/** Babylon.js's private API for accessing its GPU textures and buffers, and for wrapping the library's. */

import type { StorageBuffer } from '@babylonjs/core/Buffers/storageBuffer.js';
import type { AbstractEngine } from '@babylonjs/core/Engines/abstractEngine.js';
import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js';
import type { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js';
import { ThinTexture } from '@babylonjs/core/Materials/Textures/thinTexture.js';
import { WebGPUDataBuffer } from '@babylonjs/core/Meshes/WebGPU/webgpuDataBuffer.js';

export function getGpuTexture(texture: InternalTexture | null | undefined): GPUTexture | undefined {
  return texture?._hardwareTexture?.underlyingResource ?? undefined;
}

const textureProxies = new WeakMap<GPUTexture, ThinTexture>();

/** Wraps `atlas` in a Babylon.js texture with the required sampler state. */
export function wrapTexture(engine: AbstractEngine, atlas: GPUTexture): ThinTexture {
  let proxy = textureProxies.get(atlas);
  if (proxy) return proxy;
  const texture = (engine as WebGPUEngine).wrapWebGPUTexture(atlas);
  Object.assign(texture._hardwareTexture as object, { view: atlas.createView() });
  const depthState = {
    format: Constants.TEXTUREFORMAT_DEPTH32_FLOAT,
    samplingMode: Constants.TEXTURE_BILINEAR_SAMPLINGMODE,
    comparisonFunction: Constants.GEQUAL,
  };
  const colorState = { samplingMode: Constants.TEXTURE_TRILINEAR_SAMPLINGMODE, useMipMaps: true };
  proxy = new ThinTexture(Object.assign(texture, atlas.format.startsWith('depth') ? depthState : colorState));
  proxy.wrapU = proxy.wrapV = Constants.TEXTURE_CLAMP_ADDRESSMODE;
  proxy.anisotropicFilteringLevel = 1;
  textureProxies.set(atlas, proxy);
  return proxy;
}

/** Implements both `DataBuffer` and the `StorageBuffer` that holds one. */
class BufferProxy extends WebGPUDataBuffer {
  getBuffer(): this {
    return this;
  }
}

const bufferProxies = new WeakMap<GPUBuffer, BufferProxy>();

export function wrapBuffer(buffer: GPUBuffer): BufferProxy {
  if (!bufferProxies.has(buffer)) bufferProxies.set(buffer, new BufferProxy(buffer, buffer.size));
  return bufferProxies.get(buffer) as BufferProxy;
}

// These three bind a resource for the draw that is being prepared.

export function bindAtlas(engine: AbstractEngine, name: string, atlas: GPUTexture): void {
  engine.setTexture(0, null, wrapTexture(engine, atlas), name);
}

export function bindUniformBuffer(engine: AbstractEngine, name: string, buffer: GPUBuffer): void {
  (engine as WebGPUEngine).bindUniformBufferBase(wrapBuffer(buffer), 0, name);
}

export function bindStorageBuffer(engine: AbstractEngine, name: string, buffer: GPUBuffer): void {
  (engine as WebGPUEngine).setStorageBuffer(name, wrapBuffer(buffer) as unknown as StorageBuffer);
}

/**
 * Replaces the GPU textures of the generators of `light` with 1×1 textures if `isClustered`, or else restores their
 * size. A 1,024-texel map takes 12 MiB, which a clustered light never uses. The generator's JavaScript objects are
 * preserved, because the application may reference them.
 */
export function resizeShadowMaps(light: Light, isClustered: boolean): void {
  for (const generator of light.getShadowGenerators()?.values() ?? []) {
    const target = generator.getShadowMap()?.renderTarget;
    const size = isClustered ? 1 : (generator as ShadowGenerator).mapSize;
    if (!target?.texture || (target.texture.width === 1) === (size === 1)) continue;
    const map = generator.getShadowMap() as RenderTargetTexture;
    map.resetRefreshCounter();
    // A frame graph's task renders the map whether or not its light is in the scene.
    if (isClustered) map.render = () => {};
    else Reflect.deleteProperty(map, 'render');
    const helper = (light.getEngine() as WebGPUEngine)._textureHelper;
    for (const texture of [target.texture, target.depthStencilTexture]) {
      const oldTexture = getGpuTexture(texture);
      if (!texture || !oldTexture) continue;
      helper.releaseTexture(oldTexture);
      helper.createGPUTextureForInternalTexture(texture, size, size);
      // Babylon.js caches bind groups by `uniqueId`.
      texture._setUniqueId(InternalTexture._Counter++);
    }
  }
}
