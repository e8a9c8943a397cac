/** `forEachClusteredLight` in each shader stage. */
import {
  cameraViewMatrix,
  Fn,
  getViewPosition,
  instancedArray,
  instanceIndex,
  normalView,
  pass,
  positionView,
  screenUV,
  uniform,
  vec3,
  vec4,
  vertexStage,
} from 'three/tsl';
import * as THREE from 'three/webgpu';
import { describe, expect, test } from 'vitest';
import { ClusteredLighting, forEachClusteredLight } from 'webgpu-clustered-lights/three';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { createRandom } from '../../scenes/random.js';
import { integrateIlluminance } from '../support/area-reference.js';
import { expectClose } from '../support/probe.js';
import { computeIlluminance } from '../support/reference.js';
import { createCookieTexture, createFixture, enableShadows, expectSameImages, SHADOW_OPTIONS } from './fixture.js';

function describeLight(light) {
  const { position, color, intensity, distance, angle, penumbra, target } = light;
  const common = { position: position.toArray(), color: color.toArray(), intensity, range: distance };
  if (!target) return { type: 'point', ...common };
  const spot = { innerConeAngle: angle * (1 - penumbra), outerConeAngle: angle };
  return { type: 'spot', ...common, spot, direction: target.position.clone().sub(position).toArray() };
}

/** Returns a function that dispatches a compute function, and resolves to the red illuminance at each of `points`. */
function createProbe({ renderer, lighting, scene, camera }, points, options) {
  const positions = instancedArray(new Float32Array(points.flatMap((point) => [...point, 1])), 'vec4');
  const results = instancedArray(points.length, 'float');
  const viewMatrix = uniform(camera.matrixWorldInverse);
  const kernel = Fn(() => {
    const sum = vec3(0).toVar();
    const viewPosition = viewMatrix.mul(positions.element(instanceIndex)).xyz;
    forEachClusteredLight(
      lighting,
      scene,
      viewPosition,
      ({ illuminance }) => sum.xy.addAssign(illuminance.xy),
      options,
    );
    results.element(instanceIndex).assign(sum.r);
  })().compute(points.length);
  return async () => {
    renderer.compute(kernel);
    return [...new Float32Array(await renderer.getArrayBufferAsync(results.value))];
  };
}

describe('in a compute function', { tags: ['minimal', 'compatibility'] }, () => {
  test('points inside and outside the view match a loop over all lights, after each change', async () => {
    const fixture = await createFixture({ lightCount: 60 });
    const { renderer, lighting, scene, camera, lights } = fixture;
    const random = createRandom(1);
    const createPoint = () => [random(-9, 9), random(0, 4), random(-9, 9)];
    const points = Array.from({ length: 500 }, createPoint);
    const probe = createProbe(fixture, points, { camera });
    const bulkLights = [];
    const expectExact = async () => {
      const descriptors = [...lights.filter(({ visible }) => visible).map(describeLight), ...bulkLights];
      expectClose(
        await probe(),
        points.map((point) => computeIlluminance(descriptors, point, 'three')[0]),
        1e-3,
      );
    };
    await expectExact();
    await fixture.captureFrame();
    camera.position.set(-6, 2, -3);
    camera.lookAt(0, 0, 0);
    lights[0].position.x += 2;
    lights[1].visible = false;
    await expectExact();
    for (let i = 0; i < 600; i++) bulkLights.push({ type: 'point', position: createPoint(), range: 2 });
    for (const light of bulkLights) lighting.getLightSet(renderer, scene).add(light);
    await expectExact();
    lighting.options.tileSize = 32;
    await expectExact();
    lighting.dispose();
    bulkLights.length = 0;
    await expectExact();
  });

  test('the view of a camera that has never been rendered starts at its near plane', async () => {
    const fixture = await createFixture({ lightCount: 0 });
    fixture.scene.add(new THREE.PointLight(0xffffff, 4, 2).translateZ(-5));
    const camera = new THREE.OrthographicCamera(-9, 9, 9, -9, 0, 100);
    const illuminance = await createProbe({ ...fixture, camera }, [[1, 0, -5]], { camera, outsideView: false })();
    expectClose(illuminance, [4 * (15 / 16) ** 2]);
  });

  test("a scene's first shadow and cookie apply without a render, also outside the view", async () => {
    const fixture = await createFixture({ lightCount: 0 });
    const { scene, camera } = fixture;
    const spot = new THREE.SpotLight(0xffffff, 100, 20, 1);
    spot.position.set(-2, 6, 0);
    spot.target.position.set(-2, 0, 0);
    scene.add(spot, spot.target);
    camera.lookAt(1, 3, 20);
    await fixture.captureFrame();
    // The first point is below the sphere.
    const probe = createProbe(fixture, [
      [-2, 0.06, 0.6],
      [-5, 0.06, 0],
    ]);
    const [below, beside] = await probe();
    expect(below).toBeGreaterThan(1);
    enableShadows({ ...fixture, lights: [] });
    spot.castShadow = true;
    expectClose(await probe(), [0, beside]);
    spot.map = Object.assign(new THREE.DataTexture(Uint8Array.of(51, 0, 0, 255), 1, 1), { needsUpdate: true });
    expectClose(await probe(), [0, 0.2 * beside], 0.02);
  });

  test('a RectAreaLight gives its illuminance on the surface of `normal`', async () => {
    const fixture = await createFixture({ lightCount: 0 });
    const { scene, camera } = fixture;
    scene.add(new THREE.RectAreaLight(0xffffff, 5, 2, 1).translateY(2).rotateX(-Math.PI / 2));
    const normal = uniform(camera.matrixWorldInverse).mul(vec4(0, 1, 0, 0)).xyz;
    const [illuminance] = await createProbe(fixture, [[0, 0, 0]], { camera, normal })();
    const light = { type: 'rect', position: [0, 2, 0], direction: [0, -1, 0], up: [0, 0, -1], width: 2, height: 1 };
    expect(illuminance).toBeCloseTo(5 * integrateIlluminance(light, [0, 0, 0], [0, 1, 0]).illuminance, 2);
  });
});

/** The radiance of a white Lambertian surface. */
const shadeDiffuse = ({ lighting, scene }, position, normal, options) =>
  Fn(() => {
    const sum = vec3(0).toVar();
    const addLight = ({ direction, illuminance }) => sum.addAssign(illuminance.mul(direction.dot(normal).max(0)));
    forEachClusteredLight(lighting, scene, position, addLight, { normal, ...options });
    return sum.div(Math.PI);
  })();

test('in an unlit material, it matches a Lambert material, with shadows and maps added later', () =>
  expectSameImages(function* (fixture) {
    const colorNode = fixture.lighting && shadeDiffuse(fixture, positionView, normalView);
    const material = colorNode ? new THREE.MeshBasicNodeMaterial({ colorNode }) : new THREE.MeshLambertMaterial();
    for (const mesh of fixture.meshes) mesh.material = material;
    yield;
    enableShadows(fixture);
    yield;
    fixture.lights[1].map = createCookieTexture();
  }, SHADOW_OPTIONS));

test('in the vertex stage, it matches the fragment stage on a fine mesh', async () => {
  const fixture = await createFixture({ parameters: { requiredLimits: { maxStorageBuffersInVertexStage: 4 } } });
  const { scene, meshes } = fixture;
  scene.remove(...meshes);
  const floor = new THREE.Mesh(new THREE.PlaneGeometry(30, 30, 400, 400).rotateX(-Math.PI / 2));
  scene.add(floor);
  const color = shadeDiffuse(fixture, positionView, cameraViewMatrix.mul(vec4(0, 1, 0, 0)).xyz);
  const images = [];
  for (const colorNode of [color, vertexStage(color)]) {
    floor.material = new THREE.MeshBasicNodeMaterial({ colorNode });
    images.push(await fixture.captureFrame());
  }
  expect(
    countDifferentPixels(
      images[0],
      images[0].map(() => 0),
    ),
  ).toBeGreaterThan(10000);
  // Interpolation blurs the edges of the cones.
  expect(countDifferentPixels(...images, 32)).toBe(0);
});

test.each(['lit', 'unlit'])('in post-processing of a %s scene, it matches a Lambert material', (kind) =>
  expectSameImages(function* (fixture) {
    const { renderer, lighting, scene, camera, meshes } = fixture;
    // A depth buffer gives no normals, so only the floor is drawn, and the sphere only casts its shadow.
    scene.remove(meshes[1], meshes[3], meshes[4]);
    meshes[0].material = lighting && kind === 'unlit' ? new THREE.MeshBasicMaterial() : new THREE.MeshLambertMaterial();
    meshes[2].material = new THREE.MeshBasicMaterial({ colorWrite: false, depthWrite: false });
    const scenePass = pass(scene, camera);
    const depth = scenePass.getTextureNode('depth');
    const position = getViewPosition(screenUV, depth.r, uniform(camera.projectionMatrixInverse));
    const normal = uniform(camera.matrixWorldInverse).mul(vec4(0, 1, 0, 0)).xyz;
    const color = lighting ? shadeDiffuse(fixture, position, normal) : scenePass.rgb;
    const pipeline = new THREE.RenderPipeline(renderer, vec4(color, 1));
    fixture.draw = () => pipeline.render();
    yield;
    enableShadows(fixture);
    yield;
    camera.position.x -= 2;
    fixture.lights[1].map = createCookieTexture();
  }, SHADOW_OPTIONS),
);

test('invalid arguments and a missing camera are reported', async () => {
  const fixture = await createFixture();
  const { lighting, scene } = fixture;
  const call =
    (...args) =>
    () =>
      forEachClusteredLight(...args);
  expect(call({}, scene, vec3(0), () => {})).toThrow(/lighting is .*expected a ClusteredLighting/);
  expect(call(lighting, {}, vec3(0), () => {})).toThrow(/expected a Scene/);
  expect(call(lighting, scene, [0, 0, 0], () => {})).toThrow(/viewPosition .*expected a vec3 node/);
  expect(call(lighting, scene, vec3(0))).toThrow(/callback is undefined/);
  expect(call(new ClusteredLighting(), scene, vec3(0), () => {}, { normals: 1 })).toThrow(/normal/);
  expect(call(lighting, scene, vec3(0), () => {})).toThrow(/wrap the call in Fn/);
  await expect(createProbe(fixture, [[0, 0, 0]])()).rejects.toThrow(/pass the option `camera`/);
});

test('post-processing follows a canvas that grows', async () => {
  const fixture = await createFixture();
  const { renderer, scene, camera, canvas } = fixture;
  const depth = pass(scene, camera).getTextureNode('depth');
  const position = getViewPosition(screenUV, depth.r, uniform(camera.projectionMatrixInverse));
  const pipeline = new THREE.RenderPipeline(renderer, vec4(shadeDiffuse(fixture, position, vec3(0, 1, 0)), 1));
  fixture.draw = () => pipeline.render();
  const { width, height } = canvas.element;
  const expected = await fixture.captureFrame();
  for (const scale of [4, 1]) {
    renderer.setSize(scale * width, scale * height, false);
    await fixture.captureFrame();
  }
  expect(countDifferentPixels(await fixture.captureFrame(), expected)).toBe(0);
});
