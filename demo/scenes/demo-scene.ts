import type { ClusterView, Falloff, LightSet } from 'webgpu-clustered-lights';
import type { IesProfile, LightEffects } from 'webgpu-clustered-lights/effects';
import type { VolumeClusters } from 'webgpu-clustered-lights/volumes';
import type { GpuMesh } from '../../scenes/forward.js';
import type { Box, Vec3 } from '../../scenes/geometry.js';

/** User-selected light effects, for a `DemoScene` that has `effects`. */
export interface EffectSettings {
  gobos: boolean;
  shadows: boolean;
  profile?: IesProfile;
}

export interface FrameContext {
  encoder: GPUCommandEncoder;
  view: ClusterView;
  timeSeconds: number;
  /** Seconds since the previous frame; 0 while animation is paused. */
  deltaSeconds: number;
}

/** Geometry, lights and animation of one scene preset. */
export interface DemoScene {
  eye: Vec3;
  target: Vec3;
  /** Bounds of the camera position. */
  cameraBounds: Box;
  mesh: GpuMesh;
  lights: LightSet;
  /** A representative `range` of the point and spot lights, used to scale the exposure for the 'ogre' falloff. */
  typicalRange?: number;
  /** One `LightSprite` (see frame.wgsl) per light. */
  spriteBuffer?: GPUBuffer;
  effects?: LightEffects;
  decals?: VolumeClusters;
  applyEffects?(settings: EffectSettings): void;
  /**
   * Updates the lights and encodes the scene's own GPU work, excluding light culling. May return extra lines for the
   * timings panel, keyed by label.
   */
  animate?(context: FrameContext): Record<string, string> | undefined;
  /** Resources that `destroyDemoScene` must destroy in addition to the members above. */
  ownedResources?: { destroy(): void }[];
}

/**
 * Returns the exposure factor that keeps the lights' brightness comparable under `falloff`. At distance `range / 4`, the
 * 'ogre' distance factor is about 1/7 for any range, and the other models' factor is about 16 / range².
 */
export function getFalloffGain({ typicalRange }: DemoScene, falloff: Falloff): number {
  return falloff === 'ogre' && typicalRange ? (7 * 16) / typicalRange ** 2 : 1;
}

export function destroyDemoScene({
  ownedResources = [],
  decals,
  effects,
  spriteBuffer,
  lights,
  mesh,
}: DemoScene): void {
  for (const resource of [decals, ...ownedResources, effects, spriteBuffer, lights, mesh]) resource?.destroy();
}
