import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { build, preview } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { countDifferentPixels, getLitFraction } from '../../scenes/gpu.js';
import { expectLit, useBrowser } from '../support/pages.js';
import { installPackage, runCommand, writeFiles } from '../support/projects.js';

const openUrl = useBrowser();
const temporaryDirectory = mkdtempSync(join(tmpdir(), 'clustered-lights-'));
const projectDirectory = join(temporaryDirectory, 'project');
let tarball = '';

const extractCodeBlocks = (file, language) =>
  [...readFileSync(file, 'utf8').matchAll(new RegExp(`\`\`\`${language}\\r?\\n(.*?)\`\`\``, 'gs'))].map(
    ([, code]) => code,
  );

const [example] = extractCodeBlocks('README.md', 'js');

async function withPage(outDir, path, action) {
  const server = await preview({ configFile: false, root: projectDirectory, build: { outDir }, logLevel: 'error' });
  try {
    await action(await openUrl(server.resolvedUrls.local[0] + path));
  } finally {
    await server.close();
  }
}

/** Returns Vite's bundle of `file`, a path in the temporary project. */
async function bundleFile(file, external) {
  const options = { write: false, rolldownOptions: { input: join(projectDirectory, file), external } };
  const { output } = await build({ configFile: false, root: projectDirectory, logLevel: 'error', build: options });
  return output[0].code;
}

beforeAll(() => {
  runCommand(`npm pack --pack-destination "${temporaryDirectory}"`);
  tarball = join(temporaryDirectory, readdirSync(temporaryDirectory)[0]);
  installPackage(projectDirectory, tarball);
});
afterAll(() => rmSync(temporaryDirectory, { recursive: true, force: true }));

test('the README example renders a lit frame in an empty Vite project', async () => {
  writeFiles(projectDirectory, {
    'index.html': `<link rel="icon" href="data:,"><body><script type="module">${example}</script>`,
  });
  await build({ configFile: false, root: projectDirectory, logLevel: 'error' });
  await withPage('dist', '', expectLit);
});

test('the README example renders a lit frame with the documented import map', async () => {
  const [importMap] = extractCodeBlocks('docs/renderer.md', 'html');
  writeFiles(projectDirectory, {
    'plain.html': `<link rel="icon" href="data:,">${importMap}<body><script type="module">${example}</script>`,
  });
  await withPage('.', 'plain.html', expectLit);
});

/** Returns the results of `<engine>-script-tag.js` without and with the adapter, loaded by the manual's script tags. */
async function drawWithScriptTags(engine, enginePath) {
  const [scriptTags] = extractCodeBlocks(`docs/${engine}.md`, 'html');
  cpSync(enginePath, join(projectDirectory, enginePath));
  cpSync(`test/package/${engine}-script-tag.js`, join(projectDirectory, 'script-tag.js'));
  writeFiles(projectDirectory, {
    'tags.html': `<link rel="icon" href="data:,">${scriptTags}<script src="script-tag.js"></script>`,
  });
  const results = [];
  await withPage('.', 'tags.html', async (page) => {
    results.push(await page.evaluate('draw(false)'), await page.evaluate('draw(true)'));
  });
  rmSync(join(projectDirectory, ...enginePath.split('/').slice(0, 2)), { recursive: true });
  return results;
}

test("with the documented script tags, ClusteredLightContainer matches Babylon.js's unclustered lights", async () => {
  const [reference, clustered] = await drawWithScriptTags('babylon', 'node_modules/babylonjs/babylon.js');
  expect([reference.sceneLights, clustered.sceneLights]).toEqual([6, 1]);
  expect(getLitFraction(reference.pixels)).toBeGreaterThan(0.2);
  expect(countDifferentPixels(clustered.pixels, reference.pixels)).toBe(0);
});

test("with the documented script tags, ClusteredLighting matches PlayCanvas's own grid", async () => {
  const [reference, clustered] = await drawWithScriptTags('playcanvas', 'node_modules/playcanvas/build/playcanvas.js');
  expect(clustered.visibleLights).toBe(6);
  expect(getLitFraction(reference.pixels)).toBeGreaterThan(0.2);
  expect(countDifferentPixels(clustered.pixels, reference.pixels)).toBe(0);
});

test.each([
  ['babylon', 'Babylon.js'],
  ['playcanvas', 'PlayCanvas'],
])('%s.global.js does not bundle %s, and throws if it is not loaded', (directory, engine) => {
  const path = join(projectDirectory, `node_modules/webgpu-clustered-lights/dist/${directory}.global.js`);
  const script = readFileSync(path, 'utf8');
  expect(gzipSync(script).length).toBeLessThan(150_000);
  expect(() => runInNewContext(script)).toThrow(`Load ${engine} before this script`);
});

test('a side-effect import of the Babylon.js adapter is not tree-shaken', async () => {
  writeFiles(projectDirectory, { 'loader.js': "import 'webgpu-clustered-lights/babylon';" });
  expect(await bundleFile('loader.js', /^@babylonjs/)).toContain('webgpuClusteredLights');
});

test('the core is under 37 kB gzipped and includes no code from the other entry points', async () => {
  writeFiles(projectDirectory, {
    'core.js': "import * as core from 'webgpu-clustered-lights'; globalThis.core = core;",
  });
  const code = await bundleFile('core.js', ['wgpu-matrix']);
  expect(gzipSync(code).length).toBeLessThan(37_000);
  expect(code).not.toMatch(/KHR_lights_punctual|TILT=|sampler_comparison/);
});

test('publint and Are the Types Wrong accept the package', () => {
  expect(runCommand(`npx publint run --strict "${tarball}"`)).toContain('All good');
  expect(runCommand(`npx attw --profile esm-only "${tarball}"`)).toContain('webgpu-clustered-lights/three');
});

test('the engine-independent entry points type-check in a worker project', () => {
  const imports = ['', '/effects', '/volumes'].map((path) => `export * from 'webgpu-clustered-lights${path}';`);
  const compilerOptions = { module: 'preserve', lib: ['esnext', 'webworker'], types: [], strict: true, noEmit: true };
  writeFiles(projectDirectory, {
    'worker/core.ts': imports[0],
    'worker/effects.ts': `${imports[1]}
      import type { CookieImage } from 'webgpu-clustered-lights/effects';
      export const image: CookieImage = new OffscreenCanvas(1, 1);`,
    'worker/volumes.ts': imports[2],
    'worker/gltf.ts': "export * from 'webgpu-clustered-lights/gltf';",
    'worker/tsconfig.json': JSON.stringify({ compilerOptions }),
  });
  expect(runCommand(`npx tsc -p "${join(projectDirectory, 'worker')}"`)).toBe('');
});

test('the code blocks of the documentation type-check against the published types', () => {
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const blocks = pages.flatMap((page) =>
    extractCodeBlocks(page, '(?:ts|js)').map((code, i) => [
      `manual/${page.replace(/\W/g, '-')}-${i}.ts`,
      `${code}export {};`,
    ]),
  );
  expect(blocks.length).toBeGreaterThan(10);
  writeFiles(projectDirectory, Object.fromEntries(blocks));
  cpSync('test/package/manual.d.ts', join(projectDirectory, 'manual/globals.d.ts'));
  for (const engine of ['three', '@types/three', '@babylonjs/core', 'playcanvas']) {
    mkdirSync(dirname(join(projectDirectory, 'node_modules', engine)), { recursive: true });
    symlinkSync(resolve('node_modules', engine), join(projectDirectory, 'node_modules', engine), 'junction');
  }
  // The README example is JavaScript and has no null checks.
  const compilerOptions = {
    module: 'preserve',
    target: 'es2022',
    skipLibCheck: true,
    strictNullChecks: false,
    noEmit: true,
  };
  writeFiles(projectDirectory, { 'tsconfig.json': JSON.stringify({ compilerOptions, include: ['manual'] }) });
  expect(runCommand(`npx tsc -p "${projectDirectory}"`)).toBe('');
});
