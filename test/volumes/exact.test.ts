import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../../scenes/random.js';
import { createTestDevice } from '../support/gpu.js';
import {
  checkProperty,
  computeRoundingError,
  createRandomScene,
  RUNS,
  sceneArbitrary,
} from '../support/random-scenes.js';
import { createVolumeFixture } from './fixture.js';
import { addRandomVolumes, getDepthInside } from './reference.js';

const defaultDevice = await createTestDevice();
const compatibilityDevice = await createTestDevice({ compatibility: true });

async function expectExactIds(device, parameters, { options, transformScene = (scene) => scene, maxIds } = {}) {
  const scene = transformScene(addRandomVolumes(createRandomScene(parameters), parameters.seed));
  fc.pre(scene.points.length > 0);
  // Half of the scenes have orders, many of them equal.
  const random = createRandom(parameters.seed);
  if (parameters.seed % 2) for (const volume of scene.volumes) volume.order = Math.floor(random(-5, 5)) / 2;
  const compare = (a, b) => (scene.volumes[a].order ?? 0) - (scene.volumes[b].order ?? 0) || a - b;
  const { volumes, clusters, queryIds } = createVolumeFixture(device, scene.volumes, options);
  const idsByPoint = await queryIds(scene.points, scene.camera, maxIds);
  const mismatches = [];
  scene.points.forEach((point, p) => {
    if (idsByPoint[p].some((id, i) => i > 0 && compare(idsByPoint[p][i - 1], id) >= 0))
      mismatches.push({ point, unordered: idsByPoint[p] });
    const yieldedIds = new Set(idsByPoint[p]);
    scene.volumes.forEach((volume, id) => {
      const depthInside = getDepthInside(volume, point);
      if (yieldedIds.has(id) === depthInside > 0) return;
      const isOnEdge = Math.abs(depthInside) <= 2 * computeRoundingError(scene, volume, point);
      if (!isOnEdge) mismatches.push({ point, volume, depthInside });
    });
  });
  expect(mismatches.slice(0, 2)).toEqual([]);
  const stats = await clusters.readStats();
  clusters.destroy();
  volumes.destroy();
  return stats;
}

describe('every point gets exactly the volumes that contain it, by order and then id, on the first frame', () => {
  test('at default limits', () =>
    checkProperty(
      [sceneArbitrary],
      async (parameters) => void (await expectExactIds(defaultDevice, parameters)),
      3 * RUNS,
    ));

  test('in compatibility mode', () =>
    checkProperty(
      [sceneArbitrary],
      async (parameters) => void (await expectExactIds(compatibilityDevice, parameters)),
      RUNS / 2,
    ));

  test('with any explicit tileSize and depthSlices', () =>
    checkProperty(
      [sceneArbitrary, fc.constantFrom(4, 16, 256, 4096), fc.constantFrom(32, 512, 16384)],
      async (parameters, tileSize, depthSlices) => {
        await expectExactIds(defaultDevice, parameters, { options: { tileSize, depthSlices } });
      },
    ));

  test('when the lists exceed maxListBytes', async () => {
    let overflowCount = 0;
    await checkProperty([sceneArbitrary, fc.constantFrom(0, 2000, 6000, 40000)], async (parameters, maxListBytes) => {
      const stats = await expectExactIds(defaultDevice, parameters, { options: { maxListBytes } });
      if (stats.overflowedCells > 0) overflowCount++;
    });
    expect(overflowCount).toBeGreaterThan(RUNS / 5);
  });

  test('with 20,000 volumes', () =>
    checkProperty(
      [sceneArbitrary],
      async (parameters) => {
        const transformScene = (scene) => ({ ...scene, points: scene.points.filter((_, i) => i % 20 === 0) });
        await expectExactIds(defaultDevice, { ...parameters, count: 20_000 }, { transformScene, maxIds: 20_000 });
      },
      3,
    ));
});
