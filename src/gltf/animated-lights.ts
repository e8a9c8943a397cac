import { throwInvalidArgument } from '../common/errors.js';
import type { LightEffects } from '../effects/light-effects.js';
import type { LightSet } from '../lights/light-set.js';
import { type AddedGltfLights, addGltfLights } from './add-lights.js';
import { findIndexBySelector, type Model } from './model.js';
import { applyTracks, type Clip, findAnimatedIndices } from './tracks.js';
import { computeWorldLights, type GltfLight } from './world-lights.js';

/** A scene's lights and the animations that affect them. */
export class AnimatedGltfLights {
  /** Every light, in the rest pose. Hidden lights, which an animation may show, have `enabled: false`. */
  readonly lights: GltfLight[];
  /** All animations in the file, in file order. */
  readonly animations: { name: string; duration: number; affectsLights: boolean }[];
  readonly #model: Model;
  readonly #clips: Clip[];
  readonly #animatedIndices: number[];

  /** @internal */
  constructor(model: Model, clips: Clip[]) {
    this.#model = model;
    this.#clips = clips;
    this.#animatedIndices = findAnimatedIndices(
      model,
      clips.flatMap(({ tracks }) => tracks),
    );
    this.lights = computeWorldLights(model);
    this.animations = clips.map(({ name, duration, tracks }) => ({ name, duration, affectsLights: tracks.length > 0 }));
  }

  /**
   * Returns `lights` evaluated at `time`, in seconds, without looping. `animation` is an index or a name; by default,
   * all animations are applied together.
   */
  sample(time: number, animation?: number | string): GltfLight[] {
    return computeWorldLights(this.#applyAnimation(time, animation));
  }

  /** Calls `addGltfLights`. The returned `setTime` updates only changed lights, and does not evaluate static ones. */
  addTo(
    set: LightSet,
    effects?: LightEffects,
  ): AddedGltfLights & { setTime(time: number, animation?: number | string): void } {
    const { ids, profiles } = addGltfLights(set, this.lights, effects);
    const getKey = ({ node, extension }: GltfLight): string => `${node} ${extension}`;
    const idByKey = new Map(this.lights.map((light, i) => [getKey(light), ids[i]]));
    let previousLights = computeWorldLights(this.#model, this.#animatedIndices);
    const setTime = (time: number, animation?: number | string): void => {
      const currentLights = computeWorldLights(this.#applyAnimation(time, animation), this.#animatedIndices);
      currentLights.forEach((light, i) => {
        if (areLightsEqual(light, previousLights[i])) return;
        const { iesProfile: _, ...fields } = light;
        set.update(idByKey.get(getKey(light)) as number, { enabled: true, range: 0, ...fields });
      });
      previousLights = currentLights;
    };
    return { ids, profiles, setTime };
  }

  #applyAnimation(time: number, animation?: number | string): Model {
    if (!Number.isFinite(time))
      throwInvalidArgument('AnimatedGltfLights', 'time', time, 'expected a finite number of seconds');
    const names = this.#clips.map(({ name }) => name);
    const clips =
      animation === undefined ? this.#clips : [this.#clips[findIndexBySelector(names, animation, 'animation')]];
    const tracks = clips.flatMap((clip) => clip.tracks);
    return applyTracks(this.#model, tracks, time);
  }
}

function areLightsEqual(a: GltfLight, b: GltfLight): boolean {
  return (
    (['position', 'direction', 'up', 'color'] as const).every((field) => a[field].every((x, c) => x === b[field][c])) &&
    a.intensity === b.intensity &&
    a.range === b.range &&
    a.width === b.width &&
    a.height === b.height &&
    a.enabled === b.enabled &&
    a.spot?.innerConeAngle === b.spot?.innerConeAngle &&
    a.spot?.outerConeAngle === b.spot?.outerConeAngle
  );
}
