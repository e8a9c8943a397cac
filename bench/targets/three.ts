import { ClusteredLighting as AddOnLighting } from 'three/addons/lighting/ClusteredLighting.js';
import { Fn, getViewPosition, pass, positionView, screenUV, uniform, vec3, vec4 } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { ClusteredLighting, type ClusteredLightingOptions, forEachClusteredLight } from 'webgpu-clustered-lights/three';
import { HALL } from '../../scenes/environments.js';
import { createBoxMesh } from '../../scenes/geometry.js';
import type { Size } from '../../scenes/gpu.js';
import { getMaxBufferLimits } from '../../scenes/gpu.js';
import { createRandom } from '../../scenes/random.js';
import { CAMERA, createPositionKeyframes, MATERIAL, type Scene } from '../../scenes/scenes.js';
import type { BenchmarkTarget } from '../timing.js';
import { createOffscreenThree } from './three-renderer.js';
import { CUBE_SIZE, createCubePositions, getCameraOffset, type Workload } from './workload.js';

export interface AddOnSettings {
  maxLights?: number;
  tileSize?: number;
  zSlices?: number;
  maxLightsPerCluster?: number;
}

/**
 * The lighting configuration of a three.js target:
 * - 'ours': our adapter, with light objects
 * - 'bulk': our adapter, with lights written directly to its `LightSet`
 * - 'unlit': light objects, with lighting disabled
 * - 'unclustered': light objects, with three.js's default lighting
 * - 'empty': no light objects, with lighting disabled
 * - `AddOnSettings`: three.js's `ClusteredLighting` add-on
 */
export type ThreeLighting = 'ours' | 'bulk' | 'unlit' | 'unclustered' | 'empty' | AddOnSettings;

/** Optional changes to the default scene and lighting. */
export interface ThreeVariant extends Workload {
  shadows?: boolean;
  clearcoat?: boolean;
  /** Number of additional spheres, of about 4,000 triangles each. */
  sphereCount?: number;
  /** Shows the illuminance from `forEachClusteredLight`, computed in an unlit material or in post-processing. */
  illuminanceStage?: 'material' | 'post';
  options?: ClusteredLightingOptions;
}

export function createThreeLights({ lights, count }: Scene): THREE.Light[] {
  return Array.from({ length: count }, (_, i) => {
    const color = new THREE.Color().fromArray(lights.color, 3 * i);
    const [intensity, range, outerConeAngle] = [lights.intensity[i], lights.range[i], lights.spot.outerConeAngle[i]];
    const setPosition = <Light extends THREE.Light>(light: Light): Light => {
      light.position.fromArray(lights.position, 3 * i);
      return light;
    };
    if (lights.width && lights.height) {
      // The office's rect lights all face -Y, with their height along Z.
      const rect = new THREE.RectAreaLight(color, intensity, lights.width[i], lights.height[i]).rotateX(-Math.PI / 2);
      return setPosition(Object.assign(rect, { distance: range }));
    }
    if (lights.type[i] === 1) return setPosition(new THREE.PointLight(color, intensity, range));
    const spot = setPosition(
      new THREE.SpotLight(color, intensity, range, outerConeAngle, 1 - lights.spot.innerConeAngle[i] / outerConeAngle),
    );
    // `spot.target` is static and far along the light's direction, so it need not be in the scene graph.
    spot.target.position.fromArray(lights.direction, 3 * i).multiplyScalar(1000 * (range || 1));
    spot.target.position.add(spot.position);
    spot.target.updateMatrixWorld();
    return spot;
  });
}

/** Creates the geometry and camera of `scene`, without lights. */
function createThreeScene(
  scene: Scene,
  size: Size,
): { root: THREE.Scene; camera: THREE.PerspectiveCamera; mesh: THREE.Mesh } {
  const { positions, normals, indices } = createBoxMesh(scene.boxes);
  const geometry = new THREE.BufferGeometry()
    .setAttribute('position', new THREE.BufferAttribute(positions, 3))
    .setAttribute('normal', new THREE.BufferAttribute(normals, 3))
    .setIndex(new THREE.BufferAttribute(indices, 1));
  const mesh = new THREE.Mesh(geometry, createThreeMaterial());
  return { root: new THREE.Scene().add(mesh), camera: createThreeCamera(scene, size), mesh };
}

function createSpheres(count: number, material: THREE.Material): THREE.InstancedMesh {
  const spheres = new THREE.InstancedMesh(new THREE.SphereGeometry(0.5, 64, 32), material, count);
  const random = createRandom(count);
  for (let i = 0; i < count; i++) {
    const [x, y, z] = HALL.min.map((low, c) => random(low, HALL.max[c]));
    spheres.setMatrixAt(i, new THREE.Matrix4().makeTranslation(x, y, z));
  }
  return spheres;
}

export function createThreeMaterial(): THREE.Material {
  const color = new THREE.Color().setScalar(MATERIAL.albedo);
  return new THREE.MeshStandardMaterial({ color, roughness: MATERIAL.roughness });
}

export function createThreeCamera({ eye, target }: Scene, { width, height }: Size): THREE.PerspectiveCamera {
  const camera = new THREE.PerspectiveCamera((CAMERA.fovY * 180) / Math.PI, width / height, CAMERA.near, CAMERA.far);
  camera.position.set(...eye);
  camera.lookAt(...target);
  return camera;
}

export async function createThreeTarget(
  scene: Scene,
  size: Size,
  kind: ThreeLighting,
  variant: ThreeVariant = {},
): Promise<BenchmarkTarget> {
  const { shadows = false, clearcoat = false, sphereCount = 0, options } = variant;
  const { movesCamera = false, cubeCount = 0 } = variant;
  const isAddOn = typeof kind === 'object';
  const { renderer, canvas, advanceFrame } = await createOffscreenThree(
    size,
    isAddOn ? { requiredLimits: await getMaxBufferLimits() } : {},
  );
  const { root, camera, mesh } = createThreeScene(scene, size);
  if (clearcoat) {
    const { color, roughness } = mesh.material as THREE.MeshStandardMaterial;
    mesh.material = new THREE.MeshPhysicalMaterial({ color, roughness, clearcoat: 1, clearcoatRoughness: 0.2 });
  }
  if (sphereCount) root.add(createSpheres(sphereCount, mesh.material as THREE.Material));
  const cube = new THREE.BoxGeometry(CUBE_SIZE, CUBE_SIZE, CUBE_SIZE);
  for (const [x, y, z] of createCubePositions(cubeCount))
    root.add(new THREE.Mesh(cube, mesh.material).translateX(x).translateY(y).translateZ(z));
  const keyframes = createPositionKeyframes(scene);
  const clusteredLighting = new ClusteredLighting(options);
  if (isAddOn)
    renderer.lighting = new AddOnLighting(kind.maxLights, kind.tileSize, kind.zSlices, kind.maxLightsPerCluster);
  else if (kind === 'unlit' || kind === 'empty') renderer.lighting.enabled = false;
  else if (kind !== 'unclustered') renderer.lighting = clusteredLighting;

  const lightSet = kind === 'bulk' ? clusteredLighting.getLightSet(renderer, root) : undefined;
  lightSet?.addMany(scene.count, scene.lights);
  const lightObjects = lightSet || kind === 'empty' ? [] : createThreeLights(scene);
  for (const light of lightObjects) root.add(Object.assign(light, { castShadow: shadows }));
  renderer.shadowMap.enabled = mesh.castShadow = mesh.receiveShadow = shadows;

  const sumIlluminance = (position: THREE.Node<'vec3'>): THREE.Node<'vec4'> =>
    Fn(() => {
      const sum = vec3(0).toVar();
      forEachClusteredLight(clusteredLighting, root, position, ({ illuminance }) => sum.addAssign(illuminance));
      return vec4(sum.div(10), 1);
    })();
  let pipeline: THREE.RenderPipeline | undefined;
  if (variant.illuminanceStage) mesh.material = new THREE.MeshBasicNodeMaterial();
  if (variant.illuminanceStage === 'material')
    Object.assign(mesh.material, { colorNode: sumIlluminance(positionView) });
  if (variant.illuminanceStage === 'post') {
    const depth = pass(root, camera).getTextureNode('depth').r;
    const position = getViewPosition(screenUV, depth, uniform(camera.projectionMatrixInverse));
    pipeline = new THREE.RenderPipeline(renderer, sumIlluminance(position));
  }

  return {
    device: canvas.device,
    draw(frame) {
      const position = keyframes[frame % keyframes.length];
      lightSet?.updateMany(0, scene.count, { position });
      for (let i = 0; i < lightObjects.length; i += variant.movingLightStride ?? 1)
        lightObjects[i].position.fromArray(position, 3 * i);
      if (movesCamera) camera.position.x = scene.eye[0] + getCameraOffset(frame);
      advanceFrame();
      if (pipeline) pipeline.render();
      else renderer.render(root, camera);
    },
    readPixels: () => canvas.readPixels(),
    destroy: () => void renderer.dispose(),
  };
}
