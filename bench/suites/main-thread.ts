import { countDifferentPixels, type Size } from '../../scenes/gpu.js';
import { createScene, type Scene } from '../../scenes/scenes.js';
import { computeGeometricMean, type Row, type Table } from '../report.js';
import { createBabylonTarget } from '../targets/babylon.js';
import { createThreeTarget } from '../targets/three.js';
import type { Workload } from '../targets/workload.js';
import { assertLit, type BenchmarkTarget, captureImage, computeTimingStats, timeMainThread } from '../timing.js';
import { createStepReporter, destroyAll, type SceneRow, type Settings } from './settings.js';

const ROWS: SceneRow[] = [
  ['hall', 64],
  ['hall', 1024],
  ['hall', 8192],
];

const MOVING_LIGHT_STRIDES = [1, 50];

type Targets = Record<'ours' | 'peer' | 'unlit', BenchmarkTarget>;

/**
 * Each peer has its default grid, which is its cheapest on the main thread. The add-on's list capacity affects only its
 * GPU time, and is capped so that the suite finishes quickly on a software adapter.
 */
const ENGINES: Record<string, (scene: Scene, size: Size, workload: Workload) => Promise<Targets>> = {
  'three.js': async (scene, size, workload) => ({
    ours: await createThreeTarget(scene, size, 'ours', workload),
    peer: await createThreeTarget(
      scene,
      size,
      { maxLights: scene.count, maxLightsPerCluster: Math.min(scene.count, 1024) },
      workload,
    ),
    unlit: await createThreeTarget(scene, size, 'unlit', workload),
  }),
  'Babylon.js': async (scene, size, workload) => ({
    ours: await createBabylonTarget(scene, size, 'ours', workload),
    peer: await createBabylonTarget(scene, size, {}, workload),
    unlit: await createBabylonTarget(scene, size, 'unlit', workload),
  }),
};

/** Returns, for each of `strides`, the time that each clustered lighting adds to the same frame with no lighting. */
async function compareWithPeer(
  engine: string,
  scene: Scene,
  { cubeCount, strides }: { cubeCount: number; strides: number[] },
  settings: Settings,
): Promise<Row[]> {
  const workload: Workload = { cubeCount, movesCamera: true };
  const targets = await ENGINES[engine](scene, settings.size, workload);
  const image = await captureImage(targets.ours);
  assertLit(`${scene.name} with ${scene.count} lights, ours in ${engine}`, image);
  const mismatchCount = countDifferentPixels(await captureImage(targets.peer), image);
  const rows: Row[] = [];
  for (const stride of strides) {
    workload.movingLightStride = stride;
    const { ours, peer, unlit } = await timeMainThread(targets, settings.rounds);
    // Subtracting within each round cancels changes in the machine's speed between rounds.
    const [oursAdded, peerAdded] = [ours, peer].map((samples) =>
      computeTimingStats(samples.map((ms, round) => ms - unlit[round])),
    );
    rows.push({
      engine,
      scene: scene.name,
      lights: scene.count,
      moving: stride === 1 ? 'all' : `1 in ${stride}`,
      meshes: 1 + cubeCount,
      'no lighting': computeTimingStats(unlit),
      'ours adds': oursAdded,
      'peer adds': peerAdded,
      ratio: peerAdded.median / oursAdded.median,
      'mismatches vs. the peer': mismatchCount,
    });
  }
  destroyAll(targets);
  return rows;
}

/** Times light objects with the camera moving. The summary leaves out the rows with many meshes. */
export async function timeLightObjects(settings: Settings, withMeshes: boolean): Promise<Table> {
  const { rows = ROWS, progress } = settings;
  const cases = rows.map((row) => ({ row, cubeCount: 0, strides: MOVING_LIGHT_STRIDES }));
  if (withMeshes) cases.push({ row: ['hall', 1024], cubeCount: 2000, strides: [1] });
  const reportStep = createStepReporter(progress, Object.keys(ENGINES).length * cases.length);
  const results: Row[] = [];
  const summary: Record<string, number> = {};
  for (const engine of Object.keys(ENGINES)) {
    for (const { row, ...variation } of cases) {
      reportStep(`main thread in ${engine}: ${row.join(' ')}`);
      results.push(...(await compareWithPeer(engine, createScene(...row), variation, settings)));
    }
    const ratios = results.filter((row) => row.engine === engine && row.meshes === 1).map((row) => row.ratio as number);
    summary[`ratio in ${engine}`] = computeGeometricMean(ratios);
    summary[`ratio in ${engine}, worst case`] = Math.min(...ratios);
  }
  const title = `Main-thread time that lighting adds to a frame of ${settings.size.width} × ${settings.size.height} (ms)`;
  return { id: 'main', title, rows: results, summary };
}

export async function runMainThreadSuite(settings: Settings): Promise<Table[]> {
  return [await timeLightObjects(settings, !settings.rows)];
}
