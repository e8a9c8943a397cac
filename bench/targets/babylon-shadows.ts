import { Bone } from '@babylonjs/core/Bones/bone.js';
import { Skeleton } from '@babylonjs/core/Bones/skeleton.js';
import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import { FrameGraph } from '@babylonjs/core/FrameGraph/frameGraph.js';
import {
  backbufferColorTextureHandle,
  backbufferDepthStencilTextureHandle,
} from '@babylonjs/core/FrameGraph/frameGraphTypes.js';
import { FrameGraphObjectRendererTask } from '@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js';
import { FrameGraphShadowGeneratorTask } from '@babylonjs/core/FrameGraph/Tasks/Rendering/shadowGeneratorTask.js';
import { FrameGraphClearTextureTask } from '@babylonjs/core/FrameGraph/Tasks/Texture/clearTextureTask.js';
import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { SpotLight } from '@babylonjs/core/Lights/spotLight.js';
import { Matrix, Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { CreateBox } from '@babylonjs/core/Meshes/Builders/boxBuilder.js';
import { CreateCylinder } from '@babylonjs/core/Meshes/Builders/cylinderBuilder.js';
import { CreateSphere } from '@babylonjs/core/Meshes/Builders/sphereBuilder.js';
import type { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { ClusteredLightContainer } from 'webgpu-clustered-lights/babylon';
import type { Vec3 } from '../../scenes/geometry.js';
import type { Size } from '../../scenes/gpu.js';
import {
  addBulkShadowLights,
  BONE_COUNT,
  FIGURE_HEIGHT,
  getAnimationOffset,
  getMovingObjects,
  type ShadowScene,
} from '../../scenes/shadow-scene.js';
import type { ShadowBenchmarkTarget } from '../timing.js';
import { createBabylonLights, setUpBabylonScene } from './babylon.js';
import { createOffscreenBabylon } from './babylon-engine.js';

const SHADOW_SIZE = 512;
const SHADOW_FILTER = { filter: ShadowGenerator.FILTER_PCF, filteringQuality: ShadowGenerator.QUALITY_MEDIUM };

/** Draws `meshes` through a frame graph that has a shadow task for each of `lights`. */
async function addFrameGraph(scene: Scene, camera: Camera, meshes: Mesh[], lights: SpotLight[]): Promise<void> {
  const graph = new FrameGraph(scene);
  const objectList = { meshes, particleSystems: [] };
  const targets = { targetTexture: backbufferColorTextureHandle, depthTexture: backbufferDepthStencilTextureHandle };
  const shadowGenerators = lights.map((light) =>
    Object.assign(
      new FrameGraphShadowGeneratorTask('shadow', graph),
      { light, camera, objectList, mapSize: SHADOW_SIZE },
      SHADOW_FILTER,
    ),
  );
  for (const task of [
    Object.assign(new FrameGraphClearTextureTask('clear', graph), targets, {
      clearDepth: true,
      color: scene.clearColor,
    }),
    ...shadowGenerators,
    Object.assign(new FrameGraphObjectRendererTask('render', graph, scene), targets, {
      camera,
      objectList,
      shadowGenerators,
    }),
  ])
    graph.addTask(task);
  scene.frameGraph = graph;
  await graph.buildAsync();
}

/** Creates a skinned cylinder with its own skeleton at each of `positions`. */
function createFigures(positions: Vec3[], scene: Scene): Mesh[] {
  const cylinderOptions = {
    height: FIGURE_HEIGHT,
    diameterTop: 0.3,
    diameterBottom: 0.5,
    tessellation: 8,
    subdivisions: BONE_COUNT - 1,
  };
  const cylinder = CreateCylinder('figure', cylinderOptions, scene).bakeTransformIntoVertices(
    Matrix.Translation(0, FIGURE_HEIGHT / 2, 0),
  );
  const heights = Array.from(cylinder.getVerticesData('position') ?? []).filter((_, index) => index % 3 === 1);
  cylinder.setVerticesData(
    'matricesIndices',
    heights.flatMap((y) => [Math.round((y / FIGURE_HEIGHT) * (BONE_COUNT - 1)), 0, 0, 0]),
  );
  cylinder.setVerticesData(
    'matricesWeights',
    heights.flatMap(() => [1, 0, 0, 0]),
  );
  const figures = positions.map((position) => {
    const skeleton = new Skeleton('', '', scene);
    for (let i = 0; i < BONE_COUNT; i++)
      new Bone('', skeleton, skeleton.bones[i - 1], Matrix.Translation(0, i && FIGURE_HEIGHT / (BONE_COUNT - 1), 0));
    return Object.assign(cylinder.clone(), { skeleton, position: new Vector3(...position) });
  });
  cylinder.dispose();
  return figures;
}

/**
 * Each shadow generator has a separate render list, as with `addShadowCaster`, and a filter that matches three.js's
 * default.
 */
export async function createBabylonShadowTarget(
  shadowScene: ShadowScene,
  size: Size,
  hasShadows: boolean,
): Promise<ShadowBenchmarkTarget> {
  const { engine, scene, canvas, draw, ready } = await createOffscreenBabylon(size);
  const { camera, material } = setUpBabylonScene(shadowScene.hall, scene);
  // Babylon.js iterates over all meshes whenever a light is added, so create the lights before the meshes.
  const { shadowInterface } = shadowScene;
  const isBulk = shadowInterface === 'bulk';
  const shadowedLights = (isBulk ? [] : createBabylonLights(shadowScene.shadowedLights, scene)) as SpotLight[];
  const container = new ClusteredLightContainer('lights', createBabylonLights(shadowScene.hall, scene), scene, {
    precompile: shadowScene.precompile ? ['shadows'] : [],
  });
  const moveBulkLights = isBulk
    ? addBulkShadowLights(shadowScene, container.getLightSet(), container.getLightEffects())
    : undefined;
  const shapes = {
    box: CreateBox('', {}, scene),
    sphere: CreateSphere('', { segments: 3 }, scene),
    cylinder: CreateCylinder('', { height: 1, tessellation: 8 }, scene),
  };
  const meshes = shadowScene.meshes.map(({ shape, position, scale }) => {
    const mesh = Object.assign(shapes[shape].clone(), {
      position: new Vector3(...position),
      scaling: new Vector3(...scale),
    });
    return shadowScene.hasUniqueGeometry ? mesh.makeGeometryUnique() : mesh;
  });
  for (const shape of Object.values(shapes)) shape.dispose();
  const figures = createFigures(shadowScene.figurePositions, scene);
  const casters = [...meshes, ...figures].map((mesh) => Object.assign(mesh, { material, receiveShadows: true }));
  for (const light of shadowedLights)
    container.addLight(Object.assign(light, { shadowMinZ: 0.5, shadowMaxZ: light.range }));
  const addShadows = (): void => {
    for (const light of shadowedLights)
      Object.assign(new ShadowGenerator(SHADOW_SIZE, light), SHADOW_FILTER)
        .getShadowMap()
        ?.renderList?.push(...casters);
  };
  if (shadowInterface === 'frameGraph') await addFrameGraph(scene, camera, casters, shadowedLights);
  else if (hasShadows && !shadowScene.startsWithoutShadows) addShadows();
  await ready();
  const moving = getMovingObjects<{ position: Vector3 }>(shadowScene, shadowedLights, meshes, camera);
  const restX = moving.map(({ position }) => position.x);

  return {
    device: canvas.device,
    draw(frame) {
      for (const [i, { position }] of moving.entries()) position.x = restX[i] + getAnimationOffset(frame);
      const boneRotation = new Vector3(0, 0, getAnimationOffset(frame) / BONE_COUNT);
      for (const { skeleton } of figures) for (const bone of skeleton?.bones ?? []) bone.rotation = boneRotation;
      moveBulkLights?.(frame);
      draw();
    },
    addShadows,
    getShadowViewCount: () => container.getShadowViewCount(),
    invalidateShadows() {
      // Drawing one frame with all casters hidden clears every shadow view.
      for (const caster of casters) caster.isVisible = false;
      draw();
      for (const caster of casters) caster.isVisible = true;
    },
    readPixels: () => canvas.readPixels(),
    destroy: () => engine.dispose(),
  };
}
