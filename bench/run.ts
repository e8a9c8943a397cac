import manifest from '../package.json' with { type: 'json' };
import type { Size } from '../scenes/gpu.js';
import type { Machine, Result, Table } from './report.js';
import { MAIN_THREAD_SIZE, type Settings } from './suites/settings.js';

type Suite = (settings: Settings) => Promise<Table[]>;
type Options = Omit<Settings, 'size'> & { size?: Size };

const FULL_HD = { width: 1920, height: 1080 };
/** three.js's add-on computes wrong tile bounds unless the frame size is a multiple of the tile size. */
const ENGINE_SIZE = { width: 1920, height: 1088 };

/** In a frame of fewer pixels, shading takes less time than the calls that record the frame. */
const MIN_SHADING_PIXELS = 256 * 256;

/** Each suite's default frame size and loader. Imports are dynamic so that a suite loads only the engines it uses. */
export const SUITES = {
  headline: [ENGINE_SIZE, async () => (await import('./suites/headline.js')).runHeadlineSuite],
  peers: [ENGINE_SIZE, async () => (await import('./suites/peers.js')).runPeerSuite],
  playcanvas: [ENGINE_SIZE, async () => (await import('./suites/playcanvas.js')).runPlayCanvasSuite],
  main: [MAIN_THREAD_SIZE, async () => (await import('./suites/main-thread.js')).runMainThreadSuite],
  odd: [ENGINE_SIZE, async () => (await import('./suites/peers.js')).runOddSuite],
  work: [ENGINE_SIZE, async () => (await import('./suites/work.js')).runWorkSuite],
  scale: [ENGINE_SIZE, async () => (await import('./suites/scale.js')).runScaleSuite],
  core: [FULL_HD, async () => (await import('./suites/core.js')).runCoreSuite],
  path: [FULL_HD, async () => (await import('./suites/path.js')).runPathSuite],
  grids: [FULL_HD, async () => (await import('./suites/grids.js')).runGridSuite],
  effects: [FULL_HD, async () => (await import('./suites/effects.js')).runEffectSuite],
  // This suite measures main-thread time, so a small frame is sufficient.
  shadows: [{ width: 960, height: 544 }, async () => (await import('./suites/shadows.js')).runShadowSuite],
  area: [ENGINE_SIZE, async () => (await import('./suites/area.js')).runAreaSuite],
  fog: [{ width: 1280, height: 720 }, async () => (await import('./suites/fog.js')).runFogSuite],
  pipeline: [{ width: 960, height: 544 }, async () => (await import('./suites/pipeline.js')).runPipelineSuite],
  volumes: [FULL_HD, async () => (await import('./suites/volumes.js')).runVolumeSuite],
} satisfies Record<string, [Size, () => Promise<Suite>]>;

export type SuiteName = keyof typeof SUITES;

/** `host` identifies the browser, or the runtime when there is no browser. */
export async function describeMachine(host: string): Promise<Machine> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter)
    throw new Error('describeMachine: navigator.gpu.requestAdapter() returned null; expected a WebGPU adapter.');
  const { vendor, architecture, device, description } = adapter.info;
  const versions = [
    `${manifest.name} ${manifest.version}`,
    `three.js r${(await import('three/webgpu')).REVISION}`,
    `Babylon.js ${(await import('@babylonjs/core/Engines/abstractEngine.js')).AbstractEngine.Version}`,
    `Babylon Lite ${(await import('@babylonjs/lite')).VERSION}`,
    `PlayCanvas ${(await import('playcanvas')).version}`,
  ];
  return {
    adapter: [vendor, architecture, device, description].filter(Boolean).join(', ') || 'not disclosed',
    subgroups: adapter.features.has('subgroups') ? 'yes' : 'no',
    browser: host,
    versions: versions.join(', '),
  };
}

export async function runSuite(name: SuiteName, settings: Options, machine: Machine): Promise<Result[]> {
  const [defaultSize, loadSuite] = SUITES[name];
  const size = settings.size ?? defaultSize;
  const conditions = { ...machine, 'frame size': `${size.width} × ${size.height}`, rounds: `${settings.rounds}` };
  const sizeNote = ' A frame this small measures fixed costs, not shading.';
  const note = `Times are medians, ± half the interquartile range.${size.width * size.height < MIN_SHADING_PIXELS ? sizeNote : ''}`;
  return (await (await loadSuite())({ ...settings, size })).map((table) => {
    const summary = Object.entries(table.summary).filter(([, value]) => Number.isFinite(value));
    return { ...table, summary: Object.fromEntries(summary), conditions, note };
  });
}
