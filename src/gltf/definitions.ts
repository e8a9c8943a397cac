/** The lights of KHR_lights_punctual, EXT_lights_area and EXT_lights_ies, before their nodes' transforms. */
import { type IesProfile, readIes } from '../effects/ies/read-ies.js';
import type { Light } from '../lights/fields.js';
import { ANGLE_TOLERANCE } from '../sets/fields.js';
import { GltfError, type Json } from './json.js';
import type { GltfFile } from './source.js';

export const LIGHT_EXTENSIONS = ['KHR_lights_punctual', 'EXT_lights_area', 'EXT_lights_ies'] as const;
export type LightExtension = (typeof LIGHT_EXTENSIONS)[number];

/** For each extension with a `type`, the `Light` type for each of its values. */
const TYPES: Record<string, Record<string, Light['type']>> = {
  KHR_lights_punctual: { point: 'point', spot: 'spot', directional: 'directional' },
  EXT_lights_area: { rect: 'rect', disk: 'disc' },
};

/** The properties of a light. Each extension uses only some, and leaves the others at their defaults. */
export interface LightDefinition {
  extension: LightExtension;
  /** The object that has the animated properties: an entry of `lights`, or for an IES light the node's extension. */
  json: Json;
  name: string;
  color: readonly number[];
  intensity: number;
  range?: number;
  innerConeAngle: number;
  outerConeAngle: number;
  /** A rectangle's height or a disc's diameter, and a rectangle's width over its height. */
  size: number;
  aspect: number;
  /** The entry of EXT_lights_ies's `lights`, and its contents once `loadProfiles` has run. */
  profileJson?: Json;
  profile?: IesProfile;
}

const WHITE = [1, 1, 1];

function readCommon(extension: LightExtension, json: Json, intensity: Json): LightDefinition {
  const color = json.get('color');
  if (color.readNumbers(WHITE).some((channel) => channel < 0)) color.throwInvalid('expected non-negative components');
  const definition = {
    extension,
    json,
    name: json.get('name').readString(''),
    color: color.readNumbers(WHITE),
    intensity: intensity.readNonNegative(1),
  };
  if (!(definition.intensity * Math.max(...definition.color) < 3.4e38))
    intensity.throwInvalid('expected color * intensity to be finite in f32');
  return { ...definition, innerConeAngle: 0, outerConeAngle: Math.PI / 4, size: 1, aspect: 1 };
}

export function readPunctualDefinition(light: Json): LightDefinition {
  const [inner, outer] = [light.get('spot').get('innerConeAngle'), light.get('spot').get('outerConeAngle')];
  const definition = {
    ...readCommon('KHR_lights_punctual', light, light.get('intensity')),
    // glTF forbids a range of 0, but exporters write 0 for an unlimited range.
    range: light.get('range').readNonNegative(0) || undefined,
    innerConeAngle: inner.readNonNegative(0),
    outerConeAngle: outer.readNonNegative(Math.PI / 4),
  };
  if (light.exists && light.get('type').readString() === 'spot') {
    if (definition.outerConeAngle > Math.PI / 2 + ANGLE_TOLERANCE)
      outer.throwInvalid('expected at most pi/2, in radians');
    if (definition.innerConeAngle > definition.outerConeAngle + ANGLE_TOLERANCE) {
      inner.throwInvalid(`expected at most outerConeAngle, which is ${definition.outerConeAngle}`);
    }
  }
  return definition;
}

/** The extension is a draft. Its defaults and its meaning here are those of Babylon.js's loader. */
export function readAreaDefinition(light: Json): LightDefinition {
  return {
    ...readCommon('EXT_lights_area', light, light.get('intensity')),
    size: light.get('size').readNonNegative(1),
    aspect: light.get('rect').get('aspect').readNonNegative(1),
  };
}

/** `instance` is a node's EXT_lights_ies, and `profiles` the extension's `lights`. */
export function readIesDefinition(instance: Json, profiles: Json[]): LightDefinition {
  const profileJson = profiles[instance.get('light').readIndex(profiles.length, 'light profiles')];
  const name = profileJson.get('name').readString('');
  return { ...readCommon('EXT_lights_ies', instance, instance.get('multiplier')), name, profileJson };
}

/** The schemas allow any string, so an unknown type is an error only for a light that the scene uses. */
export function readType({ extension, json }: LightDefinition): Light['type'] {
  const types = TYPES[extension];
  if (!types) return 'point';
  const type = json.get('type');
  if (Object.hasOwn(types, type.readString())) return types[type.readString()];
  const names = Object.keys(types).map((name) => `"${name}"`);
  return type.throwInvalid(`expected ${names.slice(0, -1).join(', ')} or ${names.at(-1)}`);
}

/** Sets the `profile` of each of `definitions` that has a `profileJson`. Each file is parsed once. */
export async function loadProfiles({ root, loader }: GltfFile, definitions: LightDefinition[]): Promise<void> {
  const loadProfile = async (json: Json): Promise<IesProfile> => {
    const view = json.get('bufferView');
    if (!view.exists && !json.get('uri').exists) json.throwInvalid('expected a uri or a bufferView');
    const bytes = await (view.exists
      ? loader.loadBufferView(view.resolveIndex(root, 'bufferViews'))
      : loader.loadUri(json));
    try {
      return readIes(bytes);
    } catch (cause) {
      throw new GltfError(json.pointer, (cause as Error).message, { cause });
    }
  };
  const groups = Map.groupBy(definitions, ({ profileJson }) => profileJson);
  groups.delete(undefined);
  await Promise.all(
    [...groups].map(async ([json, group]) => {
      const profile = await loadProfile(json as Json);
      for (const definition of group) definition.profile = profile;
    }),
  );
}
