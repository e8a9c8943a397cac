import { expect, test } from 'vitest';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { createIesText, createRange } from '../effects/ies-files.js';
import {
  createFile,
  dropFiles,
  expectLit,
  getPixelFraction,
  locateControl,
  pollText,
  readCanvasPixels,
  useSite,
} from '../support/pages.js';

const openUrl = useSite();
const SMALL_VIEWPORT = { width: 192, height: 128 };
const pollQuery = (page) => expect.poll(() => Object.fromEntries(new URL(page.url()).searchParams));
const pressButton = (page, name) => locateControl(page, name).locator('button').dispatchEvent('click');
const locateLightCount = (page) => locateControl(page, 'lights').locator('input[type=text]');

/** Opens the scenes page with static lights and an expanded settings panel. */
async function openStaticScene(search) {
  const page = await openUrl(`index.html?moving=false&${search}`, SMALL_VIEWPORT);
  await page.locator('.lil-title').dispatchEvent('click');
  await expectLit(page);
  return page;
}

/** Polls the fraction of pixels that differ from `before`. */
const pollChangedFraction = (page, before) =>
  expect.poll(async () => (4 * countDifferentPixels(await readCanvasPixels(page), before, 8)) / before.length);

test.each(['city&lights=4&falloff=ogre', 'particles&lights=4096', 'office&lights=50'])(
  'scene=%s renders a lit frame',
  async (scene) => {
    const page = await openUrl(`index.html?scene=${scene}`, SMALL_VIEWPORT);
    await expectLit(page);
    expect(await page.locator('#message').count()).toBe(0);
  },
);

test('the stage scene renders nearly all of its 256 shadows per frame, and reports an exceeded budget', async () => {
  const page = await openUrl('index.html?scene=stage&haze=0', SMALL_VIEWPORT);
  await pollText(page, '#timings').toMatch(/shadows +2[2-5]\d drawn in a frame$/);
  await pollText(page, '#timings').toMatch(/memory +[67]\d\.\d MiB/);
  await expectLit(page);
  const url = page.url();
  await page.goto(`${url}&lights=8`);
  await pollText(page, '#timings').toMatch(/shadows +\d\d drawn/);
  await page.goto(`${url}&lights=700`);
  await pollText(page, '#timings').toContain('512 drawn in a frame; the rest take turns');
});

test('movement keys work and release while the panel has focus, and the view can be reset', async () => {
  const page = await openStaticScene('lights=64');
  const initialPixels = await readCanvasPixels(page);
  await locateControl(page, 'scene').locator('select').focus();
  await page.keyboard.down('s');
  await page.keyboard.down('d');
  await pollChangedFraction(page, initialPixels).toBeGreaterThan(0.2);
  await locateLightCount(page).focus();
  for (const key of 'sd') await page.keyboard.up(key);
  await pollQuery(page).toEqual({ lights: '64', moving: 'false' });
  await pressButton(page, 'Reset the view');
  await pollChangedFraction(page, initialPixels).toBe(0);
});

test('orbiting and zooming keep the camera inside the hall', async () => {
  const page = await openStaticScene('lights=64&display=slices');
  const initialPixels = await readCanvasPixels(page);
  await page.addStyleTag({ content: 'body > :not(canvas) { display: none !important }' });
  await page.mouse.move(90, 100);
  await page.mouse.wheel(0, 5000);
  await page.mouse.down();
  await page.mouse.move(130, 125);
  await page.mouse.up();
  await pollChangedFraction(page, initialPixels).toBeGreaterThan(0.2);
  // The sky color is visible only from outside the hall.
  expect(await getPixelFraction(page, (r, g, b) => Math.abs(r - 18) + Math.abs(g - 24) + Math.abs(b - 39) < 5)).toBe(0);
});

test('the URL reflects the settings, the light count can be typed, and the heat map has a legend', async () => {
  const page = await openStaticScene('lights=64&falloff=nonsense&exposure=999');
  expect(await page.locator('#legend').isVisible()).toBe(false);
  await locateLightCount(page).fill('123');
  await page.keyboard.press('Enter');
  await locateControl(page, 'show').locator('select').selectOption('heat map');
  await pollQuery(page).toEqual({ lights: '123', display: 'heat map', exposure: '16', moving: 'false' });
  await page.reload();
  await pollText(page, '#timings').toMatch(/lights +123 /);
  expect(await page.locator('#legend').isVisible()).toBe(true);
});

test("scrolling continues past the orbit's pivot, and a new light count keeps the view", async () => {
  const page = await openStaticScene('lights=64');
  const style = await page.addStyleTag({ content: 'body > :not(canvas) { display: none !important }' });
  await page.mouse.move(90, 100);
  for (let step = 0; step < 3; step++) {
    const before = await readCanvasPixels(page);
    await page.mouse.wheel(0, -5000);
    await pollChangedFraction(page, before).toBeGreaterThan(0.2);
  }
  await style.evaluate((element) => element.remove());

  await page.goto(new URL('?scene=lamps&lights=16', page.url()).href);
  await page.locator('.lil-title').dispatchEvent('click');
  await expectLit(page);
  expect(await locateControl(page, 'moving').isVisible()).toBe(false);
  const initialPixels = await readCanvasPixels(page);
  await page.locator('canvas').dispatchEvent('wheel', { deltaY: -1000 });
  await pollChangedFraction(page, initialPixels).toBeGreaterThan(0.2);
  const zoomedPixels = await readCanvasPixels(page);
  await locateLightCount(page).fill('20');
  await page.keyboard.press('Enter');
  await pollText(page, '#timings').toMatch(/lights +20 /);
  await pollChangedFraction(page, zoomedPixels).toBeLessThan(0.01);
});

test('the light count accepts separators and arrow keys, and its slider is logarithmic', async () => {
  const page = await openStaticScene('lights=64');
  await locateControl(page, 'lights').getByRole('slider').fill('7');
  await pollQuery(page).toMatchObject({ lights: '128' });
  await locateLightCount(page).press('ArrowUp');
  await pollText(page, '#timings').toMatch(/lights +129 /);
  await locateLightCount(page).fill('1,000');
  await page.keyboard.press('Enter');
  await pollText(page, '#timings').toMatch(/lights +1,000 /);
});

test('on a phone, the settings panel, the legend and the polar plot do not overlap', async () => {
  const page = await openUrl('index.html?scene=lamps&lights=4&display=heat+map', { width: 320, height: 480 });
  await page.locator('.lil-title').dispatchEvent('click');
  const iesText = createIesText({ vertical: [0, 90], horizontal: [0], candela: () => 100 });
  await dropFiles(page, [createFile('lamp.ies', iesText)]);
  await page.waitForSelector('#profile svg');
  await page.waitForSelector('.lil-transition', { state: 'detached' });
  const [panel, legend, plot] = await Promise.all(
    ['.lil-root', '#legend', '#profile'].map((selector) => page.locator(selector).boundingBox()),
  );
  expect(panel.y + panel.height).toBeLessThan(Math.min(legend.y, plot.y));
  expect(legend.x + legend.width).toBeLessThan(plot.x);
});

test('lights use a loaded IES file, which can be unloaded and selected again', async () => {
  const createIesFile = (minAngle, maxAngle) => {
    const candela = (vertical) => (vertical >= minAngle && vertical <= maxAngle ? 100 : 0);
    return createFile('lamp.ies', createIesText({ vertical: createRange(0, 180, 5), horizontal: [0], candela }));
  };
  const page = await openStaticScene('lights=64');
  const chooseFile = async (file) => {
    const [chooser] = await Promise.all([
      page.waitForEvent('filechooser'),
      locateControl(page, 'Drop or choose an .ies file').locator('button').press('Enter'),
    ]);
    await chooser.setFiles(file);
  };
  /** Polls the angles from straight down at which the wall is lit, around the light to the right of the center. */
  const pollLitAngles = () =>
    expect.poll(async () => {
      const pixels = await readCanvasPixels(page);
      return [0, 50, 90, 170].filter((degrees) => {
        const [x, y] = [Math.sin, Math.cos].map((trigFunction) =>
          Math.round(14 * trigFunction((degrees * Math.PI) / 180)),
        );
        return pixels[4 * ((64 + y) * SMALL_VIEWPORT.width + 121 + x)] > 90;
      });
    });

  await dropFiles(page, [createIesFile(0, 20)]);
  await pollQuery(page).toMatchObject({ scene: 'lamps' });
  await pollLitAngles().toEqual([0]);
  await chooseFile(createIesFile(0, 70));
  await pollLitAngles().toEqual([0, 50]);
  await chooseFile(createIesFile(75, 105));
  await pollLitAngles().toEqual([90]);
  await pressButton(page, 'Unload the .ies file');
  await pollLitAngles().toEqual([0, 50, 90, 170]);
  expect(await page.locator('#profile').isVisible()).toBe(false);
  await chooseFile(createIesFile(75, 105));
  await page.waitForSelector('#profile svg');

  await dropFiles(page, [createFile('cut.ies', createIesFile(0, 20).buffer.subarray(0, 200))]);
  await pollText(page, '#message').toMatch(/^cut\.ies: .*line \d+/i);
});

test('device loss shows a message', async () => {
  const page = await openStaticScene('lights=16');
  await page.evaluate(() => lastDevice.destroy());
  await pollText(page, '#message').toContain('The GPU was lost');
});
