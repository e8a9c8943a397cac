/** The lights that three.js shades itself, as the fog needs them. */
import {
  Color,
  type DirectionalLight,
  type HemisphereLight,
  type Light,
  type LightShadow,
  Matrix4,
  type Renderer,
  Vector3,
} from 'three/webgpu';
import { getFogIntensity } from '../../engine/scene-lights.js';
import type { Sun, SunCascade } from '../../fog/engine-fog.js';
import { getGpuTexture } from '../base/resources.js';

/** `SunLightShadow` has a camera for each cascade, and `CSMShadowNode` a light. */
type SunShadow = Omit<LightShadow, 'shadowNode'> & {
  getCamera?(index: number): LightShadow['camera'];
  shadowNode?: { lights?: { shadow: SunShadow }[] };
};

const scaleColor = (color: Color, light: Light): number[] =>
  color.toArray().map((channel) => channel * light.intensity * getFogIntensity(light));

export function sumAmbientLights(lights: Light[]): number[] {
  const sum = [0, 0, 0];
  for (const light of lights) {
    if (!('isAmbientLight' in light || 'isHemisphereLight' in light)) continue;
    const { color, groundColor = color } = light as Light & Partial<HemisphereLight>;
    for (const [c, channel] of scaleColor(new Color().lerpColors(color, groundColor, 0.5), light).entries())
      sum[c] += channel;
  }
  return sum;
}

/** Returns the directional light that is brightest in the fog. */
export function readSun(renderer: Renderer, lights: Light[]): Sun | undefined {
  const getBrightness = (light: Light): number => Math.max(...scaleColor(light.color, light));
  const suns = lights.filter((light) => 'isDirectionalLight' in light || 'isSunLight' in light);
  const [sun] = suns.sort((a, b) => getBrightness(b) - getBrightness(a)) as DirectionalLight[];
  if (!sun) return undefined;
  const direction = new Vector3().setFromMatrixPosition(sun.matrixWorld);
  if (sun.target) direction.sub(new Vector3().setFromMatrixPosition(sun.target.matrixWorld));
  const shadow = sun.shadow as unknown as SunShadow;
  const shadows = shadow.shadowNode?.lights?.map((light) => light.shadow) ?? [shadow];
  return {
    direction: direction.toArray(),
    illuminance: scaleColor(sun.color, sun),
    cascades:
      sun.castShadow && renderer.shadowMap.enabled ? shadows.flatMap((each) => readCascades(renderer, each)) : [],
    shadowStrength: shadow.intensity,
  };
}

/** Empty until a material has received the shadow. */
function readCascades(renderer: Renderer, shadow: SunShadow): SunCascade[] {
  const texture = shadow.map?.depthTexture && getGpuTexture(renderer, shadow.map.depthTexture);
  if (!texture) return [];
  const extents = shadow.getFrameExtents();
  return Array.from({ length: shadow.getViewportCount() }, (_, index) => {
    const { projectionMatrix, matrixWorldInverse } = shadow.getCamera?.(index) ?? shadow.camera;
    // A viewport's y is measured from the bottom.
    const { x, y, z: width, w: height } = shadow.getViewport(index);
    return {
      texture,
      viewProjection: new Matrix4().multiplyMatrices(projectionMatrix, matrixWorldInverse).elements,
      rectangle: [x / extents.x, 1 - (y + height) / extents.y, width / extents.x, height / extents.y],
    };
  });
}
