import { readFileSync } from 'node:fs';
import { createServer } from 'vite';
import { describe, expect, test } from 'vitest';
import { EXAMPLES, expectLit, pollClipboard, pollText, useSite } from '../support/pages.js';

const openUrl = useSite();

test("`npm start` serves a scenes page that renders a lit frame, and finds the worker's imports", async () => {
  const devServer = await (await createServer({ logLevel: 'error' })).listen();
  try {
    const page = await openUrl(`${devServer.resolvedUrls.local[0]}?lights=256`);
    await expectLit(page);
    await page.close();
    expect(devServer.environments.client.depsOptimizer.metadata.optimized).toHaveProperty(['@babylonjs/lite']);
  } finally {
    await devServer.close();
  }
});

describe('examples', () => {
  test.each(EXAMPLES)(
    '%s renders a lit frame, resizes with the window, and links to the example list',
    async (name) => {
      const page = await openUrl(`examples/${name}.html`);
      await expectLit(page);
      await page.setViewportSize({ width: 200, height: 260 });
      const getCanvasSize = () => page.locator('canvas').evaluate(({ width, height }) => [width, height]);
      await expect.poll(getCanvasSize).toEqual([200, 260]);
      await page.getByText('All examples').dispatchEvent('click');
      await page.waitForSelector('#examples h2');
    },
  );
});

describe('the benchmark page', () => {
  async function startBenchmark(suite, scenes) {
    const page = await openUrl('benchmark.html', { width: 800, height: 600 });
    await page.getByLabel('What to measure').selectOption(suite);
    await page.getByLabel('Frame size').selectOption('128x64');
    await page.getByLabel('Rounds').fill('3');
    await page.getByLabel('Other scenes').fill(scenes);
    await page.click('#run');
    return page;
  }

  test.each([
    ['headline', 3, 'culling, GPU time'],
    ['peers', 5, 'PlayCanvas'],
  ])(
    'runs the %s suite in steps, and exports the results with the environment',
    async (suite, stepCount, column) => {
      const page = await startBenchmark(suite, 'hall: 32,');
      await pollText(page, '#step').toMatch(new RegExp(`^Step \\d of ${stepCount}: `));
      await page.waitForSelector('#results section, #message', { timeout: 330_000 });
      expect(await page.locator('#message').allTextContents()).toEqual([]);
      expect(await page.locator('#results svg').count()).toBeGreaterThan(0);
      await page.getByText('Copy as Markdown').click();
      await pollClipboard(page).toMatch(
        /speed-up in Babylon.js: [\d.]+\n.*\| hall .*±.*adapter: .*swiftshader.*browser: .*Chrome.*three.js r\d+.*frame size: 128 × 64\n- rounds: 3/s,
      );
      const [download] = await Promise.all([page.waitForEvent('download'), page.click('[download]')]);
      const [{ rows }] = JSON.parse(readFileSync(await download.path(), 'utf8'));
      expect(Object.keys(rows[0])).toEqual(expect.arrayContaining(['three.js', 'Babylon.js', column]));
      await pollText(page, '#results').toContain('measures fixed costs');
      expect(await page.locator('#results').textContent()).not.toContain('another adapter');
      const results = await page.locator('#results').innerHTML();
      await page.click('#run');
      await page.click('#stop');
      expect(await page.locator('#results').innerHTML()).toBe(results);
    },
    360_000,
  );

  test('can be stopped, and reports an unknown scene name', async () => {
    const page = await startBenchmark('core', '');
    await pollText(page, '#step').toContain('of 15');
    await page.click('#stop');
    await pollText(page, '#step').toBe('Stopped.');
    await expect.poll(() => page.workers().length).toBe(0);
    await page.getByLabel('Other scenes').fill('hal:5');
    await page.click('#run');
    await pollText(page, '#message').toContain('"hal:5"; expected name:count');
    await page.getByLabel('What to measure').selectOption('shadows');
    expect(await page.getByLabel('Other scenes').isDisabled()).toBe(true);
  });

  test('reports device loss', async () => {
    const page = await startBenchmark('core', '');
    await pollText(page, '#step').toContain('of 15');
    await (await page.context().browser().newBrowserCDPSession()).send('Browser.crashGpuProcess');
    await pollText(page, '#message').toContain('The GPU was lost');
    expect(await page.locator('#results section').count()).toBe(0);
  });
});
