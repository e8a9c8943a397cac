/** Reading a container's lights in a compute shader and in a post-process. */
import * as B from '@babylonjs/core';
import { expect, test } from 'vitest';
import { ComputeLightReader, PostProcessLightReader } from 'webgpu-clustered-lights/babylon';
import { createRandom } from '../../scenes/random.js';
import { expectClose } from '../support/probe.js';
import { computeIlluminance } from '../support/reference.js';
import { createFixture } from './fixture.js';
import { createPatternTexture, createStandardMaterial } from './materials.js';
import { createShadowFixture, expectSameShadows } from './shadow-fixture.js';

/** Returns a function that dispatches a compute shader, and resolves to the red illuminance at each of `points`. */
function createProbe({ engine, container }, points, options) {
  const reader = new ComputeLightReader(container, options);
  const computeSource = `${reader.wgsl}
@group(0) @binding(0) var<storage, read_write> points: array<vec4f>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
  var sum = 0.0;
  ${reader.forEachLight('points[id.x].xyz', 'sum += light.illuminance.r;')}
  points[id.x].w = sum;
}`;
  const bindingsMapping = { ...reader.bindingsMapping, points: { group: 0, binding: 0 } };
  const shader = new B.ComputeShader('probe', engine, { computeSource }, { bindingsMapping });
  const buffer = new B.StorageBuffer(engine, 16 * points.length);
  buffer.update(new Float32Array(points.flatMap((point) => [...point, 0])));
  shader.setStorageBuffer('points', buffer);
  return async () => {
    await expect.poll(() => shader.isReady()).toBe(true);
    reader.bind(shader);
    shader.dispatch(points.length);
    shader.fastMode = true;
    const data = await buffer.read(0, undefined, undefined, true);
    return [...new Float32Array(data.buffer)].filter((_, index) => index % 4 === 3);
  };
}

test('a compute shader matches a loop over all lights, inside and outside the view', {
  tags: ['minimal', 'compatibility'],
}, async () => {
  const fixture = await createFixture({ lightCount: 0 });
  const { scene, camera, container, meshes } = fixture;
  const random = createRandom(1);
  const createPoint = () => [random(-9, 9), random(0, 4), random(-9, 12)];
  const points = Array.from({ length: 300 }, createPoint);
  const probe = createProbe(fixture, points, { falloffType: B.Light.FALLOFF_GLTF });
  const descriptors = Array.from({ length: 20 }, () => ({ type: 'point', position: createPoint(), range: 5 }));
  const lights = descriptors.map(({ position }) =>
    Object.assign(new B.PointLight('', new B.Vector3(...position), scene), { range: 5 }),
  );
  for (const light of lights) container.addLight(light);
  const expectExact = async () =>
    expectClose(
      await probe(),
      points.map((point) => computeIlluminance(descriptors, point, 'squared')[0]),
      1e-3,
    );
  await expectExact();
  await fixture.captureFrame();
  camera.position.x = -5;
  lights[0].position.x = descriptors[0].position[0] = 1;
  lights[19].includedOnlyMeshes.push(meshes[0]);
  descriptors.pop();
  await fixture.captureFrame();
  await expectExact();
  for (let i = 0; i < 9000; i++) descriptors.push({ type: 'point', position: createPoint(), range: 0.7 });
  for (const light of descriptors.slice(19)) container.getLightSet().add(light);
  await expectExact();
});

test('a compute shader sees shadows outside the view, and projection textures', {
  tags: ['minimal', 'compatibility'],
}, async () => {
  const fixture = await createShadowFixture();
  const { scene, camera, light, generator } = fixture;
  camera.setTarget(new B.Vector3(1, 30, 20));
  await fixture.captureFrame();
  // The first point is behind the sphere.
  const probe = createProbe(fixture, [
    [-2.7, 0.1, 0.5],
    [0, 0.1, 0],
  ]);
  const [shadowed, lit] = await probe();
  expect(shadowed).toBe(0);
  expect(lit).toBeGreaterThan(0.5);
  generator.darkness = 1;
  light.projectionTexture = B.RawTexture.CreateRGBATexture(Uint8Array.of(51, 0, 0, 255), 1, 1, scene);
  await fixture.captureFrame();
  const [unshadowed, tinted] = await probe();
  expect(unshadowed).toBeGreaterThan(0);
  expectClose([tinted], [0.2 * lit], 0.02);
});

test('a post-process that shades the floor matches a StandardMaterial', () =>
  expectSameShadows(
    function* ({ scene, camera, meshes, container, light }) {
      meshes[1].setEnabled(false);
      // Only the floor is drawn. The casters are in the render list, whatever their layers.
      for (const mesh of meshes.slice(2)) mesh.layerMask = 0;
      meshes[0].scaling.set(10, 1, 10);
      meshes[0].material.specularColor.setAll(0);
      if (container) {
        const reader = new PostProcessLightReader(container, { falloffType: B.Light.FALLOFF_STANDARD });
        const addLight = 'sum += light.illuminance * max(light.direction.y, 0.0);';
        B.ShaderStore.ShadersStoreWGSL.floorFragmentShader = `${reader.wgsl}
varying vUV: vec2f;
uniform toWorld: mat4x4f;
@fragment fn main(input: FragmentInputs) -> FragmentOutputs {
  let near = uniforms.toWorld * vec4f(2.0 * input.vUV - 1.0, 0.0, 1.0);
  let far = uniforms.toWorld * vec4f(2.0 * input.vUV - 1.0, 0.9, 1.0);
  let origin = near.xyz / near.w;
  let ray = far.xyz / far.w - origin;
  var sum = vec3f();
  ${reader.forEachLight('origin + ray * (0.05 - origin.y) / ray.y', addLight, { normal: 'vec3f(0.0, 1.0, 0.0)' })}
  fragmentOutputs.color = vec4f(sum, 1.0);
}`;
        const options = { uniforms: ['toWorld'], camera, shaderLanguage: B.ShaderLanguage.WGSL };
        new B.PostProcess('floor', 'floor', options).onApplyObservable.add((effect) => {
          reader.bind();
          effect.setMatrix('toWorld', B.Matrix.Invert(camera.getTransformationMatrix()));
        });
      }
      yield;
      meshes[2].position.x += 1;
      camera.position.x -= 2;
      yield;
      light.projectionTexture = createPatternTexture(scene);
      scene.markAllMaterialsAsDirty(B.Material.LightDirtyFlag);
    },
    { material: createStandardMaterial },
  ));

test('invalid arguments are reported', async () => {
  const { container, scene } = await createFixture();
  expect(() => new ComputeLightReader({})).toThrow(/container is .*expected this package's container/);
  expect(() => new ComputeLightReader(container, { group: 9 })).toThrow(/group is 9/);
  expect(() => new PostProcessLightReader(container, { falloffType: 7 })).toThrow(/falloffType is 7/);
  const reader = new PostProcessLightReader(container);
  expect(() => reader.forEachLight('p')).toThrow(/body is undefined/);
  scene.activeCamera = null;
  expect(() => reader.bind()).toThrow(/camera is null/);
});
