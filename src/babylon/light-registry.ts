import type { Light } from '@babylonjs/core/Lights/light.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { interceptCalls, observeCalls } from '../common/patch.js';
import { ClassifiedLights } from '../engine/classified-lights.js';
import { belongsToAssetContainer, getOwner, removeFromMeshes, setOwner } from './base/internals.js';
import { resizeShadowMaps } from './base/resources.js';
import { type ContainerLights, classifyLight, isClusterable } from './classify.js';

/** The registry that each light belongs to. */
const registryByLight = new WeakMap<Light, LightRegistry>();

/** Each scene's original `removeLight`, saved by `#patchScene`. */
const originalRemoveLightByScene = new WeakMap<Scene, (light: Light) => number>();

/** Whether `light` has been added to a container, either this package's or Babylon.js's. */
export function isInContainer(light: Light): boolean {
  return registryByLight.has(light) || !!getOwner(light);
}

/**
 * The lights that have been added to a container. Each light is in one of three states:
 * - clustered: owned by the container, and on none of the scene's light lists;
 * - unclustered: on the scene's light lists, and shaded by Babylon.js;
 * - removed: removed from the scene, for example by an `AssetContainer`, and off until it is added again.
 */
export class LightRegistry {
  readonly lights: Light[] = [];
  /** The clustered lights as of the last `classifyLights`. `hasChanged` is set when one is added or removed. */
  readonly classified: ContainerLights = new ClassifiedLights();
  hasChanged = false;
  readonly #removedLights = new WeakSet<Light>();
  readonly #container: Light;
  readonly #scene: Scene;
  readonly #removeFromSceneLists: (light: Light) => number;

  constructor(container: Light) {
    this.#container = container;
    this.#scene = container.getScene();
    this.#removeFromSceneLists = originalRemoveLightByScene.get(this.#scene) ?? LightRegistry.#patchScene(this.#scene);
  }

  /**
   * Patches `scene.addLight` and `scene.removeLight` to notify the light's registry, and returns the original
   * `removeLight`. The scene's observables are unsuitable: the one for additions notifies a frame late, and the one for
   * removals skips a light that is not in `scene.lights`.
   */
  static #patchScene(scene: Scene): (light: Light) => number {
    const removeLight = scene.removeLight.bind(scene);
    originalRemoveLightByScene.set(scene, removeLight);
    // The light stays in `scene.lights` until the next `classifyLights`, because an `AssetContainer` detaches the
    // children of a light that is not in that list.
    interceptCalls(scene, 'addLight', (callOriginal, light: Light) => {
      const registry = registryByLight.get(light);
      if (registry) registry.#releaseLight(light, false);
      if (!registry || !scene.lights.includes(light)) callOriginal();
    });
    observeCalls(scene, 'removeLight', (light: Light) => {
      const registry = registryByLight.get(light);
      if (registry) registry.#releaseLight(light, true);
    });
    return removeLight;
  }

  has(light: Light): boolean {
    return registryByLight.get(light) === this;
  }

  isClustered(light: Light): boolean {
    return getOwner(light) === this.#container;
  }

  /** Registers `light` without moving it. The next `classifyLights` clusters it if possible. */
  registerLight(light: Light): void {
    registryByLight.set(light, this);
    this.lights.push(light);
  }

  add(light: Light): void {
    this.registerLight(light);
    if (belongsToAssetContainer(light) && !this.#scene.lights.includes(light)) this.#removedLights.add(light);
    else if (isClusterable(light)) this.#clusterLight(light);
    else this.#scene.addLight(light);
  }

  /** Returns the former index of `light` in `lights`, or -1 if it is not registered. */
  remove(light: Light): number {
    if (!this.has(light)) return -1;
    if (this.isClustered(light)) this.#scene.addLight(light);
    registryByLight.delete(light);
    this.#removedLights.delete(light);
    const index = this.lights.indexOf(light);
    this.lights.splice(index, 1);
    return index;
  }

  /**
   * Unregisters disposed lights and classifies the rest. If `canMoveLights`, a light whose class has changed moves
   * between the container and the scene. `canMoveLights` must be false while a mesh is being drawn.
   */
  classifyLights(canMoveLights: boolean): void {
    const { lights, classified } = this;
    let liveCount = 0;
    classified.begin();
    for (const light of lights) {
      let isClustered = this.isClustered(light);
      // `dispose` calls `scene.removeLight`, which releases a clustered light.
      if (!isClustered && light.isDisposed()) {
        registryByLight.delete(light);
        continue;
      }
      lights[liveCount++] = light;
      const lightClass = classifyLight(light);
      if (canMoveLights && isClustered !== (typeof lightClass === 'string') && !this.#removedLights.has(light)) {
        if (isClustered) this.#scene.addLight(light);
        else this.#clusterLight(light);
        isClustered = this.isClustered(light);
      }
      if (isClustered) classified.add(light, lightClass);
    }
    lights.length = liveCount;
    classified.end();
    this.hasChanged = false;
  }

  #clusterLight(light: Light): void {
    this.hasChanged = true;
    setOwner(light, this.#container);
    resizeShadowMaps(light, true);
    if (this.#removeFromSceneLists(light) < 0) removeFromMeshes(light);
  }

  #releaseLight(light: Light, isRemoved: boolean): void {
    this.hasChanged = true;
    setOwner(light, null);
    if (!isRemoved) resizeShadowMaps(light, false);
    if (isRemoved) this.#removedLights.add(light);
    else this.#removedLights.delete(light);
  }
}
