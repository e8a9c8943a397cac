import * as B from '@babylonjs/core';
import { expect, test } from 'vitest';
import { ClusteredLightContainer } from 'webgpu-clustered-lights/babylon';
import { observeResults } from '../../bench/targets/commands.js';
import { countDifferentPixels, getLitFraction } from '../../scenes/gpu.js';
import { trackDevice } from '../support/gpu.js';
import { createFixture, createPbrMaterial, loggedMessages } from './fixture.js';
import { addPlugin, createNodeMaterial, createPatternTexture, createStandardMaterial } from './materials.js';

/** Creates a wall at z = 10. `readRed(offset)` returns the red value `offset` pixels to the right of the center. */
async function createWallFixture(material) {
  const fixture = await createFixture({ lightCount: 0, size: { width: 129, height: 129 }, material });
  const { scene, camera, meshes } = fixture;
  for (const mesh of meshes) mesh.isVisible = mesh.name === 'wall';
  meshes[1].position.set(0, 0, 10.05);
  camera.position.setAll(0);
  camera.setTarget(new B.Vector3(0, 0, 1));
  const readRed = async (offset = 0) => (await fixture.captureFrame())[4 * (64 * 129 + 64 + offset)];
  const createLight = (fields) =>
    Object.assign(new B.PointLight('', new B.Vector3(0, 0, 9), scene, true), { range: 2, ...fields });
  return { ...fixture, readRed, createLight };
}

function expectLightSlotWarning() {
  expect(loggedMessages.splice(0).join()).toMatch(
    /light slots, and these unclustered lights have none.*DirectionalLight/s,
  );
}

test('65,536 lights sum to one light of equal total intensity, and changing them compiles no shader', async () => {
  const { container, canvas, readRed, createLight } = await createWallFixture();
  expect(await readRed()).toBe(0);
  const tracker = trackDevice(canvas.device);
  const singleLight = createLight({ intensity: 1 });
  container.addLight(singleLight);
  const expected = await readRed();
  expect(expected).toBeGreaterThan(100);
  singleLight.setEnabled(false);
  expect(await readRed()).toBe(0);

  // Lights from index 512 on are spread over the wall, with a range too short to reach its center.
  for (let i = 0; i < 65_536; i++) {
    const position = i < 512 ? singleLight.position : new B.Vector3((i % 256) / 32 + 0.5, i / 8192 - 4, 9.98);
    container.addLight(createLight({ position, intensity: 1 / 512, range: i < 512 ? 2 : 0.05 }));
  }
  expect(Math.abs((await readRed()) - expected)).toBeLessThanOrEqual(1);
  expect((await container.clusters.readStats()).visibleLights).toBeGreaterThan(20_000);
  tracker.stop();
  expect(tracker.shaderCount).toBe(0);
});

test('the physical falloff fades to 0 at the range with the glTF window function', async () => {
  const { scene, container, readRed, createLight } = await createWallFixture((scene) =>
    createPbrMaterial(scene, { usePhysicalLightFalloff: true }),
  );
  const light = createLight({ range: Number.MAX_VALUE });
  container.addLight(light);
  // The wall is 1 m from the light, and 10 m from the camera.
  const pixelWidth = (20 * Math.tan(scene.activeCamera.fov / 2)) / 129;
  for (const offset of [0, 10, 20, 24, 26, 27, 40]) {
    light.range = Number.MAX_VALUE;
    const unbounded = await readRed(offset);
    light.range = 2;
    const window = Math.max(1 - (Math.hypot(1, offset * pixelWidth) / 2) ** 4, 0);
    expect(unbounded).toBeGreaterThan(20);
    expect(Math.abs((await readRed(offset)) - unbounded * window ** (1 / 2.2)), `offset ${offset}`).toBeLessThan(1.5);
  }
});

test('with a cutoff, lights without a range are global only while a mesh uses the standard falloff', async () => {
  const { engine, scene: firstScene, captureFrame, canvas } = await createFixture({ material: createStandardMaterial });
  await captureFrame();
  firstScene.dispose();
  const scene = new B.Scene(engine);
  new B.TargetCamera('camera', new B.Vector3(0, 30, -1), scene).setTarget(B.Vector3.Zero());
  const lights = Array.from({ length: 400 }, (_, i) =>
    Object.assign(new B.PointLight('', new B.Vector3((i % 20) - 10, 0.5, i / 20 - 10), scene, true), {
      intensity: 0.01,
    }),
  );
  const container = new ClusteredLightContainer('lights', lights, scene, { cutoff: 0.01 });
  const floor = Object.assign(B.CreateGround('floor', { width: 30, height: 30 }, scene), {
    material: createPbrMaterial(scene),
  });
  const countGlobalLights = async () => {
    await scene.whenReadyAsync();
    engine.beginFrame();
    scene.render();
    engine.endFrame();
    await canvas.readPixels();
    return (await container.clusters.readStats()).globalLights;
  };
  expect(await countGlobalLights()).toBe(0);
  const box = Object.assign(B.CreateBox('box', {}, scene), { material: createStandardMaterial(scene) });
  expect(await countGlobalLights()).toBe(400);
  box.material = floor.material;
  expect(await countGlobalLights()).toBe(0);
  box.material = createStandardMaterial(scene);
  expect(await countGlobalLights()).toBe(400);
  box.material.disableLighting = true;
  await countGlobalLights();
  expect(await countGlobalLights()).toBe(0);
  box.material.disableLighting = false;
  expect(await countGlobalLights()).toBe(400);
  box.dispose();
  expect(await countGlobalLights()).toBe(0);
});

test.each([
  ['node', (scene) => createNodeMaterial(scene, 'diffuseOutput')],
  ['standard', createStandardMaterial],
  ['PBR', createPbrMaterial],
])('a frozen %s material on several meshes rebinds reallocated buffers and atlases', async (_, material) => {
  const images = [];
  for (const isFrozen of [false, true]) {
    const { scene, meshes, lights, container, captureFrame } = await createFixture({ material });
    lights[1].projectionTexture = createPatternTexture(scene);
    await captureFrame();
    if (isFrozen) meshes[0].material.freeze();
    await captureFrame();
    for (let i = 0; i < 3000; i++) {
      const position = new B.Vector3((i % 60) / 6 - 5, 0.3, i / 300 - 5);
      container.addLight(Object.assign(new B.PointLight('', position, scene, true), { range: 0.5, intensity: 0.02 }));
    }
    lights[3].projectionTexture = createPatternTexture(scene, { size: 512 });
    for (let frame = 0; frame < 3; frame++) await captureFrame();
    images.push(await captureFrame());
  }
  expect(countDifferentPixels(images[1], images[0])).toBe(0);
});

test('the container keeps a light slot on a mesh with more lights than maxSimultaneousLights', async () => {
  const { scene, container, meshes, readRed, createLight } = await createWallFixture();
  container.dispose();
  meshes[1].material.maxSimultaneousLights = 2;
  for (let i = 0; i < 3; i++) new B.DirectionalLight('dark', B.Vector3.Up(), scene).intensity = 0;
  new ClusteredLightContainer('late', [createLight()], scene);
  expect(await readRed()).toBeGreaterThan(100);
  expectLightSlotWarning();
});

test("implements the methods and tuning properties of Babylon.js's ClusteredLightContainer", async () => {
  const { scene, container, lights, captureFrame } = await createFixture();
  const before = await captureFrame();
  Object.assign(container, { horizontalTiles: 4, verticalTiles: 4, depthSlices: 1 });
  expect(countDifferentPixels(await captureFrame(), before, 1)).toBe(0);
  expect(container.isSupported && ClusteredLightContainer.IsLightSupported(lights[0])).toBe(true);
  expect(container.serialize().clusteredLights).toHaveLength(6);
  expect(new ClusteredLightContainer('other', [lights[0]], scene).lights).toEqual([]);
  expect(loggedMessages.pop()).toMatch(/in another container/);
  expect([container.removeLight(lights[2]), container.removeLight(lights[2])]).toEqual([2, -1]);
  expect(scene.lights).toContain(lights[2]);
  lights[0].dispose();
  await captureFrame();
  expect(container.lights).toHaveLength(4);
});

test('a container that is created from scene.lights does not contain itself', async () => {
  const { scene, container: first } = await createFixture({ lightCount: 0 });
  first.dispose();
  const lights = ['a', 'b', 'c'].map((name) => new B.PointLight(name, B.Vector3.Zero(), scene));
  const container = new ClusteredLightContainer('lights', scene.lights, scene);
  expect(container.lights.map(({ name }) => name)).toEqual(lights.map(({ name }) => name));
  expect(scene.lights.map(({ name }) => name)).toEqual(['lights']);
});

test('dispose frees the buffers and disposes of the lights, even during a frame', async () => {
  const { scene, canvas, lights, captureFrame, draw } = await createFixture({ clustered: false });
  await captureFrame();
  const tracker = trackDevice(canvas.device);
  const container = new ClusteredLightContainer('lights', lights, scene);
  await captureFrame();
  const allocatedBytes = tracker.liveBytes;
  scene.onAfterDrawPhaseObservable.addOnce(() => container.dispose());
  draw();
  await captureFrame();
  tracker.stop();
  expect(lights.every((light) => light.isDisposed())).toBe(true);
  expect(allocatedBytes).toBeGreaterThan(500_000);
  // The remaining buffers are Babylon.js's uniform buffers.
  expect(tracker.liveBytes).toBeLessThan(32_768);
});

test("on a non-WebGPU engine the constructor returns Babylon.js's container and the lights stay in the scene", () => {
  const scene = new B.Scene(new B.NullEngine());
  const light = new B.PointLight('lamp', B.Vector3.Zero(), scene);
  const container = new ClusteredLightContainer('lights', [light], scene);
  expect(container).toBeInstanceOf(B.ClusteredLightContainer);
  expect(scene.lights).toEqual([light, container]);
  scene.getEngine().dispose();
});

test('the constructor names a missing private Babylon.js member and leaves the scene unchanged', async () => {
  const { engine, scene } = await createFixture({ lightCount: 0, clustered: false });
  const privateNames = [
    [engine, '_device', '_renderEncoder', '_shaderProcessor', '_shaderProcessorWGSL'],
    [engine, '_preparePipelineContextAsync'],
    [engine._shaderProcessorWGSL, 'finalizeShaders'],
    [scene, '_serializableComponents'],
    [scene, '_beforeRenderingMeshStage'],
    [B.Light.prototype, '_bindLight'],
    [B.ClusteredLightContainer.prototype, '_buildUniformLayout'],
    [B.AbstractMesh.prototype, '_removeLightSource', '_resyncLightSources', '_markSubMeshesAsLightDirty'],
  ];
  const expectIncompatibleVersion = (name) =>
    expect(() => new ClusteredLightContainer('lights', [], scene)).toThrow(
      new RegExp(`incompatible with Babylon.js 9.*${name}`),
    );
  for (const [owner, ...memberNames] of privateNames) {
    for (const name of memberNames) {
      const value = owner[name];
      owner[name] = undefined;
      try {
        expectIncompatibleVersion(name);
      } finally {
        owner[name] = value;
      }
    }
  }
  // These are instance properties, so a prototype accessor that discards writes makes them appear missing.
  for (const name of ['_clusteredContainer', '_parentContainer']) {
    Object.defineProperty(B.Light.prototype, name, { configurable: true, get() {}, set() {} });
    try {
      expectIncompatibleVersion(name);
    } finally {
      delete B.Light.prototype[name];
    }
  }
  expect([...scene.lights, ...scene.meshes[0].lightSources]).toEqual([]);
});

test("maxRange limits the range of every light, as in Babylon.js's container", async () => {
  const images = [];
  for (const Container of [B.ClusteredLightContainer, ClusteredLightContainer]) {
    const { scene, meshes, lights, captureFrame } = await createFixture({ clustered: false });
    meshes[0].material = new B.StandardMaterial('floor', scene);
    lights[0].range = lights[1].range = Number.MAX_VALUE;
    lights[2].range = 3;
    const container = new Container('lights', lights, scene);
    await captureFrame();
    container.maxRange = 4;
    images.push(await captureFrame());
  }
  expect(getLitFraction(images[0])).toBeGreaterThan(0.05);
  expect(countDifferentPixels(...images)).toBeLessThanOrEqual(3);
});

test('maxRange has no effect by default, can be reset to Infinity, and rejects invalid values', async () => {
  const { container, readRed, createLight } = await createWallFixture(
    (scene) => new B.StandardMaterial('standard', scene),
  );
  const distantFields = { position: new B.Vector3(0, 0, -7990), range: Number.MAX_VALUE, specular: B.Color3.Black() };
  container.addLight(createLight(distantFields));
  const redValues = [];
  for (const maxRange of [container.maxRange, 10_000, 0, Number.POSITIVE_INFINITY]) {
    container.maxRange = maxRange;
    redValues.push(await readRed());
  }
  expect(redValues).toEqual([255, 51, 0, 255]);
  for (const maxRange of [-1, Number.NaN, '2'])
    expect(() => Object.assign(container, { maxRange })).toThrow(/maxRange is .*a distance of 0 or more/);
});

test('in lightSources, containers move forward only as far as needed and never displace the first light', async () => {
  const { scene, meshes, captureFrame } = await createFixture({ lightCount: 0, clustered: false });
  meshes[0].material.maxSimultaneousLights = 8;
  for (const name of 'abcd') new B.DirectionalLight(name, B.Vector3.Down(), scene);
  for (const name of 'XY') new ClusteredLightContainer(name, [], scene);
  const createMaterialWithSlots = (maxSimultaneousLights) => createPbrMaterial(scene, { maxSimultaneousLights });
  meshes[1].material = createMaterialWithSlots(4);
  meshes[2].material = Object.assign(new B.MultiMaterial('both', scene), {
    subMaterials: [8, 3].map(createMaterialWithSlots),
  });
  meshes[3].material = createMaterialWithSlots(1);
  const getLightOrders = async () => {
    await captureFrame();
    return meshes.map((mesh) => mesh.lightSources.map(({ name }) => name).join(''));
  };
  expect(await getLightOrders()).toEqual(['abcdXY', 'abYXcd', 'aYXbcd', 'abcdXY']);
  meshes[1].material.maxSimultaneousLights = 6;
  expect((await getLightOrders())[1]).toBe('abcdXY');
  expectLightSlotWarning();
});

test('a material that is compiled and frozen before its first frame is lit by a container added last', async () => {
  const { scene, container, meshes, readRed, createLight } = await createWallFixture();
  container.dispose();
  for (let i = 0; i < 3; i++) new B.DirectionalLight('dark', B.Vector3.Up(), scene).intensity = 0;
  new ClusteredLightContainer('late', [createLight()], scene);
  meshes[1].material.maxSimultaneousLights = 2;
  await scene.whenReadyAsync();
  meshes[1].material.freeze();
  expect(await readRed()).toBeGreaterThan(100);
  expectLightSlotWarning();
});

test('only a material with per-light derivatives gets the light loop that supports derivatives', async () => {
  const { meshes, captureFrame } = await createFixture();
  const allowsDerivatives = async () => {
    await captureFrame();
    return meshes[0].subMeshes[0].effect.fragmentSourceCode.includes('diagnostic(off, derivative_uniformity)');
  };
  const { material } = meshes[0];
  addPlugin(material, { perLightCode: '_ = textureSampleLevel(mips, mipsSampler, vec2f(), 0.0); // No fwidth(x).' });
  expect(await allowsDerivatives()).toBe(false);
  meshes[0].material = createPbrMaterial(material.getScene());
  addPlugin(meshes[0].material, { perLightCode: '_ = outerSample(vec2f());' });
  expect(await allowsDerivatives()).toBe(true);
});

test('the container regains a light slot after setEnabled(true)', async () => {
  const { scene, container, meshes, readRed, createLight } = await createWallFixture();
  meshes[1].material.maxSimultaneousLights = 2;
  for (let i = 0; i < 3; i++) new B.DirectionalLight('dark', B.Vector3.Up(), scene).intensity = 0;
  container.addLight(createLight());
  container.setEnabled(false);
  expect(await readRed()).toBe(0);
  container.setEnabled(true);
  expect(await readRed()).toBeGreaterThan(100);
  expectLightSlotWarning();
});

test("specular highlights appear when a light's specular color changes from black", async () => {
  const { container, readRed, createLight } = await createWallFixture(
    (scene) => new B.StandardMaterial('shiny', scene),
  );
  const light = createLight({ diffuse: B.Color3.Black(), specular: B.Color3.Black() });
  container.addLight(light);
  expect(await readRed()).toBe(0);
  light.specular.setAll(1);
  await readRed();
  expect(await readRed()).toBeGreaterThan(100);
});

test('with freezeActiveMeshes, disposed lights are removed and excludedMeshes is applied', async () => {
  const { scene, container, meshes, readRed, createLight } = await createWallFixture();
  const [disposedLight, excludingLight] = [createLight(), createLight()];
  for (const light of [disposedLight, excludingLight]) container.addLight(light);
  await readRed();
  await new Promise((resolve) => scene.freezeActiveMeshes(false, resolve));
  await readRed();
  disposedLight.dispose();
  excludingLight.excludedMeshes.push(meshes[1]);
  expect(await readRed()).toBe(0);
  expect(container.lights).toEqual([excludingLight]);
});

test('clone and serialize preserve the tuning properties', async () => {
  const { container } = await createWallFixture();
  container.maxRange = 50;
  const copy = container.clone('copy');
  expect(copy).toBeInstanceOf(ClusteredLightContainer);
  expect(copy.maxRange).toBe(50);
  expect(container.serialize()).toMatchObject({ maxRange: 50, depthSlices: 16 });
});

test('a GLSL material throws an error that recommends ShaderLanguage.WGSL', async () => {
  const { engine } = await createWallFixture();
  const preprocess = (defines) => engine._shaderProcessor.preProcessor('void main() {}', [], defines, true, {});
  expect(() => preprocess({ CLUSTLIGHT0: '', DIRLIGHT0: '' })).toThrow(/GLSL material.*ShaderLanguage.WGSL/);
  expect(preprocess({ DIRLIGHT0: '' })).toContain('void main');
});

test.each([
  ['PBR', undefined, true],
  ['standard', (scene) => new B.StandardMaterial('standard', scene), false],
])(
  'cutoff limits a light without a range only where its %s falloff is below the cutoff',
  async (_, material, isCutOff) => {
    const { scene, container, readRed, createLight } = await createWallFixture(material);
    container.dispose();
    const light = createLight({ position: new B.Vector3(0, 0, 0), range: Number.MAX_VALUE, intensity: 20 });
    const cutoffContainer = new ClusteredLightContainer('ending', [light], scene, { cutoff: 0.25 });
    const withCutoff = await readRed();
    cutoffContainer.cutoff = 0;
    const withoutCutoff = await readRed();
    expect([withCutoff, withoutCutoff > 20]).toEqual([isCutOff ? 0 : withoutCutoff, true]);
    expect(() => new ClusteredLightContainer('wrong', [], scene, { cutoff: -1 })).toThrow(/cutoff is -1/);
  },
);

test('getUnclusteredLights reports each reason, and lights without a slot are logged once', async () => {
  const { scene, container, lights, meshes, captureFrame } = await createFixture();
  meshes[0].material.maxSimultaneousLights = 4;
  container.addLight(new B.HemisphericLight('sky', B.Vector3.Up(), scene));
  for (const [i, light] of lights.slice(0, 3).entries()) {
    light.name = `hooked ${i}`;
    new B.ShadowGenerator(64, light).addShadowCaster(meshes[2]).customAllowRendering = () => true;
  }
  expect(container.getUnclusteredLights().map(({ light, reason }) => `${light.name}: ${reason}`)).toEqual([
    ...[0, 1, 2].map((i) => `hooked ${i}: its shadow runs code of your own`),
    'sky: it lights the whole scene',
  ]);
  await captureFrame();
  await captureFrame();
  expect(loggedMessages.splice(0)).toEqual([
    expect.stringMatching(/has 4 light slots.*"hooked 2": its shadow runs code/s),
  ]);
});

test('getLightSet lights and ambient match light objects with the glTF falloff and scene.ambientColor', async () => {
  const images = [];
  for (const isBulk of [false, true]) {
    const { scene, container, meshes, captureFrame } = await createFixture({ lightCount: 0 });
    const [position, direction] = [
      [0, 3, 0],
      [0.3, -1, 0],
    ];
    await captureFrame();
    if (isBulk) {
      const lightSet = container.getLightSet();
      lightSet.add({
        type: 'spot',
        position,
        direction,
        intensity: 9,
        range: 7,
        spot: { innerConeAngle: 0.2, outerConeAngle: 0.9 },
      });
      lightSet.add({ type: 'point', position: [3, 1, -3], intensity: 3, range: 5 });
      lightSet.ambient = [0.1 * Math.PI, 0, 0];
    } else {
      const [lightPosition, lightDirection] = [position, direction].map((vector) => new B.Vector3(...vector));
      Object.assign(new B.SpotLight('', lightPosition, lightDirection, 1.8, 1, scene), {
        innerAngle: 0.4,
        intensity: 9,
        range: 7,
      });
      Object.assign(new B.PointLight('', new B.Vector3(3, 1, -3), scene), { intensity: 3, range: 5 });
      scene.ambientColor.set(0.1, 0, 0);
      meshes[0].material.ambientColor.setAll(1);
    }
    images.push(await captureFrame());
  }
  expect(getLitFraction(images[0])).toBeGreaterThan(0.5);
  expect(countDifferentPixels(...images)).toBe(0);
});

test('after whenReadyAsync, the first frame creates no compute pipeline', async () => {
  const { scene, canvas, draw } = await createFixture({ lightCount: 50 });
  const tracker = trackDevice(canvas.device);
  await scene.whenReadyAsync();
  draw();
  tracker.stop();
  expect(tracker.computePipelineCount).toBe(0);
  expect(getLitFraction(await canvas.readPixels())).toBeGreaterThan(0.3);
});

test('subgroups: false renders the same image without subgroup operations', async () => {
  const expected = await (await createFixture({ lightCount: 50 })).captureFrame();
  const { scene, lights, canvas, captureFrame } = await createFixture({ lightCount: 50, clustered: false });
  new ClusteredLightContainer('lights', lights, scene, { subgroups: false });
  const shaderSources = [];
  observeResults(canvas.device, 'createShaderModule', (_, [{ code }]) => shaderSources.push(code));
  expect(countDifferentPixels(await captureFrame(), expected, 1)).toBe(0);
  expect(shaderSources.join()).toMatch(/Pending/);
  expect(shaderSources.join()).not.toMatch(/subgroupOr|enable subgroups/);
});
