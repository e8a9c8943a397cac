import { LABEL } from '../gpu/device.js';
import {
  BLOCK_SIZE,
  JOBS_PER_BLOCK,
  MAX_ITEMS_PER_THREAD,
  MAX_SMALL_SET_CELLS,
  type RecordLayout,
  WORKGROUP_SIZE,
} from './layout.js';
import type { EntryPoint, Pipelines } from './pipelines.js';

/**
 * The passes, in execution order. `retry` repeats `split`, `count` and `allocate` if the lists overflowed the pool.
 * `order` runs only for volumes. A small set runs only `prepare` and `fill`, which then dispatches `binSmallSet`.
 */
const PASS_NAMES = ['prepare', 'split', 'count', 'allocate', 'retry', 'fill', 'order', 'mask'] as const;
export type AnyPassName = (typeof PASS_NAMES)[number];
export type PassName = Exclude<AnyPassName, 'order'>;
const UNORDERED_PASS_NAMES = PASS_NAMES.filter((name) => name !== 'order');

export function getPassNames({ isOrdered }: RecordLayout): readonly AnyPassName[] {
  return isOrdered ? PASS_NAMES : UNORDERED_PASS_NAMES;
}

/** Enough workgroups to saturate a large GPU. A pass with more tasks than invocations loops. */
const MAX_WORKGROUPS = 1024;
/** The `prepare` invocations that saturate a GPU. In a larger set each handles several items, which saves atomics. */
const PREPARE_THREADS = 16384;

/** Whether a set is small: one workgroup covers `idLimit` ids, and one block holds `count` entries. */
export function isSmallSetSize({ count, idLimit }: { count: number; idLimit: number }): boolean {
  return count <= BLOCK_SIZE && idLimit <= WORKGROUP_SIZE;
}

export function computeItemsPerThread(idLimit: number): number {
  return Math.min(Math.max(Math.ceil(idLimit / PREPARE_THREADS), 1), MAX_ITEMS_PER_THREAD);
}

/** The dispatches of each pass, for one size of set and of pool. */
export interface DispatchPlan {
  idLimit: number;
  poolBlocks: number;
  isSmallSet: boolean;
  dispatches: { passIndex: number; entryPoint: EntryPoint; workgroupCount: number }[];
}

export function planDispatches(
  passNames: readonly AnyPassName[],
  idLimit: number,
  poolBlocks: number,
  isSmallSet: boolean,
): DispatchPlan {
  // The task counts are known only on the GPU, so dispatch one invocation per id and `threadsPerBlock` per block.
  const countWorkgroups = (threadsPerBlock: number): number =>
    Math.min((idLimit + threadsPerBlock * poolBlocks) / WORKGROUP_SIZE, MAX_WORKGROUPS);
  const [workgroups, jobGroups] = [countWorkgroups(1), countWorkgroups(JOBS_PER_BLOCK)];
  const itemGroups = idLimit / computeItemsPerThread(idLimit) / WORKGROUP_SIZE;
  const prepare = { prepareItems: itemGroups };
  // Every workgroup recomputes the grid layout, so dispatch only as many as the items and the cells need.
  const split = { buildJobs: Math.max(itemGroups, workgroups / 8) };
  const bin = { binItems: jobGroups };
  // An invocation handles 8 cells, and there are `CELLS_PER_BLOCK` = 4 cells per block.
  const allocate = { allocateBlocks: workgroups / 2 };
  // For each pass, the workgroup count of each of its entry points, in execution order.
  const passes: Partial<Record<AnyPassName, Partial<Record<EntryPoint, number>>>> = isSmallSet
    ? { prepare, fill: { binSmallSet: (MAX_SMALL_SET_CELLS * BLOCK_SIZE) / WORKGROUP_SIZE } }
    : {
        prepare,
        split,
        count: bin,
        allocate,
        // A set of up to `PREPARE_THREADS` ids uses the worst-case memory estimate, and needs no retry.
        retry: idLimit > PREPARE_THREADS ? { checkOverflow: 1, ...split, ...bin, ...allocate } : {},
        fill: bin,
        // A long list has more than 64 blocks, so long lists are rare.
        order: { sortLists: workgroups, sortLongLists: workgroups / 16 },
        mask: { buildMasks: Math.min(poolBlocks / WORKGROUP_SIZE, workgroups) },
      };
  const dispatches = passNames.flatMap((name, passIndex) =>
    Object.entries(passes[name] ?? {}).map(([entryPoint, count]) => ({
      passIndex,
      entryPoint: entryPoint as EntryPoint,
      workgroupCount: Math.max(Math.ceil(count), 1),
    })),
  );
  return { idLimit, poolBlocks, isSmallSet, dispatches };
}

/** The bindings of one run of the passes. `dynamicOffsets` select the run's uniform slot. */
export interface PassBindings {
  bindGroup: GPUBindGroup;
  dynamicOffsets: number[];
}

const PASS_DESCRIPTOR = { label: LABEL };

/** Records `dispatches` as one compute pass. */
export function encodeDispatches(
  encoder: GPUCommandEncoder,
  pipelines: Pipelines,
  { bindGroup, dynamicOffsets }: PassBindings,
  dispatches: DispatchPlan['dispatches'],
  descriptor: GPUComputePassDescriptor = PASS_DESCRIPTOR,
): void {
  const pass = encoder.beginComputePass(descriptor);
  pass.setBindGroup(0, bindGroup, dynamicOffsets);
  for (const { entryPoint, workgroupCount } of dispatches) {
    pass.setPipeline(pipelines[entryPoint]);
    pass.dispatchWorkgroups(workgroupCount);
  }
  pass.end();
}
