import { countDifferentPixels } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import { computeGeometricMean, type Table } from '../report.js';
import { createPlayCanvasTarget } from '../targets/playcanvas.js';
import { captureImage, timeInterleaved } from '../timing.js';
import { comparePeers, computeSpeedUps, PLAYCANVAS } from './peers.js';
import { destroyAll, HEADLINE_ROWS, type Settings } from './settings.js';

/** The adapter's worst case: culling saves almost nothing, and any cost for each draw shows. */
async function timeFewLights({ size, rounds, progress }: Settings): Promise<Table> {
  const [scene, workload] = [createScene('hall', 8), { cubeCount: 2000 }];
  progress(`${scene.count} lights and ${workload.cubeCount} meshes`);
  const targets = {
    ours: await createPlayCanvasTarget(scene, size, 'ours', workload),
    defaults: await createPlayCanvasTarget(scene, size, {}, workload),
  };
  const mismatchCount = countDifferentPixels(await captureImage(targets.ours), await captureImage(targets.defaults));
  const { ours, defaults } = await timeInterleaved(targets, rounds);
  destroyAll(targets);
  const row = {
    lights: scene.count,
    meshes: 1 + workload.cubeCount,
    ours: ours.frame,
    PlayCanvas: defaults.frame,
    'ours, main thread': ours.cpu,
    'PlayCanvas, main thread': defaults.cpu,
    'mismatches vs. PlayCanvas': mismatchCount,
  };
  return { id: 'playcanvas-few', title: "Few lights, against PlayCanvas's defaults (ms)", rows: [row], summary: {} };
}

/** Times PlayCanvas's part of the `peers` suite alone, and a scene with few lights and many meshes. */
export async function runPlayCanvasSuite(settings: Settings): Promise<Table[]> {
  const { frames, cpu, details } = await comparePeers([PLAYCANVAS], settings.rows ?? HEADLINE_ROWS, settings);
  const rows = frames.map((row, i) => ({
    ...row,
    'ours, main thread': cpu[i]['ours in PlayCanvas'],
    'PlayCanvas, main thread': cpu[i].PlayCanvas,
    'mismatches vs. PlayCanvas': details[i]['mismatches, ours'],
  }));
  const speedUps = computeSpeedUps(frames, PLAYCANVAS.name);
  const summary = {
    'speed-up': computeGeometricMean(speedUps),
    'speed-up, worst case': Math.min(...speedUps),
    'main-thread speed-up': computeGeometricMean(computeSpeedUps(cpu, PLAYCANVAS.name)),
  };
  return [{ id: 'playcanvas', title: 'Against tuned PlayCanvas (ms)', rows, summary }, await timeFewLights(settings)];
}
