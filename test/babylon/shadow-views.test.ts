/** Shadows are rendered only for views that sample them. */
import * as B from '@babylonjs/core';
import { describe, expect, test, vi } from 'vitest';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { createFixture, expectClustered } from './fixture.js';
import { addAlphaTestedCard, createShadowFixture } from './shadow-fixture.js';

test('unlit or inactive passes add no shadow view and do not reduce shadow resolution', async () => {
  const { scene, camera, meshes, container, light, captureFrame, draw } = await createShadowFixture({ isPoint: true });
  const distantLights = Array.from({ length: 119 }, (_, i) => {
    const pointLight = Object.assign(new B.PointLight('', new B.Vector3(20 * i, 2, 200), scene, true), { range: 5 });
    new B.ShadowGenerator(512, pointLight).addShadowCaster(meshes[2]);
    container.addLight(pointLight);
    return pointLight;
  });
  const countViews = async () => {
    await captureFrame();
    for (const offset of [1, -1, 1, -1]) {
      for (const pointLight of [light, ...distantLights]) pointLight.position.x += offset;
      draw();
    }
    return container.getShadowViewCount();
  };
  const expectedCount = await countViews();
  const expectedImage = await captureFrame();
  expect(expectedCount).toBeLessThanOrEqual(6);

  const passes = {
    glow: () => new B.GlowLayer('glow', scene),
    'unused mirror': () => new B.MirrorTexture('mirror', 64, scene),
    SSAO: () => {
      const pipeline = new B.SSAO2RenderingPipeline('ssao', scene, 0.25, [camera], true);
      return { dispose: () => pipeline.dispose(true) };
    },
    'render-once probe': () => {
      const probe = Object.assign(new B.ReflectionProbe('probe', 16, scene), { refreshRate: 0 });
      probe.position.set(0, 2, 100);
      probe.renderList.push(...meshes);
      scene.customRenderTargets.push(probe.cubeTexture);
      return { dispose: () => scene.customRenderTargets.pop() };
    },
  };
  for (const [name, create] of Object.entries(passes)) {
    const pass = create();
    expect(await countViews(), name).toBe(expectedCount);
    pass.dispose();
  }
  expect(await countViews()).toBe(expectedCount);
  expect(countDifferentPixels(await captureFrame(), expectedImage, 24)).toBe(0);
});

test('refreshRate = 2 renders every second change, and skips unchanged and off-screen shadow views', async () => {
  const { scene, meshes, container, generator, captureFrame, draw } = await createShadowFixture();
  const pointLight = Object.assign(new B.PointLight('behind', new B.Vector3(0, 2, 200), scene, true), { range: 5 });
  for (const shadowGenerator of [generator, new B.ShadowGenerator(64, pointLight).addShadowCaster(meshes[2])])
    shadowGenerator.getShadowMap().refreshRate = 2;
  container.addLight(pointLight);
  await captureFrame();
  const countViews = (step) =>
    Array.from({ length: 4 }, () => {
      meshes[2].position.x += step;
      draw();
      return container.getShadowViewCount();
    });
  expect(countViews(0)).toEqual([0, 0, 0, 0]);
  expect(countViews(0.1).join()).toMatch(/^(0,1,0,1|1,0,1,0)$/);
});

describe('a shadow visible only to a render target is correct in the single frame that renders the target', () => {
  /**
   * Each factory takes a fixture whose camera faces away from the light, and returns `[target, faceIndex]` for a target
   * that sees the floor.
   */
  const TARGETS = {
    'a target with a different aspect ratio': ({ scene }) => {
      const target = new B.RenderTargetTexture('wide', { width: 1024, height: 64 }, scene, false, false);
      target.activeCamera = new B.TargetCamera('beside', new B.Vector3(30, 12, 0.01), scene, false);
      target.activeCamera.setTarget(new B.Vector3(30, 0, 0));
      return [target, 0];
    },
    'a face of a ReflectionProbe': ({ scene }) => {
      const probe = new B.ReflectionProbe('probe', 512, scene, false);
      // Face 0, along +X, sees no shadow.
      probe.position.set(12, 5, 0);
      return [probe.cubeTexture, 1];
    },
    'a MirrorTexture, whose clip plane does not clip casters': ({ scene }) => {
      const mirror = new B.MirrorTexture('mirror', 256, scene);
      // The reflected camera is 8 m above the floor and looks down. The clip plane keeps geometry below the plane.
      mirror.mirrorPlane = new B.Plane(0, 1, 0, -2);
      return [mirror, 0];
    },
  };

  async function captureTarget(createTarget, clustered) {
    const fixture = await createShadowFixture({ isPoint: true, clustered });
    const { scene, camera, meshes, light, captureFrame } = fixture;
    const card = addAlphaTestedCard(fixture, 0);
    light.range = 8;
    camera.position.set(0, -30, 0.01);
    camera.setTarget(B.Vector3.Zero());
    Object.assign(camera, { fov: 0.3, maxZ: 20 });
    const [target, face] = createTarget(fixture);
    target.renderList = [meshes[0]];
    await expect.poll(() => target.isReadyForRendering(), { interval: 5 }).toBe(true);
    const images = [];
    for (let step = 0; step < 2; step++) {
      for (const node of [card, meshes[2], light]) node.position.x += node === light ? 1 : -1;
      camera.maxZ = 20;
      for (let frame = 0; frame < 3; frame++) await captureFrame();
      expect(fixture.container?.getShadowViewCount() ?? 0).toBe(0);
      camera.maxZ = 100;
      scene.updateTransformMatrix(true);
      target.render();
      images.push(await target.readPixels(face));
    }
    return images;
  }

  test.each(Object.keys(TARGETS))('%s', async (name) => {
    const expected = await captureTarget(TARGETS[name], false);
    const actual = await captureTarget(TARGETS[name], true);
    expect(countDifferentPixels(expected[0], expected[1], 24)).toBeGreaterThan(400);
    for (const step of [0, 1]) expect(countDifferentPixels(actual[step], expected[step], 24)).toBeLessThan(40);
  });
});

describe('FrameGraph', () => {
  async function addFrameGraph({ scene, camera, meshes }, shadowedLights = []) {
    const graph = new B.FrameGraph(scene);
    const objectList = { meshes, particleSystems: [] };
    const clear = new B.FrameGraphClearTextureTask('clear', graph);
    const targets = {
      targetTexture: B.backbufferColorTextureHandle,
      depthTexture: B.backbufferDepthStencilTextureHandle,
    };
    graph.addTask(Object.assign(clear, targets, { clearDepth: true }));
    const shadowGenerators = shadowedLights.map((light) => {
      const task = new B.FrameGraphShadowGeneratorTask('shadow', graph, scene);
      graph.addTask(Object.assign(task, { light, camera, objectList: { ...objectList, meshes: meshes.slice(2) } }));
      return task;
    });
    const render = new B.FrameGraphObjectRendererTask('render', graph, scene);
    graph.addTask(Object.assign(render, targets, { camera, objectList, shadowGenerators }));
    scene.frameGraph = graph;
    await graph.buildAsync();
    return { graph, render, targets, shadowGenerators };
  }

  test('the lights of FrameGraphShadowGeneratorTasks stay clustered, and only tasks draw shadows', () =>
    expectClustered(
      async function* (fixture) {
        const { scene, lights, meshes, container } = fixture;
        meshes[0].receiveShadows = true;
        for (const light of lights) Object.assign(light, { intensity: 20, shadowMinZ: 0.5, shadowMaxZ: 10 });
        new B.ShadowGenerator(64, lights[2]).addShadowCaster(meshes[2]);
        const { shadowGenerators } = await addFrameGraph(fixture, [lights[1], lights[3], lights[5]]);
        scene.activeCamera = null;
        yield;
        meshes[2].position.x += 1;
        yield;
        for (const task of shadowGenerators) task.objectList = { meshes: [meshes[3]], particleSystems: [] };
        yield;
        const drawSpy = vi.spyOn(shadowGenerators[0].shadowGenerator, '_renderSubMeshForShadowMap');
        await fixture.captureFrame();
        expect(drawSpy.mock.calls.length > 0).toBe(!container);
        return UNCHANGED;
      },
      { tolerance: 4, maxDifferentPixels: 20 },
    ));

  test('a shadow that only one of two object renderers shows is unclustered', async () => {
    const fixture = await createFixture();
    const { scene, camera, lights, container } = fixture;
    const { graph, render, targets } = await addFrameGraph(fixture, [lights[1]]);
    const overlay = new B.FrameGraphObjectRendererTask('overlay', graph, scene);
    graph.addTask(Object.assign(overlay, targets, { camera, objectList: render.objectList }));
    await graph.buildAsync();
    await fixture.captureFrame();
    const reason = 'only some object renderers show its shadow';
    expect(container.getUnclusteredLights()).toEqual([{ light: lights[1], reason }]);
  });
});
