import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { LightEffects } from 'webgpu-clustered-lights/effects';
import { mat4d, vec3d } from 'wgpu-matrix';
import { CasterDrawer } from '../../scenes/casters.js';
import { GpuMesh } from '../../scenes/forward.js';
import { createBoxMesh } from '../../scenes/geometry.js';
import { createRandom } from '../../scenes/random.js';
import { Frustum } from '../../src/effects/shadows/frustum.js';
import { createTestDevice, submitCommands, trackDevice } from '../support/gpu.js';
import { buildLightLoop, createCamera, createLightFixture, runProbe } from '../support/probe.js';
import { getDepthInside } from '../support/reference.js';
import { createCasterFixture, createEffectsFixture, intersectsBox } from './fixture.js';

const device = await createTestDevice();
const compatibilityDevice = await createTestDevice({ compatibility: true });

const FLOOR = { min: [-300, -3, -300], max: [300, -2, 300] };
const BLOCK = { min: [-0.5, -2, -10.5], max: [0.5, 0, -9.5] };
const DOWNLIGHT = {
  type: 'spot',
  position: [0, 3, -10],
  direction: [0, -1, 0],
  range: 9,
  spot: { outerConeAngle: 0.7 },
};

const createShadowFixture = (descriptors, boxes, options, testDevice = device) =>
  createCasterFixture(testDevice, descriptors, boxes, options);

test.each([
  ['hard', device, false],
  ['soft', device, true],
  ['compatibility mode', compatibilityDevice, false],
])('spot and point shadows match ray casting, on the floor and above it (%s)', (_, testDevice, softShadows) =>
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e9 }), fc.boolean(), async (seed, mirrored) => {
      const random = createRandom(seed);
      const boxes = Array.from({ length: 8 }, () => {
        const min = [random(-4, 4), random(-2, 4), random(-15, -8)];
        return { min, max: min.map((x) => x + random(0.5, 1.5)) };
      });
      const outerConeAngle = random(0.3, Math.PI / 2);
      const direction = [random(-1, 1), -1, random(-1, 1)];
      const light = {
        type: seed % 2 ? 'point' : 'spot',
        position: [random(-2, 2), random(0, 2), -11],
        direction,
        range: 8,
        spot: { outerConeAngle },
      };
      fc.pre(
        !boxes.some((box) =>
          intersectsBox(
            light.position,
            light.position.map((x) => x + 1e-3),
            box,
            0.4,
          ),
        ),
      );
      const points = Array.from({ length: 1500 }, (_, i) => [
        random(-4, 4),
        i % 2 ? -2 : random(-2, 4),
        random(-15, -8),
      ]).filter((point) => getDepthInside(light, point) > 0.01);
      fc.pre(points.length > 20);
      const fixture = createShadowFixture([light], [FLOOR, ...boxes], { softShadows }, testDevice);
      const values = await fixture.sampleVisibility(points, {
        camera: createCamera({ view: mat4d.scaling([mirrored ? -1 : 1, 1, 1]) }),
      });
      // Points whose ray passes within 0.12 of a box's boundary are not checked.
      const mismatches = points.filter((point, i) => {
        const [isOccluded, isNearEdge] = [-0.12, 0.12].map((margin) =>
          boxes.some((box) => intersectsBox(light.position, point, box, margin)),
        );
        return isOccluded ? values[i] > 0.01 : !isNearEdge && values[i] < 0.99;
      });
      expect(mismatches).toEqual([]);
      fixture.effects.destroy();
    }),
    { seed: 1, numRuns: 10, endOnFailure: true },
  ),
);

test('grazing light causes no shadow acne, and a shadow starts at the base of its caster', async () => {
  const fixture = createShadowFixture(
    [{ ...DOWNLIGHT, position: [-12, -1, -10], direction: [1, -0.1, 0], range: 30, spot: { outerConeAngle: 0.3 } }],
    [FLOOR, BLOCK],
  );
  const unoccludedPoints = Array.from({ length: 500 }, (_, i) => [-7 + i / 80, -2, -10 + Math.sin(i) / 2]);
  expect(Math.min(...(await fixture.sampleVisibility(unoccludedPoints)))).toBe(1);
  expect(await fixture.sampleVisibility([[0.501, -2, -10]])).toEqual([0]);
});

test('shadow views are rendered only when they are visible and invalidated', async () => {
  const behindCamera = { ...DOWNLIGHT, position: [0, 3, 30] };
  const { sampleVisibility, getRenderedViewCount, lights, effects } = createShadowFixture(
    [DOWNLIGHT, { ...DOWNLIGHT, position: [8, 3, -20] }, behindCamera],
    [FLOOR, BLOCK],
  );
  const renderAndCount = async (overrides) => {
    expect(
      await sampleVisibility(
        [
          [0.6, -2, -10],
          [2, -2, -10],
        ],
        { id: 0, ...overrides },
      ),
    ).toEqual([0, 1]);
    return getRenderedViewCount();
  };
  expect([await renderAndCount(), await renderAndCount()]).toEqual([2, 0]);
  lights.update(1, { intensity: 5, color: [1, 0, 0] });
  expect(await renderAndCount()).toBe(0);
  lights.update(1, { position: [8, 3.5, -20] });
  expect(await renderAndCount()).toBe(1);
  effects.invalidateShadows([0, -1, -10], 1);
  expect(await renderAndCount()).toBe(1);
  effects.invalidateShadows([0, 100, 0], 1);
  expect(await renderAndCount({ camera: createCamera({ view: mat4d.translation([0, 0, -1]) }) })).toBe(0);
  await sampleVisibility([[0, 0, 30]], { camera: createCamera({ view: mat4d.rotationY(Math.PI) }) });
  expect(getRenderedViewCount()).toBe(1);
  effects.invalidateShadows();
  expect(await renderAndCount()).toBe(2);
});

test('cube faces outside the camera frustum are skipped', async () => {
  const { sampleVisibility, getRenderedViewCount } = createShadowFixture(
    [{ type: 'point', position: [0, 0, 4], range: 9 }],
    [FLOOR],
  );
  await sampleVisibility([[0, 0, -1]]);
  expect(getRenderedViewCount()).toBe(1);
});

test('tiles scale with screen size, never overlap, and shrink when the atlas is full', async () => {
  const descriptors = Array.from({ length: 900 }, (_, i) => ({
    ...DOWNLIGHT,
    type: i % 3 ? 'spot' : 'point',
    position: [0, 3, -10 - (i < 899 ? i / 200 : 200)],
  }));
  const fixture = createEffectsFixture(device, descriptors, { atlasSize: 2048 });
  const drawer = new CasterDrawer(
    device,
    fixture.effects,
    new GpuMesh(device, createBoxMesh([{ min: [-50, 1, -300], max: [50, 1.1, 0] }])),
  );
  const sizes = [];
  for (const ids of [[1, 899], fixture.ids]) {
    for (const id of ids) fixture.effects.set(id, { shadow: true });
    fixture.effects.invalidateShadows();
    const [total] = await fixture.sampleRedTints([[0, -2, -12]], { draw: drawer.draw });
    expect(total).toBe(ids.length === 2 ? 898 : 0);
    sizes.push([ids.length === 2 ? 1 : 2, 899].map((id) => fixture.views.find((view) => view.id === id).viewport.size));
    const cells = fixture.views.flatMap(({ viewport: { x, y, size } }) =>
      Array.from(
        { length: (size / 8) ** 2 },
        (_, i) => x / 8 + (i % (size / 8)) + 256 * (y / 8 + Math.floor(i / (size / 8))),
      ),
    );
    expect(new Set(cells).size).toBe(cells.length);
  }
  expect(sizes[0][0]).toBeGreaterThan(4 * sizes[0][1]);
  expect(sizes[1][0]).toBeLessThan(sizes[0][0]);
});

test("shadow.strength scales the shadow, and viewProjection maps the light's axis to the center", async () => {
  const fixture = createShadowFixture([DOWNLIGHT], [FLOOR, BLOCK]);
  fixture.effects.set(0, { shadow: { strength: 0.6, near: 0.5 } });
  expect((await fixture.sampleVisibility([[0.6, -2, -10]]))[0]).toBeCloseTo(0.4, 2);
  fixture.effects.invalidateShadows();
  const [view] = fixture.effects.encodeShadows(device.createCommandEncoder(), createCamera());
  expect([...vec3d.transformMat4([0, -2, -10], view.viewProjection)]).toEqual(
    [0, 0, 0.1].map((x) => expect.closeTo(x, 5)),
  );
});

test('encodeShadows loses no shadow when it throws', async () => {
  const { effects, sampleVisibility, getRenderedViewCount } = createShadowFixture([DOWNLIGHT], [FLOOR, BLOCK]);
  const bindEncodeShadows =
    (...rest) =>
    () =>
      effects.encodeShadows(device.createCommandEncoder(), ...rest);
  expect(() => effects.encodeShadows(undefined, createCamera())).toThrow(/encoder is undefined/);
  expect(bindEncodeShadows(undefined)).toThrow(/size is \[undefined, undefined\]/);
  expect(bindEncodeShadows(createCamera({ view: [1, 2, 3] }))).toThrow(/\[view, projection\] is \[\[1, 2, 3\]/);
  expect(bindEncodeShadows(createCamera({ view: Array(16).fill(NaN) }))).toThrow(/16 finite numbers/);
  expect(bindEncodeShadows(createCamera({ width: 0, projection: Array(16).fill(NaN) }))()).toEqual([]);
  expect(bindEncodeShadows(createCamera(), () => JSON.parse('{'))).toThrow(SyntaxError);
  expect(
    await sampleVisibility([
      [0.7, -2, -10],
      [2, -2, -10],
    ]),
  ).toEqual([0, 1]);
  expect(getRenderedViewCount()).toBe(1);
});

const OCCLUDED_AND_OPEN = [
  [0.6, -2, -10],
  [2, -2, -10],
];

test('an encoder that is never submitted, or submitted out of order, loses no shadow', async () => {
  const { effects, lights, sampleVisibility, draw, getRenderedViewCount } = createShadowFixture(
    [DOWNLIGHT],
    [FLOOR, BLOCK],
  );
  const sampleAfterConvergence = async () => {
    for (let frame = 0; frame < 3; frame++) await sampleVisibility(OCCLUDED_AND_OPEN);
    return [...(await sampleVisibility(OCCLUDED_AND_OPEN)), getRenderedViewCount()];
  };
  effects.encodeShadows(device.createCommandEncoder(), createCamera(), draw);
  expect(await sampleAfterConvergence()).toEqual([0, 1, 0]);

  lights.update(0, { position: [0, 3.1, -10] });
  const lateEncoder = device.createCommandEncoder();
  effects.encodeShadows(lateEncoder, createCamera());
  expect(await sampleAfterConvergence()).toEqual([0, 1, 0]);
  device.queue.submit([lateEncoder.finish()]);
  expect(await sampleAfterConvergence()).toEqual([0, 1, 0]);
});

test.each([
  ['a caster 4 cm from its light', 1, { min: [-0.01, 2.95, -10.01], max: [0.01, 2.96, -9.99] }],
  ['a scene in hundredths of a unit', 0.01, BLOCK],
  ['a scene in kilometers', 0.0002, BLOCK],
])('the default near plane does not clip %s', async (_, unit, caster) => {
  const scaleVector = (vector) => vector.map((x) => x * unit);
  const boxes = [FLOOR, caster].map(({ min, max }) => ({ min: scaleVector(min), max: scaleVector(max) }));
  const { sampleVisibility } = createShadowFixture(
    [{ ...DOWNLIGHT, position: scaleVector(DOWNLIGHT.position), range: 9 * unit }],
    boxes,
  );
  const camera = createCamera({ projection: mat4d.perspective(1, 16 / 9, unit, 100 * unit) });
  expect(await sampleVisibility(OCCLUDED_AND_OPEN.map(scaleVector), { camera })).toEqual([0, 1]);
});

describe('1,000 km from the origin', () => {
  const ORIGIN = [1e6, 0, -1e6];
  const offsetByOrigin = (vector) => vector.map((x, c) => x + ORIGIN[c]);
  const camera = createCamera({ view: mat4d.translation(ORIGIN.map((x) => -x)) });
  const floorPoints = Array.from({ length: 400 }, (_, i) => [(i % 20) / 5 - 2, -2, Math.floor(i / 20) / 5 - 12]);
  const createLight = (type, i) => ({
    ...DOWNLIGHT,
    type,
    position: offsetByOrigin([0.37 * i, 3.013, -10.4 + 0.29 * i]),
    direction: [-0.07 * i, -1, 0.03],
    spot: { outerConeAngle: 0.8 },
  });

  test.each(['spot', 'point'])('a %s light leaves an unoccluded floor lit and still casts shadows', async (type) => {
    for (let i = 0; i < 6; i++) {
      const occluder = { min: [2.5, 1, -9], max: [4, 1.5, -7] };
      const boxes = [FLOOR, occluder].map(({ min, max }) => ({ min: offsetByOrigin(min), max: offsetByOrigin(max) }));
      const light = createLight(type, i);
      const unoccludedPoints = floorPoints
        .map(offsetByOrigin)
        .filter((point) => !intersectsBox(light.position, point, boxes[1], 0.5));
      expect(
        Math.min(...(await createShadowFixture([light], boxes).sampleVisibility(unoccludedPoints, { camera }))),
      ).toBe(1);
    }
    const block = [FLOOR, BLOCK].map(({ min, max }) => ({ min: offsetByOrigin(min), max: offsetByOrigin(max) }));
    expect(
      await createShadowFixture([createLight(type, 0)], block).sampleVisibility([offsetByOrigin([0.3, -2, -10])], {
        camera,
      }),
    ).toEqual([0]);
  });

  test('with the origin option, a caster 2 cm above the floor casts a shadow', async () => {
    const { sampleVisibility } = createShadowFixture(
      [createLight('spot', 0)],
      [FLOOR, { min: [0.2, -1.99, -10.2], max: [0.8, -1.98, -9.8] }],
    );
    expect(
      await sampleVisibility(OCCLUDED_AND_OPEN.map(offsetByOrigin), { camera, options: { origin: ORIGIN } }),
    ).toEqual([0, 1]);
  });
});

test('a light moved by the GPU writer keeps the shadow camera of its last render', async () => {
  const { lights, sampleVisibility } = createShadowFixture([{ ...DOWNLIGHT, intensity: 0 }], [FLOOR, BLOCK]);
  const code = `${lights.writer.wgsl({ group: 0 })}
    @compute @workgroup_size(1) fn main() {
      clusteredSetPosition(0u, vec3f(1.5, 4.0, -10.0));
      clusteredSetColor(0u, vec3f(1.0), 1.0);
    }`;
  const layout = device.createPipelineLayout({ bindGroupLayouts: [lights.writer.bindGroupLayout] });
  const pipeline = device.createComputePipeline({ layout, compute: { module: device.createShaderModule({ code }) } });
  submitCommands(device, (encoder) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, lights.writer.bindGroup);
    pass.dispatchWorkgroups(1);
    pass.end();
  });
  expect(await sampleVisibility([...OCCLUDED_AND_OPEN, [-0.6, -2, -10], [-1.2, -2, -10]])).toEqual([0, 1, 0, 1]);
});

test('softness sets the penumbra angle without acne, and resolution sets the tile size', async () => {
  const slanted = { ...DOWNLIGHT, position: [-4, 3, -10], direction: [0.8, -1, 0], range: 12 };
  const fixture = createShadowFixture([slanted], [FLOOR, { min: [-3, 0.9, -10], max: [0, 1, -5] }]);
  // The caster's edge is in the plane z = -10, and `penumbraPoints` are 7.1 units from the light.
  const penumbraPoints = Array.from({ length: 200 }, (_, i) => [1, -2, -11 + i / 100]);
  const widths = [];
  for (const softness of [0, 0.03]) {
    fixture.effects.set(0, { shadow: { softness, resolution: 700 } });
    const values = await fixture.sampleVisibility(penumbraPoints);
    expect([Math.min(...values.slice(0, 60)), Math.max(...values.slice(140))]).toEqual([1, 0]);
    widths.push(values.filter((value) => value > 0.01 && value < 0.99).length / 100);
    if (softness === 0) expect(fixture.views[0].viewport.size).toBe(700);
  }
  expect(widths[0]).toBeLessThan(0.03);
  expect(widths[1] / (2 * 0.03 * 7.1)).toBeCloseTo(0.87, 0.6);
  expect(() => fixture.effects.set(0, { shadow: { softness: 3 } })).toThrow(/softness is 3/);
  expect(() => fixture.effects.set(0, { shadow: { mapSize: 3 } })).toThrow(/resolution/);
});

test.each([device, compatibilityDevice])(
  'the atlas grows as shadows are added and preserves its contents',
  async (testDevice) => {
    const fixture = createShadowFixture([DOWNLIGHT], [FLOOR, BLOCK], {}, testDevice);
    const { effects, lights, sampleVisibility } = fixture;
    const sizes = [[effects.shadowTexture.width, effects.shadowTexture.height]];
    for (let frame = 0; frame < 3; frame++) await sampleVisibility(OCCLUDED_AND_OPEN);
    effects.set(lights.add({ ...DOWNLIGHT, position: [0, 3, 30] }), { shadow: true });
    const { bindGroup, shadowTexture } = effects;
    expect([await sampleVisibility(OCCLUDED_AND_OPEN), fixture.getRenderedViewCount()]).toEqual([[0, 1], 0]);
    expect(effects.bindGroup).toBe(bindGroup);
    expect([...sizes, [shadowTexture.width, shadowTexture.height]]).toEqual([
      [512, 512],
      [1024, 512],
    ]);
    // The cookie atlas is one texel, and both formats have 4 bytes per texel.
    expect(effects.atlasBytes).toBe(4 * (1024 * 512 + 1));
  },
);

test.each([
  ['gltf', {}],
  ['three', { decay: 1.5 }],
  ['ogre', { attenuation: { linear: 0.5, quadratic: 0.2 } }],
])(
  "with a cutoff and the %s falloff, a shadow view's range equals the light's culling range",
  async (falloff, fields) => {
    const light = { type: 'point', position: [0, 0, -10], color: [0.2, 0.9, 0.1], intensity: 3, ...fields };
    const { lights, clusters } = createLightFixture(device, [light], { falloff, cutoff: 0.05 });
    const effects = new LightEffects(device, lights);
    effects.set(0, { shadow: true });
    const [{ range }] = submitCommands(device, (encoder) => effects.encodeShadows(encoder, createCamera()));
    const points = [0.999, 1.001].map((fraction) => [0, 0, -10 - fraction * range]);
    const counts = await runProbe(device, clusters, createCamera(), points, buildLightLoop('out[offset] += 1.0;'), 1);
    expect(counts.map(([count]) => count)).toEqual([1, 0]);
  },
);

describe('memory', () => {
  const getAtlasArea = ({ shadowTexture }) => shadowTexture.width * shadowTexture.height;
  const SHADOWED_AND_LIT = [
    [0, -2, -10],
    [2, -2, -10],
  ];

  test.each([
    ['at default limits', device],
    ['in compatibility mode', compatibilityDevice],
  ])(
    'the atlas shrinks when most shadows are removed, and the rest are not rendered again, %s',
    async (_, testDevice) => {
      const fixture = createShadowFixture(Array(16).fill(DOWNLIGHT), [FLOOR, BLOCK], {}, testDevice);
      for (const id of fixture.ids) fixture.effects.set(id, { shadow: { resolution: 512 } });
      for (let frame = 0; frame < 4; frame++) await fixture.sampleVisibility(SHADOWED_AND_LIT);
      expect(getAtlasArea(fixture.effects)).toBe(2048 ** 2);
      fixture.lights.removeMany(0, 14);
      expect(getAtlasArea(fixture.effects)).toBe(2 * 512 ** 2);
      expect(await fixture.sampleVisibility(SHADOWED_AND_LIT)).toEqual([0, 2]);
      expect(fixture.getRenderedViewCount()).toBe(0);
    },
  );

  test('removing the last shadow, cookie and profile frees their memory', async () => {
    const tracker = trackDevice(device);
    const fixture = createShadowFixture([{ ...DOWNLIGHT, type: 'point' }], [FLOOR], { atlasSize: undefined });
    const { effects } = fixture;
    const image = device.createTexture({
      size: [1024, 1024],
      format: 'r8unorm',
      usage: GPUTextureUsage.TEXTURE_BINDING,
    });
    const cookie = effects.addCookie(image);
    image.destroy();
    const [verticalAngles, horizontalAngles] = [180, 360].map((end) => Array.from({ length: end + 1 }, (_, i) => i));
    const candela = horizontalAngles.map((h) => verticalAngles.map((v) => 1 + (h % 360) * v));
    const profiles = Array.from({ length: 16 }, () =>
      effects.addProfile({ type: 'C', verticalAngles, horizontalAngles, candela }),
    );
    effects.set(0, { cookie, profile: profiles[0], shadow: { resolution: 1024 } });
    await fixture.sampleVisibility([[0, -2, -10]]);
    const [textureBytes, bufferBytes] = [tracker.textureBytes, tracker.liveBytes];
    fixture.lights.remove(0);
    effects.removeCookie(cookie);
    for (const profile of profiles) effects.removeProfile(profile);
    for (let frame = 0; frame < 24; frame++) await fixture.sampleVisibility([[0, -2, -10]]);
    tracker.stop();
    expect(textureBytes).toBeGreaterThan(32 * 2 ** 20);
    expect(tracker.textureBytes).toBeLessThan(1024);
    expect(tracker.liveBytes).toBeLessThan(bufferBytes - 3 * 2 ** 20);
  });

  test('a shadow toggled every frame rarely reallocates the atlas, which is eventually freed', async () => {
    const fixture = createShadowFixture([DOWNLIGHT], [FLOOR, BLOCK]);
    const textures = new Set();
    for (let frame = 0; frame < 100; frame++) {
      const isOn = frame < 20 && frame % 2 === 0;
      fixture.effects.set(0, { shadow: isOn && { resolution: 1024 } });
      expect(await fixture.sampleVisibility(SHADOWED_AND_LIT)).toEqual([Number(!isOn), 1]);
      textures.add(fixture.effects.shadowTexture);
    }
    expect([textures.size, getAtlasArea(fixture.effects)]).toEqual([4, 1]);
  });
});

test('invalidateShadows invalidates the views that intersect a sphere and tests only nearby shadows', async () => {
  const gridLights = Array.from({ length: 900 }, (_, i) => ({
    ...DOWNLIGHT,
    position: [20 * (i % 30), 3, -20 * Math.floor(i / 30)],
  }));
  const { effects } = createShadowFixture([...gridLights, { ...DOWNLIGHT, range: 0, position: [0, 500, 0] }], [FLOOR]);
  const camera = {
    ...createCamera(),
    view: mat4d.translation([-290, 0, -600]),
    projection: mat4d.perspective(2, 1, 1, 5000),
  };
  const encodeShadowIds = () =>
    submitCommands(device, (encoder) => effects.encodeShadows(encoder, camera)).map(({ id }) => id);
  while (encodeShadowIds().length > 0);
  const intersectsSpy = vi.spyOn(Frustum.prototype, 'intersects');
  const movedIds = Array.from({ length: 450 }, (_, i) => 2 * i);
  for (const id of movedIds) effects.invalidateShadows(gridLights[id].position.with(1, 0), 1, (light) => light !== 4);
  const testCount = intersectsSpy.mock.calls.length;
  intersectsSpy.mockRestore();
  expect(encodeShadowIds()).toEqual([...movedIds.filter((id) => id !== 4), 900]);
  // The first few calls scan all 900 shadows, and each later call tests only a few.
  expect(testCount).toBeLessThan(10_000);
});
