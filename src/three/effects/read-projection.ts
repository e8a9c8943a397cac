/** The frustum through which three.js projects a spot light's shadow and map. */

import type { ProjectorLight, Renderer, SpotLight } from 'three/webgpu';
import { ChangeDetector } from '../../common/change-detector.js';
import { clamp, type LightWriters } from '../../engine/field-writer.js';
import { MAX_COORDINATE } from '../../sets/fields.js';
import type { ClusterableLight } from '../base/read-light.js';
import { matchCoordinateSystem } from '../base/views.js';

/** The minimum edge angle of a projector: three.js clamps the angle's cosine to at most 0.99999. */
const MIN_EDGE_ANGLE = Math.acos(0.99999);

export const getNear = ({ shadow }: ClusterableLight): number => clamp(shadow.camera.near, 1e-6, MAX_COORDINATE);
export const getFar = (light: ClusterableLight): number =>
  clamp(light.distance || light.shadow.camera.far, getNear(light), MAX_COORDINATE);

/** The tangents of half the horizontal and half the vertical field of view. */
export function getTangents({ angle, shadow: { focus, aspect, mapSize, camera } }: SpotLight): [x: number, y: number] {
  const y = clamp(Math.abs(Math.tan(angle * focus)) / camera.zoom, 1e-6, 1e6);
  return [clamp((y * aspect * mapSize.x) / mapSize.y, 1e-6, 1e6), y];
}

/** Sets `shadow.aspect` as three.js does: to `light.aspect`, or else the aspect ratio of `light.map`, or else 1. */
export function updateAspect(light: ProjectorLight): void {
  light.shadow.aspect = light.aspect ?? (light.map ? light.map.width / light.map.height : 1);
}

/**
 * Writes the projection of a spot light's map. A projector lights exactly that frustum, so its cone is set to enclose
 * the frustum's corners.
 */
export function readProjection(fields: LightWriters, id: number, light: SpotLight, isProjector: boolean): void {
  const [x, y] = getTangents(light);
  fields.projection.set3(id, 1 / x, 1 / y, getNear(light));
  fields.projection.set(id, getFar(light), 3);
  fields.effectAddresses.set(id, isProjector ? 1 / Math.max(light.angle * (1 - light.penumbra), MIN_EDGE_ANGLE) : 0, 2);
  if (!isProjector) return;
  const cornerAngle = Math.atan(Math.hypot(x, y));
  fields.innerConeAngle.set(id, cornerAngle);
  fields.outerConeAngle.set(id, cornerAngle);
}

const cameraDetectors = new WeakMap<SpotLight, ChangeDetector>();

/**
 * Updates `light.shadow.camera`. The atlas does not use it, but helpers and `lightProjectionUV` expect it to track a
 * shadow-casting spot light.
 */
export function updateShadowCamera(renderer: Renderer, light: SpotLight): void {
  const { camera, focus, aspect, mapSize } = light.shadow;
  matchCoordinateSystem(renderer, camera);
  const detector = cameraDetectors.get(light) ?? new ChangeDetector();
  if (detector.version === 0) cameraDetectors.set(light, detector);
  for (let i = 12; i < 15; i++) {
    detector.add(light.matrixWorld.elements[i]);
    detector.add(light.target.matrixWorld.elements[i]);
  }
  const {
    up,
    projectionMatrix: { elements },
  } = camera;
  detector.addAll([
    light.angle * focus,
    (aspect * mapSize.x) / mapSize.y,
    light.distance,
    up.x,
    up.y,
    up.z,
    elements[5],
    elements[14],
  ]);
  if (detector.end()) light.shadow.updateMatrices(light);
}
