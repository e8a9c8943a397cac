/** Babylon.js's private API for recording the library's own passes between the engine's. */
import type { WebGPUHardwareTexture } from '@babylonjs/core/Engines/WebGPU/webgpuHardwareTexture.js';
import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import { requireMembers } from './api-check.js';

/** The engine's next draw begins a new pass, which loads the target. */
export function endPassAndGetEncoder(engine: WebGPUEngine): GPUCommandEncoder {
  requireMembers('engine', engine, '_endCurrentRenderPass');
  engine._endCurrentRenderPass();
  return engine._renderEncoder;
}

/** The depth attachment of the bound render target, if there is one. */
export function getCurrentDepthTexture({ _currentRenderTarget: target }: WebGPUEngine): GPUTexture | undefined {
  const texture = target?.depthStencilTexture?._hardwareTexture as WebGPUHardwareTexture | undefined;
  return (
    (target && target.samples > 1 ? texture?.getMSAATexture(target.samples) : texture?.underlyingResource) ?? undefined
  );
}
