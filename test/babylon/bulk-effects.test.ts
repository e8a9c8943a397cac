/** Effects that Babylon.js's light objects do not provide: those of bulk lights and area lights, and precompiled ones. */
import * as B from '@babylonjs/core';
import { expect, test } from 'vitest';
import { ClusteredLightContainer } from 'webgpu-clustered-lights/babylon';
import { readIes } from 'webgpu-clustered-lights/effects';
import { addRectTables } from '../../bench/targets/babylon.js';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { createIesText, createRange } from '../effects/ies-files.js';
import { createRgbaTexture, trackDevice } from '../support/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { createFixture, expectClustered } from './fixture.js';
import { createPatternTexture } from './materials.js';
import { addAlphaTestedCard } from './shadow-fixture.js';

/** The sums of the red channel over the image's top left, top right, bottom left and bottom right quadrants. */
async function sumQuadrants({ captureFrame, canvas }, margin = 10) {
  const pixels = await captureFrame();
  const { width, height } = canvas.element;
  const sums = [0, 0, 0, 0];
  for (let i = 0; i < pixels.length / 4; i++) {
    const [x, y] = [(i % width) - width / 2, Math.floor(i / width) - height / 2];
    if (Math.min(Math.abs(x), Math.abs(y)) > margin) sums[2 * Number(y > 0) + Number(x > 0)] += pixels[4 * i];
  }
  return sums;
}

test("a bulk light's shadow matches a light object's", { tags: ['minimal', 'compatibility'] }, () =>
  expectClustered(
    function* ({ scene, meshes, container }) {
      meshes[0].receiveShadows = true;
      const lamp = new B.SpotLight('', new B.Vector3(0, 5, 0), B.Vector3.Down(), 2, 1, scene);
      Object.assign(lamp, { intensity: 60, range: 15, innerAngle: 1.5, shadowMinZ: 0.5, shadowMaxZ: 15 });
      const spot = { innerConeAngle: 0.75, outerConeAngle: 1 };
      const lights = container?.getLightSet();
      const id = lights?.add({
        type: 'spot',
        position: [0, 5, 0],
        direction: [0, -1, 0],
        intensity: 60,
        range: 15,
        spot,
      });
      if (container) lamp.dispose();
      yield;
      const generator = container?.bulkShadowGenerator ?? new B.ShadowGenerator(1024, lamp);
      container?.getLightEffects().set(id, { shadow: { resolution: 1024 } });
      if (!container) generator.addShadowCaster(meshes[2]).addShadowCaster(meshes[3]);
      yield;
      yield UNCHANGED;
      expect(container?.getShadowViewCount() ?? 0).toBe(0);
      generator.getShadowMap().renderList = [meshes[3]];
      yield;
      addAlphaTestedCard({ scene, generator }, -1).material.disableLighting = true;
      yield;
      lamp.position.x = 1;
      lights?.update(id, { position: [1, 5, 0] });
    },
    // The two shadows have different filters and biases, which changes the pixels along their edges.
    { lightCount: 0, tolerance: 40, maxDifferentPixels: 200 },
  ),
);

test.each([false, true])(
  'a cookie and an asymmetric profile are not mirrored (right-handed: %s)',
  async (rightHanded) => {
    const fixture = await createFixture({ lightCount: 0, rightHanded });
    const { camera, meshes, container } = fixture;
    // The camera looks at the wall from the light's position.
    for (const mesh of [meshes[0], meshes[2], meshes[3]]) mesh.setEnabled(false);
    camera.position.set(0, 0, 3);
    camera.setTarget(new B.Vector3(0, 0, -5));
    const id = container.getLightSet().add({ type: 'spot', position: [0, 0, 3], intensity: 200, up: [0, 1, 0] });
    const effects = container.getLightEffects();
    const findBrightest = async () => {
      const sums = await sumQuadrants(fixture);
      const [brightest, next] = sums.toSorted((a, b) => b - a);
      expect(next).toBeLessThan(brightest / 2);
      return sums.indexOf(brightest);
    };
    const data = Uint8Array.from({ length: 16 * 16 * 4 }, (_, i) => (i < 512 && i % 64 < 32 ? 255 : 0));
    effects.set(id, { cookie: effects.addCookie(createRgbaTexture(fixture.canvas.device, 16, data)) });
    expect(await findBrightest()).toBe(0);
    // In the core, the horizontal angle 0 is to the light's right, and 90 is up.
    const candela = (_, horizontal) => (horizontal > 0 && horizontal < 90 ? 1 : 0);
    const text = createIesText({ vertical: [0, 45, 90], horizontal: createRange(0, 360, 15), candela });
    effects.set(id, { cookie: null, profile: effects.addProfile(readIes(text)) });
    expect(await findBrightest()).toBe(1);
  },
);

test('a RectAreaLight with a shadow lights nothing behind a wall', { tags: ['minimal', 'compatibility'] }, async () => {
  const fixture = await createFixture({ lightCount: 0, rightHanded: true });
  const { scene, camera, meshes, container } = fixture;
  addRectTables(scene);
  for (const mesh of meshes) mesh.receiveShadows = true;
  const wall = B.CreateBox('wall', { width: 0.2, height: 6, depth: 30 }, scene);
  wall.material = meshes[0].material;
  const panel = Object.assign(new B.RectAreaLight('panel', B.Vector3.Zero(), 1.5, 1.5, scene), { intensity: 30 });
  panel.parent = new B.TransformNode('mount', scene);
  panel.parent.position.set(-3, 2.9, 0);
  panel.parent.rotation.x = -Math.PI / 2;
  container.addLight(panel);
  camera.position.set(0, 2, 16);
  camera.setTarget(B.Vector3.Zero());
  // The wall is seen edge-on, in the middle of the image.
  const sumHalves = async () => {
    const sums = await sumQuadrants(fixture, 30);
    return [sums[0] + sums[2], sums[1] + sums[3]];
  };
  const unshadowed = await sumHalves();
  expect(unshadowed[1]).toBeGreaterThan(10000);
  container.setAreaShadow(panel, true);
  const [left, right] = await sumHalves();
  expect(left).toBeGreaterThan(0.7 * unshadowed[0]);
  expect(right).toBe(0);
  container.setAreaShadow(panel, false);
  expect(await sumHalves()).toEqual(unshadowed);
  expect(() => container.setAreaShadow(wall, true)).toThrow(/expected a RectAreaLight of this container/);
  expect(() => container.setAreaShadow(panel, { softness: 0.1 })).toThrow(/shadow.softness/);
});

test('with precompile, the first of each effect compiles nothing', async () => {
  const fixture = await createFixture({ clustered: false });
  const { scene, meshes, lights, canvas, draw } = fixture;
  addRectTables(scene);
  meshes[0].receiveShadows = true;
  Object.assign(lights[1], {
    position: new B.Vector3(-2, 5, -2),
    direction: new B.Vector3(0, -1, 0.5),
    intensity: 50,
    range: 10,
  });
  const precompile = ['shadows', 'cookies', 'profiles', 'areaLights'];
  const container = new ClusteredLightContainer('lights', lights, scene, { precompile });
  const texture = createPatternTexture(scene);
  let image = await fixture.captureFrame();
  expect(meshes[0].lightSources).toEqual([container]);
  const tracker = trackDevice(canvas.device);
  for (const addEffect of [
    () =>
      Object.assign(new B.ShadowGenerator(256, lights[1]), { useContactHardeningShadow: true })
        .getShadowMap()
        .renderList.push(meshes[2], meshes[3]),
    () => Object.assign(lights[3], { projectionTexture: texture }),
    () => container.addLight(new B.RectAreaLight('panel', new B.Vector3(0, 2, 0), 2, 2, scene)),
  ]) {
    addEffect();
    const previous = image;
    draw();
    image = await canvas.readPixels();
    expect(countDifferentPixels(image, previous), `${addEffect}`).toBeGreaterThan(20);
    expect(tracker.shaderCount).toBe(0);
  }
  tracker.stop();
});
