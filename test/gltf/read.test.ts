import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NodeIO } from '@gltf-transform/core';
import { KHRLightsPunctual, KHRNodeVisibility } from '@gltf-transform/extensions';
import * as fc from 'fast-check';
import { Matrix4, Object3D, Vector3 } from 'three/webgpu';
import { describe, expect, test } from 'vitest';
import { GltfError, readAnimatedGltfLights, readGltfLights } from 'webgpu-clustered-lights/gltf';
import { createGltf, createLightNode, encodeGlb, encodeJson } from './files.js';

const closeToAll = (values) => values.map((value) => expect.closeTo(value, 5));
const POINT = { type: 'point' };

test('readGltfLights applies defaults, reads names, and returns one light per referencing node', async () => {
  const lights = [
    { type: 'spot', name: '<b>lamp', spot: { innerConeAngle: 0.1 } },
    { type: 'directional', range: 5 },
  ];
  const nodes = [createLightNode(0, { name: 'a' }), createLightNode(1), createLightNode(0, { translation: [1, 2, 3] })];
  const common = {
    extension: 'KHR_lights_punctual',
    position: [0, 0, 0],
    direction: [0, 0, -1],
    up: [0, 1, 0],
    color: [1, 1, 1],
    intensity: 1,
  };
  const spot = { ...common, type: 'spot', name: '<b>lamp', spot: { innerConeAngle: 0.1, outerConeAngle: Math.PI / 4 } };
  expect(await readGltfLights(encodeJson(createGltf(lights, nodes)))).toEqual([
    { ...spot, node: 0, nodeName: 'a' },
    { ...common, type: 'directional', name: '', node: 1, nodeName: '' },
    { ...spot, position: [1, 2, 3], node: 2, nodeName: '' },
  ]);
});

test('node scale affects position and direction but not range or intensity', async () => {
  const rotated = { rotation: [0, Math.sin(Math.PI / 8), 0, Math.cos(Math.PI / 8)] };
  const parents = [
    [3, 3, 3],
    [2, 1, 1],
    [1, 1, -1],
    [0, 0, 0],
  ].map((scale, i) => ({ scale, children: [4 + i] }));
  const nodes = [
    ...parents,
    createLightNode(0, { translation: [0, 0, -3] }),
    createLightNode(0, rotated),
    createLightNode(0),
    createLightNode(0, rotated),
  ];
  expect(await readGltfLights(createGltf([{ type: 'spot', range: 2, intensity: 5 }], nodes))).toMatchObject([
    { position: [0, 0, -9], range: 2, intensity: 5 },
    { direction: closeToAll([-0.894427, 0, -0.447214]) },
    { direction: [0, 0, 1] },
    { direction: closeToAll([-Math.SQRT1_2, 0, -Math.SQRT1_2]) },
  ]);
});

const ROLL = [0, 0, Math.SQRT1_2, Math.SQRT1_2];
const fromColumns = (x, y, z) => ({ matrix: [...x, 0, ...y, 0, ...z, 0, 0, 0, 0, 1] });
test.each([
  ['a roll of 90°', { rotation: ROLL }, [-1, 0, 0]],
  ['a mirrored Y', { rotation: ROLL, scale: [1, -2, 1] }, [1, 0, 0]],
  ['a mirrored X', { rotation: ROLL, scale: [-2, 1, 1] }, [-1, 0, 0]],
  ['a tiny scale', { rotation: ROLL, scale: [1e-200, 1e-200, 1e-200] }, [-1, 0, 0]],
  ['a Y scale of 0', { rotation: ROLL, scale: [1, 0, 1] }, [-1, 0, 0]],
  ['a scale of 0', { rotation: ROLL, scale: [0, 0, 0] }, [-1, 0, 0]],
  ['a shear', fromColumns([1, 0, 0], [3, 4, 9], [0, 0, 1]), [0.6, 0.8, 0]],
  ['a matrix with parallel Y and Z axes', fromColumns([0, 1, 0], [0, 0, 2], [0, 0, 1]), [-1, 0, 0]],
  ['a matrix with only a Z axis', fromColumns([0, 0, 0], [0, 0, 0], [1, 0, 0]), [0, 1, 0]],
  ['a matrix with a zero Z axis', fromColumns([1, 0, 0], [0, 0, -1], [0, 0, 0]), [0, 0, -1]],
  ['a matrix of zeros', fromColumns([0, 0, 0], [0, 0, 0], [0, 0, 0]), [0, 1, 0]],
])('up is a unit vector perpendicular to direction under %s', async (_, parent, up) => {
  const [light] = await readGltfLights(createGltf([POINT], [{ ...parent, children: [1] }, createLightNode(0)]));
  expect(light.up).toEqual(closeToAll(up));
  expect(new Vector3(...light.direction).cross(new Vector3(...light.up)).length()).toBeCloseTo(1, 9);
});

test("any transform hierarchy matches three.js's scene graph", () => {
  const numberArbitrary = fc.integer({ min: -300, max: 300 }).map((x) => x / 100 || 1);
  const vectorArbitrary = (length) => fc.array(numberArbitrary, { minLength: length, maxLength: length });
  const nodeArbitrary = fc.record({
    parent: fc.nat(),
    position: vectorArbitrary(3),
    quaternion: vectorArbitrary(4),
    scale: vectorArbitrary(3),
    asMatrix: fc.boolean(),
  });
  const property = fc.property(fc.array(nodeArbitrary, { minLength: 1, maxLength: 8 }), async (transforms) => {
    const objects = transforms.map(() => new Object3D());
    const nodes = transforms.map(({ position, quaternion, scale, asMatrix }, i) => {
      const object = objects[i];
      object.position.fromArray(position);
      object.scale.fromArray(scale);
      const rotation = object.quaternion.fromArray(quaternion).normalize().toArray();
      const { elements: matrix } = new Matrix4().compose(object.position, object.quaternion, object.scale);
      return createLightNode(0, {
        children: [],
        ...(asMatrix ? { matrix } : { translation: position, rotation, scale }),
      });
    });
    for (let i = 1; i < transforms.length; i++) {
      nodes[transforms[i].parent % i].children.push(i);
      objects[transforms[i].parent % i].add(objects[i]);
    }
    objects[0].updateMatrixWorld();
    const lights = await readGltfLights(createGltf([POINT], nodes));
    expect(lights).toHaveLength(transforms.length);
    for (const { node: index, position, direction, up } of lights) {
      expect(position).toEqual(closeToAll(objects[index].getWorldPosition(new Vector3()).toArray()));
      expect(direction).toEqual(
        closeToAll(new Vector3(0, 0, -1).transformDirection(objects[index].matrixWorld).toArray()),
      );
      const y = new Vector3(0, 1, 0).transformDirection(objects[index].matrixWorld);
      expect(up).toEqual(
        closeToAll(
          y
            .projectOnPlane(new Vector3(...direction))
            .normalize()
            .toArray(),
        ),
      );
    }
  });
  return fc.assert(property, { seed: 1 });
});

test("KHR_node_visibility hides a node's descendants", async () => {
  const hidden = { extensions: { KHR_node_visibility: { visible: false } }, children: [1] };
  expect(await readGltfLights(createGltf([POINT], [hidden, createLightNode(0), createLightNode(0)]))).toMatchObject([
    { node: 2 },
  ]);
});

test('the scene option selects a scene by index or name', async () => {
  const json = createGltf([POINT], [createLightNode(0), createLightNode(0)], {
    scene: 1,
    scenes: [{ name: 'day', nodes: [0, 0] }, { nodes: [1] }],
  });
  expect(await readGltfLights(json)).toMatchObject([{ node: 1 }]);
  for (const scene of [0, 'day']) expect(await readGltfLights(json, { scene })).toMatchObject([{ node: 0 }]);
  await expect(readGltfLights(json, { scene: 'night' })).rejects.toThrow(/scene is "night"; .*which has 0 "day", 1 ""/);
  expect(await readGltfLights({ asset: { version: '2.0' } })).toEqual([]);
});

test('every source type gives the same lights, with missing buffers and required compression extensions', async () => {
  const hidden = createLightNode(0);
  hidden.extensions.KHR_node_visibility = { visible: false };
  const extensionsUsed = ['KHR_lights_punctual', 'KHR_node_visibility'];
  const baseJson = createGltf(
    [{ type: 'spot', name: 'é', range: 3, spot: {} }],
    [createLightNode(0, { translation: [1, 2, 3] }), hidden],
    { extensionsUsed },
  );
  const json = {
    ...baseJson,
    extensionsRequired: ['KHR_draco_mesh_compression', 'EXT_meshopt_compression', 'KHR_texture_basisu'],
    buffers: [{ uri: 'absent.bin', byteLength: 8 }],
    images: [{ uri: 'absent.ktx2' }],
  };
  const glb = encodeGlb(json);
  const document = await new NodeIO()
    .registerExtensions([KHRLightsPunctual, KHRNodeVisibility])
    .readJSON({ json: baseJson, resources: {} });
  const expected = await readGltfLights(json);
  expect(expected).toMatchObject([{ name: 'é', position: [1, 2, 3] }]);
  const withByteOrderMark = Buffer.from(`\uFEFF${JSON.stringify(json, null, 2).replaceAll('\n', '\r\n')}`);
  const unaligned = Buffer.concat([Buffer.alloc(1), glb]).subarray(1);
  for (const source of [
    encodeJson(json).buffer,
    JSON.stringify(json),
    withByteOrderMark,
    withByteOrderMark.toString(),
    glb,
    unaligned,
    { json, resources: {} },
    document,
  ]) {
    expect(await readGltfLights(source)).toEqual(expected);
  }
});

test('common exporter errors are tolerated', async () => {
  const createSpot = (innerConeAngle, outerConeAngle) => ({ type: 'spot', spot: { innerConeAngle, outerConeAngle } });
  const definitions = [
    { ...POINT, range: 0, color: [2, 1, 1] },
    createSpot(0.5, 0.5),
    createSpot(1.5707964, 1.5707964),
    { type: 'spot' },
  ];
  const lights = await readGltfLights(
    createGltf(
      [...definitions, { type: 'unused' }],
      definitions.map((_, i) => createLightNode(i)),
    ),
  );
  expect(lights[0]).not.toHaveProperty('range');
  expect(lights.slice(1).map((light) => Object.values(light.spot))).toEqual([
    [0.5, 0.5],
    [Math.PI / 2, Math.PI / 2],
    [0, Math.PI / 4],
  ]);
});

test('trailing bytes in a .glb and invalid images are ignored', async () => {
  const json = createGltf([POINT], [createLightNode(0)]);
  const images = [{ uri: 'data:image/png' }, { uri: 7 }, null];
  const withoutBinary = encodeGlb(json).subarray(0, -8);
  withoutBinary.writeUInt32LE(withoutBinary.length, 8);
  for (const bytes of [
    Uint8Array.of(...withoutBinary, 0, 0, 0),
    encodeJson({ ...json, images }),
    encodeGlb({ ...json, images }),
  ])
    expect(await readGltfLights(bytes)).toHaveLength(1);
});

test('a .glb whose JSON chunk is padded with zero bytes is accepted', async () => {
  const glb = encodeGlb(createGltf([POINT], [createLightNode(0)], { extras: 'padding' }));
  const end = 20 + glb.readUInt32LE(12);
  glb.fill(0, glb.indexOf(',"extras"'), end).write('}', glb.indexOf(0, 20));
  expect(await readGltfLights(glb)).toHaveLength(1);
});

describe("an invalid file throws a GltfError with the error's location", () => {
  const validGlb = encodeGlb(createGltf([POINT], [createLightNode(0)]), new Uint8Array(64));
  const LIGHT_POINTER = '/extensions/KHR_lights_punctual/lights/0';
  const createFileWithLight = (light) => createGltf([light], [createLightNode(0)]);
  /** Creates a .glb of `length` bytes that consists of a header and one JSON chunk. */
  const createGlbOfLength = (length) => {
    const words = new Uint32Array(Math.ceil(length / 4));
    words.set([validGlb.readUInt32LE(0), 2, length, length - 20, validGlb.readUInt32LE(16)]);
    return new Uint8Array(words.buffer, 0, length).fill(0x20, -1);
  };
  const chain = Array.from({ length: 10_001 }, (_, i) => ({ children: i < 10_000 ? [i + 1] : [] }));
  test.each([
    ['a truncated .glb', validGlb.subarray(0, -8), /truncated at byte \d+ of \d+/],
    ['a .glb truncated in its header', validGlb.subarray(0, 6), /truncated at byte 6/],
    [
      'a truncated .gltf',
      encodeJson(createFileWithLight(POINT)).subarray(0, 50),
      /has 50 bytes; expected a complete UTF-8 .gltf.*position 50/,
    ],
    ['an empty file', new Uint8Array(0), /has 0 bytes/],
    ['JSON that is not glTF', encodeJson({ name: 'package' }), '/asset/version: value is missing'],
    ['glTF 1', { asset: { version: '1.0' } }, '/asset/version: value is "1.0"'],
    ['a cycle', createGltf([], [{ children: [1] }, { children: [0] }]), /\/nodes\/\d: the node is its own ancestor/],
    [
      'a cycle below a root',
      createGltf([], [{ children: [1] }, { children: [2] }, { children: [1] }]),
      /\/nodes\/2\/children\/0: value is 1;.*cycle/,
    ],
    [
      'a hierarchy over the depth limit',
      createGltf([], chain),
      '/nodes/10000: node depth is 10001; expected at most 10000',
    ],
    [
      'too many nodes',
      { ...createFileWithLight(POINT), nodes: Array(2_000_001) },
      '/nodes: value is 2000001 values; expected at most',
    ],
    ['a .glb over the size limit', createGlbOfLength(2 ** 30 + 1), 'expected at most 1 GiB'],
    [
      'a .gltf over the size limit',
      new Uint8Array(600 * 2 ** 20),
      /JSON has 629145600 bytes; expected at most 536870888.*Export a .glb/,
    ],
    [
      'a JSON chunk over the size limit',
      createGlbOfLength(600 * 2 ** 20),
      /JSON has 629145580 bytes; expected at most 536870888/,
    ],
    ['a .glb with no JSON', Buffer.from(validGlb).fill(0, 16, 20), 'expected a JSON chunk first'],
    ['truncated text', '{"asset":', 'the text has 9 characters; expected a complete .gltf'],
    [
      'a missing light',
      createGltf([POINT], [createLightNode(1)]),
      '/nodes/0/extensions/KHR_lights_punctual/light: value is 1',
    ],
    ['a missing node', { ...createFileWithLight(POINT), scenes: [{ nodes: [4] }] }, '/scenes/0/nodes/0: value is 4'],
    [
      'a short vector',
      createGltf([POINT], [createLightNode(0, { translation: [1, 2] })]),
      '/nodes/0/translation: value is [1, 2]',
    ],
    [
      'a position beyond f32',
      createGltf([POINT], [createLightNode(0, { translation: [1e300, 0, 0] })]),
      '/nodes/0: the world transform',
    ],
    ['no type', createFileWithLight({}), `${LIGHT_POINTER}/type: value is missing`],
    ['an unknown type in use', createFileWithLight({ type: 'disc' }), `${LIGHT_POINTER}/type: value is "disc"`],
    [
      'a string for a number',
      createFileWithLight({ ...POINT, range: 'inf' }),
      `${LIGHT_POINTER}/range: value is "inf"`,
    ],
    [
      'a negative intensity',
      createFileWithLight({ ...POINT, intensity: -1 }),
      `${LIGHT_POINTER}/intensity: value is -1`,
    ],
    [
      'an angle in degrees',
      createFileWithLight({ type: 'spot', spot: { outerConeAngle: 120 } }),
      `${LIGHT_POINTER}/spot/outerConeAngle: value is 120`,
    ],
    [
      'innerConeAngle above outerConeAngle',
      createFileWithLight({ type: 'spot', spot: { innerConeAngle: 0.2, outerConeAngle: 0.1 } }),
      `${LIGHT_POINTER}/spot/innerConeAngle`,
    ],
  ])('%s', async (_, source, message) => {
    const promise = readGltfLights(source);
    await expect(promise).rejects.toThrow(message);
    await expect(promise).rejects.toBeInstanceOf(GltfError);
  });

  test('any value at any JSON path yields lights or a GltfError', () => {
    const json = createGltf(
      [{ type: 'spot', color: [1, 1, 1], range: 1, spot: { outerConeAngle: 1 } }],
      [{ children: [1], scale: [1, 1, 1] }, createLightNode(0)],
      { scene: 0 },
    );
    const listPaths = (value) =>
      typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[key], ...listPaths(value[key]).map((rest) => [key, ...rest])])
        : [];
    const property = fc.property(
      fc.constantFrom(...listPaths(json)),
      fc.jsonValue({ maxDepth: 2 }),
      async (path, value) => {
        const corrupted = structuredClone(json);
        path.slice(0, -1).reduce((object, key) => object[key], corrupted)[path.at(-1)] = value;
        const outcome = await readGltfLights(encodeJson(corrupted)).catch((error) => error);
        expect(Array.isArray(outcome) || outcome instanceof GltfError).toBe(true);
      },
    );
    return fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});

test('a .gltf at the size limit is read, as is a string whose UTF-8 size exceeds the limit', async () => {
  const json = JSON.stringify(createGltf([POINT], [createLightNode(0)]));
  const largest = Buffer.alloc(2 ** 29 - 24, ' ');
  largest.write(json);
  expect(await readGltfLights(largest)).toHaveLength(1);
  expect(await readGltfLights(`{"extras":"${'é'.repeat(2 ** 28)}",${json.slice(1)}`)).toHaveLength(1);
});

test('100,000 light nodes are read', async () => {
  const nodes = Array.from({ length: 100_000 }, (_, i) => createLightNode(0, { translation: [i, 0, 0] }));
  const lights = await readGltfLights(encodeJson(createGltf([POINT], nodes)));
  expect([lights.length, lights[99_999].position[0]]).toEqual([100_000, 99_999]);
});

// Public sample files, tested only if ../shared/data/gltf exists beside the checkout.
const SAMPLE_DIRECTORY = join(import.meta.dirname, '../../../shared/data/gltf');
const LIGHT_COUNTS = {
  'lights.glb': 20,
  'BistroExteriorFakeGI.gltf': 7,
  'Cubes.glb': 1,
  '24_animation_pointer.gltf': 4,
  'Lights.glb': 4,
  'geometry-camera-light.glb': 2,
  'PointLightIntensityTest.gltf': 8,
  'DirectionalLight.gltf': 1,
  'LightVisibility.gltf': 2,
  'LightsPunctualLamp.gltf': 5,
};
const INVALID_SAMPLES = /light-invalid|empty_light_object|spot_invalid_angles|node.empty_object|unresolved/;
const samples = existsSync(SAMPLE_DIRECTORY)
  ? readdirSync(SAMPLE_DIRECTORY, { recursive: true }).filter((file) => /\.(gltf|glb)$/.test(file))
  : [];

for (const file of samples) {
  test(`the sample ${file} gives the expected lights or error`, async () => {
    const bytes = readFileSync(join(SAMPLE_DIRECTORY, file));
    if (INVALID_SAMPLES.test(file)) return expect(readGltfLights(bytes)).rejects.toThrow(/^glTF \/\w+/);
    expect(await readGltfLights(bytes)).toHaveLength(LIGHT_COUNTS[file.split(/[\\/]/).at(-1)] ?? 0);
    if (!file.includes('animation_pointer')) return;
    const animated = await readAnimatedGltfLights(bytes, {
      resources: (uri) => readFileSync(join(SAMPLE_DIRECTORY, dirname(file), uri)),
    });
    for (const field of ['color', 'intensity', 'range', 'spot']) {
      const values = [0.3, 1.1, 2.7].map((time) => JSON.stringify(animated.sample(time).map((light) => light[field])));
      expect(new Set(values).size, field).toBeGreaterThan(1);
    }
  });
}

test.each(['KHR_lights_ies', 'KHR_lights_area'])(
  'a file with %s in extensionsRequired is rejected, and with it only in extensionsUsed is read',
  async (name) => {
    const file = createGltf([POINT], [createLightNode(0)], { extensionsUsed: [name] });
    expect(await readGltfLights(file)).toHaveLength(1);
    for (const read of [readGltfLights, readAnimatedGltfLights]) {
      const promise = read({ ...file, extensionsRequired: ['KHR_draco_mesh_compression', name] });
      await expect(promise).rejects.toThrow(GltfError);
      await expect(promise).rejects.toThrow(`/extensionsRequired/1: value is "${name}"`);
    }
  },
);
