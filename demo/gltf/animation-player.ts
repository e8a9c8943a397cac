import { range, sum } from 'd3-array';
import { AnimationMixer, LoopOnce } from 'three/webgpu';
import type { GltfLight } from 'webgpu-clustered-lights/gltf';
import type { GltfAsset } from './load.js';
import { type AnimationChannel, getTargetPointer } from './plugins.js';

/** The index of one animation clip, all clips, or no clip. */
export type ClipSelection = number | 'all' | 'none';

const selectClips = <Clip>(clips: Clip[], selection: ClipSelection): Clip[] =>
  clips.filter((_, index) => selection === 'all' || selection === index);

/** Sums `intensity` times the largest `color` channel over the enabled `lights`. */
export function sumIntensity(lights: GltfLight[]): number {
  return sum(lights, ({ enabled, intensity, color }) => (enabled === false ? 0 : intensity * Math.max(...color)));
}

/** Whether any light emits, either in the rest pose or at one of 33 evenly spaced times in any clip. */
export function hasActiveLights({ lights }: GltfAsset): boolean {
  const isLitDuringClip = ({ duration }: { duration: number }, clip: number): boolean =>
    range(33).some((sampleIndex) => sumIntensity(lights.sample((duration * sampleIndex) / 32, clip)) > 0);
  return sumIntensity(lights.lights) > 0 || (lights.lights.length > 0 && lights.animations.some(isLitDuringClip));
}

/** Plays an asset's animation clips on both its meshes and its lights. */
export class AnimationPlayer {
  /** With clips, 'all', unless two channels animate the same property (such as walk and run clips); then clip 0. */
  readonly defaultSelection: ClipSelection;
  readonly #asset: GltfAsset;
  readonly #mixer: AnimationMixer;
  #selection: ClipSelection = 'none';

  constructor(asset: GltfAsset) {
    this.#asset = asset;
    this.#mixer = new AnimationMixer(asset.gltf.scene);
    const clips: { channels: AnimationChannel[] }[] = asset.gltf.parser.json.animations ?? [];
    const targets = clips.flatMap(({ channels }) => channels.map(getTargetPointer));
    const areCompatible = new Set(targets).size === targets.length;
    this.defaultSelection = clips.length === 0 ? 'none' : areCompatible ? 'all' : 0;
  }

  /** Returns the duration of the longest selected clip in seconds, or 0 if none is selected. */
  getDuration(selection: ClipSelection): number {
    return Math.max(0, ...selectClips(this.#asset.lights.animations, selection).map(({ duration }) => duration));
  }

  /** Poses the nodes at `clipTime`, in seconds, and updates their world matrices. */
  poseNodes(clipTime: number, selection: ClipSelection): void {
    const { animations, scene } = this.#asset.gltf;
    if (selection !== this.#selection) this.#mixer.stopAllAction();
    this.#selection = selection;
    for (const clip of selectClips(animations, selection))
      this.#mixer.clipAction(clip).setLoop(LoopOnce, 1).play().time = clipTime;
    this.#mixer.update(0);
    scene.updateMatrixWorld();
  }

  /** Returns the lights at `clipTime`: the same array on every call while no selected clip affects them. */
  sampleLights(clipTime: number, selection: ClipSelection): GltfLight[] {
    const { lights } = this.#asset;
    if (!selectClips(lights.animations, selection).some(({ affectsLights }) => affectsLights)) return lights.lights;
    return lights.sample(clipTime, typeof selection === 'number' ? selection : undefined);
  }
}
