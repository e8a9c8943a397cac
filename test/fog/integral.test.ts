/** `clusteredIntegrateFog` against quadrature over every light. */
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LightEffects } from 'webgpu-clustered-lights/effects';
import { VolumeClusters, VolumeSet } from 'webgpu-clustered-lights/volumes';
import { mat4d, quatd, vec3d } from 'wgpu-matrix';
import { CasterDrawer } from '../../scenes/casters.js';
import { evaluatePhase } from '../../scenes/fog-reference.js';
import { GpuMesh } from '../../scenes/forward.js';
import { createBoxMesh } from '../../scenes/geometry.js';
import { createRandom } from '../../scenes/random.js';
import { intersectsBox } from '../effects/fixture.js';
import { createRgbaTexture, createTestDevice } from '../support/gpu.js';
import { createCamera, expectClose } from '../support/probe.js';
import { computeErrors, computeReference, createFogFixture, toFogLight } from './fixture.js';

const device = await createTestDevice();
const EYE = [0, 0, 0];

const createPoints = (random, count = 100) =>
  Array.from({ length: count }, () => vec3d.scale([random(-0.9, 0.9), random(-0.5, 0.5), -1], random(3, 60)));

function createLights(random, count, maxRange = 6) {
  return Array.from({ length: count }, (_, i) => {
    const outerConeAngle = random(0.1, Math.PI / 2);
    return {
      type: i % 2 ? 'spot' : 'point',
      position: [random(-20, 20), random(-10, 10), random(-50, 3)],
      direction: [random(-1, 1), random(-1, 1), random(-1, 1)],
      range: random(1, maxRange),
      intensity: random(1, 50),
      fogIntensity: i % 5 ? 1 : random(0, 3),
      spot: { outerConeAngle, innerConeAngle: outerConeAngle * random(0, 0.8) },
    };
  });
}

/** Expects the 95th percentile of the error to be below `tolerance`, and the maximum below four times that. */
function expectFog(actual, expected, tolerance = 0.02) {
  const errors = computeErrors(
    actual.map(([radiance]) => radiance),
    expected.map(({ radiance }) => radiance),
  );
  expect(Math.max(...expected.map(({ radiance }) => radiance))).toBeGreaterThan(0);
  expect(errors[Math.floor(0.95 * errors.length)]).toBeLessThan(tolerance);
  expect(errors.at(-1)).toBeLessThan(4 * tolerance);
  for (const [i, { transmittance }] of expected.entries())
    expect(Math.abs(actual[i][1] - transmittance)).toBeLessThan(0.01);
}

test('the reference and the shader match the closed form of a point light', async () => {
  const [density, intensity, range, h] = [1e-6, 1e6, 5, 0.7];
  const light = { type: 'point', position: [h, 0, -10], intensity, range };
  const antiderivative = (x) => Math.atan(x / h) / h - (h * h * x + x ** 3 / 3) / range ** 4;
  const expected =
    ((density * intensity) / (4 * Math.PI)) * (antiderivative(1) - antiderivative(-Math.sqrt(range ** 2 - h * h)));
  expectClose([computeReference([toFogLight(light)], EYE, [0, 0, -11], { density }).radiance], [expected], 1e-4);
  const [[radiance]] = await createFogFixture(device, [light], { density }).sampleFog([[0, 0, -11]]);
  expectClose([radiance], [expected], 5e-3);
});

test.each(['gltf', 'three', 'ogre'])('random lights and media match the reference, with the %s falloff', (falloff) =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 1e9 }), async (seed) => {
      const random = createRandom(seed);
      const lights = createLights(random, [20, 400][seed % 2], [30, 6][seed % 2]);
      const options = {
        density: 10 ** random(-3, -1),
        anisotropy: random(-0.5, 0.85),
        heightFalloff: seed % 3 ? random(0, 1) : 0,
        baseHeight: random(-5, 5),
      };
      const getDensity = ([, y]) =>
        options.density * Math.exp(-options.heightFalloff * Math.max(y - options.baseHeight, 0));
      const points = createPoints(random, 60);
      const fogLights = lights.map((light) => toFogLight(light, falloff));
      expectFog(
        await createFogFixture(device, lights, options, { falloff }).sampleFog(points),
        points.map((point) => computeReference(fogLights, EYE, point, { ...options, getDensity })),
      );
    }),
    { seed: 1, numRuns: 5 },
  ),
);

test('every grid gives the same fog, even one whose lists overflow', async () => {
  const random = createRandom(2);
  const [lights, points] = [createLights(random, 3000), createPoints(random, 300)];
  for (let i = 0; i < 300; i++)
    Object.assign(lights[i], { type: ['rect', 'disc', 'sphere'][i % 3], width: random(0.1, 4), height: 0.3 });
  const results = [];
  for (const options of [
    {},
    { tileSize: 256, depthSlices: 32 },
    { tileSize: 16, depthSlices: 512 },
    { maxListBytes: 20_000 },
  ])
    results.push(
      (await createFogFixture(device, lights, {}, {}, options).sampleFog(points)).map(([radiance]) => radiance),
    );
  for (const result of results.slice(1)) expect(computeErrors(result, results[0]).at(-1)).toBeLessThan(0.03);
});

test('a headlamp, a light without a range, and a light that contains the view are exact', async () => {
  const points = createPoints(createRandom(3));
  for (const light of [
    { type: 'spot', position: [0.2, -0.1, 0], range: 30, spot: { outerConeAngle: 0.6 } },
    { type: 'point', position: [3, 2, -20] },
    { type: 'point', position: [3, 2, -20], range: 1e5 },
  ]) {
    const expected = points.map((point) => computeReference([toFogLight(light)], EYE, point));
    expectFog(await createFogFixture(device, [light]).sampleFog(points), expected);
  }
  const atEye = await createFogFixture(device, [{ type: 'spot', position: EYE, range: 30 }]).sampleFog([
    [0, 0, -9],
    [1, 1, -9],
  ]);
  for (const [radiance] of atEye) expect(radiance > 0.01 && radiance < 1).toBe(true);
});

test('ambient and directional light match the closed form, and every setting can change', async () => {
  const sun = { type: 'directional', direction: [0, -0.6, 0.8], intensity: 3, fogIntensity: 2 };
  const { fog, sampleFog } = createFogFixture(device, [sun], {}, { ambient: [0.5, 0, 0] });
  Object.assign(fog, { density: 0.1, albedo: [0.5, 1, 1], anisotropy: 0.6, maxDistance: 20 });
  const transmittance = Math.exp(-2);
  const radiance = 0.5 * (1 - transmittance) * (0.5 / Math.PI + 6 * evaluatePhase(0.6, 0.8));
  expectClose((await sampleFog([[0, 0, -50]]))[0], [radiance, transmittance], 1e-4);
  Object.assign(fog, { up: [0, 0, -2], heightFalloff: 0.5, baseHeight: 4 });
  expectClose([(await sampleFog([[0, 0, -50]]))[0][1]], [Math.exp(-0.1 * (4 + 2))], 1e-3);
});

describe('with any camera', () => {
  const lights = createLights(createRandom(4), 200, 10);
  const fogLights = lights.map((light) => toFogLight(light));
  const points = createPoints(createRandom(5), 40);
  const mirror = mat4d.scaling([1, 1, -1]);
  const { projection } = createCamera();
  const CAMERAS = {
    'reversed and infinite': { projection: mat4d.perspectiveReverseZ(Math.PI / 3, 16 / 9, 0.1) },
    'left-handed': { view: mirror, projection: mat4d.multiply(projection, mirror) },
    scaled: { view: mat4d.uniformScaling(3) },
    'world-space': { view: mat4d.translation([5, 6, 7]), projection: mat4d.translate(projection, [-5, -6, -7]) },
    orthographic: { projection: mat4d.ortho(-60, 60, -35, 35, 0, 100) },
    'reversed orthographic': { projection: mat4d.ortho(-60, 60, -35, 35, 100, 0) },
  };
  test.each(Object.keys(CAMERAS))('%s', async (name) => {
    const options = { anisotropy: 0.5, heightFalloff: 0.1, reversedDepth: name.includes('reversed') };
    const getDensity = ([, y]) => 0.02 * Math.exp(-0.1 * Math.max(y, 0));
    const getOrigin = ([x, y]) => (name.includes('orthographic') ? [x, y, 0] : EYE);
    expectFog(
      await createFogFixture(device, lights, options).sampleFog(points, createCamera(CAMERAS[name])),
      points.map((point) => computeReference(fogLights, getOrigin(point), point, { ...options, getDensity })),
    );
  });
});

test.each([
  { type: 'rect', width: 3, height: 1 },
  { type: 'rect', width: 6, height: 0.1 },
  { type: 'disc', width: 2 },
])('a $type of width $width matches a grid of emitters', async (shape) => {
  const light = { ...shape, position: [0, 3, -12], direction: [0, -1, 0], up: [0, 0, -1] };
  const { width, height = width } = shape;
  const [columns, rows] = height < 0.5 ? [40, 1] : [16, 12];
  const emitters = Array.from({ length: columns * rows }, (_, i) => [
    ((i % columns) + 0.5) / columns - 0.5,
    (Math.floor(i / columns) + 0.5) / rows - 0.5,
  ])
    .filter(([u, v]) => shape.type === 'rect' || Math.hypot(u, v) < 0.5)
    .map(([u, v]) => ({
      position: [u * width, 3, -12 + v * height],
      range: Infinity,
      cone: { axis: [0, -1, 0], angle: Math.PI / 2 - 1e-4 },
      getIlluminance: (distance, cosine) => (cosine * width * height) / (columns * rows * distance ** 2),
    }));
  const random = createRandom(6);
  const points = Array.from({ length: 30 }, () => [random(-8, 8), random(-4, 3.5), -20]);
  const options = { anisotropy: 0.3 };
  // The shape is approximated by a spherical cap, which is least accurate beside a long strip.
  expectFog(
    await createFogFixture(device, [light], options).sampleFog(points),
    points.map((point) => computeReference(emitters, EYE, point, options)),
    0.25,
  );
});

test('any number of overlapping volumes add their density', async () => {
  const random = createRandom(7);
  const descriptors = Array.from({ length: 45 }, (_, i) => ({
    shape: ['box', 'sphere', 'cone'][i % 3],
    position: [random(-8, 8), random(-4, 4), random(-40, 0)],
    size: [random(2, 12), random(2, 12), random(1, 4)],
    rotation: [...quatd.normalize([random(-1, 1), random(-1, 1), random(-1, 1), 1])],
    radius: random(1, 6),
    angle: random(0.3, 2.5),
    fogDensity: i % 7 ? random(0, 0.05) : 0,
  }));
  const inverses = descriptors.map(({ rotation }) => quatd.inverse(rotation));
  const [offset, local] = [vec3d.create(), vec3d.create()];
  const contains = ({ shape, position, size, radius, angle }, index, point) => {
    const distance = vec3d.length(vec3d.subtract(point, position, offset));
    if (shape !== 'box') return distance < radius && (shape === 'sphere' || -offset[2] > distance * Math.cos(angle));
    return (
      distance < 9 && vec3d.transformQuat(offset, inverses[index], local).every((x, c) => Math.abs(x) < size[c] / 2)
    );
  };
  const getDensity = (point) =>
    descriptors.reduce((sum, volume, i) => sum + (contains(volume, i, point) ? volume.fogDensity : 0), 0);
  const set = new VolumeSet(device);
  for (const { rotation, ...fields } of descriptors)
    set.add({ ...fields, ...(fields.shape === 'box' && { rotation }) });
  const lights = createLights(random, 30, 30);
  const points = createPoints(random, 40).map(([x, y, z]) => [x / 3, y / 3, z]);
  const fogLights = lights.map((light) => toFogLight(light));
  expectFog(
    await createFogFixture(device, lights, { density: 0, volumes: new VolumeClusters(device, set) }).sampleFog(points),
    points.map((point) => computeReference(fogLights, EYE, point, { getDensity })),
    0.03,
  );
  set.destroy();
});

describe('with effects', () => {
  const createFixture = (light, boxes, getEffects, options) =>
    createFogFixture(device, [light], (fixture) => {
      const effects = new LightEffects(device, fixture.lights, { atlasSize: 2048 });
      effects.set(0, getEffects(effects));
      const drawer = boxes && new CasterDrawer(device, effects, new GpuMesh(device, createBoxMesh(boxes)));
      fixture.beforeEncode = (encoder, camera) => effects.encodeShadows(encoder, camera, drawer?.draw);
      return { effects, ...options };
    });
  const LIGHT = { position: [0, 5, -12], direction: [0, -1, 0], range: 15, intensity: 100 };
  const random = createRandom(8);
  const points = Array.from({ length: 60 }, () => [random(-5, 5), random(-6, 2), -25]);
  const expectTint = async (light, fixture, getTint, tolerance) =>
    expectFog(
      await fixture.sampleFog(points),
      points.map((point) => computeReference([toFogLight(light, 'gltf', getTint)], EYE, point)),
      tolerance,
    );

  test.each(['point', 'spot'])("a %s's shadow matches ray tracing", async (type) => {
    const [light, slab] = [
      { ...LIGHT, type },
      { min: [-9, 2, -12], max: [0.5, 2.1, -10] },
    ];
    const fixture = createFixture(light, [slab], () => ({ shadow: { resolution: 1024 } }), { effectSamples: 128 });
    await expectTint(light, fixture, (point) => Number(!intersectsBox(light.position, point, slab, 0)), 0.05);
  });

  test.each(['point', 'spot', 'rect'])('no light of a %s passes a thin wall', async (type) => {
    const light = { ...LIGHT, type, direction: [0, -1, 0.5] };
    const { sampleFog } = createFixture(light, [{ min: [-50, -50, -10.001], max: [50, 50, -10] }], () => ({
      shadow: true,
    }));
    const onWall = Array.from({ length: 500 }, () => [random(-5, 5), random(-5, 5), -10]);
    expect(Math.max(...(await sampleFog(onWall)).map(([radiance]) => radiance))).toBe(0);
    expect((await sampleFog([[0, 2, -12]]))[0][0]).toBeGreaterThan(1e-3);
  });

  test('a cookie tints the fog', async () => {
    const light = { ...LIGHT, type: 'spot' };
    const image = createRgbaTexture(device, 1, Uint8Array.of(51, 0, 0, 255));
    await expectTint(
      light,
      createFixture(light, null, (effects) => ({ cookie: effects.addCookie(image) })),
      () => 0.2,
      0.03,
    );
  });

  test.each([10, 120])('a profile that ends at %d° shapes a point light', async (degrees) => {
    const light = { ...LIGHT, type: 'point' };
    const profile = { type: 'C', verticalAngles: [0, degrees, 180], horizontalAngles: [0], candela: [[1, 0, 0]] };
    const getTint = (point) =>
      Math.max(1 - (vec3d.angle(vec3d.subtract(point, light.position), light.direction) * 180) / Math.PI / degrees, 0);
    await expectTint(
      light,
      createFixture(light, null, (effects) => ({ profile: effects.addProfile(profile) })),
      getTint,
      0.05,
    );
  });
});
