import { requireInteger, throwInvalidArgument } from '../common/errors.js';

type Triple = readonly [number, number, number];

/** Each is an option of the constructor, and a property that can be changed at any time. */
export interface FogSettings {
  /** The extinction coefficient, in 1/m. Default: 0.02. */
  density: number;
  /** The fraction of the extinction that is scattering, as linear RGB. Default: white. */
  albedo: Triple;
  /** Illuminance from all directions, in the fog only, such as that of an environment map. Default: black. */
  ambient: Triple;
  /** Henyey-Greenstein's g, from -0.99 to 0.99. Positive values scatter forward. Default: 0. */
  anisotropy: number;
  /** Above `baseHeight`, the density falls by the factor e every 1 / `heightFalloff` meters. Default: 0. */
  heightFalloff: number;
  /** Default: 0. */
  baseHeight: number;
  /** The world-space direction of height. Default: +Y. */
  up: Triple;
  /** The distance from the camera at which the fog ends. Default: the far plane. */
  maxDistance: number;
  /** The resolution at which the fog is integrated: 1, 0.5, 0.25 or 0.125. Default: 0.5. */
  resolutionScale: number;
  /** The samples per ray of a light with a shadow, cookie or profile, from 1 to 256. Default: 12. */
  effectSamples: number;
}

interface Setting<Value> {
  defaultValue: Value;
  aliases: string;
  check(call: string, name: string, value: Value): unknown;
}

/** Keeps a product of a density and a distance finite in f32. */
const MAX_MAGNITUDE = 1e9;

function createNumberSetting(defaultValue: number, min: number, max: number, aliases: string): Setting<number> {
  const check = (call: string, name: string, value: number): unknown =>
    (typeof value === 'number' && value >= min && value <= max) ||
    throwInvalidArgument(call, name, value, `expected a number from ${min} to ${max}`);
  return { defaultValue, aliases, check };
}

function createTripleSetting(
  defaultValue: Triple,
  aliases: string,
  isValid: (components: number[]) => boolean,
  rule: string,
): Setting<Triple> {
  const check = (call: string, name: string, value: Triple): unknown =>
    (value?.length === 3 && [...value].every(Number.isFinite) && isValid([...value])) ||
    throwInvalidArgument(call, name, value, rule);
  return { defaultValue, aliases, check };
}

const SETTINGS: { [Name in keyof FogSettings]: Setting<FogSettings[Name]> } = {
  density: createNumberSetting(0.02, 0, MAX_MAGNITUDE, 'extinction thickness fogDensity'),
  albedo: createTripleSetting(
    [1, 1, 1],
    'color colour tint',
    (channels) => channels.every((channel) => channel >= 0 && channel <= 1),
    'expected an array of 3 numbers from 0 to 1',
  ),
  ambient: createTripleSetting(
    [0, 0, 0],
    'ambientColor',
    (channels) => channels.every((channel) => channel >= 0),
    'expected an array of 3 non-negative numbers',
  ),
  anisotropy: createNumberSetting(0, -0.99, 0.99, 'g phase phaseG'),
  heightFalloff: createNumberSetting(0, 0, MAX_MAGNITUDE, ''),
  baseHeight: createNumberSetting(0, -MAX_MAGNITUDE, MAX_MAGNITUDE, 'heightBase height'),
  up: createTripleSetting(
    [0, 1, 0],
    '',
    (axes) => axes.some(Boolean),
    'expected an array of 3 finite numbers, not all 0',
  ),
  maxDistance: createNumberSetting(Number.POSITIVE_INFINITY, 0, Number.POSITIVE_INFINITY, 'far range distance'),
  resolutionScale: {
    defaultValue: 0.5,
    aliases: 'scale resolution',
    // A texel must lie within one tile, whose size is a power of two.
    check: (call, name, value) =>
      [1, 0.5, 0.25, 0.125].includes(value) ||
      throwInvalidArgument(call, name, value, 'expected 1, 0.5, 0.25 or 0.125'),
  },
  effectSamples: {
    defaultValue: 12,
    aliases: 'steps samples shadowSamples',
    check: (call, name, value) => requireInteger(call, name, value, 1, 256),
  },
};

/** The alias table for `createNameValidator`. */
export const FOG_OPTIONS = Object.fromEntries(Object.entries(SETTINGS).map(([name, { aliases }]) => [name, aliases]));

/** Defines each setting on `target` as a validated property, with its value in `options`. */
export function defineFogSettings(
  call: string,
  target: FogSettings,
  options: Partial<FogSettings>,
  onChange?: () => void,
): void {
  for (const [name, { defaultValue, check }] of Object.entries(SETTINGS) as [keyof FogSettings, Setting<unknown>][]) {
    const read = (value: unknown): unknown => {
      check(call, name, value);
      // A frozen copy makes an assignment to one component throw, where it would have no effect.
      return typeof value === 'object' ? Object.freeze([...(value as Triple)]) : value;
    };
    let current = read(options[name] ?? defaultValue);
    const set = (value: unknown): void => {
      current = read(value);
      onChange?.();
    };
    Object.defineProperty(target, name, { enumerable: true, get: () => current, set });
  }
}
