/** EXT_lights_area and EXT_lights_ies. */
import { expect, test } from 'vitest';
import { addGltfLights, GltfError, readAnimatedGltfLights, readGltfLights } from 'webgpu-clustered-lights/gltf';
import { createEffectsFixture } from '../effects/fixture.js';
import { computeAsymmetricCandela, createIesText, createRange } from '../effects/ies-files.js';
import { createTestDevice } from '../support/gpu.js';
import { expectClose } from '../support/probe.js';
import { addAnimation, createGltf, encodeGlb } from './files.js';

const device = await createTestDevice();

const angles = { vertical: createRange(0, 180, 15), horizontal: createRange(0, 360, 15) };
const IES_BYTES = new TextEncoder().encode(createIesText({ ...angles, candela: computeAsymmetricCandela }));

const createFile = ({ area = [], profiles = [] }, nodes, overrides) =>
  createGltf([], nodes, {
    extensionsRequired: ['EXT_lights_area', 'EXT_lights_ies'],
    extensions: {
      KHR_lights_punctual: { lights: [{ type: 'point' }] },
      EXT_lights_area: { lights: area },
      EXT_lights_ies: { lights: profiles },
    },
    ...overrides,
  });
const createAreaNode = (light, overrides) => ({ extensions: { EXT_lights_area: { light } }, ...overrides });
const createIesNode = (instance, overrides) => ({ extensions: { EXT_lights_ies: instance }, ...overrides });

test("an area light's size is its height or diameter, and scales with its node", async () => {
  const area = [
    { type: 'rect', name: 'panel', size: 2, rect: { aspect: 1.5 }, intensity: 300, color: [1, 0.5, 0] },
    { type: 'disk', size: 3 },
    { type: 'rect' },
  ];
  const nodes = [createAreaNode(0, { scale: [2, 3, 7] }), createAreaNode(1, { scale: [1, 4, 1] }), createAreaNode(2)];
  expect(await readGltfLights(createFile({ area }, nodes))).toMatchObject([
    { type: 'rect', name: 'panel', width: 6, height: 6, intensity: 300, color: [1, 0.5, 0], direction: [0, 0, -1] },
    { type: 'disc', width: 6, intensity: 1 },
    { type: 'rect', width: 1, height: 1, up: [0, 1, 0] },
  ]);
});

test('a profile is read from a file, a data URI or a buffer view, and only if the scene uses it', async () => {
  const profiles = [
    { uri: 'a%20lamp.ies', name: 'lamp' },
    { uri: `data:application/x-ies-lm-63;base64,${Buffer.from(IES_BYTES).toString('base64')}` },
    { bufferView: 0, mimeType: 'application/x-ies-lm-63' },
    { uri: 'unused.ies' },
  ];
  const nodes = [{ light: 0, multiplier: 2, color: [3, 0.5, 0] }, { light: 1 }, { light: 2 }, { light: 0 }].map(
    (instance) => createIesNode(instance),
  );
  const { length: byteLength } = IES_BYTES;
  const json = createFile({ profiles }, nodes, { buffers: [{ byteLength }], bufferViews: [{ buffer: 0, byteLength }] });
  const lights = await readGltfLights(encodeGlb(json, IES_BYTES), { resources: { 'a lamp.ies': IES_BYTES } });
  expect(lights[0]).toMatchObject({ type: 'point', name: 'lamp', intensity: 2, color: [1, 0.5, 0] });
  expect(lights.map(({ iesProfile }) => iesProfile.candela[1][2])).toEqual(
    Array(4).fill(computeAsymmetricCandela(30, 15)),
  );
  expect(lights[3].iesProfile).toBe(lights[0].iesProfile);
});

test("a profile points along its node's -Z, with its 0° plane along +X and its 90° plane along +Y", async () => {
  const json = createFile({ profiles: [{ uri: 'a.ies' }] }, [createIesNode({ light: 0 }, { translation: [0, 0, -9] })]);
  const lights = await readGltfLights(json, { resources: () => IES_BYTES });
  const fixture = createEffectsFixture(device, []);
  expect(() => fixture.lights.add(lights[0])).toThrow(/iesProfile .*Use addGltfLights/);
  expect(() => addGltfLights(fixture.lights, lights)).toThrow(/effects is undefined/);
  expect(addGltfLights(fixture.lights, lights, fixture.effects)).toMatchObject({ ids: [0], profiles: [{}] });
  const candela = await fixture.sampleRedTints([
    [1, 0, -10],
    [0, 1, -10],
  ]);
  expectClose(candela, [computeAsymmetricCandela(45, 0), computeAsymmetricCandela(45, 90)], 2e-3);
});

test('each light of a node with three is animated by its own pointers', async () => {
  const extensions = { KHR_lights_punctual: { light: 0 }, EXT_lights_area: { light: 0 }, EXT_lights_ies: { light: 0 } };
  const json = createFile({ area: [{ type: 'rect' }], profiles: [{ uri: 'a.ies' }] }, [{ extensions }]);
  const keys = await addAnimation(json, [
    ['/extensions/EXT_lights_area/lights/0/size', [0, 2], [1, 3]],
    ['/extensions/EXT_lights_area/lights/0/rect/aspect', [0, 2], [1, 5]],
    ['/extensions/EXT_lights_area/lights/0/intensity', [0, 2], [0, 10]],
    ['/nodes/0/extensions/EXT_lights_ies/multiplier', [0, 2], [0, 8]],
    ['/nodes/0/extensions/EXT_lights_ies/color', [0, 2], [0, 0, 0, 1, 0, 0]],
    [{ node: 0, path: 'translation' }, [0, 2], [0, 0, 0, 4, 0, 0]],
  ]);
  const file = await readAnimatedGltfLights(json, { resources: { 'key frames.bin': keys, 'a.ies': IES_BYTES } });
  expect(file.sample(1)).toMatchObject([
    { intensity: 1, position: [2, 0, 0] },
    { intensity: 5, width: 6, height: 2, position: [2, 0, 0] },
    { intensity: 4, color: [0.5, 0, 0], position: [2, 0, 0] },
  ]);
  const { lights, effects } = createEffectsFixture(device, []);
  file.addTo(lights, effects).setTime(1);
  expect([...lights.streams.intensity.floats.subarray(0, 3)]).toEqual([1, 5, 4]);
  expect(lights.streams.width.floats[1]).toBe(6);
});

test.each([
  [
    { area: [{ type: 'tube' }] },
    createAreaNode(0),
    '/EXT_lights_area/lights/0/type: value is "tube"; expected "rect" or "disk"',
  ],
  [{ area: [{ type: 'rect', size: -1 }] }, createAreaNode(0), '/lights/0/size: value is -1'],
  [{ area: [{ type: 'rect', size: 1e30 }] }, createAreaNode(0), 'size in world space'],
  [
    {},
    createAreaNode(0),
    "/nodes/0/extensions/EXT_lights_area/light: value is 0; expected the index of one of the file's 0 area lights",
  ],
  [{ profiles: [{}] }, createIesNode({ light: 0 }), 'expected a uri or a bufferView'],
  [
    { profiles: [{ uri: 'absent.ies' }] },
    createIesNode({ light: 0 }),
    '"absent.ies"; expected this file in the `resources` option',
  ],
  [
    { profiles: [{ uri: 'data:text/plain;base64,AAAA' }] },
    createIesNode({ light: 0 }),
    /EXT_lights_ies\/lights\/0: .*TILT/,
  ],
])('an invalid light is reported with its pointer (%#)', async (lights, node, message) => {
  const promise = readGltfLights(createFile(lights, [node]));
  await expect(promise).rejects.toThrow(GltfError);
  await expect(promise).rejects.toThrow(message);
});
