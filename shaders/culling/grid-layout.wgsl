// Builds the grid layout: the resolution, bounding box and first cell of every cascade.
//
//   Reads:       `state.statistics`; after an overflow, the first attempt's block counts
//   Writes:      `gridLayout`; in workgroup 0, also the cascade records, the list lengths and the totals in `state`
//   Invocation:  one cascade
//
// Every workgroup of `buildJobs` computes the same layout, which saves a dispatch. For a small set, `prepareItems`
// computes the layout instead. Each cascade starts at the resolution from grid-cost-model.wgsl, and all cascades are
// coarsened together until their memory estimate fits the pool.

import package::culling::cascade_statistics::{CascadeSummary, isCascadeOccupied, loadCascadeSummary};
import package::culling::common::Thread;
import package::culling::grid::Cascade;
import package::culling::grid_cost_model::{MAX_TILE_SHIFT, Resolution, chooseResolution};
import package::culling::layout::{
  CASCADE_COUNT, CELLS_PER_BLOCK, MAX_POOL_OCCUPANCY, MAX_SMALL_SET_CELLS, SLICES_PER_CELL, state, view
};
import package::culling::memory_estimate::{MemoryEstimate, countTiles, estimateMemory};
import package::culling::records::{storeCascade, storeListLengths};

// After this many steps every grid is one cell, which always fits the cell capacity.
const MAX_COARSENING_STEPS = 2u * MAX_TILE_SHIFT;
// A retry scales the estimate by the first attempt's ratio of requested to estimated blocks, times this safety factor.
const RETRY_MARGIN = 1.5;

struct GridLayout {
  // A cascade with no items stays zeroed, and so has no tiles.
  cascades: array<Cascade, CASCADE_COUNT>,
  estimates: array<MemoryEstimate, CASCADE_COUNT>,
  // The sum of `estimates`, and 1 if that sum fits the pool.
  total: MemoryEstimate,
  fits: u32,
}

var<workgroup> gridLayout: GridLayout;
// One bit for each cascade that has items.
var<workgroup> occupiedCascades: atomic<u32>;

// The `steps` alternate between halving the number of slice groups and doubling the side of a tile.
fn coarsenResolution(resolution: Resolution, steps: u32) -> Resolution {
  return Resolution(
    min(resolution.tileShift + steps / 2u, MAX_TILE_SHIFT),
    resolution.sliceGroupShift - min((steps + 1u) / 2u, resolution.sliceGroupShift),
  );
}

// The fraction of the pool's blocks, or of its cell capacity if that is higher, that `estimate` uses.
fn getPoolOccupancy(estimate: MemoryEstimate) -> f32 {
  return max(estimate.blockCount, estimate.cellCount / f32(CELLS_PER_BLOCK)) / f32(view.poolBlocks);
}

// `binSmallSet` uses exactly one block per cell.
fn fitsPool(estimate: MemoryEstimate) -> bool {
  let fitsSmallSet = estimate.cellCount <= f32(min(MAX_SMALL_SET_CELLS, view.poolBlocks));
  return select(getPoolOccupancy(estimate) < MAX_POOL_OCCUPANCY, fitsSmallSet, view.isSmallSet != 0u);
}

// Sums the estimates of the first `cascadeCount` cascades. It visits only occupied ones, typically a quarter of all.
fn sumEstimates(cascadeCount: u32) -> MemoryEstimate {
  var sum: MemoryEstimate;
  let occupied = atomicLoad(&occupiedCascades);
  let end = min(cascadeCount, CASCADE_COUNT - countLeadingZeros(occupied));
  for (var index = firstTrailingBit(occupied); index < end; index++) {
    sum.cellCount += gridLayout.estimates[index].cellCount;
    sum.blockCount += gridLayout.estimates[index].blockCount;
    sum.tileHits += gridLayout.estimates[index].tileHits;
  }
  return sum;
}

fn createCascade(summary: CascadeSummary, resolution: Resolution) -> Cascade {
  return Cascade(
    0u,
    resolution.tileShift,
    summary.firstPixel >> vec2u(resolution.tileShift),
    countTiles(summary, resolution.tileShift),
    resolution.sliceGroupShift,
    summary.nearDepth,
    f32(SLICES_PER_CELL << resolution.sliceGroupShift) / max(summary.depthExtent, 1e-30),
  );
}

// Call in uniform control flow. On return `gridLayout` is complete, except that every `firstCell` in it is 0.
fn buildGridLayout(thread: Thread) {
  let cascadeIndex = thread.localIndex;
  let isInUse = cascadeIndex < CASCADE_COUNT && isCascadeOccupied(cascadeIndex);
  let firstAttemptBlocks = f32(atomicLoad(&state.firstAttemptBlocks));
  let firstAttemptEstimate = f32(max(atomicLoad(&state.firstAttemptEstimate), 1u));
  let correction = max(RETRY_MARGIN * firstAttemptBlocks / firstAttemptEstimate, 1.0);
  // Use the worst-case memory estimate when no retry follows: `itemsPerThread == 1`, or this is the retry.
  let isWorstCase = (view.itemsPerThread == 1u) | (firstAttemptBlocks > 0.0);
  var summary: CascadeSummary;
  var best: Resolution;
  if (isInUse) {
    atomicOr(&occupiedCascades, 1u << cascadeIndex);
    summary = loadCascadeSummary(cascadeIndex);
    best = chooseResolution(cascadeIndex, summary);
  }
  for (var step = 0u; step <= MAX_COARSENING_STEPS; step++) {
    if (isInUse) {
      gridLayout.estimates[cascadeIndex] = estimateMemory(summary, coarsenResolution(best, step), isWorstCase);
      gridLayout.estimates[cascadeIndex].blockCount *= correction;
      gridLayout.cascades[cascadeIndex] = createCascade(summary, coarsenResolution(best, step));
    }
    // Makes the writes to `gridLayout` and `occupiedCascades` visible.
    workgroupBarrier();
    if (cascadeIndex == 0u) {
      gridLayout.total = sumEstimates(CASCADE_COUNT);
      gridLayout.fits = u32(fitsPool(gridLayout.total));
      if (step == 0u && thread.groupId.x == 0u && firstAttemptBlocks == 0.0 && view.isSmallSet == 0u) {
        atomicStore(&state.idealBlocks, u32(min(getPoolOccupancy(gridLayout.total) * f32(view.poolBlocks), 1e9)));
      }
    }
    if (workgroupUniformLoad(&gridLayout.fits) != 0u) {
      break;
    }
  }
  if (thread.groupId.x == 0u && cascadeIndex < CASCADE_COUNT) {
    var cascade = gridLayout.cascades[cascadeIndex];
    cascade.firstCell = u32(sumEstimates(cascadeIndex).cellCount);
    storeCascade(cascadeIndex, cascade);
    if (cascadeIndex == 0u) {
      storeListLengths();
      atomicStore(&state.cellCount, u32(gridLayout.total.cellCount));
      atomicStore(&state.estimatedBlocks, u32(gridLayout.total.blockCount));
    }
  }
}
