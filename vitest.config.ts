import type {} from 'vitest';
import { defineConfig, type Plugin } from 'vitest/config';
import { sourceConfig } from './vite.config.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** A key of `DEVICE_PROFILES` in test/support/device-profile.ts. */
    deviceProfile: string;
  }
}

/** A three.js or Babylon.js test is tagged with each profile that changes its code path. .ci/run runs those tags. */
const PROFILE_TAGS = [
  { name: 'minimal', description: 'No optional feature: no subgroups, clip distances or float32 filtering.' },
  { name: 'android', description: 'As minimal, and three.js uses no comparison sampler.' },
  { name: 'compatibility', description: 'Compatibility mode: lower limits, coarse derivatives, no depth loads.' },
];

const LONG_TESTS = 'test/long/*.test.ts';

/** Disables Vitest's disk cache for shaders: the cache key covers a module's own source but not its WESL imports. */
const uncachedShadersPlugin: Plugin = {
  name: 'uncached-shaders',
  configureVitest: ({ defineCacheKeyGenerator }) =>
    defineCacheKeyGenerator(({ id }) => (id.includes('.wgsl?') ? false : undefined)),
};

function createProject(name: string, deviceProfile: string, files: { include: string[]; exclude?: string[] }) {
  return { extends: true as const, test: { name, provide: { deviceProfile }, ...files } };
}

export default defineConfig({
  ...sourceConfig,
  plugins: [...sourceConfig.plugins, uncachedShadersPlugin],
  test: {
    projects: [
      createProject('desktop', 'desktop', { include: ['test/**/*.test.ts'], exclude: [LONG_TESTS] }),
      createProject('long', 'desktop', { include: [LONG_TESTS] }),
      {
        ...createProject('oldest', 'desktop', { include: ['test/babylon/*.test.ts'] }),
        // The lower end of the range in peerDependencies.
        resolve: { alias: [{ find: /^@babylonjs\/core/, replacement: 'babylonjs-core-oldest' }] },
      },
      ...PROFILE_TAGS.map(({ name }) =>
        createProject(name, name, { include: ['test/{three,babylon,playcanvas}/*.test.ts'] }),
      ),
    ],
    tags: PROFILE_TAGS,
    globalSetup: 'test/support/global-setup.ts',
    // Most test time is shader compilation, which a software adapter runs on one thread. Each worker uses up to 2 GiB.
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 120_000, interval: 300 } },
  },
});
