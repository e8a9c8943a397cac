import * as lite from '@babylonjs/lite';
import { createBoxMesh, type Vec3 } from '../../scenes/geometry.js';
import type { Size } from '../../scenes/gpu.js';
import { CAMERA, createPositionKeyframes, MATERIAL, type Scene } from '../../scenes/scenes.js';
import type { BenchmarkTarget } from '../timing.js';
import { OffscreenTarget } from './canvas.js';

/** Babylon Lite is left-handed, so the scene's Z coordinates are negated. */
const mirrorZ = (coordinates: ArrayLike<number>): Float32Array =>
  Float32Array.from(coordinates, (value, index) => (index % 3 === 2 ? -value : value));

const readVector = (values: ArrayLike<number>, index: number): Vec3 =>
  [0, 1, 2].map((axis) => values[3 * index + axis]) as Vec3;

function addLights(container: lite.ClusteredLightContainer, { lights, count }: Scene): lite.ClusteredPointLight[] {
  const [positions, directions] = [lights.position, lights.direction].map(mirrorZ);
  return Array.from({ length: count }, (_, i) => {
    const [position, diffuse] = [readVector(positions, i), readVector(lights.color, i)];
    const point = { position, diffuse, range: lights.range[i], intensity: lights.intensity[i] };
    if (lights.type[i] === 1) return lite.createClusteredPointLight(container, point);
    const cone = { direction: readVector(directions, i), angle: 2 * lights.spot.outerConeAngle[i] };
    return lite.createClusteredSpotLight(container, { ...point, ...cone });
  });
}

/** Creates a scene that is not yet registered. */
export async function createLiteScene(
  scene: Scene,
  size: Size,
  settings: lite.ClusteredLightContainerOptions,
  isBlack = false,
): Promise<{
  engine: lite.EngineContext;
  liteScene: lite.SceneContext;
  container: lite.ClusteredLightContainer;
  lights: lite.ClusteredPointLight[];
  canvas: OffscreenTarget;
}> {
  const canvas = new OffscreenTarget(size);
  const engine = await lite.createEngine(canvas.element, { msaaSamples: 1, maxDevicePixelRatio: 1 });
  const liteScene = lite.createSceneContext(engine);
  const [eye, target] = [scene.eye, scene.target].map(([x, y, z]) => ({ x, y, z: -z }));
  const projection = { fov: CAMERA.fovY, nearPlane: CAMERA.near, farPlane: CAMERA.far };
  liteScene.camera = Object.assign(lite.createFreeCamera(eye, target), projection);
  liteScene.clearColor = { r: 0, g: 0, b: 0, a: 1 };

  const { positions, normals, indices } = createBoxMesh(scene.boxes);
  const uvs = new Float32Array((2 * positions.length) / 3);
  const mesh = lite.createMeshFromData(engine, 'boxes', mirrorZ(positions), mirrorZ(normals), indices, uvs);
  const { albedo } = MATERIAL;
  const material = lite.createPbrMaterial({
    baseColorTexture: lite.createSolidTexture2D(engine, albedo, albedo, albedo),
    ormTexture: lite.createSolidTexture2D(engine, 1, MATERIAL.roughness, 0),
  });
  if (isBlack) lite.setPbrUnlit(material, [0, 0, 0]);
  mesh.material = material;
  lite.addToScene(liteScene, mesh);

  const container = lite.createClusteredLightContainer(settings);
  const lights = addLights(container, scene);
  lite.addClusteredLightContainer(liteScene, container);
  return { engine, liteScene, container, lights, canvas };
}

export async function createLiteTarget(
  scene: Scene,
  size: Size,
  settings: lite.ClusteredLightContainerOptions,
): Promise<BenchmarkTarget> {
  const { engine, liteScene, container, lights, canvas } = await createLiteScene(scene, size, settings);
  await lite.registerScene(liteScene);

  const keyframes = createPositionKeyframes(scene).map(mirrorZ);
  return {
    device: canvas.device,
    draw(frame) {
      const position = keyframes[frame % keyframes.length];
      for (let i = 0; i < lights.length; i++)
        for (let axis = 0; axis < 3; axis++) lights[i].position[axis] = position[3 * i + axis];
      lite.markClusteredLightContainerDirty(container);
      lite.renderFrame(engine, 0);
    },
    readPixels: () => canvas.readPixels(),
    destroy: () => lite.disposeEngine(engine),
  };
}
