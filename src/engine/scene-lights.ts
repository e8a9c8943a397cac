import type { IdRange } from '../lights/light-clusters.js';
import { LightSet, type LightSetOptions } from '../lights/light-set.js';
import { MAX_COORDINATE } from '../sets/fields.js';
import type { AreaShadow } from './area-shadows.js';
import type { ClassifiedLights } from './classified-lights.js';
import { FEATURES } from './features.js';
import { clamp, type LightWriters } from './field-writer.js';
import { ObjectLights } from './object-lights.js';
import { RAW, writeMotion } from './raw-values.js';

/** `prefetchLights` gets this many lights at a time, whose objects fit in the CPU's first-level cache. */
const PREFETCH_COUNT = 64;

/** Returns the property `fogIntensity`, which an application may add to an engine's light. */
export function getFogIntensity(light: unknown): number {
  return clamp((light as { fogIntensity?: number }).fogIntensity ?? 1, 0, MAX_COORDINATE);
}

/** The members of `SceneEffects` that do not depend on the engine's types. */
interface Effects {
  readonly unculledIds: IdRange;
  readonly requiredFeatures: number;
  isReadOutsideView: boolean;
  updateAreaShadows(extendedLights: ObjectLights, getShadow: (index: number) => AreaShadow): void;
  forEachLight(callback: (fields: LightWriters, id: number, light: unknown) => void): void;
  destroy(): void;
}

/** A scene's `LightSet`, which holds a copy of its light objects, and any bulk lights that the application adds. */
export abstract class SceneLights<Light, Punctual extends Light> {
  readonly set: LightSet;
  abstract readonly effects: Effects;
  /** Set by a fog, so that other scenes do not pay for the property. */
  readsFogIntensity = false;
  readonly #basicLights: ObjectLights;
  readonly #extendedLights: ObjectLights;
  /** `#rawStride` values for each basic light. NaN makes a light count as changed. */
  #rawValues = new Float64Array(0);
  readonly #rawStride: number;

  /** `rawStride` is the number of values that `captureLight` needs for one light. */
  constructor(device: GPUDevice, options: LightSetOptions, rawStride: number) {
    this.#rawStride = rawStride;
    this.set = new LightSet(device, options);
    this.#basicLights = new ObjectLights(this.set);
    this.#extendedLights = new ObjectLights(this.set);
  }

  /** The ids whose records shaders read even if no list contains them. */
  get unculledIds(): IdRange {
    return this.effects.isReadOutsideView ? { first: 0, count: this.set.idLimit } : this.effects.unculledIds;
  }

  /** The feature flags that the bulk lights and the option `precompile` require. */
  get requiredFeatures(): number {
    return this.effects.requiredFeatures | (this.set.streams.width.isInUse ? FEATURES.areas : 0);
  }

  /** Makes every light readable at points outside the view. Returns false if that was already so. */
  enableOutsideView(): boolean {
    if (this.effects.isReadOutsideView) return false;
    this.effects.isReadOutsideView = true;
    // A view has `entry` records for unculled lights only while its set has the `effect` stream.
    if (!this.set.streams.effect.isInUse) this.set.reserve("An engine's lights", 0, ['effect']);
    return true;
  }

  destroy(): void {
    this.effects.destroy();
    this.set.destroy();
  }

  /**
   * Stores, from `offset` on, every property of `light` that `readBasicLight` depends on, as `RAW` lays them out. Returns
   * the `CHANGED` flags of those that differ.
   */
  protected abstract captureLight(values: Float64Array, offset: number, light: Punctual): number;
  /** Loads into the CPU's cache the objects that `captureLight` reads, for `lights` from index `start` up to `end`. */
  protected prefetchLights?(lights: Punctual[], start: number, end: number): void;
  /** Writes the fields of `light` to `id`, including `enabled`, and returns that value. */
  protected abstract readBasicLight(fields: LightWriters, id: number, light: Punctual): boolean;
  protected abstract readExtendedLight(fields: LightWriters, id: number, light: Light): void;
  /** Returns false for a light that is not an area light. */
  protected abstract getAreaShadow(light: Light): AreaShadow;

  /** Makes the next `readLights` read every light in full. Call it when `readBasicLight` would write other values. */
  protected invalidateLights(): void {
    this.#rawValues.fill(Number.NaN);
  }

  /** Copies the basic and extended lights into the set. `effects` copies those with effects. */
  protected readLights({ basic, extended }: ClassifiedLights<Light, Punctual>): void {
    this.#readBasicLights(basic);
    this.readExtendedLights(extended);
  }

  protected readExtendedLights(extended: Light[]): void {
    const extendedLights = this.#extendedLights;
    if (extended.length === 0 && extendedLights.count === 0) return;
    extendedLights.begin(extended.length);
    for (let i = 0; i < extended.length; i++)
      this.readExtendedLight(extendedLights.fields, extendedLights.firstId + i, extended[i]);
    this.effects.updateAreaShadows(extendedLights, (index) => this.getAreaShadow(extended[index]));
  }

  /** Call it after all lights have been read, including those with effects. */
  protected readFogIntensities({ basic, extended }: ClassifiedLights<Light, Punctual>): void {
    if (!this.readsFogIntensity) return;
    const write = (fields: LightWriters, id: number, light: unknown): void =>
      fields.fogIntensity.set(id, getFogIntensity(light));
    const writeAll = ({ fields, firstId }: ObjectLights, lights: Light[]): void => {
      for (let i = 0; i < lights.length; i++) write(fields, firstId + i, lights[i]);
    };
    writeAll(this.#basicLights, basic);
    writeAll(this.#extendedLights, extended);
    this.effects.forEachLight(write);
  }

  #readBasicLights(lights: Punctual[]): void {
    const basicLights = this.#basicLights;
    const stride = this.#rawStride;
    const { generation, count: previousCount } = basicLights;
    basicLights.begin(lights.length);
    if (basicLights.generation !== generation)
      this.#rawValues = new Float64Array(basicLights.capacity * stride).fill(Number.NaN);
    // `begin` has disabled the lights beyond the new count.
    else if (lights.length < previousCount)
      this.#rawValues.fill(Number.NaN, lights.length * stride, previousCount * stride);

    const { fields, firstId } = basicLights;
    const values = this.#rawValues;
    for (let i = 0, offset = 0; i < lights.length; i++, offset += stride) {
      if (i % PREFETCH_COUNT === 0) this.prefetchLights?.(lights, i, Math.min(i + PREFETCH_COUNT, lights.length));
      const changes = this.captureLight(values, offset, lights[i]);
      if (changes === 0 || writeMotion(fields, firstId + i, values, offset, changes)) continue;
      values[offset + RAW.IS_ENABLED] = Number(this.readBasicLight(fields, firstId + i, lights[i]));
    }
  }
}
