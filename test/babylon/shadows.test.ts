import * as B from '@babylonjs/core';
import { CellMaterial, ShadowOnlyMaterial } from '@babylonjs/materials';
import { describe, expect, test, vi } from 'vitest';
import { ClusteredLightContainer } from 'webgpu-clustered-lights/babylon';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { trackDevice } from '../support/gpu.js';
import { UNCHANGED } from '../support/images.js';
import { addMonitor, addSplitScreenCamera, addSun, createFixture, expectSameImages } from './fixture.js';
import {
  changeLightCodeWhitespace,
  createNodeMaterial,
  createOpenPbrMaterial,
  createPatternTexture,
  createStandardMaterial,
} from './materials.js';
import { addCard, createShadowFixture, expectSameShadows } from './shadow-fixture.js';

/** The filter taps differ from Babylon.js's but have the same spread. */
const BLUR_TOLERANCE = { tolerance: 32, maxDifferentPixels: 180 };

const noop = () => {};

test('the shadow fixture renders more than 1,500 shadowed pixels', async () => {
  const { meshes, captureFrame } = await createShadowFixture();
  const shadowed = await captureFrame();
  meshes[0].receiveShadows = false;
  expect(countDifferentPixels(shadowed, await captureFrame(), 24)).toBeGreaterThan(1500);
});

test('a material whose shader code has different whitespace receives shadows', () => {
  changeLightCodeWhitespace();
  return expectSameShadows(noop);
});

test('OpenPBRMaterial receives shadows', () =>
  expectSameShadows(
    ({ light }) => {
      light.intensity = 50;
    },
    { material: createOpenPbrMaterial },
  ));

describe('ShadowGenerator settings match unclustered lights', () => {
  const { QUALITY_LOW, QUALITY_MEDIUM } = B.ShadowGenerator;
  test.each([
    ['no filter', {}],
    ['darkness and edge falloff', { darkness: 0.4, frustumEdgeFalloff: 0.9 }],
    ['a bias that detaches the shadow from its caster', { bias: 0.09 }],
    ['percentage-closer', { usePercentageCloserFiltering: true, mapSize: 128, darkness: 0.2 }],
    [
      'percentage-closer, medium',
      { usePercentageCloserFiltering: true, mapSize: 128, filteringQuality: QUALITY_MEDIUM },
    ],
    [
      'percentage-closer, low, with a bias',
      { usePercentageCloserFiltering: true, filteringQuality: QUALITY_LOW, bias: 0.12 },
    ],
    ['back faces only', { forceBackFacesOnly: true, bias: 0.02 }],
    ['Poisson', { usePoissonSampling: true, darkness: 0.3 }, BLUR_TOLERANCE],
    ['exponential', { useExponentialShadowMap: true, darkness: 0.3 }],
    ['blurred exponential', { useBlurExponentialShadowMap: true, depthScale: 2, mapSize: 256 }, BLUR_TOLERANCE],
    [
      'exponential with a kernel',
      { useBlurExponentialShadowMap: true, useKernelBlur: true, blurKernel: 16, depthScale: 2 },
      BLUR_TOLERANCE,
    ],
    ['close exponential', { useCloseExponentialShadowMap: true, depthScale: 10 }],
    ['blurred close exponential', { useBlurCloseExponentialShadowMap: true, depthScale: 20 }, BLUR_TOLERANCE],
    [
      'contact hardening',
      { useContactHardeningShadow: true, contactHardeningLightSizeUVRatio: 0.15 },
      { tolerance: 24, maxDifferentPixels: 40 },
    ],
  ])('SpotLight: %s', { tags: ['compatibility'] }, (_, settings, tolerances) =>
    expectSameShadows(noop, { settings, ...tolerances }),
  );

  test.each([
    ['no filter', { darkness: 0.2, bias: 0.03 }],
    ['Poisson', { usePoissonSampling: true }, BLUR_TOLERANCE],
    ['exponential', { useExponentialShadowMap: true }],
  ])('PointLight: %s', { tags: ['minimal', 'compatibility'] }, (_, settings, tolerances) =>
    expectSameShadows(noop, { settings, isPoint: true, ...tolerances }),
  );

  test('shadowMinZ, shadowMaxZ and shadowAngleScale', () =>
    expectSameShadows(function* ({ light, generator }) {
      Object.assign(light, { shadowMinZ: 3.6, shadowMaxZ: 5, shadowAngleScale: 0.6 });
      yield;
      generator.usePercentageCloserFiltering = true;
      light.shadowMaxZ = 6;
    }));

  test('a PointLight with a direction has a single shadow view', () =>
    expectSameShadows(
      ({ light }) => {
        Object.assign(light, { direction: new B.Vector3(-0.5, -1, 0.4), shadowAngle: 1 });
      },
      { isPoint: true },
    ));

  test('a REFRESHRATE_RENDER_ONCE map is kept until resetRefreshCounter', () =>
    expectSameShadows(function* ({ generator, meshes }) {
      yield;
      generator.getShadowMap().refreshRate = B.RenderTargetTexture.REFRESHRATE_RENDER_ONCE;
      yield UNCHANGED;
      meshes[2].position.x -= 1;
      yield;
      generator.getShadowMap().resetRefreshCounter();
    }));

  test('a REFRESHRATE_RENDER_ONCE map is rendered again after container.removeLight', () =>
    expectSameShadows(function* ({ generator, container, light }) {
      generator.getShadowMap().refreshRate = B.RenderTargetTexture.REFRESHRATE_RENDER_ONCE;
      yield;
      container?.removeLight(light);
      return UNCHANGED;
    }));

  test("forceLayerMaskCheck applies the camera's layerMask to casters", () =>
    expectSameShadows(function* ({ generator, meshes }) {
      meshes[2].layerMask = 0x10000000;
      yield;
      generator.getShadowMap().forceLayerMaskCheck = true;
    }));

  test('a blurred shadow of a semi-transparent caster is uniform and allocates no blur targets', () =>
    expectSameShadows(
      function* ({ scene, generator, meshes, container }) {
        meshes[2].material = Object.assign(createStandardMaterial(scene), { alpha: 0.5 });
        yield;
        if (container) expect(generator.getShadowMapForRendering()).toBe(generator.getShadowMap());
        return UNCHANGED;
      },
      {
        settings: { transparencyShadow: true, enableSoftTransparentShadow: true, useBlurExponentialShadowMap: true },
        ...BLUR_TOLERANCE,
      },
    ));

  test.each([
    ['onBeforeBindObservable', 'onAfterUnbindObservable'],
    ['onBeforeRenderObservable', 'onAfterRenderObservable'],
  ])("a caster that is visible only between the shadow map's %s and %s", (showObservable, hideObservable) =>
    expectSameImages(
      ({ generator, meshes: [, , sphere] }) => {
        sphere.isVisible = false;
        generator.getShadowMap()[showObservable].add(() => Object.assign(sphere, { isVisible: true }));
        generator.getShadowMap()[hideObservable].add(() => Object.assign(sphere, { isVisible: false }));
      },
      { maxDifferentPixels: 3, referenceNeedsDesktop: true },
      createShadowFixture,
    ),
  );

  test('light.shadowEnabled and scene.shadowsEnabled', () =>
    expectSameShadows(function* ({ scene, light }) {
      light.shadowEnabled = false;
      yield;
      light.shadowEnabled = true;
      yield;
      scene.shadowsEnabled = false;
    }));
});

describe.each([
  ['left-handed', {}],
  [
    'right-handed, with reversed depth',
    {
      rightHanded: true,
      beforeLights: ({ scene }) => Object.assign(scene.getEngine(), { useReverseDepthBuffer: true }),
    },
  ],
])('shadow casters match unclustered lights (%s)', (_, options) => {
  const expectSameCasterShadows = (script) =>
    expectSameShadows((fixture) => {
      fixture.generator.usePercentageCloserFiltering = true;
      return script(fixture);
    }, options);

  test('casters that move, are hidden, leave the renderList and are disposed of', () =>
    expectSameCasterShadows(function* ({ meshes, generator }) {
      yield;
      meshes[2].position.z += 1;
      meshes[3].isVisible = false;
      yield;
      meshes[3].isVisible = true;
      generator.removeShadowCaster(meshes[2]);
      yield;
      meshes[3].dispose();
      generator.addShadowCaster(meshes[2]);
      yield;
      expect(generator.getShadowMap().renderList).toHaveLength(1);
      return UNCHANGED;
    }));

  test.each([
    ['opaque', noop],
    [
      'alpha-tested',
      (card) =>
        Object.assign(card.material, {
          diffuseTexture: Object.assign(createPatternTexture(card.getScene()), { hasAlpha: true }),
        }),
    ],
  ])('face culling follows the material and mirroring: %s', (_, configureCard) =>
    expectSameCasterShadows(function* (fixture) {
      const cards = [-1, 1].map((x) => addCard(fixture, x));
      cards.forEach(configureCard);
      cards[1].rotation.x = Math.PI;
      yield;
      // Mirroring does not change the visible side, so the cards also move to change the image.
      for (const card of cards) card.scaling.x = -1;
      for (const card of cards) card.position.z += 0.5;
      yield;
      cards[0].material.cullBackFaces = cards[1].material.backFaceCulling = false;
    }),
  );

  test('OpenPBRMaterial with an alpha test on geometryOpacityTexture and geometryOpacity', () =>
    expectSameCasterShadows(function* (fixture) {
      const { scene } = fixture;
      const geometryOpacityTexture = createPatternTexture(scene);
      const alphaTestSettings = {
        geometryOpacityTexture,
        transparencyMode: B.Material.MATERIAL_ALPHATEST,
        alphaCutOff: 0.4,
      };
      const { material } = Object.assign(addCard(fixture, 0), {
        material: Object.assign(createOpenPbrMaterial(scene), alphaTestSettings),
      });
      yield;
      material.geometryOpacity = 0.5;
    }));

  test('instances, thin instances, levels of detail and updated vertices', { tags: ['minimal'] }, () =>
    expectSameCasterShadows(function* (fixture) {
      const { scene, meshes, generator } = fixture;
      const instance = meshes[3].createInstance('copy');
      instance.position.set(0, 1.5, 2);
      meshes[3].createInstance('no caster').position.set(0, 2, -2);
      generator.addShadowCaster(instance);
      const card = addCard(fixture, -1);
      const matrices = [0, 2].flatMap((x) => [...B.Matrix.Translation(x, 0, 0).asArray()]);
      card.thinInstanceSetBuffer('matrix', new Float32Array(matrices), 16, false);
      yield;
      card.thinInstanceSetMatrixAt(1, B.Matrix.Translation(3, -1, 0));
      const coarse = Object.assign(B.CreateBox('coarse', {}, scene), { material: meshes[2].material });
      meshes[2].addLODLevel(1, coarse);
      yield;
      card.thinInstancePartialBufferUpdate('matrix', B.Matrix.Translation(-1, 0, 1).asArray(), 16);
      yield;
      card.updateVerticesData(
        'position',
        card.getVerticesData('position').map((x) => 0.5 * x),
      );
    }),
  );

  test('skinned and morphed meshes, and an instance of a skinned mesh', { tags: ['minimal', 'compatibility'] }, () =>
    expectSameCasterShadows(function* ({ scene, meshes: [, , sphere, torus], generator }) {
      torus.skeleton = new B.Skeleton('skeleton', 'skeleton', scene);
      const bones = [0, 1].map(() => new B.Bone('bone', torus.skeleton, null, B.Matrix.Identity()));
      const isRight = Array.from(
        { length: torus.getTotalVertices() },
        (_, i) => torus.getVerticesData('position')[3 * i] > 0,
      );
      torus.setVerticesData(
        'matricesIndices',
        isRight.flatMap((isRightVertex) => [Number(isRightVertex), 0, 0, 0]),
      );
      torus.setVerticesData(
        'matricesWeights',
        isRight.flatMap(() => [1, 0, 0, 0]),
      );
      generator.addShadowCaster(Object.assign(torus.createInstance('copy'), { position: new B.Vector3(-1, 2, 2) }));
      sphere.morphTargetManager = Object.assign(new B.MorphTargetManager(scene), { useTextureToStoreTargets: false });
      const target = B.MorphTarget.FromMesh(sphere, 'long', 0);
      target.setPositions(sphere.getVerticesData('position').map((x, index) => (index % 3 ? x : 2 * x)));
      sphere.morphTargetManager.addTarget(target);
      yield;
      bones[1].position = new B.Vector3(1, 0.5, 0);
      yield;
      target.influence = 0.8;
    }),
  );

  test.each([
    { format: 'float', influenceCount: 4, isBatched: true },
    { format: 'float', influenceCount: 2, isBatched: true },
    { format: 'quantized', influenceCount: 4, isBatched: true },
    { format: 'float', influenceCount: 5, isBatched: false },
  ])(
    'two 200-bone skeletons on one geometry, with $influenceCount $format weights',
    { tags: ['minimal', 'compatibility'] },
    async ({ format, influenceCount, isBatched }) => {
      const generatorDraws = [];
      await expectSameCasterShadows(function* ({ scene, meshes: [, , , torus], generator }) {
        const positions = torus.getVerticesData('position');
        const vertices = Array.from({ length: positions.length / 3 }, (_, i) => positions[3 * i] > 0);
        const setSkinning = (kind, values, ArrayType, normalized) => {
          const data = ArrayType.from(vertices.flatMap(values));
          torus.setVerticesBuffer(new B.VertexBuffer(scene.getEngine(), data, kind, { size: 4, normalized }));
        };
        const [ArrayType, scale] = format === 'float' ? [Float32Array, 1 / 255] : [Uint8Array, 1];
        const weights = influenceCount === 2 ? [170, 85, 0, 0] : [102, 51, 51, 51];
        for (const suffix of influenceCount > 4 ? ['', 'Extra'] : ['']) {
          setSkinning(`matricesIndices${suffix}`, (isRight) => [isRight ? 199 : 0, 1, 2, 198], ArrayType, false);
          setSkinning(
            `matricesWeights${suffix}`,
            () => weights.map((x) => (suffix ? 0 : x * scale)),
            ArrayType,
            scale === 1,
          );
        }
        const figures = [torus, torus.clone('copy')];
        figures[1].position = new B.Vector3(-1, 2, 2);
        generator.addShadowCaster(figures[1]);
        for (const figure of figures) {
          figure.skeleton = new B.Skeleton('', '', scene);
          figure.numBoneInfluencers = influenceCount;
          for (let i = 0; i < 200; i++) new B.Bone('', figure.skeleton, null, B.Matrix.Identity());
        }
        yield;
        figures[0].skeleton.bones[199].position = new B.Vector3(2, 1, 0);
        figures[1].skeleton.bones[1].position = new B.Vector3(0, 1, 2);
        yield;
        const isClustered = !scene.lights.includes(generator.getLight());
        if (isClustered) generatorDraws.push(vi.spyOn(generator, '_renderSubMeshForShadowMap'));
        figures[1].skeleton.bones[199].rotation = new B.Vector3(0, 0, 1);
      });
      expect(generatorDraws.map((spy) => spy.mock.calls.length === 0)).toEqual([isBatched]);
    },
  );

  test('a lit, shadow-receiving caster with a shadowDepthWrapper', () =>
    expectSameCasterShadows(function* (fixture) {
      const card = Object.assign(addCard(fixture, -1), { receiveShadows: true });
      card.material.shadowDepthWrapper = new B.ShadowDepthWrapper(card.material, fixture.scene);
      fixture.generator.bias = 0.01;
      yield;
      card.position.x += 1;
    }));

  test('casters moved in onBeforeCameraRenderObservable, also with an outputRenderTarget', () =>
    expectSameCasterShadows(function* (fixture) {
      const { scene, camera, light } = fixture;
      const card = addCard(fixture, -1);
      card.material.clipPlane = new B.Plane(1, 0, 0, -9);
      let step = 0;
      scene.onBeforeCameraRenderObservable.add(() => {
        card.position.x = step - 1;
        light.position.z = step / 2 - 2;
      });
      for (step of [0, 1]) yield;
      camera.outputRenderTarget = new B.RenderTargetTexture('target', 256, scene);
      const displayCamera = new B.TargetCamera('shown', B.Vector3.Zero(), scene);
      displayCamera.layerMask = new B.Layer('target', null, scene).layerMask = 0x10000000;
      scene.layers[0].texture = camera.outputRenderTarget;
      scene.activeCameras = [camera, displayCamera];
      step = 2;
    }));

  test('transparent casters and casters with a clipPlane', () =>
    expectSameCasterShadows(function* (fixture) {
      const [transparentCard, clippedCard] = [-1, 1].map((x) => addCard(fixture, x));
      transparentCard.material.alpha = 0.5;
      clippedCard.material.clipPlane = new B.Plane(1, 0, 0, -1);
      yield;
      fixture.generator.transparencyShadow = true;
      clippedCard.material.clipPlane.d = -0.6;
    }));
});

describe('shadow receivers and cameras match unclustered lights', () => {
  test('StandardMaterial under a light that moves and has excludedMeshes', { tags: ['compatibility'] }, () =>
    expectSameShadows(
      function* ({ light, meshes }) {
        meshes[1].receiveShadows = true;
        yield;
        light.position.x += 1.5;
        light.excludedMeshes.push(meshes[1]);
      },
      { material: createStandardMaterial },
    ),
  );

  test.each([
    ['ShadowOnlyMaterial', (scene) => new ShadowOnlyMaterial('catcher', scene)],
    ['BackgroundMaterial', (scene) => Object.assign(new B.BackgroundMaterial('catcher', scene), { shadowLevel: 0.2 })],
    ['node material', (scene) => createNodeMaterial(scene, 'shadow')],
  ])("a %s receives shadows outside the light's range", (_, material) =>
    expectSameShadows(function* ({ scene, meshes, light, container }) {
      scene.clearColor.set(1, 1, 1, 1);
      meshes[0].material = material(scene);
      light.range = 2;
      yield;
      const secondLight = new B.PointLight('second', new B.Vector3(-3, 5, 2), scene);
      new B.ShadowGenerator(1024, secondLight).addShadowCaster(meshes[2]);
      container?.addLight(secondLight);
      yield;
      meshes[0].material.activeLight = secondLight;
      meshes[0].material.markAsDirty(B.Material.LightDirtyFlag);
      // Only `ShadowOnlyMaterial` reads `activeLight`.
      return meshes[0].material instanceof ShadowOnlyMaterial ? undefined : UNCHANGED;
    }),
  );

  test('CellMaterial keeps its minimum brightness in shadow and outside the cone', () =>
    expectSameShadows(noop, { material: (scene) => new CellMaterial('cell', scene) }));

  test('ShadowOnlyMaterial with a clustered activeLight, created after a directional light', () =>
    expectSameShadows(
      ({ scene, meshes, light }) => {
        scene.clearColor.set(1, 1, 1, 1);
        meshes[0].material = Object.assign(new ShadowOnlyMaterial('catcher', scene), { activeLight: light });
      },
      { beforeLights: ({ scene, meshes }) => addSun(scene, meshes) },
    ));

  test('a lightmap under a LIGHTMAP_SHADOWSONLY light', () =>
    expectSameShadows(
      ({ scene, meshes, light }) => {
        meshes[0].material.lightmapTexture = createPatternTexture(scene);
        Object.assign(light, { lightmapMode: B.Light.LIGHTMAP_SHADOWSONLY, range: 2 });
      },
      { material: createStandardMaterial },
    ));

  test('two cameras, and a render target that sees shadows that neither camera sees', () =>
    expectSameShadows(
      function* (fixture) {
        const { scene, camera, meshes } = fixture;
        addSplitScreenCamera(fixture);
        yield;
        scene.activeCameras = [camera];
        const target = addMonitor(fixture);
        scene.customRenderTargets.push(target);
        scene.getMeshByName('screen').position.set(0, 30, 0);
        camera.position.set(0, 30, -2);
        camera.setTarget(new B.Vector3(0, 30, 0));
        yield;
        meshes[2].position.x -= 2;
        // Babylon.js renders custom render targets before shadow maps, so the reference target lags by one frame.
        if (!fixture.container) fixture.draw();
      },
      { isPoint: true },
    ));

  test('a scene 5,000 km from the origin with useLargeWorldRendering', () =>
    expectSameShadows(
      ({ scene, camera, meshes, light }) => {
        meshes[2].material = Object.assign(createStandardMaterial(scene), {
          diffuseTexture: Object.assign(createPatternTexture(scene), { hasAlpha: true }),
        });
        for (const node of [camera, ...meshes, light]) node.position.addInPlaceFromFloats(5e6, 0, 5e6);
      },
      { engineOptions: { useLargeWorldRendering: true } },
    ));

  test.each(['STANDARD', 'FAST'])('%s snapshot rendering, while the light moves in some frames', (mode) =>
    expectSameShadows(function* ({ engine, scene, meshes, light }) {
      meshes[2].material = Object.assign(createStandardMaterial(scene), {
        diffuseTexture: Object.assign(createPatternTexture(scene), { hasAlpha: true }),
        disableLighting: true,
      });
      meshes[3].material = meshes[2].material;
      yield;
      const isClustered = scene.lights[0] instanceof ClusteredLightContainer;
      // Unclustered lights do not update in a FAST snapshot, so the reference renders without snapshots.
      engine.snapshotRenderingMode = B.Constants[`SNAPSHOTRENDERING_${mode}`];
      engine.snapshotRendering = isClustered;
      for (const step of [0, 0, 0, 1, 0, 1]) {
        light.position.x += step;
        yield step === 0 && UNCHANGED;
      }
      expect(engine.snapshotRenderingMode).toBe(B.Constants[`SNAPSHOTRENDERING_${mode}`]);
      return UNCHANGED;
    }),
  );
});

describe('100 shadowed spot lights with maxSimultaneousLights = 4', () => {
  async function createSpotGridFixture() {
    const fixture = await createFixture({ lightCount: 0 });
    const { scene, camera, meshes, container } = fixture;
    Object.assign(meshes[0], { receiveShadows: true }).material.maxSimultaneousLights = 4;
    for (const mesh of meshes.slice(1)) mesh.dispose();
    camera.position.set(0, 35, 1);
    camera.setTarget(B.Vector3.Zero());
    const positions = Array.from(
      { length: 100 },
      (_, i) => new B.Vector3(2.8 * (i % 10) - 12.6, 1, 2.8 * Math.floor(i / 10) - 12.6),
    );
    const boxes = positions.map((position) =>
      Object.assign(B.CreateBox('box', { size: 0.3 }, scene), { position, material: meshes[0].material }),
    );
    const lights = positions.map(({ x, z }) => {
      const light = new B.SpotLight('', new B.Vector3(x + 0.2, 2, z), B.Vector3.Down(), 1.1, 1, scene, true);
      Object.assign(light, { intensity: 10, range: 3, innerAngle: 1, shadowMinZ: 0.1, shadowMaxZ: 3 });
      new B.ShadowGenerator(256, light).getShadowMap().renderList = [...boxes];
      container.addLight(light);
      return light;
    });
    await fixture.captureFrame();
    const countRenderedViews = () => {
      fixture.draw();
      return container.getShadowViewCount();
    };
    return { ...fixture, boxes, lights, countRenderedViews };
  }

  test('each light has a shadow, and only changed shadow views are rendered again', { tags: ['minimal'] }, async () => {
    const { boxes, lights, countRenderedViews, captureFrame } = await createSpotGridFixture();
    expect(countRenderedViews()).toBe(0);
    boxes[7].position.y += 0.1;
    expect(countRenderedViews()).toBe(1);
    lights[3].position.x += 0.1;
    expect([countRenderedViews(), countRenderedViews()]).toEqual([1, 0]);
    // Box 50 leaves the `renderList` of the light above it. Box 99 leaves that of a light that does not reach it.
    lights[50].getShadowGenerator().removeShadowCaster(boxes[50]);
    lights[51].getShadowGenerator().removeShadowCaster(boxes[99]);
    expect(countRenderedViews()).toBe(1);
    boxes[50].position.y += 0.1;
    expect(countRenderedViews()).toBe(0);
    let before = await captureFrame();
    for (const i of [0, 42, 99]) {
      lights[i].shadowEnabled = false;
      const after = await captureFrame();
      expect(countDifferentPixels(before, after, 24)).toBeGreaterThan(3);
      before = after;
    }
  });

  test("the generators' shadow maps shrink to 1 texel, and adding a shadow compiles no shader", async () => {
    const { scene, container, canvas, boxes, lights, captureFrame } = await createSpotGridFixture();
    expect(lights.map((light) => light.getShadowGenerator().getShadowMap().getInternalTexture().width)).toEqual(
      lights.map(() => 1),
    );
    expect(lights[0].getShadowGenerator().serialize().mapSize).toBe(256);
    const tracker = trackDevice(canvas.device);
    const light = new B.PointLight('', new B.Vector3(0, 3, 0), scene, true);
    new B.ShadowGenerator(128, light).addShadowCaster(boxes[55]).usePoissonSampling = true;
    container.addLight(light);
    await captureFrame();
    tracker.stop();
    expect(tracker.shaderCount).toBe(0);
  });
});
