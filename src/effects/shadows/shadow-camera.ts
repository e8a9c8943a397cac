/** Derives a shadow's camera from its light. */
import { LIGHT_TYPES } from '../../lights/fields.js';
import { ENGINE_RECT } from '../../lights/layout.js';
import type { LightSet } from '../../lights/light-set.js';
import { CUBE, cross, type FaceProjection, Frustum, type Vector } from './frustum.js';
import { AREA_SHAPES, MIN_TILE_LEVEL } from './layout.js';
import { computeLightRange } from './range.js';
import { Face, type Shadow, type ShadowCamera } from './shadow.js';

/** A spot with a larger half angle, in radians, uses a cube map: one face's texel density would be too uneven. */
const MAX_SINGLE_FACE_CONE_ANGLE = 1.15;
/** The default `near / range`. Reversed floating-point depth loses no precision with so close a near plane. */
const DEFAULT_NEAR_FRACTION = 2 ** -16;

const AREA_SHAPE_BY_TYPE: Record<number, number> = {
  [LIGHT_TYPES.rect]: AREA_SHAPES.rect,
  [ENGINE_RECT]: AREA_SHAPES.rect,
  [LIGHT_TYPES.disc]: AREA_SHAPES.disc,
  [LIGHT_TYPES.sphere]: AREA_SHAPES.sphere,
};

/** Updates the `camera`, `faces`, cone and `lightRange` of `shadow`. `autoResolution` is the default face size. */
export function syncShadow(shadow: Shadow, lights: LightSet, autoResolution: number): void {
  const { id, settings, coneAxis } = shadow;
  const { enabled, type, direction, outerConeAngle, profileCone } = lights.streams;
  const lightType = type.words[id];
  shadow.coneAngle = -1;
  if (!enabled.words[id] || lightType === LIGHT_TYPES.directional) return;

  shadow.areaShape = AREA_SHAPE_BY_TYPE[lightType] ?? 0;
  const isPlanar = shadow.areaShape !== 0 && shadow.areaShape !== AREA_SHAPES.sphere;
  const outerAngle = lightType === LIGHT_TYPES.spot ? outerConeAngle.floats[id] : isPlanar ? Math.PI / 2 : Math.PI;
  const coneTangent = outerAngle <= MAX_SINGLE_FACE_CONE_ANGLE ? Math.tan(Math.max(outerAngle, 1e-6)) : 0;
  const [tangentX, tangentY] = [settings.tangentX || coneTangent, settings.tangentY || coneTangent];
  // The corners of the far plane are the most distant points that can be shadowed.
  const cornerDistance = settings.far * Math.sqrt(1 + (tangentX || 1) ** 2 + (tangentY || 1) ** 2);
  // A frozen shadow is rendered even while its light is dark, since casters may move before the light turns on.
  const coversFaces = settings.coversFaces || settings.isFrozen;
  const litRange = computeLightRange(lights, id, !settings.isFromEngine && lights.uploader.isGpuWritable);
  const range = coversFaces ? cornerDistance : Math.min(litRange, cornerDistance);
  shadow.lightRange = Math.min(litRange || cornerDistance, cornerDistance);
  for (let c = 0; c < 3; c++) coneAxis[c] = direction.floats[3 * id + c];
  const profileAngle =
    profileCone.floats[id] && !shadow.areaShape
      ? 2 * Math.asin(Math.min(Math.sqrt(profileCone.floats[id]) / 2, 1))
      : Math.PI;
  if (range > 0) shadow.coneAngle = coversFaces ? Math.PI : Math.min(outerAngle, profileAngle);

  if (shadow.isSuspended && shadow.renderedCamera) return;
  const [width, height] = [settings.width || autoResolution, settings.height || autoResolution];
  const oldCamera = shadow.camera;
  if (
    oldCamera?.width === width &&
    oldCamera.height === height &&
    isCameraValid(oldCamera, shadow, lights, tangentX, tangentY, range)
  )
    return;

  const position = [0, 1, 2].map((c) => readCoordinate(lights, id, c)) as Vector;
  const near = settings.near || DEFAULT_NEAR_FRACTION * (range > 0 && range < Number.POSITIVE_INFINITY ? range : 1);
  const projections = tangentX ? [createSpotProjection(lights, id, [...coneAxis], tangentX, tangentY)] : CUBE;
  const level = Math.max(Math.ceil(Math.log2(Math.max(width, height))), MIN_TILE_LEVEL);
  shadow.camera = {
    frusta: projections.map((projection) => new Frustum(position, projection, near, range)),
    width,
    height,
    level,
  };
  if (shadow.faces.length === projections.length) return;
  for (const face of shadow.faces) face.release();
  shadow.faces = projections.map((_, index) => new Face(shadow, index));
  shadow.renderedCamera = undefined;
}

function readCoordinate({ streams: { position, positionLow } }: LightSet, id: number, axis: number): number {
  return position.floats[3 * id + axis] + (positionLow.isInUse ? positionLow.floats[3 * id + axis] : 0);
}

function createSpotProjection(
  { streams }: LightSet,
  id: number,
  forward: Vector,
  tangentX: number,
  tangentY: number,
): FaceProjection {
  const { floats } = streams.effect;
  const up: Vector = [floats[4 * id], floats[4 * id + 1], floats[4 * id + 2]];
  return { right: cross(forward, up), up, forward, tangentX, tangentY };
}

/**
 * Returns whether `camera` still matches the light. The range may shrink by up to half, so that a flickering light
 * whose range comes from `cutoff` is not re-rendered.
 */
function isCameraValid(
  camera: ShadowCamera,
  shadow: Shadow,
  lights: LightSet,
  tangentX: number,
  tangentY: number,
  range: number,
): boolean {
  const { id, settings, coneAxis } = shadow;
  const { position, projection, near, range: oldRange } = camera.frusta[0];
  if (range > oldRange || (range > 0 && range < oldRange / 2) || near !== (settings.near || near)) return false;
  for (let c = 0; c < 3; c++) if (position[c] !== readCoordinate(lights, id, c)) return false;
  if (camera.frusta.length > 1) return tangentX === 0;
  for (let c = 0; c < 3; c++) {
    // Roll matters only for an engine's projection. A projection fitted to the cone contains the cone at any roll.
    const hasRolled = settings.tangentX > 0 && projection.up[c] !== lights.streams.effect.floats[4 * id + c];
    if (hasRolled || projection.forward[c] !== coneAxis[c]) return false;
  }
  return projection.tangentX === tangentX && projection.tangentY === tangentY;
}
