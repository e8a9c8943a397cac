import { greatest, range } from 'd3-array';
import * as THREE from 'three/webgpu';
import type { LightSet } from 'webgpu-clustered-lights';
import type { LightEffects } from 'webgpu-clustered-lights/effects';
import { addGltfLights, type GltfLight } from 'webgpu-clustered-lights/gltf';
import { AnimationPlayer, type ClipSelection, sumIntensity } from './animation-player.js';
import { AutoExposure } from './auto-exposure.js';
import type { GltfCamera } from './camera-controller.js';
import type { GltfAsset } from './load.js';
import { isLitMesh, moveScatteredLights, type SurfaceSamples, sampleSurfaces, scatterLights } from './scatter.js';

/** An animation's bounds are sampled at the ends of this many equal intervals. */
const POSE_INTERVAL_COUNT = 16;

export function disposeObjectTree(root: THREE.Object3D): void {
  root.removeFromParent().traverse((object) => {
    const { geometry, material = [] } = object as Partial<THREE.Mesh>;
    const materials = [material].flat();
    const textures = materials.flatMap((meshMaterial) =>
      Object.values(meshMaterial).filter((value) => value instanceof THREE.Texture),
    );
    for (const resource of [geometry, ...materials, ...textures]) resource?.dispose();
  });
}

/**
 * Returns a box around the visible lit meshes, which excludes a skybox. Falls back to all geometry under `root`, then
 * to the positions of `lights`.
 */
function computeBoundingBox(root: THREE.Object3D, lights: GltfLight[]): THREE.Box3 {
  const box = new THREE.Box3();
  root.traverseVisible((object) => {
    if (isLitMesh(object)) box.expandByObject(object);
  });
  if (box.isEmpty()) box.setFromObject(root);
  if (box.isEmpty()) box.setFromPoints(lights.map(({ position }) => new THREE.Vector3(...position)));
  return box;
}

/**
 * The displayed model, with the asset's lights and the scattered lights that the page adds. Auto-exposure scales the
 * intensities of the asset's lights instead of the frame, because physical candela values overflow float16 and because
 * emissive and unlit materials must keep their colors.
 */
export class LoadedModel {
  readonly root: THREE.Object3D;
  readonly cameras: GltfCamera[];
  readonly player: AnimationPlayer | undefined;
  readonly #lightSet: LightSet;
  readonly #assetLights: GltfLight[];
  readonly #assetLightIds: number[];
  readonly #removeProfiles: () => void;
  readonly #exposure = new AutoExposure();
  #surfaceSamples: SurfaceSamples | undefined;
  #scatteredIdRange: [first: number, count: number] = [0, 0];
  #lastWritten: [lights: GltfLight[], gain: number] = [[], 0];
  #timeSeconds = 0;
  #previousSelection: ClipSelection = 'none';

  constructor(lightSet: LightSet, effects: LightEffects, root: THREE.Object3D, asset?: GltfAsset) {
    const assetLights = asset?.lights.lights ?? [];
    root.updateMatrixWorld(true);
    this.root = root;
    this.#assetLights = assetLights;
    this.cameras = root.getObjectsByProperty('isCamera', true) as GltfCamera[];
    this.player = asset && new AnimationPlayer(asset);
    this.#lightSet = lightSet;
    const { ids, profiles } = addGltfLights(lightSet, assetLights, effects);
    this.#assetLightIds = ids;
    this.#removeProfiles = () => {
      for (const profile of profiles.splice(0)) effects.removeProfile(profile);
    };
  }

  /** Returns a sphere that contains the model throughout the selected clips. */
  computeBounds(selection: ClipSelection): THREE.Sphere {
    const box = this.#measurePoses(selection).reduce((union, pose) => union.union(pose.box), new THREE.Box3());
    const sphere = box.getBoundingSphere(new THREE.Sphere());
    return sphere.radius > 0 ? sphere : sphere.set(sphere.center, 1);
  }

  /** Replaces the scattered lights. Returns the number added: `count`, or fewer if there are fewer surface samples. */
  setScatteredLightCount(count: number, selection: ClipSelection = 'none'): number {
    this.#lightSet.removeMany(...this.#scatteredIdRange);
    if (count > 0 && !this.#surfaceSamples?.points.length) {
      // A model that grows from a scale of 0 has no surface in its first pose.
      const largestPose = greatest(this.#measurePoses(selection), ({ box }) =>
        box.getSize(new THREE.Vector3()).length(),
      );
      this.player?.poseNodes(largestPose?.clipTime ?? 0, selection);
      this.#surfaceSamples = sampleSurfaces(this.root);
    }
    this.#scatteredIdRange = this.#surfaceSamples ? scatterLights(this.#lightSet, this.#surfaceSamples, count) : [0, 0];
    return this.#scatteredIdRange[1];
  }

  /**
   * Advances the animation and the auto-exposure by `deltaSeconds`. `measureWhitePoint` must render synchronously,
   * because the scattered lights are disabled only during the call. Without it, the exposure is held.
   */
  async update(
    deltaSeconds: number,
    selection: ClipSelection,
    measureWhitePoint?: () => Promise<number>,
  ): Promise<void> {
    if (!this.player) return;
    this.#timeSeconds += deltaSeconds;
    const clipTime = this.#timeSeconds % this.player.getDuration(selection) || 0;
    this.player.poseNodes(clipTime, selection);
    if (this.#surfaceSamples && (selection !== 'none' || this.#previousSelection !== 'none'))
      moveScatteredLights(this.#lightSet, this.#surfaceSamples, ...this.#scatteredIdRange);
    this.#previousSelection = selection;
    const lights = this.player.sampleLights(clipTime, selection);
    const totalIntensity = sumIntensity(lights);
    this.#writeLights(lights);
    if (totalIntensity === 0 || !measureWhitePoint) return;
    await this.#exposure.adapt(deltaSeconds, totalIntensity, () => {
      this.#lightSet.updateMany(...this.#scatteredIdRange, { enabled: false });
      const whitePoint = measureWhitePoint();
      this.#lightSet.updateMany(...this.#scatteredIdRange, { enabled: true });
      return whitePoint;
    });
    this.#writeLights(lights);
  }

  dispose(): void {
    this.setScatteredLightCount(0);
    for (const id of this.#assetLightIds.splice(0)) this.#lightSet.remove(id);
    this.#removeProfiles();
    disposeObjectTree(this.root);
  }

  #measurePoses(selection: ClipSelection): { clipTime: number; box: THREE.Box3 }[] {
    const duration = this.player?.getDuration(selection) ?? 0;
    return range(duration > 0 ? POSE_INTERVAL_COUNT + 1 : 1).map((index) => {
      const clipTime = (duration * index) / POSE_INTERVAL_COUNT;
      this.player?.poseNodes(clipTime, selection);
      return { clipTime, box: computeBoundingBox(this.root, this.#assetLights) };
    });
  }

  #writeLights(lights: GltfLight[]): void {
    const { gain } = this.#exposure;
    if (lights === this.#lastWritten[0] && gain === this.#lastWritten[1]) return;
    this.#lastWritten = [lights, gain];
    this.#assetLightIds.forEach((id, i) => {
      const { iesProfile: _, ...fields } = lights[i];
      this.#lightSet.update(id, { enabled: true, range: 0, ...fields, intensity: fields.intensity * gain });
    });
  }
}
