import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import { computeGeometricMean, type Row, type Table } from '../report.js';
import { createBabylonTarget } from '../targets/babylon.js';
import { CoreTarget } from '../targets/core.js';
import { createThreeTarget } from '../targets/three.js';
import { assertLit, captureImage, timeInterleaved, timeOnGpu } from '../timing.js';
import { timeLightObjects } from './main-thread.js';
import { BABYLON, createTunedPeer, getTuningKey, THREE } from './peers.js';
import { createStepReporter, destroyAll, HEADLINE_ROWS, MAIN_THREAD_SIZE, type Settings } from './settings.js';
import { formatPeerSettings, type PeerSettings } from './tuning.js';

const createThreeSettings = (maxLightsPerCluster: number, zSlices: number, tileSize: number): PeerSettings => ({
  maxLightsPerCluster,
  zSlices,
  tileSize,
});
const createBabylonSettings = (depthSlices: number, tiles: number): PeerSettings => ({ depthSlices, tiles });

/**
 * The fastest settings that the `peers` suite found on a software adapter, keyed by `getTuningKey`. They drop no light
 * on any adapter.
 */
const PRETUNED_SETTINGS: Record<string, PeerSettings[]> = {
  'three.js hall 256 1920x1088': [createThreeSettings(48, 128, 64)],
  'three.js hall 1024 1920x1088': [createThreeSettings(64, 128, 64), createThreeSettings(96, 96, 64)],
  'three.js hall 8192 1920x1088': [createThreeSettings(320, 96, 64)],
  'three.js stage 1024 1920x1088': [createThreeSettings(128, 128, 64)],
  'three.js city 8192 1920x1088': [createThreeSettings(128, 128, 64), createThreeSettings(192, 96, 64)],
  'Babylon.js hall 256 1920x1088': [createBabylonSettings(256, 64), createBabylonSettings(1024, 64)],
  'Babylon.js hall 1024 1920x1088': [createBabylonSettings(256, 64)],
  'Babylon.js hall 8192 1920x1088': [createBabylonSettings(256, 128), createBabylonSettings(1024, 128)],
  'Babylon.js stage 1024 1920x1088': [createBabylonSettings(256, 64)],
  'Babylon.js city 8192 1920x1088': [createBabylonSettings(1024, 128)],
};

/** Measures the headline figures. Tunes a peer only if `PRETUNED_SETTINGS` has no entry for it. */
export async function runHeadlineSuite(settings: Settings): Promise<Table[]> {
  const { rounds, rows = HEADLINE_ROWS, size, progress } = settings;
  const reportStep = createStepReporter(progress, 3 * rows.length);
  const device = await requestDevice(true);
  const results: Row[] = [];
  const tuningSites = new Set<string>();
  for (const [name, count] of rows) {
    const scene = createScene(name, count);
    const row: Row = { scene: name, lights: count };
    let mismatchCount = 0;
    for (const peer of [THREE, BABYLON]) {
      reportStep(`${peer.name}: ${name} ${count}`);
      const ours = await (peer === THREE ? createThreeTarget : createBabylonTarget)(scene, size, 'ours');
      const pretuned = PRETUNED_SETTINGS[getTuningKey(peer, scene, size)];
      const tunedHere = pretuned ? undefined : await createTunedPeer(peer, scene, size, settings);
      const peerTargets = tunedHere ? [tunedHere.target] : [];
      tuningSites.add(tunedHere ? 'here (the listed settings)' : 'on another adapter');
      for (const peerSettings of pretuned ?? []) peerTargets.push(await peer.create(scene, size, peerSettings));
      const image = await captureImage(ours);
      assertLit(`${name} with ${count} lights, ours in ${peer.name}`, image);
      for (const target of peerTargets) mismatchCount += countDifferentPixels(await captureImage(target), image);
      const targets = { ...Object.fromEntries(peerTargets.entries()), ours };
      const { ours: ourTimes, ...peerTimes } = await timeInterleaved<string>(targets, rounds);
      const [best] = Object.values(peerTimes).sort((a, b) => a.frame.median - b.frame.median);
      row[`ours in ${peer.name}`] = ourTimes.frame;
      row[peer.name] = best.frame;
      row[`speed-up in ${peer.name}`] = best.frame.median / ourTimes.frame.median;
      row[`${peer.name} settings`] = tunedHere && formatPeerSettings(tunedHere.peerSettings);
      destroyAll(targets);
    }
    reportStep(`culling: ${name} ${count}`);
    const core = new CoreTarget(device, scene, size);
    if (device.features.has('timestamp-query'))
      row['culling, GPU time'] = await timeOnGpu(device, (encoder) => core.encode(encoder), rounds);
    else
      row['culling, wall time'] = (
        await timeInterleaved({ culling: core.createCullingTarget() }, rounds)
      ).culling.frame;
    core.destroy();
    results.push({ ...row, 'mismatches vs. the peers': mismatchCount });
  }
  device.destroy();
  const means = [THREE, BABYLON].map(({ name }) => [
    `speed-up in ${name}`,
    computeGeometricMean(results.map((row) => row[`speed-up in ${name}`] as number)),
  ]);
  const title = `Frame time against the peers, tuned ${[...tuningSites].join(' or ')}, in ms`;
  const mainThread = await timeLightObjects({ ...settings, size: MAIN_THREAD_SIZE }, false);
  return [{ id: 'headline', title, rows: results, summary: Object.fromEntries(means) }, mainThread];
}
