import { LightClusters, LightSet } from 'webgpu-clustered-lights';
import { requestDevice } from '../../scenes/gpu.js';
import { createScene } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { countCommands } from '../targets/commands.js';
import { CoreTarget } from '../targets/core.js';
import { createEmptyDispatches } from '../targets/empty-dispatches.js';
import { instrumentDevice } from '../targets/serial-operations.js';
import { timeOnGpu } from '../timing.js';
import { createStepReporter, type SceneRow, type Settings } from './settings.js';

const ROWS: SceneRow[] = [
  ['hall', 16],
  ['hall', 64],
  ['hall', 1024],
  ['hall', 8192],
  ['stage', 8192],
  ['city', 8192],
  ['hall', 65536],
];

const ENTRY_POINTS = ['prepareItems', 'binSmallSet', 'buildJobs', 'binItems', 'allocateBlocks', 'buildMasks'];

/** Counts the commands on the culling's critical path, and measures their GPU time if the device has timestamps. */
export async function runPathSuite({ rounds, rows = ROWS, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, rows.length);
  const device = await requestDevice(true);
  const encodeEmptyDispatches = createEmptyDispatches(device);
  const timeCommands = async (encode: (encoder: GPUCommandEncoder) => void) =>
    device.features.has('timestamp-query') ? timeOnGpu(device, encode, rounds) : undefined;
  const instrumentedDevice = await requestDevice(false);
  const countOperations = instrumentDevice(instrumentedDevice);
  const results: Row[] = [];
  const operationRows: Row[] = [];
  for (const [name, count] of rows) {
    reportStep(`path: ${name} ${count}`);
    const scene = createScene(name, count);
    const core = new CoreTarget(device, scene, size);
    const encodeCulling = (encoder: GPUCommandEncoder): void => core.encode(encoder);
    const { dispatches, transfers } = countCommands(device, encodeCulling);
    const { longestWalk } = await core.clusters.readStats();
    results.push({
      scene: name,
      lights: count,
      dispatches,
      'copies and clears': transfers,
      'max tiles per invocation': longestWalk,
      'GPU ms': await timeCommands(encodeCulling),
      'empty dispatches, GPU ms': await timeCommands((encoder) => encodeEmptyDispatches(encoder, dispatches)),
    });

    const lights = new LightSet(instrumentedDevice);
    lights.addMany(count, scene.lights);
    const clusters = new LightClusters(instrumentedDevice, lights);
    const operations = await countOperations((encoder) => clusters.encode(encoder, core.renderer.view));
    operationRows.push({
      scene: name,
      lights: count,
      ...Object.fromEntries(ENTRY_POINTS.map((entryPoint) => [entryPoint, operations[entryPoint]])),
    });
    lights.destroy();
    core.destroy();
  }
  device.destroy();
  instrumentedDevice.destroy();
  return [
    { id: 'path', title: "The culling's critical path", rows: results, summary: {} },
    { id: 'operations', title: 'Longest serial operation count of each entry point', rows: operationRows, summary: {} },
  ];
}
