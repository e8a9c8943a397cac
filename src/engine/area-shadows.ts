import type { LightEffects } from '../effects/light-effects.js';
import type { ShadowOptions } from '../effects/types.js';
import type { ObjectLights } from './object-lights.js';

/** The shadow that the application requests for one of an engine's area lights. */
export type AreaShadow = boolean | ShadowOptions;

/**
 * Gives shadows to the area lights among a scene's extended lights. The engines have no such shadows, so these are the
 * core's. A shadow belongs to an id: if the lights are reordered, it is rendered again for the id's new light.
 */
export class AreaShadows {
  /** The requested shadow of each index that has one. */
  readonly #shadows = new Map<number, AreaShadow>();
  #generation = 0;

  get count(): number {
    return this.#shadows.size;
  }

  /** Call it after the lights have been written to `objectLights`. `getShadow` takes a light's index there. */
  update(objectLights: ObjectLights, getShadow: (index: number) => AreaShadow, getCore: () => LightEffects): void {
    const { firstId, count, generation } = objectLights;
    const shadows = this.#shadows;
    // A resize has removed the ids, and their shadows with them.
    if (generation !== this.#generation) shadows.clear();
    this.#generation = generation;
    const setShadow = (index: number, shadow: AreaShadow): void => {
      if (shadow === (shadows.get(index) ?? false)) return;
      getCore().set(firstId + index, { shadow });
      if (shadow) shadows.set(index, shadow);
      else shadows.delete(index);
    };
    for (const index of shadows.keys()) if (index >= count) setShadow(index, false);
    for (let index = 0; index < count; index++) setShadow(index, getShadow(index));
  }

  /** Call it when the `LightEffects` is destroyed. */
  clear(): void {
    this.#shadows.clear();
  }
}
