import { requireBoolean, requireInteger, requirePowerOfTwo, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { LIGHT_TYPES } from '../lights/fields.js';
import { MAX_COORDINATE } from '../sets/fields.js';
import { MIN_ATLAS_SIZE } from './shadows/atlas.js';
import type { Vector } from './shadows/frustum.js';
import type { ScheduleLimits } from './shadows/schedule.js';
import type { ShadowSettings } from './shadows/shadow.js';
import type { Effects, EncodeShadowsOptions, LightEffectsOptions, ShadowOptions } from './types.js';

/** The largest `maxTextureDimension2D` of any device. */
export const MAX_TEXTURE_SIZE = 16384;
/** The tap pattern is rotated per pixel, which causes noise. At this tap count little noise remains. */
const SOFT_SHADOW_TAP_COUNT = 16;

export interface ResolvedEffectOptions extends LightEffectsOptions {
  cookieSize: number;
  softShadows: boolean;
}

export const EFFECT_OPTIONS = {
  cookieSize: 'cookieResolution',
  atlasSize: 'shadowMapSize mapSize shadowAtlasSize shadowSize',
  softShadows: 'shadows soft',
};
const checkOptionNames = createNameValidator(EFFECT_OPTIONS);

export const checkEffectNames = createNameValidator({
  cookie: 'map gobo projectionTexture',
  profile: 'ies iesMap iesProfile',
  shadow: 'castShadow castShadows',
  up: '',
  roll: 'rotation',
});
export const checkProfileNames = createNameValidator({ normalize: 'normalised', tilt: '' });
const checkEncodeNames = createNameValidator({ budget: 'maxViews shadowBudget', origin: '', keepTiles: '' });
const checkShadowNames = createNameValidator({
  near: 'zNear minZ',
  strength: 'intensity darkness',
  resolution: 'mapSize size',
  softness: 'radius blur soft',
});

/** Validates `options` and applies defaults. `maxTextureSize` is the device's `maxTextureDimension2D`. */
export function readEffectOptions(
  call: string,
  options: LightEffectsOptions,
  maxTextureSize: number,
): ResolvedEffectOptions {
  checkOptionNames(call, 'options', options);
  const { cookieSize = 4096, atlasSize, softShadows = false } = options;
  return {
    cookieSize: requirePowerOfTwo(call, 'cookieSize', cookieSize, 16, 4096),
    atlasSize:
      atlasSize === undefined
        ? undefined
        : requirePowerOfTwo(call, 'atlasSize', atlasSize, MIN_ATLAS_SIZE, maxTextureSize),
    softShadows: requireBoolean(call, 'softShadows', softShadows),
  };
}

/** Throws if light `id`, whose `LIGHT_TYPES` number is `lightType`, cannot have `effects`. */
export function checkEffectsForType(call: string, id: number, lightType: number, effects: Effects): void {
  const { cookie, profile, shadow } = effects;
  if (lightType === LIGHT_TYPES.directional && (cookie || profile || shadow))
    throwInvalidArgument(call, 'id', id, 'expected a point, spot or area light. A directional light takes no effects.');
  if (lightType < LIGHT_TYPES.rect) return;
  if (cookie || profile)
    throwInvalidArgument(call, 'id', id, 'expected a point or spot light. An area light takes no cookie or profile.');
  const { softness } = (shadow || {}) as ShadowOptions;
  if (softness)
    throwInvalidArgument(call, 'shadow.softness', softness, "expected none: an area light's size sets its softness");
}

export function readShadowOptions(call: string, shadow: true | ShadowOptions): Partial<ShadowSettings> {
  if (shadow !== true && typeof shadow !== 'object')
    throwInvalidArgument(call, 'shadow', shadow, 'expected true, false or an options object');
  const options = shadow === true ? {} : shadow;
  checkShadowNames(call, 'shadow', options);
  const { near, strength = 1, resolution, softness = 0 } = options;
  if (near !== undefined && !(near > 1e-18 && near < 1e18))
    throwInvalidArgument(call, 'shadow.near', near, 'expected a positive distance, between 1e-18 and 1e18');
  if (!(strength >= 0 && strength <= 1))
    throwInvalidArgument(call, 'shadow.strength', strength, 'expected a number from 0 to 1');
  if (!(softness >= 0 && softness <= 0.5))
    throwInvalidArgument(call, 'shadow.softness', softness, 'expected an angle from 0 to 0.5 radians');
  const size =
    resolution === undefined ? 0 : requireInteger(call, 'shadow.resolution', resolution, 1, MAX_TEXTURE_SIZE);
  const blurTangent = Math.tan(softness);
  const filter = { blurX: blurTangent, blurY: blurTangent, taps: blurTangent > 0 ? SOFT_SHADOW_TAP_COUNT : 1 };
  return { near: near ?? 0, strength, width: size, height: size, ...filter };
}

export function checkBudget(call: string, name: string, budget = Number.POSITIVE_INFINITY): number {
  const isValid = budget >= 1 && Math.floor(budget) === budget;
  return isValid
    ? budget
    : throwInvalidArgument(call, name, budget, 'expected an integer view count of at least 1, or Infinity');
}

export function readEncodeOptions(
  call: string,
  options: EncodeShadowsOptions,
): { limits: ScheduleLimits; origin: Vector } {
  checkEncodeNames(call, 'options', options);
  const origin = Array.from(options.origin ?? [0, 0, 0]) as Vector;
  if (origin.length !== 3 || !origin.every((value) => Math.abs(value) <= MAX_COORDINATE))
    throwInvalidArgument(call, 'origin', options.origin, 'expected 3 finite numbers');
  return {
    limits: { budget: checkBudget(call, 'budget', options.budget), usedBudget: 0, pinsTiles: !!options.keepTiles },
    origin,
  };
}
