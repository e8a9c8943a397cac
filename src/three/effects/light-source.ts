/** The `EffectSource` for three.js lights. */
import {
  DataTexture,
  type Light,
  LinearFilter,
  NearestFilter,
  type ProjectorLight,
  type Renderer,
  type SpotLight,
  type Texture,
} from 'three/webgpu';
import type { EffectSource } from '../../engine/effect-lights.js';
import type { LightWriters } from '../../engine/field-writer.js';
import { type ClusterableLight, getBuiltinType, readLight } from '../base/read-light.js';
import { getGpuTexture } from '../base/resources.js';
import { getTextureVersion } from './content-versions.js';
import { createProfile, isReadable } from './ies-map.js';
import { readProjection, updateAspect } from './read-projection.js';
import { readShadow } from './read-shadow.js';

const UP = { x: 0, y: 1, z: 0 };

/** The default map of a projector. */
const WHITE = Object.assign(new DataTexture(new Uint8Array(4).fill(255), 1, 1), {
  magFilter: LinearFilter,
  needsUpdate: true,
});

const isProjector = (light: ClusterableLight): light is ProjectorLight => getBuiltinType(light) === 'projector';

export const getMap = (light: ClusterableLight): Texture | null =>
  (light as Partial<SpotLight>).map ?? (isProjector(light) ? WHITE : null);

export function getIesMap(light: ClusterableLight): Texture | null {
  return getBuiltinType(light) === 'ies' ? (light as unknown as { iesMap: Texture | null }).iesMap : null;
}

/** The reason why the effects of `light` need three.js's built-in path; undefined if they can be clustered. */
export function getUnsupportedEffectReason(
  light: ClusterableLight,
  renderer: Renderer | undefined,
): string | undefined {
  const iesMap = getIesMap(light);
  const settings = light.shadow as SpotLight['shadow'] & Record<string, unknown>;
  const { shadowNode, filterNode, biasNode, mapSize, aspect = 1 } = settings;
  if (light.castShadow && (shadowNode || filterNode || biasNode)) return 'its shadow has a node of its own';
  if (light.castShadow && renderer?.shadowMap.transmitted) return 'its shadow is coloured, by shadowMap.transmitted';
  if (iesMap && aspect * mapSize.x !== mapSize.y) return 'its iesMap is stretched, by a projection that is not square';
  return iesMap && !isReadable(iesMap) ? 'its iesMap has no texels on the CPU' : undefined;
}

/** The fields that say which materials' light lists contain a light. */
export interface ListFields {
  /** Returns a number that changes whenever `write` would write other values for `light`. */
  getKey(light: Light): number;
  /** Writes the list fields of `light`, and returns the writers through which to write its other fields. */
  write(fields: LightWriters, id: number, light: Light): LightWriters;
}

/** The per-scene state that affects how lights and their shadows are read. */
export interface ShadowContext {
  listFields: ListFields | undefined;
  /** Whether some material reads shadows where their light does not reach, as a `ShadowMaterial` does. */
  hasCatchers: boolean;
  /** The layer mask of the casters in the shadow of `light`, for the current render. */
  getCasterLayers(light: ClusterableLight): number;
}

export function createEffectSource(
  renderer: Renderer,
  context: ShadowContext,
): EffectSource<ClusterableLight, Texture> {
  return {
    getMap,
    getIesMap,
    createProfile,
    getUpVector: (light) => ('isSpotLight' in light ? light.shadow.camera.up : UP),
    readLight(fields, id, light, shadow) {
      const isOn = readLight(context.listFields?.write(fields, id, light) ?? fields, id, light, !getIesMap(light));
      if (isProjector(light)) updateAspect(light);
      if (isOn && getMap(light)) readProjection(fields, id, light as SpotLight, isProjector(light));
      if (!(isOn && light.castShadow && renderer.shadowMap.enabled)) return false;
      readShadow(renderer, light, shadow);
      shadow.coversFaces = context.hasCatchers;
      shadow.casterFilter.layers = context.getCasterLayers(light);
      return true;
    },
    getTextureVersion,
    getCookieImage(map) {
      renderer.initTexture(map);
      // three.js maps a texture's first row to the bottom of the light's view.
      return [getGpuTexture(renderer, map) as GPUTexture, { flipY: true, pixelated: map.magFilter === NearestFilter }];
    },
    onDispose(key, listener) {
      const dispatcher = key as Texture;
      dispatcher.addEventListener('dispose', listener);
      return () => dispatcher.removeEventListener('dispose', listener);
    },
  };
}
