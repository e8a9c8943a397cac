import { AnimatedGltfLights } from './animated-lights.js';
import { readModel } from './model.js';
import type { GltfOptions } from './options.js';
import { type GltfSource, openGltf } from './source.js';
import { readClips } from './tracks.js';
import { computeWorldLights, type GltfLight } from './world-lights.js';

export { type AddedGltfLights, addGltfLights } from './add-lights.js';
export { GltfError } from './json.js';
export type { AnimatedGltfLights, GltfLight, GltfOptions, GltfSource };

/**
 * Reads a scene's visible lights, in world space. Only their IES profiles are loaded. Most files give their lights
 * no range, so every light is shaded at every pixel: see the `cutoff` option of `LightSet`.
 */
export async function readGltfLights(source: GltfSource, options: GltfOptions = {}): Promise<GltfLight[]> {
  const model = await readModel(await openGltf(source, options), options.scene);
  return computeWorldLights(model).filter((light) => light.enabled !== false);
}

/** Reads a scene's lights and their animations. Only the buffers that contain those keyframes are required. */
export async function readAnimatedGltfLights(
  source: GltfSource,
  options: GltfOptions = {},
): Promise<AnimatedGltfLights> {
  const gltf = await openGltf(source, options);
  const model = await readModel(gltf, options.scene);
  return new AnimatedGltfLights(model, await readClips(gltf, model));
}
