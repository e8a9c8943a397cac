import type { Size } from '../../scenes/gpu.js';
import { countDifferentPixels } from '../../scenes/gpu.js';
import { createScene, type Scene } from '../../scenes/scenes.js';
import { computeGeometricMean, getMedian, type Row, type Table } from '../report.js';
import { createBabylonTarget } from '../targets/babylon.js';
import { createLiteTarget } from '../targets/babylon-lite.js';
import { createPlayCanvasTarget } from '../targets/playcanvas.js';
import { createThreeTarget } from '../targets/three.js';
import { type BenchmarkTarget, captureImage, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, HEADLINE_ROWS, type SceneRow, type Settings } from './settings.js';
import { captureUncappedImage, formatPeerSettings, type Peer, type PeerSettings, tunePeer } from './tuning.js';

export const THREE: Peer = {
  name: 'three.js',
  create: (scene, size, peerSettings) => createThreeTarget(scene, size, { maxLights: scene.count, ...peerSettings }),
  axes: {
    maxLightsPerCluster: [24, 32, 48, 64, 96, 128, 192, 256, 320, 448, 640, 1024],
    zSlices: [24, 40, 64, 96, 128, 192, 256, 384],
    tileSize: [16, 32, 64],
  },
  initial: { maxLightsPerCluster: 128, zSlices: 128, tileSize: 64 },
  uncapped: { maxLightsPerCluster: 1024, zSlices: 40, tileSize: 64 },
  // The add-on allocates 1.5 times the size of its lists: 1.5 * 4 = 6 bytes per light index.
  getBindingBytes: ({ maxLightsPerCluster, zSlices, tileSize }, { width, height }) =>
    6 * maxLightsPerCluster * zSlices * Math.ceil(width / tileSize) * Math.ceil(height / tileSize),
  capacityAxis: 'maxLightsPerCluster',
};

export const BABYLON: Peer = {
  name: 'Babylon.js',
  create: (scene, size, { tiles = 64, depthSlices = 16 }) =>
    createBabylonTarget(scene, size, { horizontalTiles: tiles, verticalTiles: tiles, depthSlices }),
  axes: { depthSlices: [16, 64, 256, 1024], tiles: [32, 64, 128, 256] },
  initial: { depthSlices: 256, tiles: 64 },
  uncapped: { depthSlices: 64, tiles: 32 },
};

export const BABYLON_LITE: Peer = {
  name: 'Babylon Lite',
  create: (scene, size, { tiles = 64, zSlices = 16 }) =>
    createLiteTarget(scene, size, { horizontalTiles: tiles, verticalTiles: tiles, zSlices }),
  axes: { zSlices: [16, 64, 256, 1024], tiles: [16, 32, 64, 128, 256] },
  initial: { zSlices: 256, tiles: 64 },
  uncapped: { zSlices: 64, tiles: 32 },
};

export const PLAYCANVAS: Peer = {
  name: 'PlayCanvas',
  create: createPlayCanvasTarget,
  axes: { maxLightsPerCell: [16, 32, 48, 64, 96, 128, 192, 255], cells: [16, 24, 32, 48, 64, 96, 128, 192, 256] },
  initial: { maxLightsPerCell: 128, cells: 64 },
  uncapped: { maxLightsPerCell: 255, cells: 96 },
  capacityAxis: 'maxLightsPerCell',
};

const ADAPTERS = new Map<Peer, (scene: Scene, size: Size, kind: 'ours') => Promise<BenchmarkTarget>>([
  [THREE, createThreeTarget],
  [BABYLON, createBabylonTarget],
  [PLAYCANVAS, createPlayCanvasTarget],
]);

export function getTuningKey(peer: Peer, scene: Scene, size: Size): string {
  return `${peer.name} ${scene.name} ${scene.count} ${size.width}x${size.height}`;
}

/**
 * Creates a target for `peer` with the fastest settings that reproduce `reference`, the peer's uncapped image. Caches
 * the settings in `tuned`.
 */
export async function createTunedPeer(
  peer: Peer,
  scene: Scene,
  size: Size,
  { tuned, progress }: Settings,
): Promise<{ target: BenchmarkTarget; peerSettings: PeerSettings; reference: Uint8Array }> {
  const reference = await captureUncappedImage(peer, scene, size);
  const key = getTuningKey(peer, scene, size);
  tuned[key] ??= await tunePeer(peer, scene, size, reference, progress);
  return { target: await peer.create(scene, size, tuned[key]), peerSettings: tuned[key], reference };
}

export async function comparePeers(
  peers: Peer[],
  rows: SceneRow[],
  settings: Settings,
): Promise<{ frames: Row[]; cpu: Row[]; details: Row[] }> {
  const { rounds, size, progress } = settings;
  const reportStep = createStepReporter(progress, rows.length * (peers.length + 1));
  const tables = { frames: [] as Row[], cpu: [] as Row[], details: [] as Row[] };
  for (const [name, count] of rows) {
    const scene = createScene(name, count);
    const sceneColumns = { scene: name, lights: count };
    const targets: Record<string, BenchmarkTarget> = {};
    const details: Row[] = [];
    for (const peer of peers) {
      reportStep(`${peer.name}: ${name} ${count}`);
      const { target, peerSettings, reference } = await createTunedPeer(peer, scene, size, settings);
      const countMismatches = async (candidate: BenchmarkTarget): Promise<number> =>
        countDifferentPixels(await captureImage(candidate), reference);
      const ours = await ADAPTERS.get(peer)?.(scene, size, 'ours');
      if (ours) targets[`ours in ${peer.name}`] = ours;
      targets[peer.name] = target;
      const bulk = peer === THREE ? await createThreeTarget(scene, size, 'bulk') : undefined;
      // The peer's default settings can be many times slower and are not part of any ratio, so they are timed
      // separately, for 2 rounds.
      const defaults = await peer.create(scene, size, {});
      details.push({
        ...sceneColumns,
        peer: peer.name,
        'tuned settings': formatPeerSettings(peerSettings),
        'mismatches, tuned': await countMismatches(target),
        'mismatches, ours': ours && (await countMismatches(ours)),
        'mismatches, bulk': bulk && (await countMismatches(bulk)),
        'defaults, ms': (await timeInterleaved({ defaults }, 2)).defaults.frame.median,
        'mismatches, defaults': await countMismatches(defaults),
      });
      destroyAll({ defaults, bulk });
    }
    if (peers.includes(THREE)) {
      targets['ours, no subgroups'] = await createThreeTarget(scene, size, 'ours', { options: { subgroups: false } });
      targets['ours, bulk'] = await createThreeTarget(scene, size, 'bulk');
      targets['three.js, no lighting'] = await createThreeTarget(scene, size, 'unlit');
      targets['three.js, no lights'] = await createThreeTarget(scene, size, 'empty');
    }
    reportStep(`timing ${name} ${count}`);
    const times = Object.entries(await timeInterleaved(targets, rounds));
    tables.frames.push({ ...sceneColumns, ...Object.fromEntries(times.map(([column, { frame }]) => [column, frame])) });
    tables.cpu.push({ ...sceneColumns, ...Object.fromEntries(times.map(([column, { cpu }]) => [column, cpu])) });
    tables.details.push(...details);
    destroyAll(targets);
  }
  return tables;
}

export const computeSpeedUps = (rows: Row[], peer: string): number[] =>
  rows.map((row) => getMedian(row[peer]) / getMedian(row[`ours in ${peer}`]));

/** Times our adapters against each engine's built-in clustered lighting. */
export async function runPeerSuite(settings: Settings): Promise<Table[]> {
  const peers = [THREE, BABYLON, BABYLON_LITE, PLAYCANVAS];
  const { frames, cpu, details } = await comparePeers(peers, settings.rows ?? HEADLINE_ROWS, settings);
  const speedUpsOverFastest = frames.map(
    (row) => Math.min(...peers.map(({ name }) => getMedian(row[name]))) / getMedian(row['ours in three.js']),
  );
  const summary = {
    'speed-up in three.js': computeGeometricMean(computeSpeedUps(frames, 'three.js')),
    'speed-up in three.js, worst case': Math.min(...computeSpeedUps(frames, 'three.js')),
    'speed-up in three.js, no subgroups': computeGeometricMean(
      frames.map((row) => getMedian(row['three.js']) / getMedian(row['ours, no subgroups'])),
    ),
    'speed-up in Babylon.js': computeGeometricMean(computeSpeedUps(frames, 'Babylon.js')),
    'speed-up in Babylon.js, worst case': Math.min(...computeSpeedUps(frames, 'Babylon.js')),
    'speed-up in PlayCanvas': computeGeometricMean(computeSpeedUps(frames, 'PlayCanvas')),
    'speed-up in PlayCanvas, worst case': Math.min(...computeSpeedUps(frames, 'PlayCanvas')),
    'ours in three.js over the fastest peer of each scene, in any engine': computeGeometricMean(speedUpsOverFastest),
  };
  return [
    { id: 'peers', title: 'Frame time against tuned peers (ms)', rows: frames, summary },
    { id: 'cpu', title: 'CPU time per frame (ms)', rows: cpu, summary: {} },
    {
      id: 'settings',
      title: "Peer settings, and pixel mismatches against each engine's uncapped image",
      rows: details,
      summary: {},
    },
  ];
}

/** Times the atypical scenes (`clumped`, `grazing` and `giants`) in three.js. */
export async function runOddSuite(settings: Settings): Promise<Table[]> {
  const rows = settings.rows ?? (['clumped', 'grazing', 'giants'] as const).map((name): SceneRow => [name, 8192]);
  const { frames, details } = await comparePeers([THREE], rows, settings);
  const merged = frames.map((row, i) => ({
    ...row,
    'mismatches, ours': details[i]['mismatches, ours'],
    'mismatches, bulk': details[i]['mismatches, bulk'],
  }));
  return [
    {
      id: 'odd',
      title: "Atypical scenes (ms), and pixel mismatches against three.js's uncapped image",
      rows: merged,
      summary: { 'speed-up, worst case': Math.min(...computeSpeedUps(frames, 'three.js')) },
    },
  ];
}
