import * as pc from 'playcanvas';
import { RectAreaLightTexturesLib } from 'three/addons/lights/RectAreaLightTexturesLib.js';
import { ClusteredLighting } from 'webgpu-clustered-lights/playcanvas';
import { createBoxMesh } from '../../scenes/geometry.js';
import type { Size } from '../../scenes/gpu.js';
import { CAMERA, createPositionKeyframes, MATERIAL, type Scene } from '../../scenes/scenes.js';
import type { BenchmarkTarget } from '../timing.js';
import { OffscreenTarget } from './canvas.js';
import { CUBE_SIZE, createCubePositions, type Workload } from './workload.js';

export interface GridSettings {
  /** Cell count along the longest axis of the lights' bounding box. The other axes use the same cell size. */
  cells?: number;
  maxLightsPerCell?: number;
}

const DEGREES_PER_RADIAN = 180 / Math.PI;

export function createLightEntities({ lights, count }: Scene): pc.Entity[] {
  return Array.from({ length: count }, (_, i) => {
    const entity = new pc.Entity();
    const range = lights.range[i];
    entity.addComponent('light', {
      type: lights.type[i] === 1 ? 'omni' : 'spot',
      color: new pc.Color(...lights.color.subarray(3 * i, 3 * i + 3)).gamma(),
      // PlayCanvas's inverse-square falloff is 16 / (d² + 1).
      intensity: lights.intensity[i] / 16,
      falloffMode: pc.LIGHTFALLOFF_INVERSESQUARED,
      range,
      innerConeAngle: lights.spot.innerConeAngle[i] * DEGREES_PER_RADIAN,
      outerConeAngle: lights.spot.outerConeAngle[i] * DEGREES_PER_RADIAN,
    });
    entity.setLocalPosition(new pc.Vec3(...lights.position.subarray(3 * i, 3 * i + 3)));
    if (lights.width && lights.height) {
      // PlayCanvas measures `range` from the rectangle's center. A hemispherical spot gives the tightest bounds.
      const rangeFromCenter = range + Math.max(lights.width[i], lights.height[i]) / 2;
      const cone = { innerConeAngle: 89, outerConeAngle: 89.9 };
      Object.assign(entity.light ?? {}, { shape: pc.LIGHTSHAPE_RECT, range: rangeFromCenter, ...cone });
      entity.setLocalScale(lights.width[i], 1, lights.height[i]);
    }
    const direction = new pc.Vec3(...lights.direction.subarray(3 * i, 3 * i + 3));
    entity.setLocalRotation(new pc.Quat().setFromDirections(pc.Vec3.DOWN, direction));
    return entity;
  });
}

/** Returns the cell count per axis. All light lists share one texture, whose size determines `maxCellCount`. */
function computeGridSize({ lights }: Scene, requestedCells: number, maxCellCount: number): pc.Vec3 {
  const extents = [0, 1, 2].map((axis) => {
    let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    lights.range.forEach((range, i) => {
      min = Math.min(min, lights.position[3 * i + axis] - range);
      max = Math.max(max, lights.position[3 * i + axis] + range);
    });
    return max - min;
  });
  const cellSize = Math.max(
    Math.max(...extents) / requestedCells,
    Math.cbrt((extents[0] * extents[1] * extents[2]) / maxCellCount),
  );
  return new pc.Vec3(extents.map((extent) => Math.ceil(extent / cellSize)));
}

/** Creates an application with the camera of `scene` and the surface material, but no meshes or lights. */
export async function createPlayCanvasApp(
  scene: Scene,
  size: Size,
  settings: GridSettings,
): Promise<{ app: pc.AppBase; canvas: OffscreenTarget; camera: pc.Entity; material: pc.Material }> {
  const canvas = new OffscreenTarget(size);
  const options = { deviceTypes: ['webgpu'], antialias: false, powerPreference: 'high-performance' as const };
  const graphicsDevice = await pc.createGraphicsDevice(canvas.element, options);
  const app = new pc.AppBase(canvas.element);
  const componentSystems = [pc.RenderComponentSystem, pc.CameraComponentSystem, pc.LightComponentSystem];
  app.init(Object.assign(new pc.AppOptions(), { graphicsDevice, componentSystems }));
  const { lighting } = app.scene;
  lighting.shadowsEnabled = false;
  lighting.maxLights = scene.count;
  if (scene.lights.width) {
    const { LTC_FLOAT_1, LTC_FLOAT_2 } = RectAreaLightTexturesLib.init();
    app.setAreaLightLuts(Array.from(LTC_FLOAT_1?.image.data ?? []), Array.from(LTC_FLOAT_2?.image.data ?? []));
    lighting.areaLightsEnabled = true;
  }
  if (settings.maxLightsPerCell) lighting.maxLightsPerCell = settings.maxLightsPerCell;
  const maxCellCount = (0.8 * graphicsDevice.maxTextureSize ** 2) / lighting.maxLightsPerCell;
  if (settings.cells) lighting.cells = computeGridSize(scene, settings.cells, maxCellCount);

  const camera = new pc.Entity();
  const projection = { fov: CAMERA.fovY * DEGREES_PER_RADIAN, nearClip: CAMERA.near, farClip: CAMERA.far };
  camera.addComponent('camera', { ...projection, clearColor: pc.Color.BLACK, toneMapping: pc.TONEMAP_NONE });
  camera.setPosition(...scene.eye);
  camera.lookAt(...scene.target);

  const diffuse = new pc.Color(MATERIAL.albedo, MATERIAL.albedo, MATERIAL.albedo).gamma();
  const material = Object.assign(new pc.StandardMaterial(), {
    diffuse,
    useMetalness: true,
    metalness: 0,
    enableGGXSpecular: true,
  });
  material.gloss = 1 - MATERIAL.roughness;
  material.update();
  app.root.addChild(camera);
  return { app, canvas, camera, material };
}

export function createBoxEntity(app: pc.AppBase, scene: Scene, material: pc.Material, castShadows: boolean): pc.Entity {
  const { positions: vertices, normals, indices } = createBoxMesh(scene.boxes);
  const mesh = new pc.Mesh(app.graphicsDevice);
  mesh.setPositions(vertices);
  mesh.setNormals(normals);
  mesh.setIndices(indices);
  mesh.update();
  const boxes = new pc.Entity();
  boxes.addComponent('render', { meshInstances: [new pc.MeshInstance(mesh, material)], castShadows });
  return boxes;
}

export async function createPlayCanvasTarget(
  scene: Scene,
  size: Size,
  kind: 'ours' | GridSettings,
  { cubeCount = 0 }: Workload = {},
): Promise<BenchmarkTarget> {
  const { app, canvas, material } = await createPlayCanvasApp(scene, size, kind === 'ours' ? {} : kind);
  if (kind === 'ours') new ClusteredLighting(app);
  const cube = pc.Mesh.fromGeometry(
    app.graphicsDevice,
    new pc.BoxGeometry({ halfExtents: new pc.Vec3().addScalar(CUBE_SIZE / 2) }),
  );
  for (const position of createCubePositions(cubeCount)) {
    const entity = new pc.Entity();
    entity.addComponent('render', { meshInstances: [new pc.MeshInstance(cube, material)], castShadows: false });
    entity.setLocalPosition(...position);
    app.root.addChild(entity);
  }
  const boxes = createBoxEntity(app, scene, material, false);
  const lights = createLightEntities(scene);
  for (const entity of [boxes, ...lights]) app.root.addChild(entity);
  const keyframes = createPositionKeyframes(scene);
  return {
    device: canvas.device,
    draw(frame) {
      const position = keyframes[frame % keyframes.length];
      for (let i = 0; i < lights.length; i++)
        lights[i].setLocalPosition(position[3 * i], position[3 * i + 1], position[3 * i + 2]);
      app.update(0);
      app.render();
    },
    readPixels: () => canvas.readPixels(),
    destroy: () => canvas.device.destroy(),
  };
}
