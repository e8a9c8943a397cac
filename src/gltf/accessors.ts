import { Accessor, type GLTF } from '@gltf-transform/core';
import { GltfError, type Json } from './json.js';
import { MemoryIO } from './memory-io.js';
import { type ByteArray, type ResourceLoader, readCount } from './resources.js';

/**
 * Decodes the accessors at `indices` with glTF Transform. They are copied into a minimal glTF document, so the buffers
 * and images that they do not use need not be available.
 */
export async function readAccessors(
  root: Json,
  indices: Json[],
  { loadBufferView }: ResourceLoader,
): Promise<Accessor[]> {
  // In the minimal document, each buffer view in use gets a separate buffer.
  const json = { asset: { version: '2.0' }, buffers: [], bufferViews: [], accessors: [] } as Required<
    Pick<GLTF.IGLTF, 'asset' | 'buffers' | 'bufferViews' | 'accessors'>
  >;
  const resources: Record<string, ByteArray> = {};
  const viewIndices = new Map<unknown, number>();
  /**
   * Returns a copy of `owner` (an accessor, or its sparse indices or values) whose `bufferView` indexes the minimal
   * document. Throws unless `count` elements of `size` bytes fit in the buffer view.
   */
  const remapBufferView = async <T>(owner: Json, count: number, size: number): Promise<T> => {
    if (!owner.get('bufferView').exists) return owner.getPresentMembers() as T;
    const view = owner.get('bufferView').resolveIndex(root, 'bufferViews');
    if (!viewIndices.has(view.value)) {
      const uri = `${viewIndices.size}.bin`;
      resources[uri] = await loadBufferView(view);
      json.buffers.push({ uri, byteLength: resources[uri].length });
      json.bufferViews.push({
        buffer: viewIndices.size,
        byteLength: resources[uri].length,
        byteStride: view.get('byteStride').readNonNegative(0) || undefined,
      });
      viewIndices.set(view.value, viewIndices.size);
    }
    const bufferView = viewIndices.get(view.value) as number;
    const { byteLength, byteStride = size } = json.bufferViews[bufferView];
    if (owner.get('byteOffset').readNonNegative(0) + (count - 1) * byteStride + size > byteLength) {
      throw new GltfError(owner.pointer, `count is ${count}; expected the elements to fit in ${view.pointer}`);
    }
    return { ...(owner.getPresentMembers() as T), bufferView };
  };

  const outputIndices = new Map<unknown, number>();
  for (const index of indices) {
    if (outputIndices.has(index.value)) continue;
    outputIndices.set(index.value, outputIndices.size);
    const accessor = index.resolveIndex(root, 'accessors');
    const size =
      readTypeSize(accessor.get('componentType'), Accessor.getComponentSize) *
      readTypeSize(accessor.get('type'), Accessor.getElementSize);
    const copy = await remapBufferView<GLTF.IAccessor>(accessor, readCount(accessor), size);
    const sparse = accessor.get('sparse');
    if (sparse.exists) {
      const [count, sparseIndices] = [readCount(sparse), sparse.get('indices')];
      const indexSize = readTypeSize(sparseIndices.get('componentType'), Accessor.getComponentSize);
      copy.sparse = {
        count,
        indices: await remapBufferView(sparseIndices, count, indexSize),
        values: await remapBufferView(sparse.get('values'), count, size),
      };
    }
    json.accessors.push(copy);
  }
  const decoded = (await new MemoryIO().readJSON({ json, resources })).getRoot().listAccessors();
  return indices.map(({ value }) => decoded[outputIndices.get(value) as number]);
}

function readTypeSize(type: Json, getSize: (type: never) => number): number {
  try {
    return getSize(type.value as never);
  } catch {
    return type.throwInvalid('expected a type that glTF defines');
  }
}
