import { ComputeProgram } from '../gpu/compute-program.js';
import { cachePerDevice, createComputeLayout, LABEL } from '../gpu/device.js';
import { createLayoutEntries } from '../gpu/layout.js';
import { createShadingBindings, PASS_BINDINGS, type RecordLayout } from './layout.js';

const ENTRY_POINTS = [
  'prepareItems',
  'binSmallSet',
  'buildJobs',
  'binItems',
  'allocateBlocks',
  'checkOverflow',
  'buildMasks',
  'sortLists',
  'sortLongLists',
] as const;
export type EntryPoint = (typeof ENTRY_POINTS)[number];
export type Pipelines = Record<EntryPoint, GPUComputePipeline>;

/** The stages that can bind two storage buffers. In compatibility mode the vertex stage's limit may be 0. */
export function getShadingVisibility({ limits }: GPUDevice): number {
  const { VERTEX, FRAGMENT, COMPUTE } = GPUShaderStage;
  return FRAGMENT | COMPUTE | ((limits.maxStorageBuffersInVertexStage ?? 2) >= 2 ? VERTEX : 0);
}

export const getBindGroupLayouts = cachePerDevice((device) => ({
  passes: createComputeLayout(device, PASS_BINDINGS),
  shading: device.createBindGroupLayout({
    label: LABEL,
    entries: createLayoutEntries(createShadingBindings(''), getShadingVisibility(device)),
  }),
}));

const getProgramCache = cachePerDevice(() => new Map<RecordLayout, ComputeProgram<EntryPoint>>());

/** Returns the culling program of the item type with `recordLayout`. All views on `device` share the program. */
export function getCullingProgram(
  device: GPUDevice,
  code: string,
  recordLayout: RecordLayout,
): ComputeProgram<EntryPoint> {
  const programs = getProgramCache(device);
  if (!programs.has(recordLayout)) {
    const entryPoints = ENTRY_POINTS.filter((name) => !name.startsWith('sort') || recordLayout.isOrdered);
    programs.set(recordLayout, new ComputeProgram(device, code, getBindGroupLayouts(device).passes, entryPoints));
  }
  return programs.get(recordLayout) as ComputeProgram<EntryPoint>;
}
