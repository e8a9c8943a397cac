/** The images of `VolumetricFog.encode`. */
import { describe, expect, test } from 'vitest';
import { LightClusters, LightSet } from 'webgpu-clustered-lights';
import { LightEffects } from 'webgpu-clustered-lights/effects';
import { VolumetricFog } from 'webgpu-clustered-lights/fog';
import { VolumeClusters, VolumeSet } from 'webgpu-clustered-lights/volumes';
import { mat4d } from 'wgpu-matrix';
import { createTestDevice } from '../support/gpu.js';
import { createCamera } from '../support/probe.js';
import { computeErrors, computeReference, createFogFixture, getPixelPoint, toFogLight } from './fixture.js';

const device = await createTestDevice();
const compatibilityDevice = await createTestDevice({ compatibility: true });

const SIZE = { width: 203, height: 115 };
const camera = createCamera(SIZE);
const LAMP = { type: 'point', position: [1, 6, -20], intensity: 2000, range: 15 };
const sumRed = (image) => image.reduce((sum, value, i) => sum + (i % 4 ? 0 : value), 0);

describe.each([
  ['core', device],
  ['compatibility mode', compatibilityDevice],
])('in %s', (_, testDevice) => {
  // Bars one pixel wide, in front of the lamp's range.
  const getDistance = (x, y) => (x % 7 === 3 || y % 9 === 4 ? 4 : 40);
  const DISTANCE = 'select(40.0, 4.0, u32(pixel.x) % 7 == 3 || u32(pixel.y) % 9 == 4)';
  const reversed = { ...camera, projection: mat4d.perspectiveReverseZ(Math.PI / 3, SIZE.width / SIZE.height, 0.1) };

  test.each([
    { resolutionScale: 1 },
    { resolutionScale: 0.5, depthFormat: 'depth24plus-stencil8' },
    { resolutionScale: 0.5, view: reversed },
    { resolutionScale: 0.25, tolerance: 0.06 },
  ])(
    'thin objects have no halo, at resolution $resolutionScale',
    async ({ resolutionScale, view = camera, tolerance = 0.02, ...options }) => {
      const { renderFog } = createFogFixture(testDevice, [LAMP], { resolutionScale });
      const image = await renderFog(view, DISTANCE, { ...options, background: [0, 1, 0, 0.5] });
      const [actual, expected] = [[], []];
      for (let i = 0; i < SIZE.width * SIZE.height; i++) {
        const [x, y] = [i % SIZE.width, Math.floor(i / SIZE.width)];
        if (getDistance(x, y) === 4 && image[4 * i] > 1e-5)
          throw new Error(`pixel ${x}, ${y} has radiance ${image[4 * i]}; expected 0`);
        if (i % 97) continue;
        const { radiance, transmittance } = computeReference(
          [toFogLight(LAMP)],
          [0, 0, 0],
          getPixelPoint(view, x, y, getDistance(x, y)),
        );
        expect(image[4 * i + 1] - image[4 * i]).toBeCloseTo(transmittance, 1.7);
        expect(image[4 * i + 3]).toBe(0.5);
        actual.push(image[4 * i]);
        expected.push(radiance);
      }
      expect(computeErrors(actual, expected, 0.3)[Math.floor(0.95 * actual.length)]).toBeLessThan(tolerance);
    },
  );

  test('a pixel with multisampled depth gets the mean of its samples', async () => {
    const { renderFog } = createFogFixture(testDevice, [LAMP]);
    const whole = sumRed(await renderFog(camera, '40.0'));
    // Compatibility mode cannot multisample rgba16float.
    for (const colorSamples of testDevice === device ? [1, 4] : [1]) {
      const image = await renderFog(camera, 'select(4.0, 40.0, sample == 2)', { depthSamples: 4, colorSamples });
      expect(sumRed(image) / whole).toBeCloseTo(0.25, 2);
    }
  });

  test('effects and volumes fit in the default limits together', async () => {
    const set = new VolumeSet(testDevice);
    set.add({ shape: 'box', size: [999, 999, 999], fogDensity: 0.02 });
    const expected = await createFogFixture(testDevice, [LAMP]).renderFog(camera, '40.0');
    const volumes = new VolumeClusters(testDevice, set);
    const { renderFog } = createFogFixture(testDevice, [LAMP], ({ lights }) => ({
      density: 0,
      volumes,
      effects: new LightEffects(testDevice, lights),
    }));
    expect(sumRed(await renderFog(camera, '40.0')) / sumRed(expected)).toBeCloseTo(1, 2);
    set.destroy();
  });
});

test.each([
  ['horizontal', [1, 0, 0]],
  ['diagonal', [1, -0.4, -0.5]],
  ['vertical', [0.1, -1, 0]],
])('a %s beam a tenth of a texel wide keeps its energy as it moves', async (_, direction) => {
  const beam = { type: 'spot', direction, intensity: 1e11, range: 10, spot: { outerConeAngle: 0.004 } };
  const { lights, renderFog } = createFogFixture(
    device,
    [{ ...beam, position: [0, 0, 0] }],
    { density: 1e-4 },
    { falloff: { distance: 'return clusteredWindow(ray) / 100.0;' } },
  );
  const energies = [];
  for (let step = 0; step < 8; step++) {
    lights.update(0, { position: [-4 + 0.05 * step, 4 + 0.05 * step, -20] });
    energies.push(sumRed(await renderFog(camera, '40.0')));
  }
  // Sixteen times the resolution samples the beam densely.
  const fine = sumRed(await renderFog({ ...camera, width: 16 * SIZE.width, height: 16 * SIZE.height }, '40.0')) / 256;
  for (const energy of energies) expect(Math.abs(energy / fine - 1)).toBeLessThan(0.03);
});

test('a frame does not depend on earlier frames or sizes', async () => {
  const { lights, renderFog } = createFogFixture(device, [LAMP]);
  const first = await renderFog(camera, '40.0');
  lights.update(0, { position: [-5, 0, -9] });
  await renderFog(createCamera({ width: 300, height: 200 }), '30.0');
  lights.update(0, LAMP);
  expect(await renderFog(camera, '40.0')).toEqual(first);
});

test('the sky of an infinite projection is opaque', async () => {
  const { renderFog } = createFogFixture(device, [], {}, { ambient: [Math.PI, 0, 0] });
  for (const create of [mat4d.perspective, mat4d.perspectiveReverseZ]) {
    const view = { ...camera, projection: create(1, 2, 0.1, Infinity) };
    const image = await renderFog(view, '1e30', { background: [0, 1, 0, 1] });
    expect([...new Set(image.filter((_, i) => i % 4 < 2).map((value) => Math.round(100 * value)))]).toEqual([100, 0]);
  }
});

test('invalid input is reported by name', () => {
  const { lights, clusters, fog } = createFogFixture(device, [LAMP]);
  const create = (options) => () => new VolumetricFog(device, clusters, options);
  expect(() => new VolumetricFog(device, lights)).toThrow(/clusters is .*expected a LightClusters/);
  expect(create({ density: -1 })).toThrow(/density is -1/);
  expect(create({ color: [1, 1, 1] })).toThrow(/color is .*Use albedo/);
  expect(create({ resolutionScale: 0.3 })).toThrow(/resolutionScale is 0.3/);
  expect(create({ effects: new LightEffects(device, new LightSet(device)) })).toThrow(
    /effects is .*the clusters' LightSet/,
  );
  expect(create({ volumes: new LightClusters(device, lights) })).toThrow(/volumes is .*expected a VolumeClusters/);
  expect(() => Object.assign(fog, { anisotropy: 1 })).toThrow(/anisotropy is 1/);
  expect(fog.anisotropy).toBe(0);
  expect(() => lights.update(0, { fogIntensity: -1 })).toThrow(/fogIntensity is -1/);

  const { RENDER_ATTACHMENT, TEXTURE_BINDING } = GPUTextureUsage;
  const createTexture = (format, overrides) =>
    device.createTexture({ size: [4, 4], format, usage: RENDER_ATTACHMENT | TEXTURE_BINDING, ...overrides });
  const targets = { colorTexture: createTexture('rgba16float'), depthTexture: createTexture('depth24plus') };
  const encode = (overrides) => () => fog.encode(device.createCommandEncoder(), { ...targets, ...overrides });
  expect(encode({ colorTexture: targets.colorTexture.createView() })).toThrow(/colorTexture is .*not a view/);
  expect(encode({ colorTexture: createTexture('rgba32float') })).toThrow(/colorTexture.format is "rgba32float"/);
  expect(encode({ depthTexture: createTexture('depth24plus', { usage: RENDER_ATTACHMENT }) })).toThrow(
    /depthTexture.usage/,
  );
  expect(encode({ depthTexture: createTexture('depth24plus', { size: [2, 2] }) })).toThrow(
    /size of colorTexture is \[4, 4\]/,
  );
  expect(encode()).toThrow(/call clusters.encode first/);
  fog.destroy();
  expect(encode()).toThrow(/has been destroyed/);
});
