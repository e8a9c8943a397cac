/** `GLTFLoader` plugins for features that three.js lacks: two animation extensions, and descriptive errors. */
import type { GLTF, GLTFLoaderPlugin, GLTFParser } from 'three/addons/loaders/GLTFLoader.js';
import { BooleanKeyframeTrack, type BufferAttribute, type Mesh, type Object3D } from 'three/webgpu';

const VISIBILITY_EXTENSION = 'KHR_node_visibility';

export interface AnimationChannel {
  sampler: number;
  target: { node?: number; path: string; extensions?: { KHR_animation_pointer?: { pointer: string } } };
}

/** Returns the JSON pointer of the property that the channel animates. */
export function getTargetPointer({ target }: AnimationChannel): string {
  return target.extensions?.KHR_animation_pointer?.pointer ?? `/nodes/${target.node}/${target.path}`;
}

export function createNodeVisibilityPlugin(parser: GLTFParser): GLTFLoaderPlugin {
  const { nodes = [], animations = [] } = parser.json;
  return {
    name: VISIBILITY_EXTENSION,
    async afterRoot(gltf: GLTF): Promise<void> {
      for (const [index, { extensions }] of nodes.entries())
        if (extensions?.[VISIBILITY_EXTENSION]?.visible === false)
          (await parser.getDependency('node', index)).visible = false;
      for (const [index, { channels, samplers }] of animations.entries()) {
        for (const channel of channels as AnimationChannel[]) {
          const [, , node, , extension] = getTargetPointer(channel).split('/');
          if (extension !== VISIBILITY_EXTENSION) continue;
          const { uuid }: Object3D = await parser.getDependency('node', Number(node));
          const { input, output } = samplers[channel.sampler];
          const [times, values]: BufferAttribute[] = await Promise.all(
            [input, output].map((accessor) => parser.getDependency('accessor', accessor)),
          );
          const track = new BooleanKeyframeTrack(`${uuid}.visible`, times.array, Array.from(values.array, Boolean));
          gltf.animations[index].tracks.push(track);
        }
      }
    },
  };
}

/**
 * Rewrites each pointer to a node's transform or weights as an ordinary channel, which `GLTFLoader` plays. Adds a
 * message to `warnings` for a pointer that nothing on the page plays.
 */
export function createAnimationPointerPlugin({ json }: GLTFParser, warnings: Set<string>): GLTFLoaderPlugin {
  const clips: { channels: AnimationChannel[] }[] = json.animations ?? [];
  return {
    name: 'KHR_animation_pointer',
    async beforeRoot(): Promise<void> {
      for (const channel of clips.flatMap(({ channels }) => channels)) {
        if (channel.target.path !== 'pointer') continue;
        const pointer = getTargetPointer(channel);
        const [, node, path] = /^\/nodes\/(\d+)\/(translation|rotation|scale|weights)$/.exec(pointer) ?? [];
        if (node) channel.target = { node: Number(node), path };
        else if (!/_lights_|KHR_node_visibility/.test(pointer))
          warnings.add(`the animation of ${pointer} is not played; this page animates only nodes and lights`);
      }
    },
  };
}

export function formatMissingFileMessage(uri: string): string {
  return `${uri} is missing; drop the folder that holds the model and all its files`;
}

/**
 * Creates a plugin that throws if the file's meshes would load incorrectly. A missing or undecodable image only adds to
 * `warnings`. No loader receives an external `uri` unless `registerFile` returns true, so none is fetched from a server.
 */
export function createValidationPlugin(
  parser: GLTFParser,
  registerFile: (uri: string) => boolean,
  warnings: Set<string>,
): GLTFLoaderPlugin {
  const { json } = parser;
  const getExternalUri = ({ uri }: { uri?: string }): string | undefined =>
    uri?.startsWith('data:') ? undefined : uri;
  const [loadBuffer, loadImageSource] = [parser.loadBuffer.bind(parser), parser.loadImageSource.bind(parser)];

  parser.loadBuffer = async (index) => {
    const externalUri = getExternalUri(json.buffers[index]);
    if (externalUri && !registerFile(externalUri)) throw new Error(formatMissingFileMessage(externalUri));
    const [bytes, expectedByteLength] = [await loadBuffer(index), json.buffers[index].byteLength];
    if (bytes.byteLength < expectedByteLength)
      throw new Error(
        `${externalUri ?? `buffer ${index}`} is cut short: it has ${bytes.byteLength} of ${expectedByteLength} bytes`,
      );
    return bytes;
  };
  parser.loadImageSource = async (index, loader) => {
    const image = json.images[index];
    const externalUri = getExternalUri(image);
    if (externalUri && !registerFile(externalUri)) {
      warnings.add(formatMissingFileMessage(externalUri));
      throw new Error(externalUri);
    }
    return loadImageSource(index, loader).catch((error) => {
      warnings.add(
        `the image ${externalUri ?? image.name ?? index} is damaged, or in a format that this browser cannot read`,
      );
      throw error;
    });
  };

  return {
    name: 'validation',
    async beforeRoot(): Promise<void> {
      const unsupportedExtensions = json.extensionsRequired?.filter((name: string) => !parser.extensions[name]) ?? [];
      if (unsupportedExtensions.length > 0)
        throw new Error(`it requires ${unsupportedExtensions.join(' and ')}, which this page cannot show`);
    },
    async afterRoot({ scene }: GLTF): Promise<void> {
      if (!scene) throw new Error(json.scenes ? `its scene is ${json.scene}, which does not exist` : 'it has no scene');
      scene.traverse((object) => {
        const { index, attributes } = (object as Partial<Mesh>).geometry ?? {};
        const vertexCount = attributes?.position?.count ?? Number.POSITIVE_INFINITY;
        const outOfRangeIndex = index?.array.find((vertex) => vertex >= vertexCount);
        if (outOfRangeIndex !== undefined)
          throw new Error(
            `the mesh "${object.name}" has an index of ${outOfRangeIndex}, but only ${vertexCount} vertices`,
          );
      });
    },
  };
}
