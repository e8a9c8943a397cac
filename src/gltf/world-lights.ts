import { mat4d, quatd, vec3d } from 'wgpu-matrix';
import type { IesProfile } from '../effects/ies/read-ies.js';
import type { Light } from '../lights/fields.js';
import { MAX_COORDINATE } from '../sets/fields.js';
import { type LightDefinition, type LightExtension, readType } from './definitions.js';
import { GltfError } from './json.js';
import type { GltfNode, Model } from './model.js';
import { computeOrientation } from './orientation.js';

/** A light of a glTF scene, in world space and in the format that `LightSet.add` accepts unless it has an `iesProfile`. */
export interface GltfLight extends Light {
  position: number[];
  direction: number[];
  /** The node's +Y, orthogonalized against `direction` and normalized. It encodes the node's roll. */
  up: number[];
  color: number[];
  intensity: number;
  /** For EXT_lights_ies: the candela that `intensity` multiplies. Lights with the same file share one object. */
  iesProfile?: IesProfile;
  /** The extension that defines the light. A node can have one light of each. */
  extension: LightExtension;
  /** The name of the light's entry in the extension's `lights`, which several nodes may share. */
  name: string;
  /** The index of the light's node in the file. `nodeName` is that node's name. */
  node: number;
  nodeName: string;
}

/** Writes to `out` the node's `matrix`, or else its translation * rotation, times its scale if `isScaled`. */
function computeLocalMatrix(node: GltfNode, isScaled: boolean, out: Float64Array): Float64Array {
  if (node.matrix) return mat4d.copy(node.matrix as number[], out);
  mat4d.fromQuat(quatd.normalize(node.rotation as number[], scratchRotation), out);
  if (isScaled) mat4d.scale(out, node.scale as number[], out);
  return mat4d.setTranslation(out, node.translation as number[], out);
}

const scratchRotation = quatd.create();
const scratchMatrix = mat4d.create();

function computeWorldMatrices({ nodes }: Model, modelIndices: number[], isScaled: boolean): Float64Array[] {
  const elements = new Float64Array(16 * modelIndices.length);
  const worlds: Float64Array[] = [];
  modelIndices.forEach((modelIndex, i) => {
    const node = nodes[modelIndex];
    worlds[modelIndex] = elements.subarray(16 * i, 16 * i + 16);
    if (node.parent < 0) computeLocalMatrix(node, isScaled, worlds[modelIndex]);
    else mat4d.multiply(worlds[node.parent], computeLocalMatrix(node, isScaled, scratchMatrix), worlds[modelIndex]);
  });
  return worlds;
}

/**
 * Returns the world-space lights of the nodes at `modelIndices`, which must be ascending and include every ancestor.
 * Hidden lights have `enabled: false`.
 */
export function computeWorldLights(model: Model, modelIndices = [...model.nodes.keys()]): GltfLight[] {
  const worlds = computeWorldMatrices(model, modelIndices, true);
  let unscaled: Float64Array[] | undefined;
  const visible: boolean[] = [];
  return modelIndices.flatMap((modelIndex): GltfLight[] => {
    const node = model.nodes[modelIndex];
    visible[modelIndex] = node.visible && (visible[node.parent] ?? true);
    if (node.lights.length === 0) return [];
    const world = worlds[modelIndex];
    const position = [world[12], world[13], world[14]];
    if (!(vec3d.length(position) < MAX_COORDINATE && Number.isFinite(world[8] + world[9] + world[10]))) {
      throw new GltfError(
        `/nodes/${node.index}`,
        'the world transform is too large; expected finite axes and ' +
          `a translation below ${MAX_COORDINATE.toExponential()}`,
      );
    }
    const { direction, up } = computeOrientation(world, () => {
      unscaled ??= computeWorldMatrices(model, modelIndices, false);
      return unscaled[modelIndex];
    });
    return node.lights.map((index) => ({
      ...computeLightFields(model.definitions[index], world),
      position: [...position],
      direction: [...direction],
      up: [...up],
      node: node.index,
      nodeName: node.name,
      ...(!visible[modelIndex] && { enabled: false }),
    }));
  });
}

/** The fields that come from `definition`. Only an area light's size depends on the node's `world` matrix. */
function computeLightFields(
  definition: LightDefinition,
  world: Float64Array,
): Omit<GltfLight, 'position' | 'direction' | 'up' | 'node' | 'nodeName'> {
  const { extension, name, color, intensity, range, innerConeAngle, outerConeAngle, size, aspect, profile } =
    definition;
  const type = readType(definition);
  const fields = { extension, name, type, color: [...color], intensity };
  // EXT_lights_ies clamps its color.
  if (profile) return { ...fields, color: color.map((channel) => Math.min(channel, 1)), iesProfile: profile };
  if (type === 'rect' || type === 'disc') {
    const [scaleX, scaleY] = [0, 4].map((offset) => vec3d.length(world.subarray(offset, offset + 3)));
    // An unevenly scaled disc becomes the disc of the same area.
    const [width, height] =
      type === 'rect' ? [size * aspect * scaleX, size * scaleY] : Array(2).fill(size * Math.sqrt(scaleX * scaleY));
    if (!(Math.max(width, height) < MAX_COORDINATE))
      throw new GltfError(
        definition.json.pointer,
        `the light's size in world space is ${width} by ${height}; expected less than ${MAX_COORDINATE.toExponential()}`,
      );
    return { ...fields, width, height };
  }
  const outer = Math.min(outerConeAngle, Math.PI / 2);
  return {
    ...fields,
    ...(range !== undefined && type !== 'directional' && { range }),
    ...(type === 'spot' && { spot: { innerConeAngle: Math.min(innerConeAngle, outer), outerConeAngle: outer } }),
  };
}
