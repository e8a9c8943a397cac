import { onTestFinished } from 'vitest';
import { LightEffects } from 'webgpu-clustered-lights/effects';
import { CasterDrawer } from '../../scenes/casters.js';
import { GpuMesh } from '../../scenes/forward.js';
import { createBoxMesh } from '../../scenes/geometry.js';
import { submitCommands } from '../support/gpu.js';
import {
  buildLightLoop,
  createCamera,
  createLightFixture,
  FLAT_FALLOFF,
  recordProbe,
  toViewSpace,
} from '../support/probe.js';

/**
 * Creates lights, clusters and `LightEffects`. `sampleTints` returns the tint at each world-space point, summed over
 * all lights, or for light `id` only.
 */
export function createEffectsFixture(device, descriptors, effectOptions) {
  const { lights, clusters, ids } = createLightFixture(device, descriptors, { falloff: FLAT_FALLOFF });
  const effects = new LightEffects(device, lights, effectOptions);
  onTestFinished(() => effects.destroy());
  const fixture = { lights, clusters, ids, effects, views: [] };
  fixture.sampleTints = (points, { camera = createCamera(), draw, options, id, prologue = '' } = {}) => {
    const accumulateTint = 'for (var c = 0u; c < 3u; c++) { out[offset + c] += light.tint[c]; }';
    const statements =
      prologue + buildLightLoop(id === undefined ? accumulateTint : `if (light.id == ${id}u) { ${accumulateTint} }`);
    return submitCommands(device, (encoder) => {
      fixture.views = effects.encodeShadows(encoder, camera, draw, options);
      clusters.encode(encoder, camera);
      const wgsl = { effects: effects.wgsl({ group: 2 }) };
      return recordProbe(
        device,
        encoder,
        clusters,
        toViewSpace(camera, points),
        statements,
        3,
        wgsl,
        effects.bindGroupEntries(),
      );
    })();
  };
  fixture.sampleRedTints = async (...args) => (await fixture.sampleTints(...args)).map(([red]) => red);
  return fixture;
}

/** Like `createEffectsFixture`, with a shadow on every light, and `boxes` as the casters. */
export function createCasterFixture(device, descriptors, boxes, options) {
  const fixture = createEffectsFixture(device, descriptors, { atlasSize: 2048, ...options });
  for (const id of fixture.ids) fixture.effects.set(id, { shadow: true });
  const drawer = new CasterDrawer(device, fixture.effects, new GpuMesh(device, createBoxMesh(boxes)));
  return {
    ...fixture,
    get views() {
      return fixture.views;
    },
    draw: drawer.draw,
    getRenderedViewCount: () => fixture.views.length,
    sampleVisibility: (points, overrides) => fixture.sampleRedTints(points, { draw: drawer.draw, ...overrides }),
  };
}

/** Returns whether the segment between `from` and `to` intersects the box expanded by `margin`. */
export function intersectsBox(from, to, { min, max }, margin) {
  const intervals = from.map((x, c) =>
    [min[c] - margin, max[c] + margin].map((side) => (side - x) / (to[c] - x)).sort((a, b) => a - b),
  );
  return Math.max(0, ...intervals.map(([enter]) => enter)) < Math.min(1, ...intervals.map(([, exit]) => exit));
}
