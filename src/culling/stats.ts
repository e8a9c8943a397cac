import { createBuffer, LABEL } from '../gpu/device.js';
import type { ResourceTracker } from '../gpu/resource-tracker.js';
import { COUNTERS } from './layout.js';
import { type AnyPassName, type DispatchPlan, encodeDispatches, type PassBindings, type PassName } from './passes.js';
import type { Pipelines } from './pipelines.js';

/** List statistics of the last submitted `encode`. */
export interface ViewStats {
  /** The number of cells in the grid, each one tile by 32 depth slices, and the number with a non-empty list. */
  cells: number;
  lists: number;
  /** Entries per non-empty list. A shader tests only the entries that its depth slice's mask selects. */
  meanListLength: number;
  maxListLength: number;
  /** Cells whose list did not fit in the pool. These cells use the list of all visible items. */
  overflowedCells: number;
  /** The maximum number of tiles that one invocation tested, which is the culling's longest serial loop. */
  longestWalk: number;
  /** The bytes that the frame requested from the list pool, and the pool's size. */
  usedListBytes: number;
  listBytes: number;
  /** All GPU memory of this view. */
  viewBytes: number;
  /** GPU milliseconds for each pass, if `timing` is on and the device has `timestamp-query`. */
  passMs?: Record<PassName, number> & { order?: number };
}

export function computeListStats(counters: Uint32Array): Omit<ViewStats, `${string}Bytes`> {
  const lists = counters[COUNTERS.listCount];
  return {
    cells: counters[COUNTERS.cellCount],
    lists,
    meanListLength: lists && counters[COUNTERS.entryCount] / lists,
    maxListLength: counters[COUNTERS.maxListLength],
    overflowedCells: counters[COUNTERS.overflowedCells],
    longestWalk: counters[COUNTERS.maxTilesPerThread],
  };
}

/** Measures GPU time per pass, with a begin and an end timestamp for each. */
export class PassTimer {
  readonly results: GPUBuffer;
  readonly #querySet: GPUQuerySet;
  readonly #passNames: readonly AnyPassName[];

  constructor(device: GPUDevice, resources: ResourceTracker, passNames: readonly AnyPassName[]) {
    this.#passNames = passNames;
    const count = 2 * passNames.length;
    this.#querySet = device.createQuerySet({ label: LABEL, type: 'timestamp', count });
    this.results = createBuffer(
      device,
      'timestamps',
      count * 8,
      GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
    );
    for (const resource of [this.#querySet, this.results]) resources.track(resource);
  }

  /** Records each pass of `plan` as a separate compute pass between two timestamps. */
  encodePasses(encoder: GPUCommandEncoder, pipelines: Pipelines, bindings: PassBindings, plan: DispatchPlan): void {
    for (const [index, name] of this.#passNames.entries()) {
      const dispatches = plan.dispatches.filter(({ passIndex }) => passIndex === index);
      encodeDispatches(encoder, pipelines, bindings, dispatches, {
        label: `${LABEL}: ${name}`,
        timestampWrites: {
          querySet: this.#querySet,
          beginningOfPassWriteIndex: 2 * index,
          endOfPassWriteIndex: 2 * index + 1,
        },
      });
    }
  }

  resolve(encoder: GPUCommandEncoder): void {
    encoder.resolveQuerySet(this.#querySet, 0, this.#querySet.count, this.results, 0);
  }

  /** Converts `results` to milliseconds per pass. Quantized timestamps can decrease, so durations are clamped to 0. */
  parseMilliseconds(results: ArrayBuffer): Record<PassName, number> {
    const times = new BigInt64Array(results);
    const entries = this.#passNames.map((name, i) => [
      name,
      Math.max(Number(times[2 * i + 1] - times[2 * i]) / 1e6, 0),
    ]);
    return Object.fromEntries(entries);
  }
}
