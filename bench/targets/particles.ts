/** Particles that a compute shader lights with an engine's clusters. */
import { StorageBuffer } from '@babylonjs/core/Buffers/storageBuffer.js';
import { TargetCamera } from '@babylonjs/core/Cameras/targetCamera.js';
import { ComputeShader } from '@babylonjs/core/Compute/computeShader.js';
import { Light } from '@babylonjs/core/Lights/light.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { Fn, instancedArray, instanceIndex, uniform, vec4 } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { ClusteredLightContainer, ComputeLightReader } from 'webgpu-clustered-lights/babylon';
import { ClusteredLighting, forEachClusteredLight } from 'webgpu-clustered-lights/three';
import { HALL } from '../../scenes/environments.js';
import type { Size } from '../../scenes/gpu.js';
import { createPositionKeyframes, type Scene } from '../../scenes/scenes.js';
import type { BenchmarkTarget } from '../timing.js';
import { setUpBabylonScene } from './babylon.js';
import { createOffscreenBabylon } from './babylon-engine.js';
import { createThreeCamera } from './three.js';
import { createOffscreenThree } from './three-renderer.js';

/** Each frame moves the lights, and writes each particle's red illuminance to its fourth component. */
export interface ParticleTarget extends Omit<BenchmarkTarget, 'readPixels'> {
  readParticles(): Promise<Float32Array>;
}

/** 'scene' leaves some particles outside the view. 'box' is an orthographic camera that contains the hall. */
export type ParticleCamera = 'scene' | 'box';

const WORKGROUP_SIZE = 64;
const { min, max } = HALL;

export async function createThreeParticles(
  scene: Scene,
  size: Size,
  points: Float32Array,
  cameraType: ParticleCamera,
): Promise<ParticleTarget> {
  const { renderer, canvas, advanceFrame } = await createOffscreenThree(size);
  const [lighting, root] = [new ClusteredLighting(), new THREE.Scene()];
  renderer.lighting = lighting;
  const lights = lighting.getLightSet(renderer, root);
  lights.addMany(scene.count, scene.lights);
  const camera =
    cameraType === 'scene'
      ? createThreeCamera(scene, size)
      : new THREE.OrthographicCamera(min[0], max[0], max[1], min[1], 0, max[2] - min[2]).translateZ(max[2]);
  const particles = instancedArray(points.slice(), 'vec4');
  const kernel = Fn(() => {
    const particle = particles.element(instanceIndex);
    const viewPosition = uniform(camera.matrixWorldInverse).mul(vec4(particle.xyz, 1)).xyz;
    const sum = vec4(0).toVar();
    forEachClusteredLight(lighting, root, viewPosition, ({ illuminance }) => sum.xyz.addAssign(illuminance), {
      camera,
    });
    particle.w.assign(sum.r);
  })().compute(points.length / 4, [WORKGROUP_SIZE]);
  const keyframes = createPositionKeyframes(scene);
  return {
    device: canvas.device,
    draw(frame) {
      lights.updateMany(0, scene.count, { position: keyframes[frame % keyframes.length] });
      advanceFrame();
      renderer.compute(kernel);
    },
    readParticles: async () => new Float32Array(await renderer.getArrayBufferAsync(particles.value)),
    destroy: () => void renderer.dispose(),
  };
}

export async function createBabylonParticles(
  scene: Scene,
  size: Size,
  points: Float32Array,
  cameraType: ParticleCamera,
): Promise<ParticleTarget> {
  const { engine, scene: babylonScene, canvas } = await createOffscreenBabylon(size);
  let { camera } = setUpBabylonScene(scene, babylonScene);
  if (cameraType === 'box') {
    camera = new TargetCamera('box', new Vector3(0, 0, max[2]), babylonScene);
    camera.setTarget(new Vector3(0, 0, min[2]));
    const sides = { orthoLeft: min[0], orthoRight: max[0], orthoBottom: min[1], orthoTop: max[1] };
    Object.assign(camera, sides, { mode: TargetCamera.ORTHOGRAPHIC_CAMERA, minZ: 0, maxZ: max[2] - min[2] });
  }
  const container = new ClusteredLightContainer('lights', [], babylonScene);
  const lights = container.getLightSet();
  const firstId = lights.addMany(scene.count, scene.lights);
  const reader = new ComputeLightReader(container, { falloffType: Light.FALLOFF_GLTF });
  const computeSource = `${reader.wgsl}
@group(0) @binding(0) var<storage, read_write> particles: array<vec4f>;
@compute @workgroup_size(${WORKGROUP_SIZE}) fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= arrayLength(&particles)) { return; }
  var sum = 0.0;
  ${reader.forEachLight('particles[id.x].xyz', 'sum += light.illuminance.r;')}
  particles[id.x].w = sum;
}`;
  const bindingsMapping = { ...reader.bindingsMapping, particles: { group: 0, binding: 0 } };
  const shader = new ComputeShader('particles', engine, { computeSource }, { bindingsMapping });
  const particles = new StorageBuffer(engine, points.byteLength);
  particles.update(points);
  shader.setStorageBuffer('particles', particles);
  reader.bind(shader, camera);
  await shader.dispatchWhenReady(1);
  const keyframes = createPositionKeyframes(scene);
  return {
    device: canvas.device,
    draw(frame) {
      lights.updateMany(firstId, scene.count, { position: keyframes[frame % keyframes.length] });
      engine.beginFrame();
      reader.bind(shader, camera);
      shader.dispatch(Math.ceil(points.length / 4 / WORKGROUP_SIZE));
      engine.endFrame();
    },
    readParticles: async () => new Float32Array((await particles.read(0, undefined, undefined, true)).buffer),
    destroy: () => engine.dispose(),
  };
}
