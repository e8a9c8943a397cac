import * as THREE from 'three/webgpu';
import { ClusteredLighting } from 'webgpu-clustered-lights/three';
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
import { createThreeCamera, createThreeLights, createThreeMaterial } from './three.js';
import { createOffscreenThree } from './three-renderer.js';

/** Creates a skinned cylinder with its own skeleton at each of `positions`. */
function createFigures(positions: Vec3[], material: THREE.Material): THREE.SkinnedMesh[] {
  const geometry = new THREE.CylinderGeometry(0.15, 0.25, FIGURE_HEIGHT, 8, BONE_COUNT - 1).translate(
    0,
    FIGURE_HEIGHT / 2,
    0,
  );
  const vertexPositions = geometry.attributes.position;
  const getSkinIndices = (vertex: number): number[] => [
    Math.round((vertexPositions.getY(vertex) / FIGURE_HEIGHT) * (BONE_COUNT - 1)),
    0,
    0,
    0,
  ];
  const vertices = Array.from({ length: vertexPositions.count }, (_, vertex) => vertex);
  geometry.setAttribute('skinIndex', new THREE.Uint16BufferAttribute(vertices.flatMap(getSkinIndices), 4));
  geometry.setAttribute(
    'skinWeight',
    new THREE.Float32BufferAttribute(
      vertices.flatMap(() => [1, 0, 0, 0]),
      4,
    ),
  );
  return positions.map((position) => {
    const figure = new THREE.SkinnedMesh(geometry, material);
    const bones = Array.from({ length: BONE_COUNT }, (_, i) =>
      new THREE.Bone().translateY(i && FIGURE_HEIGHT / (BONE_COUNT - 1)),
    );
    for (const [i, bone] of bones.entries()) (bones[i - 1] ?? figure).add(bone);
    figure.updateMatrixWorld();
    figure.bind(new THREE.Skeleton(bones));
    figure.position.set(...position);
    return figure;
  });
}

export async function createThreeShadowTarget(
  shadowScene: ShadowScene,
  size: Size,
  hasShadows: boolean,
): Promise<ShadowBenchmarkTarget> {
  const { renderer, canvas, advanceFrame } = await createOffscreenThree(size);
  const lighting = new ClusteredLighting({ precompile: shadowScene.precompile ? ['shadows'] : [] });
  renderer.lighting = lighting;
  renderer.shadowMap.enabled = hasShadows;
  const material = createThreeMaterial();
  const shapes = {
    box: new THREE.BoxGeometry(),
    sphere: new THREE.SphereGeometry(0.5, 8, 8),
    cylinder: new THREE.CylinderGeometry(0.5, 0.5, 1, 8),
  };
  const meshes = shadowScene.meshes.map(({ shape, position, scale }) => {
    const mesh = new THREE.Mesh(shadowScene.hasUniqueGeometry ? shapes[shape].clone() : shapes[shape], material);
    mesh.position.set(...position);
    mesh.scale.set(...scale);
    return mesh;
  });
  const figures = createFigures(shadowScene.figurePositions, material);
  const isBulk = shadowScene.shadowInterface === 'bulk';
  const shadowedLights = (isBulk ? [] : createThreeLights(shadowScene.shadowedLights)) as THREE.SpotLight[];
  const root = new THREE.Scene();
  for (const object of [...meshes, ...figures, ...shadowedLights])
    root.add(Object.assign(object, { castShadow: true, receiveShadow: true }));
  const setShadows = (castShadow: boolean): void => {
    for (const light of shadowedLights) light.castShadow = castShadow;
  };
  setShadows(!shadowScene.startsWithoutShadows);
  const moveBulkLights = isBulk
    ? addBulkShadowLights(shadowScene, lighting.getLightSet(renderer, root), lighting.getLightEffects(renderer, root))
    : undefined;
  root.add(...createThreeLights(shadowScene.hall));
  const camera = createThreeCamera(shadowScene.hall, size);
  const moving = getMovingObjects<THREE.Object3D>(shadowScene, shadowedLights, meshes, camera);
  const restX = moving.map(({ position }) => position.x);

  return {
    device: canvas.device,
    draw(frame) {
      for (const [i, { position }] of moving.entries()) position.x = restX[i] + getAnimationOffset(frame);
      for (const { skeleton } of figures)
        for (const bone of skeleton.bones) bone.rotation.z = getAnimationOffset(frame) / BONE_COUNT;
      moveBulkLights?.(frame);
      advanceFrame();
      renderer.render(root, camera);
    },
    getShadowViewCount: () => lighting.getShadowViewCount(root),
    addShadows: () => setShadows(true),
    invalidateShadows() {
      for (const { shadow } of shadowedLights) shadow.needsUpdate = true;
    },
    readPixels: () => canvas.readPixels(),
    destroy: () => void renderer.dispose(),
  };
}
