/** Implements `EffectSource` for Babylon.js's lights. */
import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { SpotLight } from '@babylonjs/core/Lights/spotLight.js';
import type { BaseTexture } from '@babylonjs/core/Materials/Textures/baseTexture.js';
import type { Texture } from '@babylonjs/core/Materials/Textures/texture.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import type { IesProfile } from '../../effects/ies/read-ies.js';
import type { EffectSource } from '../../engine/effect-lights.js';
import { isInRange, type LightWriters } from '../../engine/field-writer.js';
import { getProjectorMatrix } from '../base/internals.js';
import { isSpot, type PunctualLight, type ReadSettings, readLight } from '../base/read-light.js';
import { resizeShadowMaps } from '../base/resources.js';
import type { CasterLists } from './caster-lists.js';
import { LAYER } from './caster-source.js';
import type { IesTextures } from './ies-textures.js';
import { getGenerator, getUnsupportedShadowReason, readShadow } from './read-shadow.js';
import { flushTexture, getContentVersion, getIfLoaded } from './textures.js';

/** The sampling modes with a nearest-neighbor magnification filter. */
const NEAREST_SAMPLING_MODES = [
  Constants.TEXTURE_NEAREST_NEAREST,
  Constants.TEXTURE_NEAREST_NEAREST_MIPNEAREST,
  Constants.TEXTURE_NEAREST_NEAREST_MIPLINEAR,
  Constants.TEXTURE_NEAREST_LINEAR,
  Constants.TEXTURE_NEAREST_LINEAR_MIPNEAREST,
  Constants.TEXTURE_NEAREST_LINEAR_MIPLINEAR,
];

const isPixelated = ({ samplingMode }: BaseTexture): boolean => NEAREST_SAMPLING_MODES.includes(samplingMode as never);

export function hasEffects(light: Light): boolean {
  return !!(light.getShadowGenerators() || (isSpot(light) && (light.projectionTexture || light.iesProfileTexture)));
}

/** Returns the reason why the effects of `light` cannot be clustered, or undefined if they can. */
export function getUnsupportedEffectReason(light: PunctualLight): string | undefined {
  const matrix = isSpot(light) && light.projectionTexture && getProjectorMatrix(light);
  if (
    matrix &&
    (matrix[11] !== 1 || matrix[1] || matrix[4] || matrix[8] || matrix[9] || matrix[12] || matrix[13] || matrix[15])
  )
    return 'its projectionTextureProjectionLightMatrix is not a centred perspective';
  return getUnsupportedShadowReason(light);
}

/** The inputs of `readEffectLight` and `createEffectSource` other than the lights. */
export interface EffectContext {
  settings: ReadSettings;
  iesTextures: IesTextures;
  casterLists: CasterLists;
  /** Whether any material reads shadows outside their light's range, as a `ShadowOnlyMaterial` does. */
  hasCatchers: boolean;
}

const getMap = (light: PunctualLight): BaseTexture | null =>
  isSpot(light) ? getIfLoaded(light.projectionTexture) : null;

function getProfile(light: PunctualLight, { iesTextures }: EffectContext): IesProfile | null {
  const texture = isSpot(light) && getIfLoaded(light.iesProfileTexture);
  return (texture && iesTextures.getProfile(texture)) || null;
}

/** Whether a texture of `light` is still loading. Babylon.js skips the lit meshes; the adapter disables the light. */
export function isLoading(light: PunctualLight, context: EffectContext): boolean {
  if (!isSpot(light)) return false;
  return !light.areLightTexturesReady() || (!!getIfLoaded(light.iesProfileTexture) && !getProfile(light, context));
}

/** Writes the fields of a light with effects, and returns whether the light is enabled. */
export function readEffectLight(
  fields: LightWriters,
  id: number,
  light: PunctualLight,
  context: EffectContext,
): boolean {
  if (isLoading(light, context)) {
    fields.enabled.setInteger(id, 0);
    return false;
  }
  if (!readLight(fields, id, light, context.settings, !!getProfile(light, context))) return false;
  // A point light with a `direction` has a single shadow view, not a cube map.
  const direction = !isSpot(light) && !light.needCube() && light.getShadowDirection();
  if (direction && direction.lengthSquared() > 0) fields.direction.setUnit(id, direction.x, direction.y, direction.z);
  const map = getMap(light);
  if (map) readProjection(fields, id, light as SpotLight, map);
  return true;
}

/** Babylon.js projects with a left-handed view, so in a right-handed scene the texture is mirrored. */
function readProjection(fields: LightWriters, id: number, light: SpotLight, map: BaseTexture): void {
  const { uScale = 1, vScale = 1 } = map as Texture;
  const matrix = getProjectorMatrix(light);
  const cotangent = 1 / Math.tan(light.angle / 2);
  const sign = light.getScene().useRightHandedSystem ? -1 : 1;
  const [x, y] = [sign * (matrix?.[0] ?? cotangent) * uScale, (matrix?.[5] ?? cotangent) * vScale];
  if (isInRange(x + y)) fields.projection.set3(id, x, y, 0);
}

const [UP, RIGHT, crossProduct] = [Vector3.Up(), Vector3.Right(), new Vector3()];

/** If the light's direction is parallel to `projectionTextureUpDirection`, the result makes +X the right vector. */
function getUpVector(light: PunctualLight): Vector3 {
  if (!isSpot(light) || !light.projectionTexture) return UP;
  const [up, direction] = [light.projectionTextureUpDirection, light.getShadowDirection()];
  if (Vector3.CrossToRef(up, direction, crossProduct).lengthSquared() > 1e-12 * direction.lengthSquared()) return up;
  return Vector3.CrossToRef(direction, RIGHT, crossProduct).lengthSquared() > 0 ? crossProduct : UP;
}

/**
 * An `IesProfile` serves as its own texture key with a constant version, because each readback creates a new object.
 */
export function createEffectSource(context: EffectContext): EffectSource<PunctualLight, BaseTexture | IesProfile> {
  return {
    getMap,
    getUpVector,
    getIesMap: (light) => getProfile(light, context),
    createProfile: (profile) => profile as IesProfile,
    readLight(fields, id, light, shadow) {
      resizeShadowMaps(light, true);
      const generator = getGenerator(light);
      if (!readEffectLight(fields, id, light, context) || !generator) return false;
      readShadow(light, generator, shadow);
      shadow.coversFaces = context.hasCatchers || !!light.lightmapMode;
      shadow.casterFilter.layers = LAYER;
      shadow.casterFilter.meshes = context.casterLists.getCasters(generator);
      return true;
    },
    getTextureVersion: (texture) =>
      'candela' in texture ? 0 : 2 * getContentVersion(texture) + Number(isPixelated(texture)),
    getCookieImage(texture) {
      const map = texture as BaseTexture;
      // A texture's first row maps to the bottom of the light's view.
      return [flushTexture(map), { flipY: true, pixelated: isPixelated(map) }];
    },
    onDispose(key, listener) {
      const observer = 'candela' in key ? undefined : (key as BaseTexture).onDisposeObservable.add(listener);
      return () => observer?.remove();
    },
  };
}
