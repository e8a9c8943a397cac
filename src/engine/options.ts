import { requireBoolean, throwInvalidArgument } from '../common/errors.js';
import { checkBudget, EFFECT_OPTIONS, MAX_TEXTURE_SIZE, readEffectOptions } from '../effects/options.js';
import type { LightEffectsOptions } from '../effects/types.js';
import { checkCutoff } from '../lights/light-set.js';
import { FEATURES } from './features.js';

const PRECOMPILE_FLAGS = {
  shadows: FEATURES.shadows,
  cookies: FEATURES.cookies,
  profiles: FEATURES.profiles,
  areaLights: FEATURES.areas | FEATURES.rects,
};

export interface EngineEffectsOptions extends LightEffectsOptions {
  /**
   * The maximum number of shadow views drawn per render. The remaining views are deferred to later renders, and keep
   * their previous contents. Default: no limit.
   */
  shadowBudget?: number;
  /** Features to compile from the start, so that the first light that has one compiles nothing. Default: none. */
  precompile?: readonly (keyof typeof PRECOMPILE_FLAGS)[];
}

/** The options that every adapter has. */
export interface EngineOptions extends EngineEffectsOptions {
  /** Gives each light without a range the range at which it falls to this illuminance. Default: 0 (disabled). */
  cutoff?: number;
  /** Whether shading uses subgroups on a device that has them. Default: true. */
  subgroups?: boolean;
}

export const ENGINE_OPTIONS = {
  ...EFFECT_OPTIONS,
  cutoff: 'threshold',
  subgroups: 'useSubgroups',
  shadowBudget: 'budget maxShadowViews',
  precompile: 'features warmUp',
};

export function checkEngineOptions(call: string, options: EngineOptions): void {
  readEffectOptions(call, options, MAX_TEXTURE_SIZE);
  checkBudget(call, 'shadowBudget', options.shadowBudget);
  checkCutoff(call, options.cutoff ?? 0);
  requireBoolean(call, 'subgroups', options.subgroups ?? true);
  const { precompile = [] } = options;
  if (!(Array.isArray(precompile) && precompile.every((name) => Object.hasOwn(PRECOMPILE_FLAGS, name))))
    throwInvalidArgument(
      call,
      'precompile',
      precompile,
      `expected an array of any of ${Object.keys(PRECOMPILE_FLAGS).join(', ')}`,
    );
}

/** The feature flags that `options.precompile` requests. */
export function getPrecompiledFeatures({ precompile }: EngineEffectsOptions): number {
  return precompile?.reduce((flags, name) => flags | PRECOMPILE_FLAGS[name], 0) ?? 0;
}

/** Returns the `LightEffects` options, with `atlasSize` clamped to the device's `maxTextureDimension2D`. */
export function clampToDeviceLimits(options: LightEffectsOptions, { limits }: GPUDevice): LightEffectsOptions {
  const { cookieSize, atlasSize, softShadows } = options;
  return { cookieSize, softShadows, atlasSize: atlasSize && Math.min(atlasSize, limits.maxTextureDimension2D) };
}
