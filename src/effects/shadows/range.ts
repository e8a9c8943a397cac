import { LIGHT_TYPES, UNSET } from '../../lights/fields.js';
import type { LightSet } from '../../lights/light-set.js';
import type { Stream } from '../../sets/stream.js';

function readComponent({ values, width, field, isInUse }: Stream, id: number, component = 0): number {
  return isInUse ? values[id * width + component] : field.defaultValue[component];
}

/**
 * Returns the distance from its center that light `id` reaches in the culling passes: 0 if it emits nothing, Infinity
 * if unlimited. This is the CPU version of shaders/lights/items.wgsl and cutoff.wgsl. With `isGpuWritable` the light's
 * color is unknown, so only its `range` field applies.
 */
export function computeLightRange(lights: LightSet, id: number, isGpuWritable: boolean): number {
  const { type, width, height } = lights.streams;
  if (type.words[id] < LIGHT_TYPES.rect) return computeRangeFromSurface(lights, id, isGpuWritable);
  const isRound = type.words[id] === LIGHT_TYPES.disc || type.words[id] === LIGHT_TYPES.sphere;
  const [x, y] = [readComponent(width, id), readComponent(isRound ? width : height, id)];
  const range = computeRangeFromSurface(lights, id, isGpuWritable, x * y * (isRound ? Math.PI / 4 : 1));
  return range && range + (isRound ? x : Math.hypot(x, y)) / 2;
}

/** `area` is an area light's maximum projected area. */
function computeRangeFromSurface(lights: LightSet, id: number, isGpuWritable: boolean, area?: number): number {
  const { streams, cutoff, falloff } = lights;
  const range = streams.range.floats[id] || Number.POSITIVE_INFINITY;
  if (isGpuWritable) return range;
  const hasSpecular = readComponent(streams.specularColor, id) !== UNSET;
  let peakIntensity = 0;
  for (let c = 0; c < 3; c++) {
    const specular = hasSpecular ? readComponent(streams.specularColor, id, c) : 0;
    peakIntensity = Math.max(peakIntensity, Math.abs(streams.color.floats[3 * id + c]), Math.abs(specular));
  }
  peakIntensity *= Math.abs(streams.intensity.floats[id]);
  if (peakIntensity === 0 || readComponent(streams.layers, id) === 0) return 0;
  if (cutoff === 0 || range < Number.POSITIVE_INFINITY) return range;

  if (area !== undefined) return Math.sqrt((peakIntensity * area) / cutoff);

  // Solve `peakIntensity * profilePeak / divisor(distance) = cutoff`, that is, `divisor(distance) = ratio`.
  const ratio = (peakIntensity * (readComponent(streams.profilePeak, id) || 1)) / cutoff;
  if (falloff === 'three') {
    const decay = readComponent(streams.decay, id);
    return decay > 0 ? ratio ** (1 / decay) : range;
  }
  if (falloff !== 'ogre') return Math.sqrt(ratio);
  const [constant, linear, quadratic] = [streams.constant, streams.linear, streams.quadratic].map((stream, term) =>
    readComponent(stream, id) === UNSET ? Number(term === 0) : readComponent(stream, id),
  );
  const excess = ratio - constant;
  return excess > 0 ? (2 * excess) / (linear + Math.sqrt(linear * linear + 4 * quadratic * excess)) : 0;
}
