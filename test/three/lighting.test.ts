import { Fn, float, instanceIndex, vec3 } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { describe, expect, test } from 'vitest';
import { ClusteredLighting, clusteredHeatMap, clusteredSliceView, lightWriter } from 'webgpu-clustered-lights/three';
import { observeResults } from '../../bench/targets/commands.js';
import { countDifferentPixels, getLitFraction } from '../../scenes/gpu.js';
import { trackDevice } from '../support/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { createCookieTexture, createFixture, enableShadows, expectSameImages } from './fixture.js';

/** Creates a white Lambert wall at z = -10. `measureIlluminance` returns the illuminance at its center. */
async function createWallFixture() {
  const fixture = await createFixture({ lightCount: 0, size: { width: 65, height: 65 } });
  const { renderer, scene, camera } = fixture;
  scene
    .clear()
    .add(new THREE.Mesh(new THREE.PlaneGeometry(50, 50).translate(0, 0, -10), new THREE.MeshLambertMaterial()));
  camera.position.set(0, 0, 0);
  camera.rotation.set(0, 0, 0);
  const target = new THREE.RenderTarget(65, 65, { type: THREE.FloatType });
  renderer.setRenderTarget(target);
  const measureIlluminance = async () => {
    await fixture.captureFrame();
    return (await renderer.readRenderTargetPixelsAsync(target, 32, 32, 1, 1))[0] * Math.PI;
  };
  return { ...fixture, measureIlluminance };
}

const createPointLight = () => new THREE.PointLight(0xffffff, 1, 2).translateZ(-9);
const EXPECTED_ILLUMINANCE = 0.878906;

test('showing and hiding up to 2,000 lights compiles no shader and rebuilds no material', async () => {
  const { scene, measureIlluminance, canvas, renderer } = await createWallFixture();
  expect(await measureIlluminance()).toBe(0);
  const tracker = trackDevice(canvas.device);
  let buildCount = 0;
  const createBuilder = renderer.backend.createNodeBuilder;
  renderer.backend.createNodeBuilder = (...args) => ++buildCount && createBuilder.apply(renderer.backend, args);
  const lights = Array.from({ length: 2000 }, createPointLight);
  scene.add(...lights);
  for (const count of [1, 100, 65, 2000, 1, 0]) {
    for (const [i, light] of lights.entries()) light.visible = i < count;
    expect((await measureIlluminance()) / Math.max(count, 1)).toBeCloseTo(count && EXPECTED_ILLUMINANCE, 3);
  }
  tracker.stop();
  expect([tracker.shaderCount, buildCount]).toEqual([0, 0]);
});

test('distance = 0 means an unlimited range', async () => {
  const { scene, measureIlluminance } = await createWallFixture();
  scene.add(new THREE.PointLight(0xffffff, 1, 0).translateZ(-8));
  expect(await measureIlluminance()).toBeCloseTo(0.25, 5);
});

test('a light with NaN fields, or a SpotLight located at its target, does not affect other lights', async () => {
  const { scene, measureIlluminance } = await createWallFixture();
  const invalidLight = createPointLight().translateX(NaN);
  scene.add(
    invalidLight,
    createPointLight(),
    Object.assign(createPointLight(), { intensity: NaN }),
    new THREE.SpotLight().translateY(-1),
  );
  expect(await measureIlluminance()).toBeCloseTo(EXPECTED_ILLUMINANCE, 5);
  invalidLight.position.set(0, 0, -9);
  expect(await measureIlluminance()).toBeCloseTo(2 * EXPECTED_ILLUMINANCE, 5);
});

test('getLightSet lights, light objects and lightWriter updates sum correctly', async () => {
  const { renderer, scene, lighting, measureIlluminance } = await createWallFixture();
  const lights = lighting.getLightSet(renderer, scene);
  const firstId = lights.addMany(10, { type: 'point', position: [0, 0, -9], range: 2 });
  scene.add(createPointLight());
  expect(await measureIlluminance()).toBeCloseTo(11 * EXPECTED_ILLUMINANCE, 4);

  const writer = lightWriter(renderer, lights);
  const writeLights = Fn(() => {
    const id = instanceIndex.add(firstId);
    writer.setPosition(id, vec3(0, 0, -8));
    writer.setRange(id, 1e18);
    writer.setColor(id, vec3(1), float(instanceIndex));
    writer.setEnabled(id, instanceIndex.lessThan(4));
  })().compute(10);
  renderer.compute(writeLights);
  expect(await measureIlluminance()).toBeCloseTo(EXPECTED_ILLUMINANCE + 6 / 4, 4);

  lights.addMany(3000, { type: 'point', enabled: false });
  lights.updateMany(firstId, 10, { intensity: 100 });
  renderer.compute(writeLights);
  expect(await measureIlluminance()).toBeCloseTo(EXPECTED_ILLUMINANCE + 6 / 4, 4);
  expect((await lighting.getClusters(scene).readStats()).visibleLights).toBe(4);
});

test.each([
  ['heat map', () => clusteredHeatMap(4)],
  ['slice view', clusteredSliceView],
])('the %s works in an unlit material and tracks light visibility', async (_, createNode) => {
  const { captureFrame, lights } = await createFixture({
    material: () => Object.assign(new THREE.NodeMaterial(), { colorNode: createNode() }),
  });
  expect(getLitFraction(await captureFrame())).toBeGreaterThan(0.3);
  for (const light of lights) light.visible = false;
  expect(getLitFraction(await captureFrame())).toBe(0);
});

test("the positional arguments of three.js's add-on are accepted and do not limit the lights", async () => {
  const limitedFixture = await createFixture({ lighting: new ClusteredLighting(2, 64, 4, 1) });
  expect(limitedFixture.lighting.maxLights).toBe(2);
  expect(
    countDifferentPixels(await limitedFixture.captureFrame(), await (await createFixture()).captureFrame(), 1),
  ).toBe(0);
});

test('dispose frees all buffers', async () => {
  const { renderer, canvas, captureFrame } = await createFixture({ lighting: null });
  await captureFrame();
  const tracker = trackDevice(canvas.device);
  renderer.lighting = new ClusteredLighting();
  await captureFrame();
  const allocatedBytes = tracker.liveBytes;
  renderer.lighting.dispose();
  tracker.stop();
  // The remaining buffers are three.js's uniform buffers for the rebuilt materials.
  expect(allocatedBytes).toBeGreaterThan(500_000);
  expect(tracker.liveBytes).toBeLessThan(8192);
});

test('getLightSet rejects a second renderer and an uninitialized renderer', async () => {
  const [{ lighting, scene, captureFrame }, { renderer }] = [await createFixture(), await createFixture()];
  await captureFrame();
  expect(() => lighting.getLightSet(renderer, scene)).toThrow(/already attached to another renderer/);
  const uninitialized = new THREE.WebGPURenderer({ canvas: renderer.domElement });
  expect(() => lighting.getLightSet(uninitialized, scene)).toThrow(/renderer.init/);
});

test('LightSet.ambient matches an AmbientLight', () =>
  expectSameImages(function* ({ renderer, scene, lighting }) {
    const light = new THREE.AmbientLight(0);
    if (!lighting) scene.add(light);
    for (const color of [
      [0, 0, 0],
      [0.9, 0.3, 0.1],
      [0, 0.5, 2],
    ]) {
      if (lighting) lighting.getLightSet(renderer, scene).ambient = color;
      light.color.fromArray(color);
      yield;
    }
    return UNCHANGED;
  }));

describe('options', () => {
  async function createShadowFixture(lighting) {
    const fixture = await createFixture({ lightCount: 2, lighting });
    enableShadows(fixture);
    fixture.lights[0].distance = 0;
    fixture.lights[1].map = createCookieTexture();
    return fixture;
  }

  test.each([[{ softShadows: true }], [{ atlasSize: 2048 }], [{ cookieSize: 16 }], [{ cutoff: 0.5 }]])(
    '%j applies both in the constructor and after the first render',
    async (options) => {
      const expected = await (await createShadowFixture(new ClusteredLighting(options))).captureFrame();
      const { lighting, captureFrame } = await createShadowFixture();
      const defaultImage = await captureFrame();
      expect(countDifferentPixels(defaultImage, expected, 0)).toBeGreaterThan(20);
      Object.assign(lighting.options, options);
      expect(countDifferentPixels(await captureFrame(), expected, 0)).toBe(0);
      lighting.options = {};
      expect(countDifferentPixels(await captureFrame(), defaultImage, 0)).toBe(0);
    },
  );

  test('tileSize applies after the first render, even if it is set during a render', async () => {
    const { lighting, scene, meshes, captureFrame } = await createFixture();
    const expected = await captureFrame();
    const readCellCount = async () => (await lighting.getClusters(scene).readStats()).cells;
    const initialCellCount = await readCellCount();
    meshes[2].onBeforeRender = () => Object.assign(lighting.options, { tileSize: 256 });
    for (let frame = 0; frame < 2; frame++) expect(countDifferentPixels(await captureFrame(), expected, 1)).toBe(0);
    expect(await readCellCount()).toBeLessThan(initialCellCount / 4);
  });

  test('an atlasSize above the device limit is clamped', async () => {
    const { captureFrame } = await createShadowFixture(new ClusteredLighting({ atlasSize: 16384 }));
    expect(getLitFraction(await captureFrame())).toBeGreaterThan(0.3);
  });

  test.each([
    [{ atlasSize: 1024 }, /atlasSize is 1024; expected an integer from 2048/],
    [{ tileSize: 48 }, /tileSize is 48/],
    [{ cutoff: -1 }, /cutoff is -1/],
    [{ softShadows: 'no' }, /softShadows is "no"/],
    [{ softShadow: true }, /Use softShadows/],
    [{ shadowMapSize: 2048 }, /Use atlasSize/],
  ])('%j is rejected by the constructor and on assignment', (options, message) => {
    expect(() => new ClusteredLighting(options)).toThrow(message);
    const lighting = new ClusteredLighting({ cookieSize: 64 });
    expect(() => Object.assign(lighting.options, options)).toThrow(message);
    expect(() => Object.assign(lighting, { options })).toThrow(message);
    expect({ ...lighting.options }).toEqual({ cookieSize: 64 });
  });

  test('a first argument that is neither an options object nor a number is rejected', () => {
    expect(() => new ClusteredLighting('soft')).toThrow(/options is "soft"/);
  });
});

test('after compileAsync, the first frame creates no compute pipeline', async () => {
  const expected = await (await createFixture({ lightCount: 50 })).captureFrame();
  const { renderer, canvas, scene, camera, captureFrame } = await createFixture({ lightCount: 50 });
  const tracker = trackDevice(canvas.device);
  await renderer.compileAsync(scene, camera);
  expect(countDifferentPixels(await captureFrame(), expected, 1)).toBe(0);
  tracker.stop();
  expect(tracker.computePipelineCount).toBe(0);
});

test('options.subgroups = false applies at any time and renders the same image', async () => {
  const { lighting, canvas, captureFrame } = await createFixture({ lightCount: 50 });
  const shaderSources = [];
  observeResults(
    canvas.device,
    'createShaderModule',
    (_, [{ code }]) => code.includes('@fragment') && shaderSources.push(code),
  );
  const hasSubgroups = () => shaderSources.splice(0).some((code) => code.includes('subgroupOr'));
  const expected = await captureFrame();
  expect(hasSubgroups()).toBe(canvas.device.features.has('subgroups'));
  lighting.options.subgroups = false;
  expect(countDifferentPixels(await captureFrame(), expected, 1)).toBe(0);
  expect(shaderSources).not.toHaveLength(0);
  expect(hasSubgroups()).toBe(false);
});
