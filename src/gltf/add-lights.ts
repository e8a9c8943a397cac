import { throwInvalidArgument } from '../common/errors.js';
import type { LightEffects } from '../effects/light-effects.js';
import type { Profile } from '../effects/types.js';
import type { LightSet } from '../lights/light-set.js';
import type { GltfLight } from './world-lights.js';

export interface AddedGltfLights {
  /** The id of each light, in order. */
  ids: number[];
  /** The profiles that were added to the `LightEffects`. Remove them when you remove the lights. */
  profiles: Profile[];
}

/** Adds `lights` to `set`. `effects`, which must be the set's, receives their IES profiles. */
export function addGltfLights(set: LightSet, lights: GltfLight[], effects?: LightEffects): AddedGltfLights {
  if (!Array.isArray(lights)) throwInvalidArgument('addGltfLights', 'lights', lights, 'expected an array of lights');
  const profiles = new Set(lights.flatMap(({ iesProfile }) => iesProfile ?? []));
  if (profiles.size > 0 && !effects?.addProfile)
    throwInvalidArgument(
      'addGltfLights',
      'effects',
      effects,
      "expected the set's LightEffects, since the file has EXT_lights_ies lights",
    );
  const handles = new Map([...profiles].map((profile) => [profile, effects?.addProfile(profile) as Profile]));
  const ids = lights.map(({ iesProfile, ...fields }) => {
    const id = set.add(fields);
    if (iesProfile) effects?.set(id, { profile: handles.get(iesProfile) });
    return id;
  });
  return { ids, profiles: [...handles.values()] };
}
