/** `VolumetricFogPostProcess`. The scene is black, so that each pixel is the fog's radiance. */
import * as B from '@babylonjs/core';
import { expect, test } from 'vitest';
import { VolumetricFogPostProcess } from 'webgpu-clustered-lights/babylon/fog';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { computeSunReference, expectFogImage, LAMP, ROOF, SUN } from '../fog/engine-scene.js';
import { computeReference, toFogLight } from '../fog/fixture.js';
import { createFixture } from './fixture.js';

async function createFogFixture(options, { reversed = false, rightHanded = true } = {}) {
  const fixture = await createFixture({ lightCount: 0, rightHanded, size: { width: 161, height: 91 } });
  const { engine, scene, camera, container, meshes } = fixture;
  engine.useReverseDepthBuffer = reversed;
  for (const mesh of meshes) mesh.dispose();
  const toVector = ([x, y, z]) => new B.Vector3(x, y, rightHanded ? z : -z);
  const material = Object.assign(new B.StandardMaterial('black', scene), {
    diffuseColor: B.Color3.Black(),
    specularColor: B.Color3.Black(),
  });
  const [, roof] = [
    [
      [200, 200, 1],
      [0, 0, -20.5],
    ],
    [ROOF.size, ROOF.center],
  ].map(([size, center]) =>
    Object.assign(B.CreateBox('', {}, scene), {
      material,
      receiveShadows: true,
      scaling: new B.Vector3(...size),
      position: toVector(center),
    }),
  );
  Object.assign(camera, { fov: Math.PI / 3, minZ: 0.1, maxZ: 100 }).position.setAll(0);
  camera.setTarget(toVector([0, 0, -1]));
  const fog = new VolumetricFogPostProcess('fog', container, camera, options);
  const captureFrame = async () => {
    await expect.poll(() => camera.isReady(true)).toBe(true);
    return fixture.captureFrame();
  };
  const expectImage = async (computeRadiance) =>
    expectFogImage(await captureFrame(), fixture.canvas.element, (value) => value ** 2.2, computeRadiance);
  return { ...fixture, fog, roof, toVector, captureFrame, expectImage };
}

function addLamp({ scene, container, toVector }) {
  const lamp = Object.assign(new B.PointLight('', toVector(LAMP.position), scene), {
    intensity: LAMP.intensity,
    range: LAMP.range,
  });
  container.addLight(lamp);
  return lamp;
}

const computeLamp = (overrides, options) => (point) =>
  computeReference([toFogLight({ ...LAMP, ...overrides })], [0, 0, 0], point, options).radiance;

test.each([{}, { samples: 4 }, { reversed: true }, { rightHanded: false }, { hasImageProcessing: true }])(
  'a lamp matches the reference after each change, with %j',
  { tags: ['minimal'] },
  async ({ samples = 1, hasImageProcessing, ...variant }) => {
    const fixture = await createFogFixture({}, variant);
    fixture.fog.samples = samples;
    if (hasImageProcessing)
      new B.ImageProcessingPostProcess(
        'image',
        1,
        fixture.camera,
        undefined,
        undefined,
        false,
        B.Constants.TEXTURETYPE_HALF_FLOAT,
      );
    const lamp = Object.assign(addLamp(fixture), { fogIntensity: 0.5 });
    await fixture.expectImage(computeLamp({ fogIntensity: 0.5 }));
    Object.assign(lamp, { fogIntensity: 2 }).position.x = -3;
    Object.assign(fixture.fog, { density: 0.05, anisotropy: 0.3 });
    fixture.engine.setSize(322, 182);
    await fixture.expectImage(
      computeLamp({ fogIntensity: 2, position: LAMP.position.with(0, -3) }, { density: 0.05, anisotropy: 0.3 }),
    );
  },
);

test('fog adds its opacity to a transparent background', async () => {
  const fixture = await createFogFixture({ density: 0.02, maxDistance: 30 });
  for (const mesh of fixture.scene.meshes) mesh.isVisible = false;
  fixture.scene.clearColor.set(0, 0, 0, 0);
  addLamp(fixture);
  const next = new B.PassPostProcess('next', 1, fixture.camera);
  await fixture.captureFrame();
  const pixels = await new B.BaseTexture(fixture.scene, next.inputTexture.texture).readPixels();
  const alpha = pixels[4 * (45 * 161 + 80) + 3];
  expect(alpha / 255).toBeCloseTo(1 - Math.exp(-0.02 * 30), 2);
});

test('a physical cone and a projection texture match the reference', {
  tags: ['minimal', 'compatibility'],
}, async () => {
  const fixture = await createFogFixture();
  const { scene, container, toVector } = fixture;
  const spot = new B.SpotLight('', toVector([1, 6, -12]), new B.Vector3(0, -1, 0), 0.9, 1, scene);
  const projectionTexture = B.RawTexture.CreateRGBATexture(Uint8Array.of(51, 0, 0, 255), 1, 1, scene);
  container.addLight(
    Object.assign(spot, {
      intensity: 9000,
      range: 14,
      projectionTexture,
      projectionTextureUpDirection: B.Vector3.Right(),
    }),
  );
  const getIlluminance = (distance, cosine) =>
    (0.2 * 9000 * (1 - (distance / 14) ** 4) * 0.01 ** ((1 - cosine) / (1 - Math.cos(0.45)))) / distance ** 2;
  const light = { position: [1, 6, -12], range: 14, cone: { axis: [0, -1, 0], angle: 1 }, getIlluminance };
  await fixture.expectImage((point) => computeReference([light], [0, 0, 0], point).radiance);
});

test('a shadow, includedOnlyMeshes and dispose each remove the fog', {
  tags: ['minimal', 'compatibility'],
}, async () => {
  const fixture = await createFogFixture();
  const { roof, fog, toVector } = fixture;
  const lamp = Object.assign(addLamp(fixture), {
    range: 30,
    position: toVector(ROOF.center.with(1, ROOF.center[1] + 1)),
    shadowMinZ: 0.1,
  });
  const countLitPixels = async () => {
    const image = await fixture.captureFrame();
    return countDifferentPixels(image, new Uint8Array(image.length));
  };
  expect(await countLitPixels()).toBeGreaterThan(10000);
  new B.ShadowGenerator(512, lamp).addShadowCaster(roof);
  expect(await countLitPixels()).toBe(0);
  Object.assign(lamp, { shadowEnabled: false, includedOnlyMeshes: [roof] });
  expect(await countLitPixels()).toBe(0);
  lamp.includedOnlyMeshes = [];
  expect(await countLitPixels()).toBeGreaterThan(10000);
  fog.dispose();
  expect(await countLitPixels()).toBe(0);
});

test.each(['default', 'exponential', 'reversed', 'cascaded'])('the sun and its shadow: %s', async (kind) => {
  const fixture = await createFogFixture(
    { anisotropy: SUN.anisotropy, effectSamples: 64 },
    { reversed: kind === 'reversed', rightHanded: false },
  );
  const { scene, roof } = fixture;
  const sun = new B.DirectionalLight('sun', new B.Vector3(...SUN.direction), scene);
  Object.assign(sun, { intensity: SUN.intensity, position: sun.direction.scale(-50), shadowMinZ: 1, shadowMaxZ: 100 });
  const Generator = kind === 'cascaded' ? B.CascadedShadowGenerator : B.ShadowGenerator;
  const generator = new Generator(1024, sun).addShadowCaster(roof);
  if (kind === 'exponential') generator.useBlurExponentialShadowMap = true;
  new B.HemisphericLight('sky', B.Vector3.Up(), scene).intensity = (2 * SUN.ambient) / Math.PI;
  await fixture.expectImage(computeSunReference);
});

test('invalid arguments are reported, and leave the camera as it was', async () => {
  const { container, camera, scene } = await createFixture();
  expect(() => new VolumetricFogPostProcess('', scene, camera)).toThrow(/container is /);
  expect(() => new VolumetricFogPostProcess('', container)).toThrow(/camera is undefined/);
  expect(() => new VolumetricFogPostProcess('', container, camera, { density: -1 })).toThrow(/density is -1/);
  expect(scene.postProcesses).toEqual([]);
});
