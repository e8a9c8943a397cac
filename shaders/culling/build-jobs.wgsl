// The `split` pass: builds the grid layout, resets the cells, and splits each item with many tiles into several jobs,
// so that no invocation of `binItems` has a long loop.
//
//   Reads:       the cascade statistics; the visible list; the item records
//   Writes:      the cascade records; each cell's `end`; the jobs in the visible list; the extra jobs
//   Invocation:  one cascade, then one cell, then one visible item, then part of one queued run
//
// An item's slot in the visible list holds one job, which covers all of the item's tiles from `Job.cascade` on. Extra
// jobs cover its tiles in earlier cascades. They are stored from `view.listsEnd` on, each with a copy of the entry.

import item_type::items::loadBounds;
import package::culling::common::{Thread, getChunkRange, getJobCapacity};
import package::culling::grid_layout::{buildGridLayout, gridLayout};
import package::culling::layout::{CASCADE_COUNT, Job, UNALLOCATED, WORKGROUP_SIZE, cells, slots, state, view};
import package::culling::payload::{loadJob, storeJob};
import package::culling::screen_bounds::{computeCascadeRange, computeScreenBounds};
import package::culling::tiles::computeTileRange;

// Each job recomputes the item's screen bounds, which costs as much as testing two tiles. 8 tiles amortize that cost.
const TILES_PER_JOB = 8u;
// A long, thin shape is tested against up to this many tiles per tile that it intersects.
const TESTS_PER_HIT = 3.0;
// The maximum jobs per item and cascade. These fill several workgroups.
const MAX_PART_COUNT = 512u;

// A run of more jobs than this is queued, and then written by this many invocations together.
const THREADS_PER_RUN = 16u;
const MAX_QUEUED_RUNS = 128u;

// The consecutive extra jobs of one item in one cascade.
struct JobRun {
  entry: u32,
  cascade: u32,
  firstJob: u32,
  partCount: u32,
}

var<workgroup> queuedRuns: array<JobRun, MAX_QUEUED_RUNS>;
var<workgroup> queuedRunCount: atomic<u32>;
var<workgroup> isSkipped: u32;

// Writes every `stride`-th job of `run`, from part `firstPart` on.
fn storeJobs(run: JobRun, firstPart: u32, stride: u32) {
  for (var partIndex = firstPart; partIndex < run.partCount; partIndex += stride) {
    let slot = view.listsEnd + run.firstJob + partIndex;
    slots[slot].entry = run.entry;
    storeJob(slot, Job(partIndex, run.partCount, run.cascade, false));
  }
}

// Returns false if the queue is full.
fn queueRun(run: JobRun) -> bool {
  let index = atomicAdd(&queuedRunCount, 1u);
  if (index < MAX_QUEUED_RUNS) {
    queuedRuns[index] = run;
  }
  return index < MAX_QUEUED_RUNS;
}

// Appends `partCount` extra jobs. Returns false if they exceed the capacity, when enough jobs exist to fill the GPU.
fn appendJobs(entry: u32, cascade: u32, partCount: u32) -> bool {
  if (atomicLoad(&state.extraJobCount) >= getJobCapacity()) {
    return false;
  }
  let firstJob = atomicAdd(&state.extraJobCount, partCount);
  if (firstJob + partCount > getJobCapacity()) {
    atomicMax(&state.unusedJobSlots, getJobCapacity() - min(firstJob, getJobCapacity()));
    return false;
  }
  let run = JobRun(entry, cascade, firstJob, partCount);
  if (partCount <= THREADS_PER_RUN || !queueRun(run)) {
    storeJobs(run, 0u, 1u);
  }
  return true;
}

// Moves the tiles of the visible item in `slot` to extra jobs, one cascade at a time. The item's own job keeps the last
// cascade if that is one job's worth, or all remaining cascades if `appendJobs` fails.
fn splitItem(slot: u32, tilesPerJob: u32) {
  if (loadJob(slot).isSmall) {
    return;
  }
  let entry = slots[slot].entry;
  let bounds = loadBounds(entry);
  let cascades = computeCascadeRange(bounds);
  var cascade = cascades.first;
  for (; cascade < CASCADE_COUNT; cascade++) {
    let tileCount = computeTileRange(bounds, computeScreenBounds(bounds, cascade), gridLayout.cascades[cascade]).count;
    let partCount = min((tileCount + tilesPerJob - 1u) / tilesPerJob, MAX_PART_COUNT);
    if ((cascade >= cascades.last && partCount <= 1u) || (partCount > 0u && !appendJobs(entry, cascade, partCount))) {
      break;
    }
    if (cascade >= cascades.last) {
      // No tiles remain. `runJob` skips a job whose cascade is CASCADE_COUNT or more.
      cascade = CASCADE_COUNT;
    }
  }
  storeJob(slot, Job(0u, 0u, cascade, false));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn buildJobs(thread: Thread) {
  if (thread.localIndex == 0u) {
    isSkipped = atomicLoad(&state.skipsBinning);
  }
  if (workgroupUniformLoad(&isSkipped) != 0u) {
    return;
  }
  buildGridLayout(thread);
  let cellCount = u32(gridLayout.total.cellCount);
  let cellChunks = getChunkRange(thread, cellCount);
  for (var chunk = cellChunks.start; chunk < cellChunks.end; chunk++) {
    let cell = chunk * WORKGROUP_SIZE + thread.localIndex;
    if (cell < cellCount) {
      cells[cell].end = UNALLOCATED;
    }
  }
  // Use longer jobs if jobs of TILES_PER_JOB tiles would exceed the job capacity.
  let estimatedTests = TESTS_PER_HIT * gridLayout.total.tileHits;
  let tilesPerJob = max(TILES_PER_JOB, u32(min(estimatedTests / f32(getJobCapacity()), 1e6)));
  let visibleCount = atomicLoad(&state.visibleCount);
  // Each workgroup takes an equal part of the items, even if that leaves invocations idle, so that its queue is short.
  let itemsPerGroup = visibleCount / thread.groupCount.x + 1u;
  let endSlot = min((thread.groupId.x + 1u) * itemsPerGroup, visibleCount);
  for (var slot = thread.groupId.x * itemsPerGroup + thread.localIndex; slot < endSlot; slot += WORKGROUP_SIZE) {
    splitItem(slot, tilesPerJob);
  }
  // Makes the queue visible.
  workgroupBarrier();
  let runCount = min(atomicLoad(&queuedRunCount), MAX_QUEUED_RUNS);
  for (var index = thread.localIndex / THREADS_PER_RUN; index < runCount; index += WORKGROUP_SIZE / THREADS_PER_RUN) {
    storeJobs(queuedRuns[index], thread.localIndex % THREADS_PER_RUN, THREADS_PER_RUN);
  }
}
