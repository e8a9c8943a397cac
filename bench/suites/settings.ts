import type { Size } from '../../scenes/gpu.js';
import { SCENE_NAMES, type SceneName } from '../../scenes/scenes.js';

export type SceneRow = [SceneName, number];

const MAX_LIGHTS = 2 ** 20;

export type Step = [stepNumber: number, stepCount: number];

export interface Settings {
  rounds: number;
  size: Size;
  /** Overrides the suite's default scenes. */
  rows?: SceneRow[];
  /** Reports progress. A `message` without `step` is a detail of the current step. */
  progress(message: string, step?: Step): void;
  /** Cache of tuned peer settings, keyed by `getTuningKey`. Suites add the results of new searches. */
  tuned: Record<string, Record<string, number>>;
}

/** The scenes over which the headline figures are averaged. */
export const HEADLINE_ROWS: SceneRow[] = [
  ['hall', 256],
  ['hall', 1024],
  ['hall', 8192],
  ['stage', 1024],
  ['city', 8192],
];

/** The suites that read `Settings.rows`. The others have fixed workloads. */
export const SUITES_WITH_SCENES = [
  'headline',
  'peers',
  'playcanvas',
  'main',
  'odd',
  'scale',
  'core',
  'path',
  'grids',
  'volumes',
];

/** So small that the GPU's work does not compete with the main thread. */
export const MAIN_THREAD_SIZE = { width: 128, height: 64 };

/** Parses a scene list such as "hall:256, city:8192". */
export function parseScenes(text: string): SceneRow[] {
  return text.split(/,(?!\s*$)/).map((row) => {
    const [, name, count] = /^\s*(\w+)\s*:\s*([1-9]\d*)[\s,]*$/.exec(row) ?? [];
    if (SCENE_NAMES.includes(name as SceneName) && Number(count) <= MAX_LIGHTS)
      return [name as SceneName, Number(count)];
    throw new Error(
      `parseScenes: scene is "${row.trim()}"; expected name:count, such as hall:256, ` +
        `with a name from ${SCENE_NAMES.join(', ')} and a count from 1 to ${MAX_LIGHTS}.`,
    );
  });
}

/** Returns a function to call at the start of each of a suite's `stepCount` steps. */
export function createStepReporter(progress: Settings['progress'], stepCount: number): (message: string) => void {
  let stepNumber = 0;
  return (message) => progress(message, [++stepNumber, stepCount]);
}

export function isHeadlineRow({ scene, lights }: { scene?: unknown; lights?: unknown }): boolean {
  return HEADLINE_ROWS.some(([name, count]) => name === scene && count === lights);
}

export function destroyAll(resources: Record<string, { destroy(): void } | undefined>): void {
  for (const resource of Object.values(resources)) resource?.destroy();
}
