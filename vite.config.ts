import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig, type Plugin, type UserConfig } from 'vite';
import manifest from './package.json' with { type: 'json' };
import { shaders } from './scripts/shaders/plugin.js';

const resolvePath = (relativePath: string): string => join(import.meta.dirname, relativePath);

/** Resolves the package name to `src`, so that the demo, benchmark and tests use the same imports as users. */
export const sourceConfig = {
  plugins: [shaders()],
  resolve: {
    alias: [
      { find: /^webgpu-clustered-lights$/, replacement: resolvePath('src/index.ts') },
      { find: /^webgpu-clustered-lights\/([\w/]+)$/, replacement: resolvePath('src/$1/index.ts') },
    ],
  },
} satisfies UserConfig;

function createLibraryConfig(): UserConfig {
  const subpaths = Object.keys(manifest.exports).filter((subpath) => !subpath.endsWith('.json'));
  const entry = Object.fromEntries(
    subpaths.map((subpath) => [join(subpath, 'index'), resolvePath(`src/${subpath}/index.ts`)]),
  );
  return {
    plugins: [shaders()],
    build: {
      target: 'es2022',
      minify: false,
      lib: { entry, formats: ['es'] },
      rolldownOptions: { external: /^[a-z@][^:]*$/, output: { chunkFileNames: 'chunks/[name].js' } },
    },
  };
}

/** Builds the adapter in `directory` as a classic script that reads the modules `external` from `globalName`. */
function createScriptTagConfig(directory: string, engine: string, globalName: string, external: RegExp): UserConfig {
  const message = `webgpu-clustered-lights: there is no ${globalName} global. Load ${engine} before this script.`;
  return {
    plugins: [shaders()],
    build: {
      target: 'es2022',
      emptyOutDir: false,
      lib: {
        entry: resolvePath(`src/${directory}/index.ts`),
        formats: ['iife'],
        name: 'WebGPUClusteredLights',
        fileName: () => `${directory}.global.js`,
      },
      rolldownOptions: {
        external,
        output: {
          globals: () => globalName,
          banner: `if (typeof ${globalName} === 'undefined') throw new Error('${message}');`,
        },
      },
    },
  };
}

/** Injects a link to examples.html into each example page, so that the source that users copy does not contain it. */
const backLinkPlugin: Plugin = {
  name: 'example-back-link',
  transformIndexHtml(html, { path }) {
    const style =
      'position: fixed; z-index: 1; right: 8px; top: 8px; padding: 4px 12px; background: #222; color: #ffb454';
    const link = `<a href="../examples.html" style="${style}">All examples</a>`;
    return path.includes('/examples/') ? html.replace('</html>', `${link}</html>`) : html;
  },
};

function createDemoConfig(): UserConfig {
  const pages = readdirSync(resolvePath('demo'), { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.html'),
  );
  return {
    plugins: [shaders(), backLinkPlugin],
    worker: { format: 'es', plugins: () => [shaders()] },
    // Use the `production` condition in the dev server too, so that the benchmark page times the peers' release builds.
    resolve: { ...sourceConfig.resolve, conditions: ['module', 'browser', 'production'] },
    // The scan for dependencies does not follow workers, and a dependency that is found late reloads the page.
    optimizeDeps: { entries: ['**/*.html', 'benchmark/worker.ts'] },
    root: resolvePath('demo'),
    base: './',
    build: {
      target: 'es2022',
      outDir: resolvePath('dist-demo'),
      emptyOutDir: true,
      // The engine chunks are large, but each page loads only the engines that it uses.
      chunkSizeWarningLimit: 8000,
      rolldownOptions: { input: pages.map((page) => resolvePath(`demo/${page}`)) },
    },
  };
}

const CONFIG_FACTORIES: Record<string, () => UserConfig> = {
  library: createLibraryConfig,
  'babylon-script': () => createScriptTagConfig('babylon', 'Babylon.js', 'BABYLON', /^@babylonjs\//),
  'playcanvas-script': () => createScriptTagConfig('playcanvas', 'PlayCanvas', 'pc', /^playcanvas$/),
};

export default defineConfig(({ mode }) => (CONFIG_FACTORIES[mode] ?? createDemoConfig)());
