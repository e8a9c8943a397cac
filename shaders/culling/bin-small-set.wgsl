// Replaces all passes after `prepare` for a set of at most BLOCK_SIZE items. It is timed as the `fill` pass.
//
//   Reads:       the visible list; the item and cascade records
//   Writes:      `cells`; the entries and slice masks in the pool; the list statistics in `state`
//   Invocation:  tests one item against one cell, and then writes one slice mask of that cell
//
// One block holds any list, so no counting or allocation is needed. Cell i uses block i, which has an entry for every
// visible item, and the slice masks select the items that intersect the cell.

import item_type::items::loadBounds;
import package::culling::common::Thread;
import package::culling::interval::Range;
import package::culling::layout::{BLOCK_SIZE, CASCADE_COUNT, WORKGROUP_SIZE, cells, slots, state, unpackEntry, view};
import package::culling::mask::slicesToBits;
import package::culling::payload::storeSliceMask;
import package::culling::records::loadCascade;
import package::culling::screen_bounds::{computeCascadeRange, computeScreenBounds};
import package::culling::tiles::{computeSlicesInTile, computeTileRange};

// For each cell of this workgroup and each entry, one bit per slice that the entry's item overlaps.
var<workgroup> sliceBits: array<u32, WORKGROUP_SIZE>;

// Binary search for the last cascade with `firstCell <= cell`. An empty cascade has the next cascade's `firstCell`.
fn findCascade(cell: u32) -> u32 {
  var cascade = 0u;
  for (var step = CASCADE_COUNT / 2u; step > 0u; step /= 2u) {
    cascade += select(0u, step, loadCascade(cascade + step).firstCell <= cell);
  }
  return cascade;
}

// Returns one bit for each slice of `cell` that the item of `entry` overlaps.
fn computeSliceBits(entry: u32, cell: u32) -> u32 {
  let bounds = loadBounds(entry);
  let cascadeIndex = findCascade(cell);
  let cascades = computeCascadeRange(bounds);
  if (cascadeIndex < cascades.first || cascadeIndex > max(cascades.first, cascades.last)) {
    return 0u;
  }
  let cascade = loadCascade(cascadeIndex);
  let screenBounds = computeScreenBounds(bounds, cascadeIndex);
  let tiles = computeTileRange(bounds, screenBounds, cascade);
  // A small set's grid has one slice group, so each tile has one cell.
  let index = cell - cascade.firstCell;
  let tile = vec2f(cascade.firstTile + vec2u(index % cascade.tileCounts.x, index / cascade.tileCounts.x));
  if (screenBounds.isEmpty || any((tile < tiles.first) | (tile > tiles.last))) {
    return 0u;
  }
  return slicesToBits(computeSlicesInTile(bounds, screenBounds, cascade, tiles, tile));
}

// The index in a block for the entry in `slot` of the visible list. For ordered lists, that is its rank.
fn getEntryIndex(slot: u32, visibleCount: u32) -> u32 {
  @if(!ORDERED)
  return slot;
  @if(ORDERED)
  {
    var rank = 0u;
    for (var other = 0u; other < visibleCount; other++) {
      rank += u32(package::culling::order::precedes(unpackEntry(slots[other].entry).id, unpackEntry(slots[slot].entry).id));
    }
    return rank;
  }
}

// Writes the mask of `slice`, and for slice 0 also the cell's list. The cell's `sliceBits` start at `firstThread`.
fn writeCell(cell: u32, slice: u32, firstThread: u32, visibleCount: u32) {
  var mask = 0u;
  var listLength = 0u;
  for (var entryIndex = 0u; entryIndex < visibleCount; entryIndex++) {
    mask |= ((sliceBits[firstThread + entryIndex] >> slice) & 1u) << entryIndex;
    listLength += u32(sliceBits[firstThread + entryIndex] != 0u);
  }
  let blockStart = view.poolOffset + BLOCK_SIZE * cell;
  storeSliceMask(blockStart + slice, mask);
  if (slice == 0u) {
    let hasList = listLength > 0u;
    cells[cell] = Range(select(0u, blockStart, hasList), select(0u, blockStart + visibleCount, hasList));
    if (hasList) {
      atomicAdd(&state.listCount, 1u);
      atomicAdd(&state.entryCount, listLength);
      atomicMax(&state.maxListLength, listLength);
    }
  }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn binSmallSet(thread: Thread) {
  let cellCount = atomicLoad(&state.cellCount);
  let visibleCount = atomicLoad(&state.visibleCount);
  let cell = (thread.groupId.x * WORKGROUP_SIZE + thread.localIndex) / BLOCK_SIZE;
  let slot = thread.localIndex % BLOCK_SIZE;
  let firstThread = thread.localIndex - slot;
  if (cell < cellCount && slot < visibleCount) {
    let entryIndex = getEntryIndex(slot, visibleCount);
    sliceBits[firstThread + entryIndex] = computeSliceBits(slots[slot].entry, cell);
    slots[view.poolOffset + BLOCK_SIZE * cell + entryIndex].entry = slots[slot].entry;
  }
  // Makes the writes to `sliceBits` visible.
  workgroupBarrier();
  if (cell < cellCount) {
    writeCell(cell, slot, firstThread, visibleCount);
  }
  if (cell == 0u && slot == 0u) {
    atomicStore(&state.requestedBlocks, cellCount);
    atomicStore(&state.maxTilesPerThread, min(cellCount, 1u));
  }
}
