/** `createFogNode`. The scene is black, so that each pixel is the fog's radiance. */
import { CSMShadowNode } from 'three/addons/csm/CSMShadowNode.js';
import { SunLight } from 'three/addons/lights/SunLight.js';
import { SunLightNode } from 'three/addons/lights/SunLightNode.js';
import { pass } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { expect, test } from 'vitest';
import { createFogNode } from 'webgpu-clustered-lights/three/fog';
import { VolumeSet } from 'webgpu-clustered-lights/volumes';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { computeSunReference, expectFogImage, LAMP, ROOF, SUN } from '../fog/engine-scene.js';
import { computeReference, toFogLight } from '../fog/fixture.js';
import { createFixture } from './fixture.js';

/** The camera is at the origin, and faces a wall 20 m away. */
async function createFogFixture({ parameters, createOptions, camera: customCamera } = {}) {
  const fixture = await createFixture({ lightCount: 0, parameters, size: { width: 161, height: 91 } });
  const { renderer, scene, meshes, camera: defaultCamera } = fixture;
  const camera = customCamera ?? defaultCamera;
  scene.remove(...meshes);
  const material = new THREE.MeshLambertMaterial({ color: 0 });
  const [wall, roof] = [
    [
      [200, 200, 1],
      [0, 0, -20.5],
    ],
    [ROOF.size, ROOF.center],
  ].map(([size, center]) => new THREE.Mesh(new THREE.BoxGeometry(...size).translate(...center), material));
  scene.add(Object.assign(wall, { receiveShadow: true }), Object.assign(roof, { castShadow: true }));
  renderer.shadowMap.enabled = true;
  camera.position.set(0, 0, 0);
  camera.lookAt(0, 0, -1);
  const fog = createFogNode(pass(scene, camera), camera, createOptions?.(fixture));
  const pipeline = new THREE.RenderPipeline(renderer, fog);
  fixture.draw = () => pipeline.render();
  const expectImage = async (computeRadiance) =>
    expectFogImage(
      await fixture.captureFrame(),
      fixture.canvas.element,
      (value) => new THREE.Color().setScalar(value).convertSRGBToLinear().r,
      computeRadiance,
    );
  return { ...fixture, captureFrame: () => fixture.captureFrame(), fog, wall, roof, expectImage };
}

function addLamp({ scene }) {
  const lamp = new THREE.PointLight(0xffffff, LAMP.intensity, LAMP.range);
  lamp.position.set(...LAMP.position);
  scene.add(lamp);
  return lamp;
}

const computeLamp = (overrides, options) => (point) =>
  computeReference([toFogLight({ ...LAMP, ...overrides }, 'three')], [0, 0, 0], point, options).radiance;

test.each([{}, { antialias: true }, { reversedDepthBuffer: true }, { logarithmicDepthBuffer: true }])(
  'a lamp matches the reference from the first frame, and after each change, with %j',
  { tags: ['minimal', 'compatibility'] },
  async (parameters) => {
    const fixture = await createFogFixture({ parameters });
    const lamp = Object.assign(addLamp(fixture), { fogIntensity: 0.5 });
    await fixture.expectImage(computeLamp({ fogIntensity: 0.5 }));
    Object.assign(lamp, { fogIntensity: 2, castShadow: true }).position.x = -3;
    Object.assign(fixture.fog, { density: 0.05, anisotropy: 0.3 });
    fixture.renderer.setSize(322, 182, false);
    const position = LAMP.position.with(0, -3);
    await fixture.expectImage(computeLamp({ fogIntensity: 2, position }, { density: 0.05, anisotropy: 0.3 }));
  },
);

test('fog is visible in front of the default, transparent background', async () => {
  const fixture = await createFogFixture({ createOptions: () => ({ density: 0.08 }) });
  fixture.wall.visible = false;
  addLamp(fixture);
  const transparent = await fixture.captureFrame();
  fixture.scene.background = new THREE.Color(0);
  const opaque = await fixture.captureFrame();
  expect(countDifferentPixels(opaque, new Uint8Array(opaque.length))).toBeGreaterThan(5000);
  expect(countDifferentPixels(transparent, opaque)).toBe(0);
});

test("a light's shadow applies in the fog", { tags: ['minimal', 'android', 'compatibility'] }, async () => {
  const fixture = await createFogFixture();
  const lamp = Object.assign(addLamp(fixture), { distance: 30 });
  lamp.position.set(...ROOF.center.with(1, ROOF.center[1] + 1));
  const unshadowed = await fixture.captureFrame();
  lamp.castShadow = true;
  const black = new Uint8Array(unshadowed.length);
  expect(countDifferentPixels(unshadowed, black)).toBeGreaterThan(5000);
  expect(countDifferentPixels(await fixture.captureFrame(), black)).toBe(0);
});

test.each(['DirectionalLight', 'reversed', 'SunLight', 'CSMShadowNode'])(
  'the sun and its shadow: %s',
  { tags: ['compatibility'] },
  async (kind) => {
    const fixture = await createFogFixture({
      parameters: { reversedDepthBuffer: kind === 'reversed' },
      createOptions: () => ({ anisotropy: SUN.anisotropy, effectSamples: 64 }),
    });
    fixture.renderer.library.addLight(SunLightNode, SunLight);
    const sun =
      kind === 'SunLight' ? new SunLight(0xffffff, SUN.intensity) : new THREE.DirectionalLight(0xffffff, SUN.intensity);
    sun.position.set(...SUN.direction).multiplyScalar(-50);
    sun.castShadow = true;
    Object.assign(sun.shadow.camera, { left: -30, right: 30, top: 30, bottom: -30, far: 500 });
    if (kind === 'CSMShadowNode') sun.shadow.shadowNode = new CSMShadowNode(sun, { maxFar: 30 });
    fixture.scene.add(
      sun,
      new THREE.AmbientLight(0xffffff, SUN.ambient / 2),
      new THREE.HemisphereLight(0xffffff, 0, SUN.ambient),
    );
    // `CSMShadowNode` places its cascades a frame late.
    if (kind === 'CSMShadowNode') await fixture.captureFrame();
    await fixture.expectImage(computeSunReference);
  },
);

test('volumes add their density', async () => {
  const createOptions = ({ lighting, renderer, scene }) => {
    const volumes = new VolumeSet(lighting.getLightSet(renderer, scene).device);
    volumes.add({ shape: 'box', position: [0, 0, -9], size: [99, 99, 4], fogDensity: 0.1 });
    return { density: 0, volumes };
  };
  const fixture = await createFogFixture({ createOptions });
  addLamp(fixture);
  await fixture.expectImage(computeLamp({}, { getDensity: ([, , z]) => (Math.abs(z + 9) < 2 ? 0.1 : 0) }));
});

test('invalid arguments are reported', async () => {
  const { scene, camera, renderer, captureFrame } = await createFogFixture();
  expect(() => createFogNode(scene, camera)).toThrow(/scenePass is .*pass\(scene, camera\)/);
  expect(() => createFogNode(pass(scene, camera))).toThrow(/camera is undefined/);
  expect(() => createFogNode(pass(scene, camera), camera, { volumes: [] })).toThrow(/expected a VolumeSet/);
  renderer.lighting = new THREE.Lighting();
  await expect(async () => captureFrame()).rejects.toThrow(/renderer.lighting is .*ClusteredLighting/);
});
