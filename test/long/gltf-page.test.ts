import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { KTX2Exporter } from 'three/addons/exporters/KTX2Exporter.js';
import { DataTexture } from 'three/webgpu';
import { describe, expect, test } from 'vitest';
import { createFileResolver } from '../../demo/gltf/files.js';
import {
  createRoomModel,
  HTML_INJECTION_NAME,
  hideNode,
  ModelBuilder,
  setAnimationPointer,
} from '../support/gltf-models.js';
import {
  createFile,
  dropFiles,
  expectLit,
  getPixelFraction,
  locateControl,
  pollText,
  useSite,
} from '../support/pages.js';

const openUrl = useSite();

async function openPage() {
  const page = await openUrl('gltf.html', {
    width: 240,
    height: 180,
    expectedLog: /Couldn't load texture|Draco|Device Lost/i,
  });
  await page.waitForSelector('.lil-gui');
  return page;
}

/** Waits for the frames in flight to complete. */
async function waitForFrames(page) {
  await page.evaluate(async () => {
    for (let frame = 0; frame < 4; frame++)
      await new Promise(requestAnimationFrame).then(() => lastDevice.queue.onSubmittedWorkDone());
  });
}

async function openModel(files) {
  const page = await openPage();
  await dropFiles(page, await files);
  await pollText(page, '#loaded').toContain('room.gl');
  await waitForFrames(page);
  return page;
}

const isLit = (...rgb) => Math.max(...rgb) > 60;
const isWhite = (...rgb) => Math.min(...rgb) > 245;
const isRed = (r, g, b) => r > 60 && r > 2 * Math.max(g, b);
const isBlue = (r, g, b) => isRed(b, g, r);
const pollPixelFraction = (page, predicate) => expect.poll(() => getPixelFraction(page, predicate));
const selectOption = (page, name, label) =>
  locateControl(page, name).locator('select').selectOption({ label }, { force: true });

async function expectExposed(page, minLitFraction) {
  await pollPixelFraction(page, isLit).toBeGreaterThan(minLitFraction);
  expect(await getPixelFraction(page, isWhite)).toBeLessThan(0.02);
}

test.each(['draco', 'meshopt', undefined])(
  'a file with %s compression is lit, and stays loaded when a later file is invalid',
  async (compression) => {
    const files = await (compression ? createRoomModel().writeGlb(compression) : createRoomModel().writeGltf());
    const page = await openModel(files);
    await pollText(page, '#loaded').toBe(`${files[0].name} has 3 lights of its own.`);
    await pollText(page, '#lights').toContain(HTML_INJECTION_NAME);
    await expectLit(page);

    await page.setInputFiles('input[multiple]', [createFile(files[0].name, files[0].buffer.subarray(0, 100))]);
    await page.waitForSelector('#message');
    await pollText(page, '#loaded').toContain('3 lights of its own');
    await expectLit(page);
  },
);

describe('automatic exposure', () => {
  test('is based on the visible part of a large floor', async () => {
    const model = new ModelBuilder();
    model.addFloor(100);
    model.addSphere(1, [0, 1, 0]);
    for (const x of [-2, 0, 2]) model.addLight(100, [x, 3, 2]);
    model.addCamera([0, 1.5, 5]);
    await expectExposed(await openModel(model.writeGltf()), 0.3);
  });

  test('ignores transparent surfaces', async () => {
    const model = createRoomModel();
    model.addCamera([0, 1.5, 6]);
    const glassPane = model.addFloor(20, [0, 0, 5]).setRotation([Math.SQRT1_2, 0, 0, Math.SQRT1_2]);
    glassPane.getMesh().listPrimitives()[0].getMaterial().setAlphaMode('BLEND').setAlpha(0.1);
    await expectExposed(await openModel(model.writeGltf()), 0.05);
  });

  test('ignores hidden lights, and hidden meshes are not drawn', async () => {
    const model = createRoomModel(10);
    model.addLight(50_000, [0, 1, 0]);
    model.addFloor(500, [0, 2, 0]);
    const files = model.writeGltf((json) => {
      for (const node of [4, 5]) hideNode(json, node);
    });
    await expectExposed(await openModel(files), 0.04);
  });

  test('does not overexpose lights that are animated from an intensity of 0', async () => {
    const model = new ModelBuilder();
    model.addFloor(6);
    model.addClip(model.addLight(0, [0, 2, 0]), [0, 4], [0, 1000], 'SCALAR');
    const page = await openModel(
      model.writeGltf((json) => setAnimationPointer(json, 0, '/extensions/KHR_lights_punctual/lights/0/intensity')),
    );
    for (let sample = 0; sample < 4; sample++) await expectExposed(page, 0.04);
  });

  test('resets the exposure control for each file', async () => {
    const page = await openModel(createRoomModel().writeGltf());
    const exposureInput = locateControl(page, 'exposure, stops').locator('input');
    await exposureInput.fill('-6', { force: true });
    await dropFiles(page, await createRoomModel().writeGlb());
    await pollText(page, '#loaded').toContain('room.glb');
    expect(await exposureInput.inputValue()).toBe('0');
  });
});

test.each([
  ['10 cm across', (model) => model.addSphere(0.05), 0.05],
  ['1 km across', (model) => model.addSphere(500), 0.05],
  ['with instances', (model) => model.setInstances(model.addSphere(1), [20, 0, 0, 22, 0, 0, 20, 2, 0, 22, 2, 0]), 0.05],
])(
  'a model %s without lights gets generated lights, and the page reports them',
  async (_, addMeshes, minLitFraction) => {
    const model = new ModelBuilder();
    addMeshes(model);
    const page = await openModel(model.writeGltf());
    await pollText(page, '#loaded').toBe('room.gltf has no lights of its own. The page has added 400.');
    await expectExposed(page, minLitFraction);
  },
);

test.each([
  ['a narrow field of view', (camera) => camera.setYFov(0.02)],
  ['an orthographic camera', (camera) => camera.setType('orthographic').setXMag(0.11).setYMag(0.11)],
])('%s is used as in the file, and the view control frames the model', async (_, configureCamera) => {
  const model = new ModelBuilder();
  model.addSphere(0.05, [0.08, 0, 0], [1, 0, 0]);
  model.addLight(1, [0, 0, 2]);
  model.addCamera([0, 0, 11], configureCamera);
  const page = await openModel(model.writeGltf());
  // The frustum is 0.22 m high with an aspect ratio of 4/3, and the sphere's silhouette has 16 sides.
  await pollPixelFraction(page, isRed).toBeCloseTo((0.95 * Math.PI * 0.05 ** 2) / (0.22 ** 2 * (4 / 3)), 1);
  await selectOption(page, 'view', 'whole model');
  await pollPixelFraction(page, isRed).toBeGreaterThan(0.13);
});

test('a model whose lights all emit nothing gets generated lights', async () => {
  const model = new ModelBuilder();
  model.addSphere(1);
  model.addLight(100, [0, 0, 3], [0, 0, 0]);
  model.addClip(model.addLight(0, [0, 0, 3]), [0, 1], [0, 0, 3, 1, 0, 3]);
  await pollText(await openModel(model.writeGltf()), '#loaded').toBe(
    'room.gltf has 2 lights of its own. The page has added 400.',
  );
});

test('switching to manual camera control in a large scene does not clip nearby geometry', async () => {
  const model = new ModelBuilder();
  model.addFloor(2000);
  model.addSphere(0.5, [500, 0.5, 4], [1, 0, 0]);
  model.addLight(10, [500, 2, 6]);
  model.addCamera([500, 1.2, 6]);
  const page = await openModel(model.writeGltf());
  const before = await getPixelFraction(page, isRed);
  await page.addStyleTag({ content: 'body > :not(canvas) { display: none !important }' });
  await page.mouse.click(120, 90);
  await waitForFrames(page);
  expect(before).toBeGreaterThan(0.05);
  expect(await getPixelFraction(page, isRed)).toBeCloseTo(before, 2);
});

test('any scene of a file can be selected', async () => {
  const page = await openModel(createRoomModel().writeGltf((json) => json.scenes.unshift({})));
  await pollText(page, '#loaded').toContain('scene 1 of 2, has no lights');
  await selectOption(page, 'scene', 'scene 2');
  await pollText(page, '#loaded').toContain('scene 2 of 2, has 3 lights');
  await expectLit(page);
});

test('a mesh clip and a light clip play together or individually', async () => {
  const model = new ModelBuilder();
  const [sphere, light] = [model.addSphere(1, [99, 0, 0]), model.addLight(10, [0, 0, 4], [1, 0, 0])];
  model.addCamera([0, 0, 5]);
  model.addClip(sphere, [0, 9], [0, 0, 0, 0, 0, 0]);
  model.addClip(light, [0, 9], [0, 0, 1, 0, 0, 1]);
  const page = await openModel(
    model.writeGltf((json) => setAnimationPointer(json, 1, '/extensions/KHR_lights_punctual/lights/0/color')),
  );
  await pollPixelFraction(page, isBlue).toBeGreaterThan(0.05);
  await selectOption(page, 'animation', 'clip 1');
  await pollPixelFraction(page, isRed).toBeGreaterThan(0.05);
  await selectOption(page, 'animation', 'none');
  await pollPixelFraction(page, isLit).toBe(0);
});

test('a clip can make a hidden mesh visible', async () => {
  const model = createRoomModel();
  model.addClip(model.addSphere(1, [0, 1, -2], [0, 0, 1]), [0, 9], [1, 1], 'SCALAR', Uint8Array);
  const files = model.writeGltf((json) => {
    for (const node of [0, 4]) hideNode(json, node);
    setAnimationPointer(json, 0, '/nodes/4/extensions/KHR_node_visibility/visible', 'STEP');
  });
  await pollPixelFraction(await openModel(files), isBlue).toBeGreaterThan(0.005);
});

test('a pointer moves a mesh, and a pointer that is not played is reported', async () => {
  const model = new ModelBuilder();
  const sphere = model.addSphere(1, [99, 0, 0], [1, 0, 0]);
  model.addLight(10, [0, 0, 4]);
  model.addCamera([0, 0, 5]);
  for (const _ of [0, 1]) model.addClip(sphere, [0, 9], [0, 0, 0, 0, 0, 0]);
  const page = await openModel(
    model.writeGltf((json) => {
      setAnimationPointer(json, 0, '/nodes/0/translation');
      setAnimationPointer(json, 1, '/materials/0/emissiveFactor');
    }),
  );
  await pollText(page, '#message').toContain('the animation of /materials/0/emissiveFactor is not played');
  await page.keyboard.press('Escape');
  expect(await page.locator('#message').count()).toBe(0);
  await pollPixelFraction(page, isRed).toBeGreaterThan(0.05);
});

test.each([
  ['grows from a scale of 0', 'scale', [0, 0, 0, 9, 9, 9, 9, 9, 9], 0.05],
  ['travels 20 m', 'translation', [0, 0, 0, 20, 0, 0, 20, 0, 0], 0.003],
])('a model that %s stays in view, with the generated lights', async (_, path, values, minLitFraction) => {
  const model = new ModelBuilder();
  model.addClip(model.addSphere(2), [0, 0.01, 1000], values);
  const page = await openModel(
    model.writeGltf((json) => Object.assign(json.animations[0].channels[0].target, { path })),
  );
  await expectExposed(page, minLitFraction);
});

test('any of several models can be selected, even if the first is invalid', async () => {
  const [{ buffer }] = await createRoomModel().writeGlb();
  const page = await openPage();
  await dropFiles(page, [createFile('a.glb', 'nonsense'), createFile('b.glb', buffer)]);
  await pollText(page, '#message').toMatch(/^a\.glb: /);
  await selectOption(page, 'model', 'b.glb');
  await pollText(page, '#loaded').toMatch(/^b\.glb has 3 lights.*one of 2 models/);
});

test('a held exposure shows a light that dims', async () => {
  const model = new ModelBuilder();
  model.addFloor(6);
  const light = model.addLight(100, [0, 2, 0]);
  for (const intensity of [100, 0.2]) model.addClip(light, [0, 9], [intensity, intensity], 'SCALAR');
  const page = await openModel(
    model.writeGltf((json) => {
      for (const clip of [0, 1]) setAnimationPointer(json, clip, '/extensions/KHR_lights_punctual/lights/0/intensity');
    }),
  );
  await expectExposed(page, 0.04);
  await locateControl(page, 'hold exposure').locator('input').dispatchEvent('click');
  await selectOption(page, 'animation', 'clip 2');
  // These frames span several time constants of the automatic exposure.
  for (const start = Date.now(); Date.now() - start < 5000;) await waitForFrames(page);
  expect(await getPixelFraction(page, isLit)).toBe(0);
});

test('a view in which no surface is lit shows a hint', async () => {
  const model = createRoomModel();
  model.addCamera([0, 1, -20]);
  const page = await openModel(model.writeGltf());
  await page.waitForSelector('#unlit');
  await selectOption(page, 'view', 'whole model');
  await page.waitForSelector('#unlit', { state: 'hidden' });
});

test('a separate KTX2 texture is read from the dropped files, and no URI is requested', async () => {
  const ktx2 = await new KTX2Exporter().parse(new DataTexture(Uint8Array.of(255, 0, 0, 255), 1, 1));
  const files = await createTwoColorModel().writeGltf((json, resources) => {
    json.extensionsUsed.push('KHR_texture_basisu');
    json.textures = [0, 1].map((source) => ({ extensions: { KHR_texture_basisu: { source } } }));
    json.images = [{ uri: 'red.ktx2' }, { uri: 'missing.ktx2' }];
    resources['red.ktx2'] = ktx2;
  });
  const [page, requestedUrls] = [await openPage(), []];
  page.on('request', (request) => requestedUrls.push(request.url()));
  await dropFiles(page, files);
  await pollText(page, '#message').toMatch(/missing\.ktx2 is missing; [^.]*\.Close$/);
  await pollPixelFraction(page, isRed).toBeGreaterThan(0.025);
  expect(requestedUrls.filter((url) => url.includes('.ktx2'))).toEqual([]);
});

function createTwoColorModel() {
  const model = new ModelBuilder();
  model.setColorTexture(model.addFloor(2, [-1, 0, 0]), 'red/albedo.png', [255, 0, 0]);
  model.setColorTexture(model.addFloor(2, [1, 0, 0]), 'blue/albedo.png', [0, 0, 255]);
  model.addLight(10, [0, 3, 0]);
  return model;
}

test('files with the same name in different directories are distinguished', async () => {
  const directory = '.cache/two-colors';
  rmSync(directory, { recursive: true, force: true });
  for (const { name, buffer } of await createTwoColorModel().writeGltf()) {
    mkdirSync(dirname(`${directory}/${name}`), { recursive: true });
    writeFileSync(`${directory}/${name}`, buffer);
  }
  const page = await openPage();
  await page.setInputFiles('input[webkitdirectory]', directory);
  await pollText(page, '#loaded').toContain('room.gltf');
  for (const isColor of [isRed, isBlue]) await pollPixelFraction(page, isColor).toBeGreaterThan(0.025);
});

test.each([
  [
    ['m/a.gltf', 'm/red/x.png', 'm/blue/x.png'],
    ['blue/x.png', './Red\\X.PNG', 'x.png'],
    [2, 1, -1],
  ],
  [
    ['m/a.gltf', 'm/blue/x.png'],
    ['red/x.png', 'x.png'],
    [-1, 1],
  ],
  [
    ['m/n/a.gltf', 'm/t/é 100%.png'],
    ['../t/%C3%A9%20100%25.png', '../t/é 100%.png'],
    [1, 1],
  ],
  [
    ['a.gltf', 'x.png'],
    ['red/x.png', 'red/x.png', 'blue/x.png'],
    [1, 1, -1],
  ],
  [
    ['a.gltf', 'x.png', 'x.png', 'y.png'],
    ['red/x.png', 'C:\\me\\y.png'],
    [-1, 3],
  ],
])('createFileResolver with paths %j resolves %j to indices %j', (paths, uris, expectedIndices) => {
  const resolveFile = createFileResolver(
    paths.map((path, index) => [path, index]),
    paths[0],
  );
  expect(uris.map((uri) => resolveFile(uri) ?? -1)).toEqual(expectedIndices);
});

test('each kind of corruption shows a message that names the file and the cause', async () => {
  const BIN = 'floor plan.bin';
  const cases = [
    [(_, files) => files[BIN].fill(7, 12), /Draco-compressed geometry is damaged/, 'draco'],
    [(_, files) => files[BIN].fill(7), /meshopt-compressed data is damaged/, 'meshopt'],
    [(_, files) => Object.assign(files, { [BIN]: files[BIN].subarray(0, 40) }), /plan.bin is cut short: it has 40 of/],
    [(_, files) => delete files[BIN], /plan.bin is missing/],
    [(json) => Object.assign(json.meshes[0].primitives[0], { material: 99 }), /primitives\/0\/material: .*99/],
    [(json) => Object.assign(json.meshes[0].primitives[0], { indices: 77 }), /primitives\/0\/indices: .*77/],
    [(json) => Object.assign(json.accessors[0], { count: 5000 }), /accessors\/0: .*does not fit/],
    [(_, files) => files[BIN].fill(9), /an index of 2313, but only 4 vertices/],
    [(_, files) => files['red/albedo.png'].fill(7, 20), /the image red\/albedo.png is damaged/],
    [(_, files) => delete files['blue/albedo.png'], /blue\/albedo.png is missing/],
    [(json) => Object.assign(json, { extensionsRequired: ['ACME_fur'] }), /it requires ACME_fur/],
  ];
  const page = await openPage();
  for (const [edit, cause, compression] of cases) {
    await dropFiles(page, await createTwoColorModel().writeGltf(edit, compression));
    const message = await page.locator('#message').textContent();
    expect.soft(message).toMatch(/^room\.gltf: /);
    expect.soft(message).toMatch(cause);
    await page.locator('#message button').dispatchEvent('click');
  }
});

test('a slow load that fails does not affect a more recently loaded file', async () => {
  const page = await openPage();
  await page.evaluate(() => {
    const { arrayBuffer } = Blob.prototype;
    const gate = new Promise((resolve) => Object.assign(globalThis, { release: resolve }));
    File.prototype.arrayBuffer = async function () {
      if (this.name === 'slow.glb') await gate;
      return arrayBuffer.call(this);
    };
  });
  await dropFiles(page, [createFile('slow.glb', 'nonsense')]);
  await dropFiles(page, await createRoomModel().writeGlb());
  await pollText(page, '#loaded').toContain('room.glb');
  await page.evaluate(() => release());
  await expectLit(page);
  expect(await page.locator('#message, progress:visible').count()).toBe(0);
});

test('device loss shows a message and hides the load status', async () => {
  const page = await openModel(createRoomModel().writeGltf());
  await page.evaluate(() => lastDevice.destroy());
  await pollText(page, '#message').toContain('The GPU was lost');
  await dropFiles(page, await createRoomModel().writeGlb());
  expect(await page.locator('#loaded').isVisible()).toBe(false);
  expect(await page.locator('#message').count()).toBe(1);
});

test('the file panel collapses', async () => {
  const page = await openUrl('gltf.html', { width: 240, height: 420 });
  await page.waitForSelector('.lil-gui');
  const getPanelHeight = async () => (await page.locator('#file').boundingBox()).height;
  expect(await getPanelHeight()).toBeGreaterThan(100);
  await page.click('summary');
  expect(await getPanelHeight()).toBeLessThan(40);
});
