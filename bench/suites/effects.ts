import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { CoreTarget } from '../targets/core.js';
import type { Effect } from '../targets/effect-fixture.js';
import { createThreeTarget } from '../targets/three.js';
import { assertLit, captureImage, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, type Settings } from './settings.js';

const CASES: [Effect, number][] = [
  ['cookie', 1024],
  ['profile', 1024],
  ['shadow', 256],
];

/** Each built-in three.js shadow binds a texture. The default limit is 16 per shader stage, and the material uses 1. */
const MAX_THREE_SHADOWS = 15;

/** Measures the frame time that cookies, IES profiles and shadows add to the `stage` scene. */
export async function runEffectSuite({ rounds, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, CASES.length + 1);
  const device = await requestDevice(true);
  const rows: Row[] = [];
  for (const [effect, count] of CASES) {
    reportStep(`effects: ${count} spots, each with a ${effect}`);
    const scene = createScene('stage', count);
    const targets = {
      basic: new CoreTarget(device, scene, size, { useForEachLight: true }),
      withEffect: new CoreTarget(device, scene, size, { useForEachLight: true, effect }),
    };
    const image = await captureImage(targets.withEffect);
    const firstFrameViewCount = targets.withEffect.effectFixture?.shadowViewCount;
    assertLit(`stage with a ${effect} per light`, image, 0.1);
    if (countDifferentPixels(image, await captureImage(targets.basic)) === 0)
      throw new Error(`runEffectSuite: effect "${effect}" changed 0 pixels; expected at least 1.`);
    const { basic, withEffect } = await timeInterleaved(targets, rounds);
    rows.push({
      effect,
      spots: count,
      'without effect': basic.frame,
      'with effect': withEffect.frame,
      ratio: withEffect.frame.median / basic.frame.median,
      'shadow views, first frame': firstFrameViewCount,
      'shadow views, later frames': targets.withEffect.effectFixture?.shadowViewCount,
    });
    destroyAll(targets);
  }
  device.destroy();

  reportStep('effects: shadows in three.js');
  const scene = createScene('stage', MAX_THREE_SHADOWS);
  const targets = {
    ours: await createThreeTarget(scene, size, 'ours', { shadows: true }),
    builtIn: await createThreeTarget(scene, size, 'unclustered', { shadows: true }),
  };
  const { ours, builtIn } = await timeInterleaved(targets, rounds);
  const mismatchCount = countDifferentPixels(await captureImage(targets.ours), await captureImage(targets.builtIn), 12);
  destroyAll(targets);
  const threeRow = {
    spots: scene.count,
    ours: ours.frame,
    'three.js': builtIn.frame,
    'mismatches vs. three.js, tolerance 12': mismatchCount,
  };
  return [
    { id: 'effects', title: 'Effects in the stage scene (ms)', rows, summary: {} },
    {
      id: 'shadows',
      title: 'Moving shadowed spots in three.js (ms)',
      rows: [threeRow],
      summary: { 'speed-up': builtIn.frame.median / ours.frame.median },
    },
  ];
}
