import type { Accessor, Document, JSONDocument } from '@gltf-transform/core';
import { throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { readAccessors } from './accessors.js';
import { convertDocumentToJson } from './document.js';
import { Json } from './json.js';
import { alignBytes, type Bytes } from './memory-io.js';
import type { GltfOptions } from './options.js';
import { parseBytes, parseText } from './parse.js';
import { createResourceLoader, type ResourceLoader } from './resources.js';

/**
 * The bytes of a `.gltf` or `.glb`, a `.gltf`'s text or parsed JSON, or a glTF Transform `Document` or `JSONDocument`.
 */
export type GltfSource = Bytes | string | Document | JSONDocument | object;

export interface GltfFile {
  root: Json;
  loader: ResourceLoader;
  /** Decodes the accessors at `indices`. */
  readAccessors(indices: Json[]): Promise<Accessor[]>;
}

const checkOptions = createNameValidator({
  scene: 'sceneIndex sceneName',
  resources: 'buffers files',
  meshoptDecoder: 'meshopt',
});

export async function openGltf(source: GltfSource, options: GltfOptions): Promise<GltfFile> {
  checkOptions('readGltfLights', 'options', options);
  if (typeof source === 'string') return openGltf(parseText(source), options);
  if (
    typeof source !== 'object' ||
    source === null ||
    source instanceof Blob ||
    'then' in source ||
    'arrayBuffer' in source
  ) {
    throwInvalidArgument(
      'readGltfLights',
      'source',
      source,
      'expected bytes (await its arrayBuffer()), JSON, or a Document',
    );
  }
  if ('getRoot' in source) {
    const allAccessors = source.getRoot().listAccessors();
    const root = new Json(convertDocumentToJson(source));
    return {
      root,
      loader: createResourceLoader(root, {}, options),
      readAccessors: async (indices) => indices.map(({ value }) => allAccessors[value as number]),
    };
  }
  const isBytes = ArrayBuffer.isView(source) || 'byteLength' in source;
  const loaded = isBytes ? parseBytes(alignBytes(source as Bytes)) : source;
  const { json, resources } = ('json' in loaded ? loaded : { json: loaded }) as JSONDocument;
  const root = new Json(json);
  const loader = createResourceLoader(root, resources ?? {}, options);
  return { root, loader, readAccessors: (indices) => readAccessors(root, indices, loader) };
}
