import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import '@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js';
import { SpotLight } from '@babylonjs/core/Lights/spotLight.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import type { Scene } from '@babylonjs/core/scene.js';

/**
 * Creates the generator that selects and draws the casters of bulk lights and area lights, which have none of their own.
 * Its light is not in the scene, so Babylon.js never draws its map.
 */
export function createBulkGenerator(scene: Scene): ShadowGenerator {
  const light = new SpotLight('clustered shadows', Vector3.Zero(), Vector3.Down(), 1, 1, scene, true);
  // The constructor has added the light to every mesh's lights, although not to the scene's.
  light.setEnabled(false);
  return new ShadowGenerator(1, light);
}
