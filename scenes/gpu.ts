export interface Size {
  width: number;
  height: number;
}

/** Requests a device with default limits. `withFeatures` enables the library's optional features where available. */
export async function requestDevice(withFeatures: boolean): Promise<GPUDevice> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter)
    throw new Error('requestDevice: navigator.gpu.requestAdapter() returned null; expected a WebGPU adapter.');
  const optionalFeatures: GPUFeatureName[] = withFeatures ? ['subgroups', 'timestamp-query'] : [];
  return adapter.requestDevice({ requiredFeatures: optionalFeatures.filter((name) => adapter.features.has(name)) });
}

export function uploadBuffer(
  device: GPUDevice,
  data: Float32Array<ArrayBuffer> | Uint32Array<ArrayBuffer>,
  usage: number,
): GPUBuffer {
  const buffer = device.createBuffer({ size: Math.max(data.byteLength, 16), usage: usage | GPUBufferUsage.COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

/** Creates a bind group in which `resources[i]` has binding `i`. Undefined elements are skipped. */
export function createBindGroup(
  device: GPUDevice,
  layout: GPUBindGroupLayout,
  resources: (GPUBindingResource | undefined)[],
): GPUBindGroup {
  return device.createBindGroup({
    layout,
    entries: resources.flatMap((resource, binding) => (resource ? { binding, resource } : [])),
  });
}

/** Returns the bytes that `encodeCopy` copies into a staging buffer of `size` bytes. */
export async function downloadBuffer(
  device: GPUDevice,
  size: number,
  encodeCopy: (encoder: GPUCommandEncoder, staging: GPUBuffer) => void,
): Promise<ArrayBuffer> {
  const staging = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encodeCopy(encoder, staging);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const bytes = staging.getMappedRange().slice(0);
  staging.destroy();
  return bytes;
}

/** Reads back an RGBA8 or BGRA8 texture as tightly packed RGBA8, with alpha set to 255. */
export async function readPixels(device: GPUDevice, texture: GPUTexture): Promise<Uint8Array> {
  const { width, height } = texture;
  const bytesPerRow = Math.ceil(width / 64) * 256;
  const padded = new Uint8Array(
    await downloadBuffer(device, bytesPerRow * height, (encoder, buffer) =>
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]),
    ),
  );
  const redOffset = texture.format.startsWith('bgra') ? 2 : 0;
  const pixels = new Uint8Array(width * height * 4).fill(255);
  for (let y = 0, targetOffset = 0; y < height; y++) {
    for (
      let sourceOffset = y * bytesPerRow;
      sourceOffset < y * bytesPerRow + width * 4;
      sourceOffset += 4, targetOffset += 4
    ) {
      pixels[targetOffset] = padded[sourceOffset + redOffset];
      pixels[targetOffset + 1] = padded[sourceOffset + 1];
      pixels[targetOffset + 2] = padded[sourceOffset + 2 - redOffset];
    }
  }
  return pixels;
}

/** Counts the pixels in which any RGB channel differs by more than `tolerance`, out of 255. */
export function countDifferentPixels(image: Uint8Array, reference: Uint8Array, tolerance = 2): number {
  let differentCount = 0;
  for (let offset = 0; offset < image.length; offset += 4) {
    const redDifference = Math.abs(image[offset] - reference[offset]);
    const greenDifference = Math.abs(image[offset + 1] - reference[offset + 1]);
    if (Math.max(redDifference, greenDifference, Math.abs(image[offset + 2] - reference[offset + 2])) > tolerance)
      differentCount++;
  }
  return differentCount;
}

/**
 * Returns the fraction of pixels with an RGB channel above 8. Detects a renderer that silently draws nothing, which
 * would otherwise appear fast.
 */
export function getLitFraction(image: Uint8Array): number {
  return countDifferentPixels(image, new Uint8Array(image.length), 8) / (image.length / 4);
}

/** Returns the adapter's maximum buffer and storage binding sizes, which a tuned peer's light lists may require. */
export async function getMaxBufferLimits(): Promise<Record<string, number>> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  const { maxBufferSize, maxStorageBufferBindingSize } = (adapter as GPUAdapter).limits;
  return { maxBufferSize, maxStorageBufferBindingSize };
}

/** Reads back a texture of the format `rgba16float` or `depth32float` as tightly packed floats. */
export async function readFloats(device: GPUDevice, texture: GPUTexture): Promise<Float32Array> {
  const { width, height, format } = texture;
  const [Values, channelCount] = format === 'rgba16float' ? [Float16Array, 4] : [Float32Array, 1];
  const rowLength = Math.ceil(width / 64) * 64 * channelCount;
  const bytesPerRow = rowLength * Values.BYTES_PER_ELEMENT;
  const padded = new Values(
    await downloadBuffer(device, bytesPerRow * height, (encoder, buffer) =>
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]),
    ),
  );
  const values = new Float32Array(width * height * channelCount);
  for (let y = 0; y < height; y++)
    values.set(padded.subarray(y * rowLength, y * rowLength + width * channelCount), y * width * channelCount);
  return values;
}
