import { requireSampledTexture, throwInvalidArgument } from '../../common/errors.js';
import { LABEL } from '../../gpu/device.js';

/** A texture with `TEXTURE_BINDING` usage that samples as linear color, or an sRGB image or canvas. */
export type CookieImage = GPUTexture | Exclude<GPUCopyExternalImageSource, VideoSource>;

/** Matches `HTMLVideoElement` and `VideoFrame` structurally, since the worker type library has no HTML elements. */
type VideoSource = { videoWidth: number } | { displayWidth: number };

export interface CookieOptions {
  /** Puts the image's first row at the bottom, as seen from the light. Default: false. */
  flipY?: boolean;
  /** Upscales an image smaller than 256 texels with nearest-neighbor filtering, for sharp edges. Default: false. */
  pixelated?: boolean;
}

/** Returns `image` if it is a texture. Otherwise uploads it to a new texture, which the caller must destroy. */
export function toTexture(call: string, device: GPUDevice, image: CookieImage): GPUTexture {
  const maxSize = device.limits.maxTextureDimension2D;
  // three.js's `Texture` has a size too.
  if (
    !(image?.width > 0 && image.height > 0 && !('isTexture' in image) && Math.max(image.width, image.height) <= maxSize)
  ) {
    throwInvalidArgument(
      call,
      'image',
      image,
      `expected a GPUTexture, or a loaded image or canvas, of at most ${maxSize} pixels per side`,
    );
  }
  if ('createView' in image) {
    requireSampledTexture(call, 'image', image);
    if (image.sampleCount > 1) throwInvalidArgument(call, 'image.sampleCount', image.sampleCount, 'expected 1');
    if (/int$|stencil/.test(image.format))
      throwInvalidArgument(call, 'image.format', image.format, 'expected a format that samples as floats');
    return image;
  }
  const size = 'naturalWidth' in image ? [image.naturalWidth, image.naturalHeight] : [image.width, image.height];
  const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST | GPUTextureUsage.RENDER_ATTACHMENT;
  const texture = device.createTexture({ label: LABEL, size, format: 'rgba8unorm-srgb', usage });
  // Premultiplying alpha makes transparent texels block the light.
  device.queue.copyExternalImageToTexture({ source: image }, { texture, premultipliedAlpha: true }, size);
  return texture;
}
