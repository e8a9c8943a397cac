import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { type CoreOptions, CoreTarget } from '../targets/core.js';
import { captureImage, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, HEADLINE_ROWS, type SceneRow, type Settings } from './settings.js';

const ROWS: SceneRow[] = [...HEADLINE_ROWS, ['city', 65536], ['clumped', 8192], ['grazing', 8192], ['giants', 8192]];

const MANUAL_GRIDS = [16, 32, 64].flatMap((tileSize) => [32, 128].map((depthSlices) => ({ tileSize, depthSlices })));

/** Times the automatic grid against each of `MANUAL_GRIDS`. */
export async function runGridSuite({ rounds, rows = ROWS, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, rows.length);
  const device = await requestDevice(true);
  const results: Row[] = [];
  const ratios: number[] = [];
  for (const [name, count] of rows) {
    reportStep(`grids: ${name} ${count}`);
    const scene = createScene(name, count);
    const createTarget = (options: CoreOptions): CoreTarget =>
      new CoreTarget(device, scene, size, { useForEachLight: true, ...options });
    const manualTargets = Object.fromEntries(
      MANUAL_GRIDS.map((grid) => [`${grid.tileSize} px, ${grid.depthSlices} slices`, createTarget(grid)]),
    );
    const targets: Record<string, CoreTarget> = {
      ...manualTargets,
      auto: createTarget({}),
    };
    const reference = await captureImage(targets.auto);
    let mismatchCount = 0;
    for (const target of Object.values(targets)) {
      mismatchCount += countDifferentPixels(await captureImage(target), reference);
      // Waits for the statistics readback, so that the pool grows to the size that this grid requires before timing.
      await target.clusters.readStats();
    }
    const times = await timeInterleaved(targets, rounds);
    const [best] = Object.keys(manualTargets).sort((a, b) => times[a].frame.median - times[b].frame.median);
    ratios.push(times.auto.frame.median / times[best].frame.median);
    results.push({
      scene: name,
      lights: count,
      default: times.auto.frame,
      'best manual': times[best].frame,
      'best manual grid': best,
      'mismatches vs. automatic grid': mismatchCount,
    });
    destroyAll(targets);
  }
  device.destroy();
  return [
    {
      id: 'grids',
      title: 'Grids (ms)',
      rows: results,
      summary: { 'default / best manual, worst case': Math.max(...ratios) },
    },
  ];
}
