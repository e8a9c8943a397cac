import {
  LIGHT_EXTENSIONS,
  type LightDefinition,
  loadProfiles,
  readAreaDefinition,
  readIesDefinition,
  readPunctualDefinition,
} from './definitions.js';
import { GltfError, type Json } from './json.js';
import type { GltfFile } from './source.js';

export const MAX_NODES = 2_000_000;
export const MAX_DEPTH = 10_000;

export interface GltfNode {
  index: number;
  name: string;
  translation: readonly number[];
  rotation: readonly number[];
  scale: readonly number[];
  /** If defined, replaces `translation`, `rotation` and `scale`. */
  matrix: readonly number[] | undefined;
  visible: boolean;
  /** Indices into `Model.definitions`: at most one for each extension. */
  lights: readonly number[];
}

/** The parts of a glTF file that one scene's lights depend on. */
export interface Model {
  definitions: LightDefinition[];
  /**
   * The scene's light nodes and their ancestors, parents first. A "model index" is an index into this array, as opposed
   * to the file's node `index`. `parent` is the parent's model index, or -1 for a root.
   */
  nodes: (GltfNode & { parent: number })[];
}

/** Other vendors' versions of the extensions. A file that requires one is rejected, since its lights would be lost. */
const UNSUPPORTED_LIGHTS = /^(?!EXT_)[A-Z\d]+_lights_(ies|area)$/;
const NO_LIGHTS: readonly number[] = [];
const [ZEROS, ONES, IDENTITY_ROTATION] = [
  [0, 0, 0],
  [1, 1, 1],
  [0, 0, 0, 1],
];
const ZERO_MATRIX = Array(16).fill(0);

/** Returns the file's shared definitions, and a function that returns a node's indices into them, adding any of its own. */
function readDefinitions(root: Json): {
  definitions: LightDefinition[];
  readNodeLights(node: Json): readonly number[];
} {
  const [punctual, area, profiles] = LIGHT_EXTENSIONS.map((name) => root.getExtension(name).get('lights').getItems());
  const definitions = [...punctual.map(readPunctualDefinition), ...area.map(readAreaDefinition)];
  const readNodeLights = (node: Json): readonly number[] => {
    if (!node.get('extensions').exists) return NO_LIGHTS;
    const [punctualLight, areaLight, iesLight] = LIGHT_EXTENSIONS.map((name) => node.getExtension(name));
    const indices: number[] = [];
    if (punctualLight.exists) indices.push(punctualLight.get('light').readIndex(punctual.length, 'lights'));
    if (areaLight.exists) indices.push(punctual.length + areaLight.get('light').readIndex(area.length, 'area lights'));
    if (iesLight.exists) indices.push(definitions.push(readIesDefinition(iesLight, profiles)) - 1);
    return indices;
  };
  return { definitions, readNodeLights };
}

function readNode(node: Json, index: number, lights: readonly number[]): GltfNode {
  const matrix = node.get('matrix');
  return {
    index,
    name: node.get('name').readString(''),
    translation: node.get('translation').readNumbers(ZEROS),
    rotation: node.get('rotation').readNumbers(IDENTITY_ROTATION),
    scale: node.get('scale').readNumbers(ONES),
    matrix: matrix.exists ? matrix.readNumbers(ZERO_MATRIX) : undefined,
    visible: node.getExtension('KHR_node_visibility').get('visible').readBoolean(true),
    lights,
  };
}

/** Returns each node's parent index (-1 for a root) and the depth-first order. Throws unless `nodes` form a forest. */
function readHierarchy(nodes: Json[]): { parents: Int32Array; order: number[] } {
  const parents = new Int32Array(nodes.length).fill(-1);
  const children = nodes.map((node, parent) =>
    node
      .get('children')
      .getPresentItems()
      .map((child) => {
        const index = child.readIndex(nodes.length, 'nodes');
        if (parents[index] >= 0)
          child.throwInvalid(
            `expected one parent per node and no cycle, but this node is already a child of node ${parents[index]}`,
          );
        parents[index] = parent;
        return index;
      }),
  );
  const depths = new Int32Array(nodes.length);
  const order: number[] = [];
  const stack = [...parents.keys()].filter((index) => parents[index] < 0).reverse();
  for (let index = stack.pop(); index !== undefined; index = stack.pop()) {
    order.push(index);
    depths[index] = 1 + (depths[parents[index]] ?? 0);
    if (depths[index] > MAX_DEPTH)
      throw new GltfError(nodes[index].pointer, `node depth is ${depths[index]}; expected at most ${MAX_DEPTH}`);
    for (const child of children[index].toReversed()) stack.push(child);
  }
  if (order.length < nodes.length) {
    // A node that is unreachable from every root is in or below a cycle, so following `parents` ends inside the cycle.
    let cycleNode = depths.indexOf(0);
    for (let step = 0; step < nodes.length; step++) cycleNode = parents[cycleNode];
    throw new GltfError(nodes[cycleNode].pointer, 'the node is its own ancestor; expected a hierarchy with no cycle');
  }
  return { parents, order };
}

/** Resolves `selector`, an index or a name, to an index into `names`. Used for the `scene` and `animation` options. */
export function findIndexBySelector(names: string[], selector: number | string, itemName: string): number {
  const index = typeof selector === 'string' ? names.indexOf(selector) : selector;
  if (names[index] !== undefined) return index;
  const availableNames = names.slice(0, 20).map((name, nameIndex) => `${nameIndex} ${JSON.stringify(name)}`);
  throw new GltfError(
    `/${itemName}s`,
    `${itemName} is ${JSON.stringify(selector)}; expected an index or name from the file, ` +
      `which has ${availableNames.join(', ') || 'none'}`,
  );
}

function readSceneRoots(root: Json, selector: number | string | undefined, nodeCount: number): number[] {
  const scenes = root.get('scenes').getItems();
  const defaultIndex = root.get('scene').exists ? root.get('scene').readIndex(scenes.length, 'scenes') : 0;
  const names = scenes.map((scene) => scene.get('name').readString(''));
  const scene: Json | undefined =
    scenes[selector === undefined ? defaultIndex : findIndexBySelector(names, selector, 'scene')];
  return (scene?.get('nodes').getPresentItems() ?? []).map((node) => node.readIndex(nodeCount, 'nodes'));
}

export async function readModel(file: GltfFile, sceneSelector?: number | string): Promise<Model> {
  const { root } = file;
  const version = root.get('asset').get('version');
  if (!version.readString().startsWith('2.')) version.throwInvalid('expected glTF 2.x');
  for (const extension of root.get('extensionsRequired').getPresentItems()) {
    if (UNSUPPORTED_LIGHTS.test(extension.readString()))
      extension.throwInvalid(`expected a supported light extension: ${LIGHT_EXTENSIONS.join(', ')}`);
  }
  const { definitions, readNodeLights } = readDefinitions(root);
  const list = root.get('nodes');
  if (Array.isArray(list.value) && list.value.length > MAX_NODES)
    list.throwInvalid(`expected at most ${MAX_NODES} nodes`);
  const items = list.getItems();
  const nodes = items.map((node, index) => readNode(node, index, readNodeLights(node)));
  const { parents, order } = readHierarchy(items);

  const isInScene = new Uint8Array(nodes.length);
  for (const index of readSceneRoots(root, sceneSelector, nodes.length)) isInScene[index] = 1;
  const isRequired = new Uint8Array(nodes.length);
  for (const index of order) {
    isInScene[index] ||= isInScene[parents[index]];
    if (!isInScene[index]) nodes[index].lights = NO_LIGHTS;
    if (nodes[index].lights.length === 0) continue;
    for (let ancestor = index; ancestor >= 0 && !isRequired[ancestor]; ancestor = parents[ancestor])
      isRequired[ancestor] = 1;
  }
  const modelIndices = new Int32Array(nodes.length);
  const requiredNodes = order
    .filter((index) => isRequired[index])
    .map((index, modelIndex) => {
      modelIndices[index] = modelIndex;
      return Object.assign(nodes[index], { parent: modelIndices[parents[index]] ?? -1 });
    });
  await loadProfiles(
    file,
    requiredNodes.flatMap(({ lights }) => lights.map((index) => definitions[index])),
  );
  return { definitions, nodes: requiredNodes };
}
