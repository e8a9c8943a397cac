import { PNG } from 'pngjs';
import { build, preview } from 'vite';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';

const PAGE_TIMEOUT_MS = 120_000;

/** Stores the page's latest device in `globalThis.lastDevice`, so that a test can destroy it. */
function exposeLastDevice() {
  if (!globalThis.GPUAdapter) return;
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    globalThis.lastDevice = await requestDevice.call(this, descriptor);
    return globalThis.lastDevice;
  };
}

/**
 * Returns a function that opens a URL in Chromium. A test fails if a page logs an error that does not match
 * `expectedLog`.
 */
export function useBrowser() {
  let browser = null;
  let [pages, errors] = [[], []];
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    await Promise.all(pages.map((page) => page.close()));
    const loggedErrors = errors;
    [pages, errors] = [[], []];
    expect(loggedErrors).toEqual([]);
  });
  return async (url, { width = 320, height = 240, withoutWebGpu = false, expectedLog = /^$/ } = {}) => {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const page = await browser.newPage({ viewport: { width, height }, permissions });
    pages.push(page);
    page.setDefaultTimeout(PAGE_TIMEOUT_MS);
    if (withoutWebGpu) await page.addInitScript(() => delete Navigator.prototype.gpu);
    else page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => {
      if (expectedLog.test(message.text())) return;
      // Chromium reports WebGPU's validation errors as warnings.
      if (message.type() === 'error' || /While (calling|encoding|validating)|WGSL/.test(message.text()))
        errors.push(message.text());
    });
    await page.addInitScript(exposeLastDevice);
    await page.goto(url);
    return page;
  };
}

/** Returns the pixels of the page's canvas, with all other elements hidden. */
export async function readCanvasPixels(page) {
  const style = 'body * { visibility: hidden !important } body canvas { visibility: visible !important }';
  return PNG.sync.read(await page.locator('canvas').first().screenshot({ style })).data;
}

/** Waits until the canvas has more than 40 distinct colors, which excludes blank and unlit frames. */
export async function expectLit(page) {
  const countColors = async () => {
    const pixels = await readCanvasPixels(page);
    const colors = new Set();
    for (let offset = 0; offset < pixels.length; offset += 4) colors.add(pixels.readUInt32LE(offset) & 0xf8f8f8);
    return colors.size;
  };
  await expect.poll(countColors).toBeGreaterThan(40);
}

/** Builds and serves the demo site. Returns a function that opens a path of the site. */
export function useSite() {
  const openUrl = useBrowser();
  let server = null;
  beforeAll(async () => {
    const config = {
      logLevel: 'error',
      build: { outDir: `${process.cwd()}/.cache/site-${process.env.VITEST_POOL_ID}` },
    };
    await build(config);
    server = await preview(config);
  });
  afterAll(() => server?.close());
  return (path, options) => openUrl(new URL(path, server.resolvedUrls.local[0]).href, options);
}

export const pollText = (page, selector) => expect.poll(() => page.locator(selector).textContent());

/** Locates the row of the settings panel whose label is `name`. */
export const locateControl = (page, name) =>
  page.locator('.lil-controller', { has: page.getByText(name, { exact: true }) });

/** Returns the fraction of canvas pixels for which `predicate(red, green, blue)` is true. */
export async function getPixelFraction(page, predicate) {
  const pixels = await readCanvasPixels(page);
  let count = 0;
  for (let offset = 0; offset < pixels.length; offset += 4)
    if (predicate(...pixels.subarray(offset, offset + 3))) count++;
  return (4 * count) / pixels.length;
}

export const createFile = (name, content) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
});

/** Dispatches a `drop` event with `files` to the page. */
export async function dropFiles(page, files) {
  const fileEntries = files.map(({ name, buffer }) => [name, [...buffer]]);
  await page.evaluate((fileEntries) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of fileEntries) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(new DragEvent('drop', { dataTransfer }));
  }, fileEntries);
}

export const EXAMPLES = ['forward', 'deferred', 'three', 'fiber', 'babylon', 'playcanvas'];

export const pollClipboard = (page) => expect.poll(() => page.evaluate(() => navigator.clipboard.readText()));
