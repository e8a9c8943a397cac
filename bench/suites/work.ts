import { countDifferentPixels } from '../../scenes/gpu.js';
import { createScene, type Scene } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { createThreeTarget, type ThreeVariant } from '../targets/three.js';
import { captureImage, timeInterleaved } from '../timing.js';
import { createTunedPeer, THREE } from './peers.js';
import { createStepReporter, destroyAll, type Settings } from './settings.js';

/** Light count up to which three.js's unclustered lighting is also timed. Larger shaders take minutes to compile. */
const MAX_UNCLUSTERED_LIGHTS = 64;

function removeRanges(scene: Scene): Scene {
  scene.lights.range.fill(0);
  return scene;
}

const WORKLOADS: [string, () => Scene, ThreeVariant][] = [
  ['very few lights', () => createScene('hall', 4), {}],
  ['few lights', () => createScene('hall', 24), {}],
  ['infinite ranges', () => removeRanges(createScene('hall', 64)), {}],
  ['clear coat', () => createScene('hall', 1024), { clearcoat: true }],
  ['600 high-poly spheres', () => createScene('hall', 2048), { sphereCount: 600 }],
];

/** Times `WORKLOADS` in the `hall` scene against the faster of three.js's add-on and its unclustered lighting. */
export async function runWorkSuite(settings: Settings): Promise<Table[]> {
  const { rounds, size, progress } = settings;
  const reportStep = createStepReporter(progress, WORKLOADS.length);
  const rows: Row[] = [];
  for (const [workload, createWorkloadScene, variant] of WORKLOADS) {
    reportStep(`work: ${workload}`);
    const scene = createWorkloadScene();
    const tuned = scene.lights.range[0] > 0 ? await createTunedPeer(THREE, scene, size, settings) : undefined;
    tuned?.target.destroy();
    const targets = {
      ours: await createThreeTarget(scene, size, 'ours', variant),
      addOn:
        tuned && (await createThreeTarget(scene, size, { maxLights: scene.count, ...tuned.peerSettings }, variant)),
      unclustered:
        scene.count <= MAX_UNCLUSTERED_LIGHTS ? await createThreeTarget(scene, size, 'unclustered') : undefined,
    };
    const { ours, addOn, unclustered } = await timeInterleaved(targets, rounds);
    const reference = await captureImage(targets.unclustered ?? targets.addOn ?? targets.ours);
    rows.push({
      workload,
      lights: scene.count,
      ours: ours.frame,
      'add-on': addOn?.frame,
      unclustered: unclustered?.frame,
      'speed-up': Math.min(...[addOn, unclustered].flatMap((times) => times?.frame.median ?? [])) / ours.frame.median,
      'mismatches vs. three.js': countDifferentPixels(await captureImage(targets.ours), reference),
    });
    destroyAll(targets);
  }
  return [{ id: 'work', title: 'Other workloads in three.js (ms)', rows, summary: {} }];
}
