import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { type GLTF, GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';
import { LoadingManager, type WebGPURenderer } from 'three/webgpu';
import { type AnimatedGltfLights, readAnimatedGltfLights } from 'webgpu-clustered-lights/gltf';
import { createFileResolver, type FileEntries } from './files.js';
import {
  createAnimationPointerPlugin,
  createNodeVisibilityPlugin,
  createValidationPlugin,
  formatMissingFileMessage,
} from './plugins.js';

export interface GltfAsset {
  files: FileEntries;
  path: string;
  name: string;
  /** `gltf.scene` is the displayed scene. */
  gltf: GLTF;
  lights: AnimatedGltfLights;
  /** Non-fatal problems: missing or undecodable images, and animations that are not played. */
  warnings: string[];
}

/** glTF Validator codes for errors that make `GLTFLoader` fail. Loadable files often have errors with other codes. */
const FATAL_ISSUE_CODES = [
  'UNRESOLVED_REFERENCE',
  'INVALID_INDEX',
  'UNDEFINED_PROPERTY',
  'TYPE_MISMATCH',
  'ARRAY_TYPE_MISMATCH',
  'VALUE_NOT_IN_LIST',
  'BUFFER_VIEW_TOO_LONG',
  'BUFFER_MISSING_GLB_DATA',
  'ACCESSOR_TOO_LONG',
  'ACCESSOR_OFFSET_ALIGNMENT',
];

async function describeLoadError(error: unknown, bytes: ArrayBuffer): Promise<string> {
  // The Draco worker rejects with its message object; every other failure is an `Error`.
  if (!(error instanceof Error)) return 'its Draco-compressed geometry is damaged';
  if (error.message.startsWith('Malformed buffer data')) return 'its meshopt-compressed data is damaged';
  if (error.name === 'TypeError' || error.name === 'RangeError') {
    // `GLTFLoader` failed on malformed data without a useful message. The Khronos validator can locate the cause.
    const { validateBytes } = await import('gltf-validator');
    const { issues } = await validateBytes(new Uint8Array(bytes), { onlyIssues: FATAL_ISSUE_CODES, maxIssues: 1 });
    const [issue] = issues.messages;
    return issue ? `${issue.pointer}: ${issue.message}` : `three.js could not read it (${error.message})`;
  }
  return error.message;
}

/** Returns the paths of the .glb and .gltf files in `files`, shortest first. Throws if there are none. */
export function listModelPaths(files: FileEntries): string[] {
  const paths = files.filter(([, { name }]) => /^[^.].*\.(glb|gltf)$/i.test(name)).map(([path]) => path);
  if (paths.length === 0) {
    const names = files.slice(0, 10).map(([path]) => path);
    throw new Error(`There is no .glb or .gltf among these files: ${names.join(', ')}`);
  }
  return paths.sort((a, b) => a.length - b.length || a.localeCompare(b));
}

/**
 * Loads the model at `path` in `files`: meshes with `GLTFLoader`, and lights with `readAnimatedGltfLights`. `scene`
 * overrides the file's default scene index. Only the decoders are fetched.
 */
export async function loadGltfAsset(
  files: FileEntries,
  path: string,
  renderer: WebGPURenderer,
  scene?: number,
): Promise<GltfAsset> {
  const modelFile = new Map(files).get(path) as File;
  const resolveFile = createFileResolver(files, path);
  const objectUrls = new Map<string, string>();
  const registerFile = (uri: string): boolean => {
    const file = resolveFile(uri);
    if (file && !objectUrls.has(uri)) objectUrls.set(uri, URL.createObjectURL(file));
    return !!file;
  };
  // The manager also sees the URLs of the KTX2 transcoder, which must never resolve to a dropped file.
  const manager = new LoadingManager().setURLModifier((url) => objectUrls.get(url) ?? url);
  const resources = (uri: string): Promise<ArrayBuffer> =>
    resolveFile(uri)?.arrayBuffer() ?? Promise.reject(new Error(formatMissingFileMessage(uri)));
  const [draco, ktx2] = [new DRACOLoader(), new KTX2Loader(manager).detectSupport(renderer)];
  const warnings = new Set<string>();
  const loader = new GLTFLoader(manager)
    .setDRACOLoader(draco)
    .setKTX2Loader(ktx2)
    .setMeshoptDecoder(MeshoptDecoder)
    .register((parser) => {
      parser.json.scene = scene ?? parser.json.scene;
      return { name: 'scene selection' };
    })
    .register(createNodeVisibilityPlugin)
    .register((parser) => createValidationPlugin(parser, registerFile, warnings))
    .register((parser) => createAnimationPointerPlugin(parser, warnings))
    // `readAnimatedGltfLights` handles these extensions. Empty plugins stop `GLTFLoader` from creating light
    // objects too.
    .register(() => ({ name: 'KHR_lights_punctual' }))
    .register(() => ({ name: 'EXT_lights_area' }))
    .register(() => ({ name: 'EXT_lights_ies' }));

  const bytes = await modelFile.arrayBuffer();
  try {
    const lights = await readAnimatedGltfLights(bytes, { scene, resources, meshoptDecoder: MeshoptDecoder });
    const gltf = await loader.parseAsync(bytes, '');
    return { files, path, name: modelFile.name, lights, gltf, warnings: [...warnings] };
  } catch (error) {
    throw new Error(`${modelFile.name}: ${await describeLoadError(error, bytes)}`);
  } finally {
    for (const url of objectUrls.values()) URL.revokeObjectURL(url);
    for (const decoder of [draco, ktx2]) decoder.dispose();
  }
}
