/** Effects that three.js's light objects do not provide: those of bulk lights and area lights, and precompiled ones. */
import { RectAreaLightTexturesLib } from 'three/addons/lights/RectAreaLightTexturesLib.js';
import * as THREE from 'three/webgpu';
import { expect, test, vi } from 'vitest';
import { ClusteredLighting } from 'webgpu-clustered-lights/three';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { createRgbaTexture, trackDevice } from '../support/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { createCookieTexture, createFixture, enableShadows, expectSameImages } from './fixture.js';

THREE.RectAreaLightNode.setLTC(RectAreaLightTexturesLib.init());

function addAlphaTestedCaster({ scene }) {
  const material = new THREE.MeshStandardMaterial({ alphaMap: createCookieTexture(), alphaTest: 0.2 });
  const card = new THREE.Mesh(new THREE.BoxGeometry(1.5, 0.1, 1.5).translate(0, 2, 2), material);
  scene.add(Object.assign(card, { castShadow: true }));
}

test("a bulk light's shadow matches a light object's", { tags: ['minimal', 'compatibility'] }, () =>
  expectSameImages(
    function* (fixture) {
      const { renderer, lighting, scene, meshes } = fixture;
      enableShadows(fixture);
      addAlphaTestedCaster(fixture);
      const lamp = new THREE.PointLight(0xffffff, 40, 15).translateY(5);
      lamp.shadow.mapSize.setScalar(1024);
      const lights = lighting?.getLightSet(renderer, scene);
      const id = lights?.add({ type: 'point', position: [0, 5, 0], intensity: 40, range: 15 });
      if (!lighting) scene.add(lamp);
      const setShadow = (isOn) => {
        lamp.castShadow = isOn;
        lighting?.getLightEffects(renderer, scene).set(id, { shadow: isOn && { resolution: 1024 } });
      };
      yield;
      setShadow(true);
      yield;
      yield UNCHANGED;
      expect(lighting?.getShadowViewCount(scene) ?? 0).toBe(0);
      meshes[2].position.z += 1.5;
      yield;
      lamp.position.x = 2;
      lights?.update(id, { position: [2, 5, 0] });
      yield;
      setShadow(false);
    },
    // The two shadows have different filters and biases, which changes the pixels along their edges.
    { lightCount: 0, tolerance: 40, maxDifferentPixels: 150 },
  ),
);

test("bulk lights' effects outlive the last light object with effects, and resist misuse", async () => {
  const fixture = await createFixture({ lightCount: 2 });
  const { renderer, lighting, scene, lights } = fixture;
  const effects = lighting.getLightEffects(renderer, scene);
  const id = lighting
    .getLightSet(renderer, scene)
    .add({ type: 'spot', position: [0, 4, 0], direction: [0, -1, 0], intensity: 50 });
  const withoutCookie = await fixture.captureFrame();
  effects.set(id, {
    cookie: effects.addCookie(createRgbaTexture(fixture.canvas.device, 1, Uint8Array.of(255, 0, 0, 255))),
  });
  const withCookie = await fixture.captureFrame();
  expect(countDifferentPixels(withCookie, withoutCookie)).toBeGreaterThan(1000);
  lights[1].map = createCookieTexture();
  await fixture.captureFrame();
  lights[1].map = null;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  fixture.draw();
  vi.advanceTimersByTime(5000);
  vi.useRealTimers();
  expect(countDifferentPixels(await fixture.captureFrame(), withCookie)).toBe(0);
  expect(() => effects.destroy()).toThrow(/an engine adapter owns this LightEffects/);
  expect(() => effects.encodeShadows()).toThrow(/an engine adapter owns this LightEffects/);
  expect(() => Object.assign(lighting.options, { atlasSize: 8192 })).toThrow(/no change after getLightEffects/);
});

test('a RectAreaLight with castShadow lights nothing behind a wall', {
  tags: ['minimal', 'compatibility'],
}, async () => {
  const fixture = await createFixture({ lightCount: 0 });
  const { scene, camera, meshes, canvas } = fixture;
  enableShadows(fixture);
  const wall = new THREE.Mesh(new THREE.BoxGeometry(0.2, 12, 30), meshes[0].material);
  const panels = [-30, -3].map((x) =>
    new THREE.RectAreaLight(0xffffff, 30, 1.5, 1.5)
      .translateX(x)
      .translateY(4)
      .rotateX(-Math.PI / 2),
  );
  panels[0].distance = 1;
  scene.add(Object.assign(wall, { castShadow: true }), ...panels);
  camera.position.set(0, 3, 16);
  camera.lookAt(0, 0, 0);
  // The wall is seen edge-on, in the middle of the image.
  const countLitPixels = async () => {
    const pixels = await fixture.captureFrame();
    const { width } = canvas.element;
    const counts = [0, 0];
    for (let i = 0; i < pixels.length / 4; i++)
      if (pixels[4 * i] > 0 && Math.abs((i % width) - width / 2) > 20) counts[Number(i % width > width / 2)]++;
    return counts;
  };
  expect((await countLitPixels())[1]).toBeGreaterThan(3000);
  panels[1].castShadow = true;
  for (const edit of [() => {}, () => scene.remove(panels[0])]) {
    edit();
    const [left, right] = await countLitPixels();
    expect(left).toBeGreaterThan(3000);
    expect(right).toBe(0);
  }
  panels[1].castShadow = false;
  expect((await countLitPixels())[1]).toBeGreaterThan(3000);
});

test("a RectAreaLight's shadow has no leak at the base of a wall", async () => {
  const fixture = await createFixture({ lightCount: 0 });
  const { scene, camera, meshes } = fixture;
  enableShadows(fixture);
  const wall = new THREE.Mesh(new THREE.BoxGeometry(0.2, 12, 60), meshes[0].material);
  const panel = new THREE.RectAreaLight(0xffffff, 900, 1.2, 0.3)
    .translateX(-3)
    .translateY(3)
    .rotateX(-Math.PI / 2);
  scene.remove(...meshes.slice(1));
  scene.add(...[wall, panel].map((object) => Object.assign(object, { castShadow: true })));
  camera.position.set(1.5, 0.8, 0);
  camera.lookAt(0, 0, -2);
  const image = await fixture.captureFrame();
  expect(countDifferentPixels(image, new Uint8Array(image.length))).toBe(0);
  panel.castShadow = false;
  expect(countDifferentPixels(await fixture.captureFrame(), image)).toBeGreaterThan(1000);
});

test.each(['render', 'compileAsync'])(
  'with precompile and a first %s, the first of each effect compiles nothing',
  async (method) => {
    const lighting = new ClusteredLighting({ precompile: ['shadows', 'cookies', 'profiles', 'areaLights'] });
    const fixture = await createFixture({ lighting, lightCount: 4 });
    const { renderer, scene, camera, lights, canvas } = fixture;
    enableShadows({ ...fixture, lights: [] });
    if (method === 'compileAsync') await fixture.captureFrame();
    addAlphaTestedCaster(fixture);
    if (method === 'compileAsync') await renderer.compileAsync(scene, camera);
    let image = await fixture.captureFrame();
    expect(lighting.getShadowViewCount(scene)).toBe(0);
    const tracker = trackDevice(canvas.device);
    const iesMap = new THREE.DataTexture(new Float32Array(180).fill(0.5), 180, 1, THREE.RedFormat, THREE.FloatType);
    for (const addEffect of [
      () => enableShadows(fixture),
      () => Object.assign(lights[1], { map: createCookieTexture() }),
      () => scene.add(Object.assign(new THREE.IESSpotLight(0xffffff, 50).translateY(3), { iesMap })),
      () => scene.add(new THREE.RectAreaLight(0xffffff, 5, 2, 2).translateY(2)),
    ]) {
      addEffect();
      const previous = image;
      image = await fixture.captureFrame();
      expect(countDifferentPixels(image, previous)).toBeGreaterThan(100);
      expect(tracker.shaderCount).toBe(0);
    }
    tracker.stop();
    expect(() => new ClusteredLighting({ precompile: ['shadow'] })).toThrow(/precompile .*shadows, cookies/);
  },
);
