import type { LightSet } from 'webgpu-clustered-lights';
import type { LightEffects } from 'webgpu-clustered-lights/effects';
import { HALL } from './environments.js';
import type { Vec3 } from './geometry.js';
import { createRandom } from './random.js';
import { createScene, type Scene } from './scenes.js';

/** An instance of a shared unit-size shape, with a scale and a translation. */
export interface MeshDescriptor {
  shape: 'box' | 'sphere' | 'cylinder';
  position: Vec3;
  scale: Vec3;
}

export interface ShadowSceneOptions {
  moving: 'lights' | 'casters' | 'camera' | 'nothing';
  shadowedLightCount: number;
  /** If true, the shadowed lights are point lights with range 8 instead of the `stage` scene's spot lights. */
  usePointLights?: boolean;
  meshCount: number;
  /** If true, each mesh has a separate copy of its geometry. */
  hasUniqueGeometry?: boolean;
  /** Number of skinned meshes. They are animated in every frame, regardless of `moving`. */
  figureCount?: number;
  /** How the shadows are requested. 'frameGraph' is for Babylon.js only. Default: on light objects. */
  shadowInterface?: 'bulk' | 'frameGraph';
  /** If true, the light objects have no shadows until the target's `addShadows` is called. */
  startsWithoutShadows?: boolean;
  precompile?: boolean;
}

export interface ShadowScene extends ShadowSceneOptions {
  /** The `hall` scene, which supplies the camera and the unshadowed lights. */
  hall: Scene;
  shadowedLights: Scene;
  meshes: MeshDescriptor[];
  figurePositions: Vec3[];
}

const BASIC_LIGHT_COUNT = 2000;
/** Number of elements at the end of `meshes` that move when `moving` is 'casters'. */
const MOVING_MESH_COUNT = 20;
export const BONE_COUNT = 24;
export const FIGURE_HEIGHT = 1.8;
const SHAPES = ['box', 'sphere', 'cylinder'] as const;

/** Creates the hall with randomly placed small meshes, unshadowed lights and shadowed lights. */
export function createShadowScene(options: ShadowSceneOptions): ShadowScene {
  const random = createRandom(3);
  const hall = createScene('hall', BASIC_LIGHT_COUNT);
  const shadowedLights = createScene('stage', options.shadowedLightCount);
  const getRandomFloorPosition = (): Vec3 => [random(HALL.min[0], HALL.max[0]), 0, random(HALL.min[2], HALL.max[2])];
  // Dim the unshadowed lights so that the shadows keep a measurable contrast.
  hall.lights.intensity = hall.lights.intensity.map((intensity) => intensity / 4);
  if (options.usePointLights) {
    shadowedLights.lights.type.fill(1);
    shadowedLights.lights.range.fill(8);
    shadowedLights.lights.intensity.fill(6);
    for (let i = 0; i < shadowedLights.count; i++) shadowedLights.lights.position[3 * i + 1] = random(2, 5);
  }
  const meshes: MeshDescriptor[] = hall.boxes.map(({ min, max }) => ({
    shape: 'box',
    position: min.map((low, c) => (low + max[c]) / 2) as Vec3,
    scale: min.map((low, c) => max[c] - low) as Vec3,
  }));
  // `meshCount * meanSize²` is 600 m², so the covered floor area is roughly independent of `meshCount`.
  const meanSize = Math.sqrt(600 / options.meshCount);
  while (meshes.length < options.meshCount) {
    const size = meanSize * random(0.5, 1.5);
    const position = getRandomFloorPosition().with(1, size / 2 + random(0, 1) ** 4 * 3) as Vec3;
    meshes.push({ shape: SHAPES[meshes.length % SHAPES.length], position, scale: [size, size, size] });
  }
  return {
    ...options,
    hall,
    shadowedLights,
    meshes,
    figurePositions: Array.from({ length: options.figureCount ?? 0 }, getRandomFloorPosition),
  };
}

/** Returns the x offset of moving objects from their rest positions in `frame`. The offset is 0 in frame 0. */
export function getAnimationOffset(frame: number): number {
  return 0.5 * Math.sin(frame / 3);
}

/** Adds the shadowed lights in bulk. Returns a function that moves them to their positions in a frame. */
export function addBulkShadowLights(
  { shadowedLights: { lights, count } }: ShadowScene,
  set: LightSet,
  effects: LightEffects,
): (frame: number) => void {
  const firstId = set.addMany(count, lights);
  for (let i = 0; i < count; i++) effects.set(firstId + i, { shadow: { resolution: 512, near: 0.5 } });
  const position = lights.position.slice();
  return (frame) => {
    for (let i = 0; i < count; i++) position[3 * i] = lights.position[3 * i] + getAnimationOffset(frame);
    set.updateMany(firstId, count, { position });
  };
}

/** Returns the engine objects that `moving` selects for animation. */
export function getMovingObjects<T>({ moving }: ShadowScene, shadowedLights: T[], meshes: T[], camera: T): T[] {
  return { lights: shadowedLights, casters: meshes.slice(-MOVING_MESH_COUNT), camera: [camera], nothing: [] }[moving];
}
