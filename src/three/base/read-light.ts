import {
  IESSpotLightNode,
  type Light,
  type PointLight,
  PointLightNode,
  ProjectorLightNode,
  RectAreaLightNode,
  type SpotLight,
  SpotLightNode,
} from 'three/webgpu';
import { isInRange, type LightWriters } from '../../engine/field-writer.js';
import { CHANGED, RAW, store3 } from '../../engine/raw-values.js';
import { LIGHT_TYPES } from '../../lights/fields.js';

export type ClusterableLight = PointLight | SpotLight;

/** The type of the built-in node that three.js would shade `light` with; undefined for a custom node. */
export function getBuiltinType(light: Light): 'point' | 'spot' | 'ies' | 'projector' | 'rect' | undefined {
  const nodeClass = (light as { _lightNode?: unknown })._lightNode;
  if (nodeClass === PointLightNode) return 'point';
  if (nodeClass === ProjectorLightNode) return 'projector';
  if (nodeClass === RectAreaLightNode) return 'rect';
  return nodeClass === SpotLightNode ? 'spot' : nodeClass === IESSpotLightNode ? 'ies' : undefined;
}

/**
 * Writes `light` to `fields` at `id`, and returns whether it is enabled. A light with a NaN or out-of-range value is
 * disabled, and so is a spot light located at its target. Without `hasCone`, a spot light is written as a point light.
 */
export function readLight(fields: LightWriters, id: number, light: ClusterableLight, hasCone: boolean): boolean {
  const { color, intensity, distance, decay } = light;
  const matrix = light.matrixWorld.elements;
  const x = matrix[12];
  const y = matrix[13];
  const z = matrix[14];
  const red = color.r * intensity;
  const green = color.g * intensity;
  const blue = color.b * intensity;
  let isOn =
    isInRange(Math.abs(x) + Math.abs(y) + Math.abs(z)) &&
    isInRange(Math.abs(red) + Math.abs(green) + Math.abs(blue) + Math.abs(decay));
  const isSpot = 'isSpotLight' in light;
  if (isSpot) {
    const { angle, penumbra } = light;
    const target = light.target.matrixWorld.elements;
    const dx = target[12] - x;
    const dy = target[13] - y;
    const dz = target[14] - z;
    const lengthSquared = dx * dx + dy * dy + dz * dz;
    isOn &&= lengthSquared > 0 && Number.isFinite(lengthSquared + angle + penumbra);
    if (isOn) {
      fields.direction.setUnit(id, dx, dy, dz);
      fields.innerConeAngle.set(id, angle * (1 - penumbra));
      fields.outerConeAngle.set(id, angle);
    }
  }
  fields.enabled.setInteger(id, isOn ? 1 : 0);
  if (!isOn) return false;
  fields.type.setInteger(id, isSpot && hasCone ? LIGHT_TYPES.spot : LIGHT_TYPES.point);
  fields.position.setPosition(id, x, y, z);
  fields.color.set3(id, red, green, blue);
  fields.range.set(id, Math.max(distance, 0) || 0);
  fields.decay.set(id, decay);
  return true;
}

export const RAW_STRIDE = RAW.OTHER + 9;
/** The raw angle of a point light. A spot light with a negative angle is never clustered. */
const NO_ANGLE = -1;

/** `SceneLights.captureLight` for the properties that `readLight` reads, and for `ListFields.getKey`. */
export function captureLight(values: Float64Array, offset: number, light: ClusterableLight, listKey = 0): number {
  const { color } = light;
  const matrix = light.matrixWorld.elements;
  const x = matrix[12];
  const y = matrix[13];
  const z = matrix[14];
  const other = offset + RAW.OTHER;
  const changes =
    store3(values, offset + RAW.POSITION, x, y, z, CHANGED.POSITION) |
    store3(values, other, color.r, color.g, color.b, CHANGED.OTHER) |
    store3(values, other + 3, light.intensity, light.distance, light.decay, CHANGED.OTHER);
  if (!('isSpotLight' in light)) return changes | store3(values, other + 6, NO_ANGLE, 0, listKey, CHANGED.OTHER);
  const target = light.target.matrixWorld.elements;
  return (
    changes |
    store3(values, other + 6, light.angle, light.penumbra, listKey, CHANGED.OTHER) |
    store3(values, offset + RAW.DIRECTION, target[12] - x, target[13] - y, target[14] - z, CHANGED.DIRECTION)
  );
}
