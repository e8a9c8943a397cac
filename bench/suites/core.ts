import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import { computeGeometricMean, getMedian, type Row, type Table } from '../report.js';
import { createBaseline } from '../targets/baseline.js';
import { CoreTarget } from '../targets/core.js';
import { computeGroundTruth } from '../targets/ground-truth.js';
import { captureImage, computeTimingStats, type TimingStats, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, isHeadlineRow, type SceneRow, type Settings } from './settings.js';

const ROWS = (['hall', 'stage', 'city'] as const).flatMap((name) =>
  [16, 256, 1024, 8192, 65536].map((count): SceneRow => [name, count]),
);

/**
 * Measures the CPU time of `encode` when no light has changed. The encoders are not submitted, so GPU work does not
 * interfere. The first 200 samples are warm-up.
 */
function timeStaticEncode(core: CoreTarget): TimingStats {
  // A browser's clock ticks every 0.1 ms, which is longer than one call.
  const BATCH_SIZE = 50;
  const samples = Array.from({ length: 8 }, () => {
    const encoders = Array.from({ length: BATCH_SIZE }, () => core.device.createCommandEncoder());
    const start = performance.now();
    for (const encoder of encoders) core.encode(encoder);
    return (performance.now() - start) / BATCH_SIZE;
  });
  return computeTimingStats(samples.slice(4));
}

/** Times the library in a minimal forward renderer against the brute-force and lower-bound baselines. */
export async function runCoreSuite({ rounds, rows = ROWS, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, rows.length);
  const device = await requestDevice(true);
  const results: Row[] = [];
  for (const [name, count] of rows) {
    reportStep(`core: ${name} ${count}`);
    const scene = createScene(name, count);
    const iterator = new CoreTarget(device, scene, size);
    const forEachTarget = new CoreTarget(device, scene, size, { useForEachLight: true });
    const groundTruth = await computeGroundTruth(iterator, scene, size);
    const targets = {
      iterator,
      forEachTarget,
      lowerBound: createBaseline(device, scene, size, groundTruth),
      scalarizedLowerBound: device.features.has('subgroups')
        ? createBaseline(device, scene, size, groundTruth, true)
        : undefined,
      bruteForce: count <= 256 ? createBaseline(device, scene, size) : undefined,
    };
    const times = await timeInterleaved({ ...targets, culling: forEachTarget.createCullingTarget() }, rounds);
    const reference = await captureImage(targets.bruteForce ?? targets.lowerBound);
    let mismatchCount = 0;
    for (const target of Object.values(targets))
      if (target) mismatchCount += countDifferentPixels(await captureImage(target), reference);
    const stats = await forEachTarget.clusters.readStats();
    const lowerBounds = [times.lowerBound, times.scalarizedLowerBound ?? times.lowerBound].map(({ frame }) => frame);
    results.push({
      scene: name,
      lights: count,
      forEachLight: times.forEachTarget.frame,
      'lower bound': lowerBounds.toSorted((a, b) => a.median - b.median)[0],
      iterator: times.iterator.frame,
      'lower bound, no subgroups': times.lowerBound.frame,
      'brute force': times.bruteForce?.frame,
      culling: times.culling.frame,
      'CPU, static': timeStaticEncode(forEachTarget).median,
      MiB: (stats.viewBytes + stats.lightBytes) / 2 ** 20,
      'listed / reaching': groundTruth.listed / groundTruth.reaching,
      'mismatches vs. brute force or lower bound': mismatchCount,
    });
    destroyAll(targets);
  }
  device.destroy();
  const computeMeanRatio = (numerator: string, denominator: string): number =>
    computeGeometricMean(
      results.filter(isHeadlineRow).map((row) => getMedian(row[numerator]) / getMedian(row[denominator])),
    );
  const summary = {
    'forEachLight / lower bound, headline scenes': computeMeanRatio('forEachLight', 'lower bound'),
    'iterator / lower bound without subgroups, headline scenes': computeMeanRatio(
      'iterator',
      'lower bound, no subgroups',
    ),
  };
  return [{ id: 'core', title: 'The core in a forward renderer (ms)', rows: results, summary }];
}
