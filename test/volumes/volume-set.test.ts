import { expect, test } from 'vitest';
import { VOLUME_SHAPES, VolumeClusters, VolumeSet } from 'webgpu-clustered-lights/volumes';
import { mat4d, quatd } from 'wgpu-matrix';
import { createTestDevice, submitCommands } from '../support/gpu.js';
import {
  createCamera,
  createLightFixture,
  expectClose,
  POINT_LIGHT,
  recordProbe,
  recordWrites,
  runProbe,
  SAMPLE_POINT,
  SUM_RED_WGSL,
} from '../support/probe.js';
import { buildVolumeLoop, createVolumeFixture } from './fixture.js';

const device = await createTestDevice();
const BOX = { shape: 'box', position: SAMPLE_POINT };
const QUARTER_TURN_Z = [...quatd.fromAxisAngle([0, 0, 1], Math.PI / 2)];
const offsetSamplePoint = (x, y = 0, z = 0) => [SAMPLE_POINT[0] + x, SAMPLE_POINT[1] + y, SAMPLE_POINT[2] + z];

test('the default shapes are a unit cube, a unit sphere, and a cone along -Z with a 45° half angle', async () => {
  const { queryIds } = createVolumeFixture(
    device,
    ['box', 'sphere', 'cone'].map((shape) => ({ shape, position: SAMPLE_POINT })),
  );
  const points = [
    offsetSamplePoint(0.49, 0.49, 0.49),
    offsetSamplePoint(0.51),
    offsetSamplePoint(0.5, 0, -0.51),
    offsetSamplePoint(0.52, 0, -0.51),
    offsetSamplePoint(1.01),
  ];
  expect(await queryIds(points)).toEqual([[0, 1], [1], [1, 2], [1], []]);
});

test('update takes effect, and a removed id is reused', async () => {
  const { volumes, queryIds } = createVolumeFixture(device, [BOX, BOX, BOX]);
  volumes.remove(1);
  volumes.update(2, { size: [4, 1, 1], rotation: QUARTER_TURN_Z });
  expect(await queryIds([SAMPLE_POINT, offsetSamplePoint(0, 1.9), offsetSamplePoint(1.9)])).toEqual([[0, 2], [2], []]);
  expect(volumes.add({ shape: 'sphere', position: SAMPLE_POINT, radius: 2 })).toBe(1);
  volumes.update(0, { enabled: false });
  expect(await queryIds([SAMPLE_POINT, offsetSamplePoint(1.9)])).toEqual([[1, 2], [1]]);
});

test('a volume of zero thickness contains no point and does not affect other volumes', async () => {
  const volumeFields = [{ size: [1, 0, 1] }, { shape: 'sphere', radius: 0 }, {}];
  const { queryIds } = createVolumeFixture(
    device,
    volumeFields.map((fields) => ({ ...BOX, ...fields })),
  );
  expect(await queryIds([SAMPLE_POINT])).toEqual([[2]]);
});

test('addMany and removeMany handle 70,000 volumes', async () => {
  const { volumes, queryIds } = createVolumeFixture(device, []);
  const count = 70_000;
  const position = new Float32Array(3 * count).map((_, i) => [Math.floor(i / 3) % 7, 0, -10][i % 3]);
  const shape = new Uint8Array(count).map((_, i) => (i < 14 ? VOLUME_SHAPES.sphere : VOLUME_SHAPES.box));
  const firstId = volumes.addMany(count, { shape, position, size: [0.5, 0.5, 0.5], radius: 0.4 });
  const everySeventh = Array.from({ length: count / 7 }, (_, i) => firstId + 7 * i + 2);
  expect(await queryIds([offsetSamplePoint(2), offsetSamplePoint(2.3)], createCamera(), count)).toEqual([
    everySeventh,
    [2, 9],
  ]);
  volumes.removeMany(firstId + 10, count - 10);
  expect(await queryIds([offsetSamplePoint(2)])).toEqual([[2, 9]]);
});

test('the GPU writer sets every volume field, and a volume with an invalid field contains no point', async () => {
  const { volumes, queryIds } = createVolumeFixture(device, Array(6).fill({ shape: 'sphere', position: [0, 0, 50] }));
  const statements = `for (var id = 0u; id < 6u; id++) { clusteredSetVolumePosition(id, vec3f(${SAMPLE_POINT})); }
    clusteredSetVolumeShape(0, CLUSTERED_VOLUME_BOX);
    clusteredSetVolumeSize(0, vec3f(6, 1, 1));
    clusteredSetVolumeRotation(0, 3 * vec4f(${QUARTER_TURN_Z}));
    clusteredSetVolumeShape(1, CLUSTERED_VOLUME_CONE);
    clusteredSetVolumeDirection(1, vec3f(2, 0, 0));
    clusteredSetVolumeRadius(1, 3);
    clusteredSetVolumeAngle(1, 0.1);
    clusteredSetVolumeEnabled(2, false);
    clusteredSetVolumeRadius(3, nan);
    clusteredSetVolumePosition(4, vec3f(infinity));`;
  submitCommands(device, (encoder) => recordWrites(device, encoder, volumes, statements));
  const points = [offsetSamplePoint(0.1), offsetSamplePoint(0, 2.9), offsetSamplePoint(2.9), offsetSamplePoint(2, 0.3)];
  expect(await queryIds(points)).toEqual([[0, 1, 5], [0], [1], []]);
});

test.each([
  ['a small set', 20, {}],
  ['short lists', 300, {}],
  ['long lists', 4099, { tileSize: 4096 }],
  ['overflowed lists', 3001, { maxListBytes: 0 }],
])('order and layers apply from bulk calls and from the GPU, in %s', async (_, count, options) => {
  const { volumes, queryIds } = createVolumeFixture(device, [], options);
  const ids = Array.from({ length: count }, (_, id) => id);
  volumes.addMany(count, { shape: 'sphere', position: SAMPLE_POINT });
  const expectOrder = async (getOrder, getLayers) => {
    const expected = ids.filter((id) => getLayers(id) & 6).sort((a, b) => getOrder(a) - getOrder(b) || a - b);
    expect(await queryIds([SAMPLE_POINT], undefined, count, 6)).toEqual([expected]);
  };
  const statements = `for (var id = 0u; id < ${count}u; id++) {
    clusteredSetVolumeOrder(id, f32(id * 7919u % 101u) - 50.0);
    clusteredSetVolumeLayers(id, id % 5u);
  }`;
  submitCommands(device, (encoder) => recordWrites(device, encoder, volumes, statements));
  await expectOrder(
    (id) => ((id * 7919) % 101) - 50,
    (id) => id % 5,
  );
  volumes.updateMany(0, count, { order: ids.map((id) => -id), layers: ids.map((id) => id % 7) });
  await expectOrder(
    (id) => -id,
    (id) => id % 7,
  );
});

test('one compute shader writes two sets', async () => {
  const [decals, probes] = [0, 1].map(() => createVolumeFixture(device, [{ shape: 'box' }]));
  const code = `${decals.volumes.writer.wgsl()}${probes.volumes.writer.wgsl({ binding: 1, prefix: 'probe' })}
    @compute @workgroup_size(1) fn main() {
      clusteredSetVolumePosition(0, vec3f(${SAMPLE_POINT}));
      probeSetVolumePosition(0, vec3f(${offsetSamplePoint(3)}));
    }`;
  const pipeline = device.createComputePipeline({
    layout: 'auto',
    compute: { module: device.createShaderModule({ code }) },
  });
  const entries = [decals, probes].flatMap(({ volumes }, binding) => volumes.writer.bindGroupEntries(binding));
  submitCommands(device, (encoder) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
  });
  expect(await decals.queryIds([SAMPLE_POINT, offsetSamplePoint(3)])).toEqual([[0], []]);
  expect(await probes.queryIds([SAMPLE_POINT, offsetSamplePoint(3)])).toEqual([[], [0]]);
});

test("clusteredVolumeLocal and clusteredVolumeAxes return box-local coordinates and the box's axes", async () => {
  const { clusters } = createVolumeFixture(device, [{ ...BOX, size: [4, 2, 1], rotation: QUARTER_TURN_Z }]);
  const view = mat4d.scale(mat4d.rotationZ(Math.PI / 2), [3, 3, 3]);
  const body = `let local = clusteredVolumeLocal(id, position);
    let tangent = clusteredVolumeAxes(id)[0];
    for (var c = 0u; c < 3u; c++) { out[offset + c] = local[c]; out[offset + 3 + c] = tangent[c] + 2.0; }`;
  const [row] = await runProbe(
    device,
    clusters,
    createCamera({ view }),
    [offsetSamplePoint(0.8, 1, 0.1)],
    buildVolumeLoop(body),
    6,
  );
  expectClose(row, [0.25, -0.4, 0.1, 1, 2, 2], 1e-4);
});

test('one shader reads lights and two sets of volumes', async () => {
  const lightClusters = createLightFixture(device, [POINT_LIGHT]).clusters;
  const [decals, probes] = [
    [BOX, BOX],
    [BOX, BOX, BOX],
  ].map((descriptors) => createVolumeFixture(device, descriptors).clusters);
  const libraries = decals.wgsl({ group: 2 }) + probes.wgsl({ group: 3, prefix: 'probe' });
  const combinedClusters = {
    wgsl: (options) => lightClusters.wgsl(options) + libraries,
    bindGroupEntries: () => lightClusters.bindGroupEntries(),
  };
  const statements = `${SUM_RED_WGSL}
    { ${buildVolumeLoop('out[offset + 1] += 1.0;')} }
    { ${buildVolumeLoop('out[offset + 2] += 1.0;').replaceAll('clustered', 'probe')} }`;
  const readResults = submitCommands(device, (encoder) => {
    for (const clusters of [lightClusters, decals, probes]) clusters.encode(encoder, createCamera());
    return recordProbe(
      device,
      encoder,
      combinedClusters,
      [SAMPLE_POINT],
      statements,
      3,
      {},
      decals.bindGroupEntries(),
      probes.bindGroupEntries(),
    );
  });
  expectClose((await readResults())[0], [0.9375, 2, 3]);
});

test('readStats counts the visible volumes', async () => {
  const { clusters, queryIds } = createVolumeFixture(device, [BOX, BOX, { ...BOX, position: [0, 0, 50] }]);
  await queryIds([SAMPLE_POINT]);
  expect(await clusters.readStats()).toMatchObject({ visibleVolumes: 2, overflowedCells: 0 });
});

test.each([
  [{ shape: 'cube' }, /VolumeSet.add: shape is "cube".*"box"/],
  [{ position: SAMPLE_POINT }, /shape/],
  [{ ...BOX, size: [1, -1, 1] }, /size.*from 0/],
  [{ ...BOX, rotation: [0, 0, 0, 0] }, /rotation/],
  [{ ...BOX, rotation: [0, 1, 0] }, /rotation/],
  [{ ...BOX, halfExtents: [1, 1, 1] }, /halfExtents.*size/],
  [{ shape: 'box', matrix: mat4d.identity() }, /matrix.*position, size and rotation/],
  [{ shape: 'sphere', size: [2, 2, 2] }, /expected radius instead for a sphere/],
  [{ ...BOX, direction: [0, 1, 0] }, /expected rotation instead for a box/],
  [{ shape: 'cone', angle: 45 }, /radians/],
  [{ shape: 'cone', direction: [0, 0, 0] }, /direction/],
])('add rejects %j and allocates no id', (volume, message) => {
  const { volumes } = createVolumeFixture(device, []);
  expect(() => volumes.add(volume)).toThrow(message);
  expect(volumes.add(BOX)).toBe(0);
});

test('VolumeClusters rejects a LightSet, and VolumeSet rejects an invalid device', () => {
  const { lights } = createLightFixture(device, []);
  expect(() => new VolumeClusters(device, lights)).toThrow(/expected a VolumeSet/);
  expect(() => new VolumeSet({})).toThrow(/VolumeSet.*device/);
});
