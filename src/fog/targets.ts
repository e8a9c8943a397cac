import { requireObject, requireSampledTexture, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';

export interface FogTargets {
  /** The scene's linear color, to which the fog is applied. It needs `RENDER_ATTACHMENT` usage. */
  colorTexture: GPUTexture;
  /** The depth of the opaque objects, of the same size. It needs `TEXTURE_BINDING` usage, and may be multisampled. */
  depthTexture: GPUTexture;
  /** The format in which to view `colorTexture`, such as the sRGB variant of a canvas's. Default: its own. */
  colorFormat?: GPUTextureFormat;
}

const checkNames = createNameValidator({ colorTexture: 'color target', depthTexture: 'depth', colorFormat: 'format' });

export function checkTargets(call: string, { features }: GPUDevice, targets: FogTargets): void {
  requireObject(call, 'targets', targets);
  checkNames(call, 'targets', targets);
  const { colorTexture, depthTexture } = targets;
  for (const [name, texture] of Object.entries({ colorTexture, depthTexture }))
    if (!texture?.createView || texture.depthOrArrayLayers !== 1)
      throwInvalidArgument(call, name, texture, 'expected a GPUTexture with one layer, not a view');
  requireSampledTexture(call, 'depthTexture', depthTexture);
  if (!/^(depth|r32float)/.test(depthTexture.format))
    throwInvalidArgument(call, 'depthTexture.format', depthTexture.format, 'expected a depth format, or r32float');
  const { usage, format, sampleCount, width, height } = colorTexture;
  if (!(usage & GPUTextureUsage.RENDER_ATTACHMENT))
    throwInvalidArgument(
      call,
      'colorTexture.usage',
      usage,
      'expected a usage that includes GPUTextureUsage.RENDER_ATTACHMENT',
    );
  if (/int$|^depth|^stencil/.test(format) || (format.endsWith('32float') && !features.has('float32-blendable')))
    throwInvalidArgument(call, 'colorTexture.format', format, 'expected a blendable color format, such as rgba16float');
  if (width !== depthTexture.width || height !== depthTexture.height) {
    const rule = `expected that of depthTexture, [${depthTexture.width}, ${depthTexture.height}]`;
    throwInvalidArgument(call, 'the size of colorTexture', [width, height], rule);
  }
  if (sampleCount > 1 && sampleCount !== depthTexture.sampleCount)
    throwInvalidArgument(
      call,
      'depthTexture.sampleCount',
      depthTexture.sampleCount,
      `expected that of colorTexture, ${sampleCount}`,
    );
}
