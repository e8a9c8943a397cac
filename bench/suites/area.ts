import { RectAreaLightTexturesLib } from 'three/addons/lights/RectAreaLightTexturesLib.js';
import { RectAreaLightNode } from 'three/webgpu';
import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createOffice } from '../../scenes/office.js';
import { createScene } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { createBabylonTarget } from '../targets/babylon.js';
import { createBaseline } from '../targets/baseline.js';
import { CoreTarget } from '../targets/core.js';
import { computeGroundTruth } from '../targets/ground-truth.js';
import { createThreeTarget } from '../targets/three.js';
import { assertLit, captureImage, timeInterleaved } from '../timing.js';
import { createTunedPeer, PLAYCANVAS } from './peers.js';
import { createStepReporter, destroyAll, HEADLINE_ROWS, type Settings } from './settings.js';

const LIGHT_COUNTS = [1024, 16384];
/**
 * Per-channel tolerance, out of 255: above the difference between the engines' BRDFs, below that of a missing light.
 */
const ENGINE_TOLERANCE = 12;

/**
 * Times rect lights in the office scene: the core against its lower bound, and both adapters against PlayCanvas. Also
 * measures the overhead of the area-light code in scenes without area lights.
 */
export async function runAreaSuite(settings: Settings): Promise<Table[]> {
  const { rounds, size, progress } = settings;
  RectAreaLightNode.setLTC(RectAreaLightTexturesLib.init());
  const reportStep = createStepReporter(progress, LIGHT_COUNTS.length + HEADLINE_ROWS.length);
  const device = await requestDevice(true);
  const [coreRows, engineRows]: Row[][] = [[], []];
  for (const count of LIGHT_COUNTS) {
    reportStep(`area: office ${count}`);
    const scene = createOffice(count);
    const core = new CoreTarget(device, scene, size, { useForEachLight: true });
    const iterator = new CoreTarget(device, scene, size);
    const groundTruth = await computeGroundTruth(iterator, scene, size);
    iterator.destroy();
    const lowerBound = createBaseline(device, scene, size, groundTruth, device.features.has('subgroups'));
    const three = await createThreeTarget(scene, size, 'ours');
    const babylon = await createBabylonTarget(scene, size, 'ours');
    const peer =
      count === LIGHT_COUNTS[0] ? (await createTunedPeer(PLAYCANVAS, scene, size, settings)).target : undefined;
    const targets = { core, lowerBound, three, babylon, peer };
    const times = await timeInterleaved(targets, rounds);

    // Coarse clusters list more lights, so a light that the default grid wrongly culls appears as a pixel mismatch.
    const coarse = await createThreeTarget(scene, size, 'ours', { options: { tileSize: 256, depthSlices: 32 } });
    const image = await captureImage(three);
    assertLit(`office with ${count} lights`, image, 0.3);
    coreRows.push({
      lights: count,
      forEachLight: times.core.frame,
      'lower bound': times.lowerBound.frame,
      ratio: times.core.frame.median / times.lowerBound.frame.median,
      'listed / reaching': groundTruth.listed / groundTruth.reaching,
      'mismatches vs. lower bound': countDifferentPixels(await captureImage(core), await captureImage(lowerBound)),
    });
    engineRows.push({
      lights: count,
      'ours in three.js': times.three.frame,
      'ours in Babylon.js': times.babylon.frame,
      PlayCanvas: times.peer?.frame,
      'speed-up, three.js': peer && times.peer.frame.median / times.three.frame.median,
      'speed-up, Babylon.js': peer && times.peer.frame.median / times.babylon.frame.median,
      'mismatches between engines': countDifferentPixels(image, await captureImage(babylon), ENGINE_TOLERANCE),
      'mismatches vs. coarse grid': countDifferentPixels(image, await captureImage(coarse)),
    });
    destroyAll({ ...targets, coarse });
  }
  const overheadRows: Row[] = [];
  for (const [name, count] of HEADLINE_ROWS) {
    reportStep(`area: ${name} ${count}, no area lights`);
    const [withAreaCode, withoutAreaCode] = [true, false].map(
      (areaLights) => new CoreTarget(device, createScene(name, count), size, { useForEachLight: true, areaLights }),
    );
    const times = await timeInterleaved({ withAreaCode, withoutAreaCode }, rounds);
    const ratio = times.withAreaCode.frame.median / times.withoutAreaCode.frame.median;
    overheadRows.push({
      scene: name,
      lights: count,
      default: times.withAreaCode.frame,
      'areaLights: false': times.withoutAreaCode.frame,
      ratio,
    });
    destroyAll({ withAreaCode, withoutAreaCode });
  }
  device.destroy();
  return [
    { id: 'area-core', title: 'Area lights in the core (ms)', rows: coreRows, summary: {} },
    { id: 'area-engines', title: 'Area lights in the engines (ms)', rows: engineRows, summary: {} },
    {
      id: 'area-none',
      title: 'Overhead of the area-light code in scenes without area lights (ms)',
      rows: overheadRows,
      summary: {},
    },
  ];
}
