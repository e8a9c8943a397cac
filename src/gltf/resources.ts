/** Loads the parts of a glTF file that are outside its JSON, on demand. */
import { BufferUtils, GLB_BUFFER } from '@gltf-transform/core';
import { GltfError, type Json } from './json.js';
import { alignBytes } from './memory-io.js';
import type { GltfOptions } from './options.js';

/** Maximum number of keyframes in one animation channel. */
export const MAX_KEYFRAMES = 10_000_000;

export type ByteArray = Uint8Array<ArrayBuffer>;

export interface ResourceLoader {
  /** Loads the file at the `uri` of `owner`, which is a buffer or a light profile. */
  loadUri(owner: Json): Promise<ByteArray>;
  loadBufferView(view: Json): Promise<ByteArray>;
}

async function loadUri(
  owner: Json,
  embedded: Record<string, ByteArray>,
  { resources = {} }: GltfOptions,
): Promise<ByteArray> {
  const uri = owner.get('uri').readString(GLB_BUFFER);
  if (embedded[uri]?.length > 0) return embedded[uri];
  let decoded: string;
  try {
    if (uri.startsWith('data:')) return BufferUtils.createBufferFromDataURI(uri);
    decoded = uri.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
  } catch (cause) {
    throw new GltfError(owner.get('uri').pointer, `the URI cannot be decoded: ${(cause as Error).message}`, { cause });
  }
  const bytes = typeof resources === 'function' ? await resources(uri) : (resources[uri] ?? resources[decoded]);
  return bytes
    ? alignBytes(bytes)
    : owner
        .get('uri')
        .throwInvalid(
          'expected this file in the `resources` option, because it contains light keyframes or an IES profile',
        );
}

/** `embedded` has the files that came with the JSON, by URI. */
export function createResourceLoader(
  root: Json,
  embedded: Record<string, ByteArray>,
  options: GltfOptions,
): ResourceLoader {
  const buffers = new Map<unknown, Promise<ByteArray>>();
  const loadBufferView = async (view: Json): Promise<ByteArray> => {
    const meshopt = ['EXT', 'KHR']
      .map((vendor) => view.getExtension(`${vendor}_meshopt_compression`))
      .find(({ exists }) => exists);
    const byteRange = meshopt ?? view;
    const buffer = byteRange.get('buffer').resolveIndex(root, 'buffers');
    if (!buffers.has(buffer.value)) buffers.set(buffer.value, loadUri(buffer, embedded, options));
    const bufferData = (await buffers.get(buffer.value)) as ByteArray;
    const [start, length] = [
      byteRange.get('byteOffset').readNonNegative(0),
      byteRange.get('byteLength').readNonNegative(),
    ];
    if (start + length > bufferData.length) {
      const uri = buffer.get('uri').readString('data:');
      const file = uri.startsWith('data:') ? '' : ` (${JSON.stringify(uri)})`;
      throw new GltfError(
        byteRange.pointer,
        `byteOffset + byteLength is ${start + length}; expected at most ${bufferData.length}, the size of ` +
          `${buffer.pointer}${file}. The buffer may be truncated.`,
      );
    }
    const bytes = alignBytes(bufferData.subarray(start, start + length));
    if (!meshopt) return bytes;
    const { meshoptDecoder = meshopt.throwInvalid('expected the `meshoptDecoder` option for a compressed animation') } =
      options;
    const [count, stride] = [readCount(meshopt), meshopt.get('byteStride').readIndex(257, 'strides')];
    const decompressed = new Uint8Array(count * stride);
    await meshoptDecoder.ready;
    meshoptDecoder.decodeGltfBuffer(
      decompressed,
      count,
      stride,
      bytes,
      meshopt.get('mode').readString(),
      meshopt.get('filter').readString('NONE'),
    );
    return decompressed;
  };
  return { loadUri: (owner) => loadUri(owner, embedded, options), loadBufferView };
}

export function readCount(owner: Json): number {
  const count = owner.get('count');
  return Number.isInteger(count.value) && count.readNonNegative() <= MAX_KEYFRAMES
    ? count.readNonNegative()
    : count.throwInvalid(`expected an integer of at most ${MAX_KEYFRAMES}`);
}
