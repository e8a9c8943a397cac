/** The lights that Babylon.js shades itself, as the fog needs them. */
import type { DirectionalLight } from '@babylonjs/core/Lights/directionalLight.js';
import type { HemisphericLight } from '@babylonjs/core/Lights/hemisphericLight.js';
import { Light } from '@babylonjs/core/Lights/light.js';
import type { CascadedShadowGenerator } from '@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js';
import type { Color3 } from '@babylonjs/core/Maths/math.color.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { getFogIntensity } from '../../engine/scene-lights.js';
import type { Sun } from '../../fog/engine-fog.js';
import { getGpuTexture } from '../base/resources.js';
import { getGenerator } from '../effects/read-shadow.js';

const scaleColor = (color: Color3, light: Light): number[] =>
  color.scale(light.getScaledIntensity() * getFogIntensity(light)).asArray();

const findLights = ({ lights, lightsEnabled }: Scene, typeId: number): Light[] =>
  lights.filter(
    (light) => lightsEnabled && light.getTypeID() === typeId && light.isEnabled() && !light.includedOnlyMeshes.length,
  );

/** A hemispheric light's color is a radiance, so its illuminance is larger by pi. */
export function sumAmbientLights(scene: Scene): number[] {
  const sum = [0, 0, 0];
  for (const light of findLights(scene, Light.LIGHTTYPEID_HEMISPHERICLIGHT) as HemisphericLight[])
    for (const [c, channel] of scaleColor(light.diffuse.add(light.groundColor), light).entries())
      sum[c] += (Math.PI / 2) * channel;
  return sum;
}

/** Returns the directional light that is brightest in the fog. */
export function readSun(scene: Scene): Sun | undefined {
  const getBrightness = (light: Light): number => Math.max(...scaleColor(light.diffuse, light));
  const suns = findLights(scene, Light.LIGHTTYPEID_DIRECTIONALLIGHT) as DirectionalLight[];
  const [sun] = suns.sort((a, b) => getBrightness(b) - getBrightness(a));
  if (!sun) return undefined;
  const generator = getGenerator(sun) as Partial<CascadedShadowGenerator> | undefined;
  // Every filter's map has a depth attachment, whose values do not depend on the filter.
  const texture = getGpuTexture(generator?.getShadowMap?.()?.renderTarget?.depthStencilTexture);
  const cascades = Array.from({ length: texture ? (generator?.numCascades ?? 1) : 0 }, (_, index) => ({
    texture: texture as GPUTexture,
    viewProjection: (generator?.getCascadeTransformMatrix?.(index) ?? generator?.getTransformMatrix?.())?.m ?? [],
  }));
  return {
    direction: (sun.computeTransformedInformation() ? sun.transformedDirection : sun.direction).negate().asArray(),
    illuminance: scaleColor(sun.diffuse, sun),
    cascades,
    shadowStrength: 1 - (generator?.darkness ?? 0),
  };
}
