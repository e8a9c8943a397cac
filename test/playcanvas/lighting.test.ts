import * as pc from 'playcanvas';
import { RectAreaLightTexturesLib } from 'three/addons/lights/RectAreaLightTexturesLib.js';
import { describe, expect, test } from 'vitest';
import { ClusteredLighting } from 'webgpu-clustered-lights/playcanvas';
import { observeResults } from '../../bench/targets/commands.js';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { trackDevice } from '../support/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { addEntity, createFixture, createMaterial, expectSameImages } from './fixture.js';

const ALL_PROFILES = { tags: ['minimal', 'android', 'compatibility'] };
const getChunks = ({ app }) => pc.ShaderChunks.get(app.graphicsDevice, pc.SHADERLANGUAGE_WGSL);

describe("the image is PlayCanvas's own", () => {
  test('as lights and the camera change', ALL_PROFILES, () =>
    expectSameImages(function* ({ lights, camera, addLights }) {
      yield;
      lights[0].translate(2, 0, 1);
      lights[1].rotate(20, 0, 0);
      lights[2].enabled = false;
      yield;
      Object.assign(lights[3].light, { type: 'omni', range: 9 });
      lights[4].destroy();
      camera.translate(-3, 0, 0);
      yield;
      const added = addLights(2500, 0.1);
      yield;
      for (const light of [...added, ...lights]) light.destroy();
      yield;
      addLights(3);
      Object.assign(camera.camera, { projection: pc.PROJECTION_ORTHOGRAPHIC, orthoHeight: 4 });
    }),
  );

  test('with shadows, cookies and area lights', ALL_PROFILES, () =>
    expectSameImages(function* ({ app, lights, material }) {
      Object.assign(app.scene.lighting, { cookiesEnabled: true, areaLightsEnabled: true });
      const { LTC_FLOAT_1, LTC_FLOAT_2 } = RectAreaLightTexturesLib.init();
      app.setAreaLightLuts([...LTC_FLOAT_1.image.data], [...LTC_FLOAT_2.image.data]);
      for (const { light } of lights.slice(0, 4)) light.castShadows = true;
      yield;
      const levels = [Uint8Array.of(255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 0, 0, 0, 255)];
      lights[5].light.cookie = new pc.Texture(app.graphicsDevice, { width: 2, height: 2, mipmaps: false, levels });
      yield;
      for (const [i, shape] of [pc.LIGHTSHAPE_RECT, pc.LIGHTSHAPE_DISK, pc.LIGHTSHAPE_SPHERE].entries())
        Object.assign(lights[6 + i].light, { shape, intensity: 4 });
      Object.assign(material, { clearCoat: 1, useIridescence: true, iridescence: 1 }).update();
    }),
  );

  test('with masks, layers and transparent meshes', () =>
    expectSameImages(function* ({ app, camera, lights, meshes }) {
      const layer = new pc.Layer({ name: 'other' });
      app.scene.layers.push(layer);
      camera.camera.layers = [...camera.camera.layers, layer.id];
      meshes[2].render.layers = [layer.id];
      yield;
      for (const { light } of lights.slice(0, 5)) light.layers = [layer.id];
      lights[6].light.affectDynamic = false;
      meshes[3].render.material = createMaterial({ blendType: pc.BLEND_NORMAL, opacity: 0.5 });
    }));

  test('with several cameras, a render target, and a camera that moves in prerender', ALL_PROFILES, () =>
    expectSameImages(function* (fixture) {
      const { app, camera, meshes } = fixture;
      camera.camera.rect = new pc.Vec4(0, 0, 0.5, 1);
      addEntity(fixture, 'camera', { rect: new pc.Vec4(0.5, 0, 0.5, 1), priority: 1 }, [-6, 5, 2]).lookAt(0, 0, 0);
      yield;
      const colorBuffer = new pc.Texture(app.graphicsDevice, { width: 64, height: 48, mipmaps: false });
      const renderTarget = new pc.RenderTarget({ colorBuffer, flipY: true });
      addEntity(fixture, 'camera', { renderTarget, priority: -1 }, [0, 9, 1]).lookAt(0, 0, 0);
      meshes[2].render.material = createMaterial({ emissiveMap: colorBuffer, emissive: pc.Color.WHITE });
      meshes[2].render.layers = [pc.LAYERID_IMMEDIATE];
      app.root.findComponents('camera').at(-1).layers = [pc.LAYERID_WORLD];
      yield;
      app.scene.on('prerender', (component) => component === camera.camera && camera.setLocalEulerAngles(-25, 20, 0));
    }),
  );

  test("with CameraFrame, TAA and PlayCanvas's fog", () =>
    expectSameImages(function* ({ app, camera }) {
      const frame = new pc.CameraFrame(app, camera.camera);
      Object.assign(frame.volumetricFog, { enabled: true, density: 0.1, localOmniLights: true, localSpotLights: true });
      frame.update();
      yield;
      frame.taa.enabled = true;
      frame.update();
    }));

  test.each([-1, 1])('with XR views, and the current view index %d', (viewIndex) =>
    expectSameImages(({ app, camera }) => {
      const projection = pc.Camera.applyShaderProjectionTransform(
        new pc.Mat4().setPerspective(60, 1, 0.1, 99),
        new pc.Mat4(),
        false,
        true,
      );
      camera.camera.camera.xrViews = [-1, 1].map((side, index) => {
        const view = new pc.RenderView();
        view.setView(
          projection.data,
          new pc.Mat4().setLookAt(new pc.Vec3(side, 3, 7), new pc.Vec3(4 * side, 0, 0), pc.Vec3.UP).data,
        );
        view.setViewport(100 * index, 0, 100, 113);
        return view;
      });
      app.on('prerender', () => Object.assign(app.graphicsDevice, { xrCurrentViewIndex: viewIndex }));
    }),
  );

  test('after the lightmapper and the picker', () =>
    expectSameImages(async function* ({ app, camera, lights, meshes }) {
      yield;
      Object.assign(meshes[0].render, { lightmapped: true, lightmapSizeMultiplier: 0.2 });
      for (const { light } of lights.slice(0, 3)) Object.assign(light, { bake: true, affectDynamic: false });
      for (const { light } of lights.slice(3, 8)) light.affectLightmapped = true;
      app.lightmapper.bake([meshes[0]], pc.BAKE_COLOR);
      yield;
      const picker = new pc.Picker(app, 201, 113);
      picker.prepare(camera.camera, app.scene);
      expect(await picker.getSelectionAsync(100, 110)).toEqual(meshes[0].render.meshInstances);
      yield UNCHANGED;
      lights[4].translate(1, 0, 0);
    }));

  test('with a material that needs the grid, whose default limits would drop lights', () =>
    expectSameImages(function* (fixture) {
      const { meshes, lighting, addLights } = fixture;
      addLights(600, 0.2);
      const material = createMaterial();
      const chunk = getChunks(fixture).get('clusteredLightPS');
      material
        .getShaderChunks(pc.SHADERLANGUAGE_WGSL)
        .set('clusteredLightPS', chunk.replaceAll('GPU_CLUSTERS', 'UNDEFINED'));
      material.update();
      meshes[0].render.material = material;
      yield;
      if (lighting)
        expect(lighting.getUnclusteredMaterials()).toEqual([
          { material, reason: expect.stringMatching(/overrides the chunk/) },
        ]);
      meshes[0].render.material = createMaterial({ diffuse: pc.Color.RED });
      yield;
      if (lighting) expect(lighting.getUnclusteredMaterials()).toEqual([]);
      meshes[0].enabled = false;
    }));

  test('when the adapter is disposed during a frame, and created again', () =>
    expectSameImages(function* ({ app, lighting, lights }) {
      yield;
      app.scene.once('postrender:layer', () => lighting?.dispose());
      yield UNCHANGED;
      lights[0].translate(1, 0, 0);
      yield;
      if (lighting) new ClusteredLighting(app, { subgroups: false });
      lights[0].translate(1, 0, 0);
    }));

  test('with lights that have no valid position, range or direction', () =>
    expectSameImages(({ lights, lighting }) => {
      lights[0].light.range = 0;
      if (lighting) lights[2].setLocalPosition(Number.NaN, 0, 0);
      else lights[2].enabled = false;
    }));
});

test('more lights than a texture has rows are all shaded', async () => {
  const fixture = await createFixture();
  const expected = await fixture.captureFrame();
  for (const light of fixture.lights) light.enabled = false;
  for (let i = 0; i < 17000; i++) addEntity(fixture, 'light', { type: 'omni', range: 0.01 }, [i / 1e4, 2, 3]);
  for (const light of fixture.lights) light.enabled = true;
  expect(countDifferentPixels(await fixture.captureFrame(), expected)).toBe(0);
  expect((await fixture.lighting.clusters.readStats()).visibleLights).toBeGreaterThan(17000);
});

test('a steady frame with two cameras creates no bind group for each mesh, and a first light compiles nothing', async () => {
  const fixture = await createFixture({ lightCount: 1 });
  for (let i = 0; i < 50; i++)
    addEntity(fixture, 'render', { type: 'box', material: fixture.material }, [i / 10, 1, 0]);
  addEntity(fixture, 'camera', { priority: 1 }, [0, 2, 9]);
  for (let frame = 0; frame < 3; frame++) await fixture.captureFrame();
  let groupCount = 0;
  observeResults(fixture.canvas.device, 'createBindGroup', () => groupCount++);
  await fixture.captureFrame();
  expect(groupCount).toBeLessThan(10);
  const tracker = trackDevice(fixture.canvas.device);
  for (const enabled of [false, true]) {
    fixture.lights[0].enabled = enabled;
    await fixture.captureFrame();
  }
  expect(tracker.shaderCount).toBe(0);
});

test('lighting resumes after the device is lost', async () => {
  const { app, canvas, captureFrame } = await createFixture();
  const expected = await captureFrame();
  const lostDevice = canvas.device;
  await app.graphicsDevice.handleDeviceLost({ reason: 'unknown', message: '' });
  lostDevice.destroy();
  expect(canvas.device).not.toBe(lostDevice);
  expect(countDifferentPixels(await captureFrame(), expected)).toBe(0);
});

test('dispose restores the chunk, and invalid arguments and versions are reported', async () => {
  const fixture = await createFixture({ clustered: false });
  const { app } = fixture;
  const chunk = getChunks(fixture).get('clusteredLightPS');
  expect(() => new ClusteredLighting(app.scene)).toThrow(/app is .*expected a PlayCanvas application/);
  expect(() => new ClusteredLighting(app, { tileSize: 3 })).toThrow(/tileSize is 3/);
  const lighting = new ClusteredLighting(app);
  expect(() => new ClusteredLighting(app)).toThrow(/already has a ClusteredLighting/);
  lighting.dispose();
  expect(getChunks(fixture).get('clusteredLightPS')).toBe(chunk);
  getChunks(fixture).set('clusteredLightPS', chunk.replace('cellCoords', 'renamed'));
  expect(() => new ClusteredLighting(app)).toThrow(/incompatible with PlayCanvas 2.*the loop over a cell/);
  app.renderer.viewProjId = undefined;
  expect(() => new ClusteredLighting(app)).toThrow(/missing renderer.viewProjId/);
});

test('on another graphics API, nothing changes', () => {
  const canvas = { id: '', width: 1, height: 1, getBoundingClientRect: () => ({}) };
  const app = new pc.AppBase(canvas);
  app.init(Object.assign(new pc.AppOptions(), { graphicsDevice: new pc.NullGraphicsDevice(canvas) }));
  const lighting = new ClusteredLighting(app);
  expect([lighting.isSupported, Object.hasOwn(app.renderer, 'renderForward')]).toEqual([false, false]);
  lighting.dispose();
});
