import { quatd } from 'wgpu-matrix';
import { GltfError, type Json } from './json.js';
import type { Model } from './model.js';
import type { GltfFile } from './source.js';

/** Number of components per keyframe value, for each animated property that affects a light. */
const COMPONENT_COUNTS = {
  translation: 3,
  rotation: 4,
  scale: 3,
  visible: 1,
  color: 3,
  intensity: 1,
  range: 1,
  innerConeAngle: 1,
  outerConeAngle: 1,
  size: 1,
  aspect: 1,
};

/** An animated property: `model[list][modelIndex][property]`. */
interface Target {
  list: 'nodes' | 'definitions';
  modelIndex: number;
  property: keyof typeof COMPONENT_COUNTS;
}

export interface Track extends Target {
  interpolation: string;
  times: Float64Array;
  /** For `CUBICSPLINE`, each keyframe is an in-tangent, a value and an out-tangent. */
  values: Float64Array;
}

export interface Clip {
  name: string;
  /** In seconds, over all channels of the animation, including those that affect no light. */
  duration: number;
  tracks: Track[];
}

const NODE_POINTER =
  /^\/nodes\/(\d+)\/(?:extensions\/KHR_node_visibility\/(?=visible))?(translation|rotation|scale|visible)$/;
/** For each light extension, matches the pointer of a definition, and then the path of one of its properties. */
const LIGHT_POINTERS = [
  /^(\/extensions\/KHR_lights_punctual\/lights\/\d+)\/(color|intensity|range|spot\/(?:inner|outer)ConeAngle)$/,
  /^(\/extensions\/EXT_lights_area\/lights\/\d+)\/(color|intensity|size|rect\/aspect)$/,
  /^(\/nodes\/\d+\/extensions\/EXT_lights_ies)\/(color|multiplier)$/,
];

/** `modelIndices` is keyed by a node's index in the file, and `definitionIndices` by a definition's pointer. */
function readTarget(
  target: Json,
  modelIndices: Map<number, number>,
  definitionIndices: Map<string, number>,
): Target | undefined {
  const path = target.get('path').readString();
  const pointer = target.getExtension('KHR_animation_pointer').get('pointer');
  const pointerText = path === 'pointer' ? pointer.readString('') : `/nodes/${target.get('node').value}/${path}`;
  const [, node, nodeProperty] = NODE_POINTER.exec(pointerText) ?? [];
  const modelIndex = modelIndices.get(Number(node));
  if (modelIndex !== undefined) return { list: 'nodes', modelIndex, property: nodeProperty as Target['property'] };
  const [, owner, propertyPath] = LIGHT_POINTERS.map((pattern) => pattern.exec(pointerText)).find(Boolean) ?? [];
  if (!owner) return undefined;
  const definitionIndex =
    definitionIndices.get(owner) ?? pointer.throwInvalid("expected the index of one of the file's lights");
  const property = propertyPath === 'multiplier' ? 'intensity' : propertyPath.split('/').at(-1);
  return { list: 'definitions', modelIndex: definitionIndex, property: property as Target['property'] };
}

/** Reads every animation, keeping only the channels that affect the lights of `model`. */
export async function readClips({ root, readAccessors }: GltfFile, model: Model): Promise<Clip[]> {
  const modelIndices = new Map(model.nodes.map((node, modelIndex) => [node.index, modelIndex]));
  const definitionIndices = new Map(model.definitions.map(({ json }, index) => [json.pointer, index]));
  const animations = root
    .get('animations')
    .getItems()
    .map((animation) => {
      const samplers = animation.get('samplers').getItems();
      const channels = animation
        .get('channels')
        .getPresentItems()
        .flatMap((channel) => {
          const target = readTarget(channel.get('target'), modelIndices, definitionIndices);
          return target
            ? {
                target,
                sampler: samplers[channel.get('sampler').readIndex(samplers.length, 'samplers in this animation')],
              }
            : [];
        });
      return { animation, samplers, channels };
    });
  const indices = animations.flatMap(({ channels }) =>
    channels.flatMap(({ sampler }) => [sampler.get('input'), sampler.get('output')]),
  );
  const decoded = await readAccessors(indices);
  const arrays = new Map(
    [...new Set(decoded)].map((accessor) => {
      const element: number[] = [];
      const numbers = new Float64Array(accessor.getCount() * accessor.getElementSize());
      for (let i = 0; i < accessor.getCount(); i++)
        numbers.set(accessor.getElement(i, element), i * accessor.getElementSize());
      return [accessor, numbers];
    }),
  );

  let accessorCursor = 0;
  return animations.map(({ animation, samplers, channels }) => {
    const tracks = channels.map(({ target, sampler }) => {
      const [times, values] = [accessorCursor++, accessorCursor++].map(
        (index) => arrays.get(decoded[index]) as Float64Array,
      );
      return validateTrack(
        { ...target, interpolation: sampler.get('interpolation').readString('LINEAR'), times, values },
        sampler,
      );
    });
    // glTF requires `max` on time accessors, so the duration does not need the other channels' buffers.
    const accessors = root.get('accessors').value as { max?: number[] }[] | undefined;
    const inputs = samplers.map((sampler) => sampler.get('input')).filter((input) => input.exists);
    const endTimes = inputs.map((input) => Number(accessors?.[input.readNonNegative()]?.max?.[0]) || 0);
    const duration = [...endTimes, ...tracks.map(({ times }) => times[times.length - 1])].reduce(
      (a, b) => Math.max(a, b),
      0,
    );
    return { name: animation.get('name').readString(''), duration, tracks };
  });
}

function validateTrack(track: Track, sampler: Json): Track {
  const { interpolation, times, values, property } = track;
  if (!['LINEAR', 'STEP', 'CUBICSPLINE'].includes(interpolation))
    sampler.get('interpolation').throwInvalid('expected "LINEAR", "STEP" or "CUBICSPLINE"');
  const expectedLength = times.length * COMPONENT_COUNTS[property] * (interpolation === 'CUBICSPLINE' ? 3 : 1);
  if (times.length === 0 || !times.every((time, key) => Number.isFinite(time) && !(time < times[key - 1]))) {
    throw new GltfError(`${sampler.pointer}/input`, 'expected one or more finite keyframe times in ascending order');
  }
  if (values.length !== expectedLength || !values.every(Number.isFinite)) {
    throw new GltfError(
      `${sampler.pointer}/output`,
      `the accessor has ${values.length} numbers; expected ${expectedLength} finite numbers for ${property}`,
    );
  }
  return track;
}

/** Returns the track's value at `time`, clamped to the first and last keyframes. */
function sampleTrack({ times, values, interpolation, property }: Track, time: number): number[] {
  let [key, nextKey] = [0, times.length];
  while (nextKey - key > 1) {
    const middle = (key + nextKey) >> 1;
    if (times[middle] <= time) key = middle;
    else nextKey = middle;
  }
  const componentCount = COMPONENT_COUNTS[property];
  const isCubic = interpolation === 'CUBICSPLINE';
  const readKey = (index: number, offset = 1): number[] => {
    const start = (isCubic ? 3 * index + offset : index) * componentCount;
    return [...values.subarray(start, start + componentCount)];
  };
  const startValue = readKey(key);
  if (nextKey === times.length || time <= times[key] || interpolation === 'STEP' || property === 'visible')
    return startValue;
  const [endValue, interval] = [readKey(nextKey), times[nextKey] - times[key]];
  const t = (time - times[key]) / interval;
  if (!isCubic)
    return property === 'rotation'
      ? [...quatd.slerp(startValue, endValue, t)]
      : startValue.map((x, c) => x + (endValue[c] - x) * t);
  const [outTangent, inTangent] = [readKey(key, 2), readKey(nextKey, 0)];
  const blend = t * t * (3 - 2 * t);
  return startValue.map(
    (x, c) => x + (endValue[c] - x) * blend + interval * t * (1 - t) * ((1 - t) * outTangent[c] - t * inTangent[c]),
  );
}

/** Returns a copy of `model` with the values of `tracks` at `time`. */
export function applyTracks(model: Model, tracks: Track[], time: number): Model {
  const result = { nodes: [...model.nodes], definitions: [...model.definitions] };
  for (const track of tracks) {
    const { list, modelIndex, property } = track;
    let value: unknown = sampleTrack(track, time);
    // Clamp spline overshoot. `range` stays positive, so that 0 turns the light off instead of meaning unlimited.
    if (list === 'definitions') value = (value as number[]).map((x) => Math.max(x, property === 'range' ? 1e-30 : 0));
    if (COMPONENT_COUNTS[property] === 1) [value] = value as number[];
    (result[list] as object[])[modelIndex] = {
      ...result[list][modelIndex],
      [property]: property === 'visible' ? value !== 0 : value,
    };
  }
  return result;
}

/** Returns, in ascending order, the model indices of the nodes that `tracks` can affect and of their ancestors. */
export function findAnimatedIndices({ nodes }: Model, tracks: Track[]): number[] {
  const targets = { nodes: new Set<number | undefined>(), definitions: new Set<number | undefined>() };
  for (const { list, modelIndex } of tracks) targets[list].add(modelIndex);
  // `nodes` lists parents first, so a forward pass marks descendants, and a backward pass then marks ancestors.
  for (const [modelIndex, { parent }] of nodes.entries()) if (targets.nodes.has(parent)) targets.nodes.add(modelIndex);
  for (let modelIndex = nodes.length - 1; modelIndex >= 0; modelIndex--) {
    const { parent, lights } = nodes[modelIndex];
    if (targets.nodes.has(modelIndex) || lights.some((light) => targets.definitions.has(light)))
      targets.nodes.add(modelIndex).add(parent);
  }
  return [...nodes.keys()].filter((modelIndex) => targets.nodes.has(modelIndex));
}
