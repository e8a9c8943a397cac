// Shading's lookup: from a position to the entries of its cluster. Positions are in view space, in world units.
//
// A list is a vec2u of slot indices, (start, end), so that lights/scalarized.wgsl can use subgroup operations on it.

import item_type::host::{loadIndex, loadRecord};
import package::culling::grid::{LOOP_LIMIT, computeCascadeIndex, floorToInteger, getCellIndex, unpackCascade};
import package::culling::layout::{
  BLOCK_SIZE, LIST_LENGTHS_INDEX, OPTIONAL_RECORDS_INDEX, SLICES_PER_CELL, UNALLOCATED, headerCascadeOffset,
  headerCascadeScale, headerCellsOffset, headerDepth, headerFar, headerListsEnd, headerNear, headerPerspective,
  headerPixelX, headerPixelY, headerPoolOffset, headerSizePx, headerWorldScale
};
import package::culling::records::getCascadeRecordIndex;

// The application's view space can have a uniform scale.
fn toWorldUnits(viewPosition: vec3f) -> vec3f {
  return viewPosition * headerWorldScale();
}

fn computeDepth(position: vec3f) -> f32 {
  return dot(headerDepth(), vec4f(position, 1.0));
}

fn depthToW(depth: f32) -> f32 {
  return select(1.0, depth, headerPerspective() != 0.0);
}

fn computePixel(position: vec3f, depth: f32) -> vec2f {
  let point = vec4f(position, 1.0);
  return vec2f(dot(headerPixelX(), point), dot(headerPixelY(), point)) / depthToW(depth);
}

// Whether `position` is in the view frustum. Only there are its lists guaranteed to include every item that affects it.
fn isInView(position: vec3f) -> bool {
  let depth = computeDepth(position);
  let projected = vec3f(computePixel(position, depth), depth);
  return all((projected >= vec3f(0.0, 0.0, headerNear())) & (projected <= vec3f(headerSizePx(), headerFar())));
}

struct ClusterCoordinate {
  // The cascade's index.
  cascade: u32,
  slice: u32,
  cell: u32,
  // False outside the cascade's grid, where the cascade has no items.
  isInGrid: bool,
}

// A `position` outside the view is clamped to the view, in pixels and in depth.
fn computeClusterCoordinate(position: vec3f) -> ClusterCoordinate {
  let depth = clamp(computeDepth(position), headerNear(), headerFar());
  let pixel = floorToInteger(max(min(computePixel(position, depth), headerSizePx() - 0.5), vec2f()));
  let index = computeCascadeIndex(depth * headerCascadeScale() + headerCascadeOffset());
  let recordIndex = getCascadeRecordIndex(index);
  let cascade = unpackCascade(loadRecord(recordIndex), loadRecord(recordIndex + 1u).x);
  // Before the first tile or slice, `tile` and `slice` wrap around, so one comparison checks both limits.
  let tile = (pixel >> vec2u(cascade.tileShift)) - cascade.firstTile;
  let slice = floorToInteger(vec2f((depth - cascade.nearDepth) * cascade.slicesPerUnit)).x;
  let sliceGroup = slice / SLICES_PER_CELL;
  let isInGrid = all(vec3u(tile, sliceGroup) < vec3u(cascade.tileCounts, 1u << cascade.sliceGroupShift));
  return ClusterCoordinate(index, slice, getCellIndex(cascade, tile, sliceGroup), isInGrid);
}

// The record that `storeListLengths` in records.wgsl writes.
struct ListLengths {
  fallback: u32,
  global: u32,
}

fn loadListLengths() -> ListLengths {
  let record = loadRecord(LIST_LENGTHS_INDEX);
  return ListLengths(record.x, record.y);
}

// Iterates over the two lists of one position: the cell's list, and then the global list.
struct ListIterator {
  // The position's slice, relative to the cell.
  slice: u32,
  // The first slot of the next block, and the end of the current list.
  block: u32,
  end: u32,
  // One bit for each entry not yet visited in the block before `block`.
  pending: u32,
}

fn loadCellList(cell: u32) -> vec2u {
  let offset = headerCellsOffset() + 2u * cell;
  let start = loadIndex(offset);
  let end = loadIndex(offset + 1u);
  // A cell that overflowed the pool has `start` 0, which is the start of the fallback list.
  return vec2u(start, select(end, loadListLengths().fallback, end >= UNALLOCATED));
}

fn createIterator(position: vec3f) -> ListIterator {
  let cluster = computeClusterCoordinate(position);
  var list = vec2u();
  if (cluster.isInGrid) {
    list = loadCellList(cluster.cell);
  }
  list = select(list, getGlobalList(), list.x == list.y);
  return ListIterator(cluster.slice % SLICES_PER_CELL, list.x, list.y, 0u);
}

// The list that every position reads after its cell's list.
fn getGlobalList() -> vec2u {
  return vec2u(headerListsEnd() - loadListLengths().global, headerListsEnd());
}

// The list after the one that ends at slot `end`: the global list, or after the global list an empty list. The visible
// list can also end at `listsEnd`, but only if the global list is empty.
fn getNextList(end: u32) -> vec2u {
  let global = getGlobalList();
  return select(global, global.yy, end == global.y);
}

// Returns one bit for each entry of the block at slot `block` that overlaps `slice`. The mask is the payload of slot
// `block + slice`. The visible and global lists are outside the pool and have no masks, so all their bits are set.
fn loadSliceMask(block: u32, slice: u32) -> u32 {
  return select(loadIndex(2u * (block + slice) + 1u), ~0u, block < headerPoolOffset());
}

// Returns one bit for each entry of the block at slot `block` that is before slot `end`.
fn getValidEntryMask(block: u32, end: u32) -> u32 {
  return ~0u >> (BLOCK_SIZE - min(end - block, BLOCK_SIZE));
}

// Returns the entry for the lowest set bit of `mask`, which must not be 0. Counting the bits below that bit is
// equivalent to `firstTrailingBit`, which Dawn expands to a five-step binary search.
fn findLowestEntry(block: u32, mask: u32) -> u32 {
  return loadIndex(2u * (block + countOneBits(~mask & (mask - 1u))));
}

// Advances to the next block that has entries in the iterator's slice. If there is none, `pending` stays 0.
fn advanceBlock(iterator: ptr<function, ListIterator>) {
  for (var iteration = (*iterator).slice; iteration < LOOP_LIMIT; iteration++) {
    if ((*iterator).block >= (*iterator).end) {
      let list = getNextList((*iterator).end);
      if (list.x == list.y) {
        break;
      }
      (*iterator).block = list.x;
      (*iterator).end = list.y;
    }
    let block = (*iterator).block;
    (*iterator).pending = loadSliceMask(block, (*iterator).slice) & getValidEntryMask(block, (*iterator).end);
    (*iterator).block = block + BLOCK_SIZE;
    if ((*iterator).pending != 0u) {
      break;
    }
  }
}

// Stores the next entry in `entry`, or returns false if there is none.
fn advanceIterator(iterator: ptr<function, ListIterator>, entry: ptr<function, u32>) -> bool {
  if ((*iterator).pending == 0u) {
    advanceBlock(iterator);
  }
  let pending = (*iterator).pending;
  (*iterator).pending = pending & (pending - 1u);
  if (pending != 0u) {
    *entry = findLowestEntry((*iterator).block - BLOCK_SIZE, pending);
  }
  return pending != 0u;
}

// The number of entries that shading tests at `position`.
fn countListEntries(position: vec3f) -> u32 {
  var iterator = createIterator(position);
  var count = 0u;
  for (advanceBlock(&iterator); iterator.pending != 0u; advanceBlock(&iterator)) {
    count += countOneBits(iterator.pending);
    iterator.pending = 0u;
  }
  return count;
}

// Maps `count` to a linear color: black for 0, then blue, green and yellow, and red from `maxCount` on.
fn computeHeatColor(count: u32, maxCount: f32) -> vec3f {
  let heat = 4.0 * min(f32(count) / maxCount, 1.0);
  let color = clamp(vec3f(heat - 2.0, min(heat, 4.0 - heat), 2.0 - heat), vec3f(0.0), vec3f(1.0));
  return color * color * f32(count > 0u);
}

// The record index of item 0's optional record number `index`, or 0 if the set does not use that record.
fn loadOptionalRecordOffset(index: u32) -> u32 {
  return loadRecord(OPTIONAL_RECORDS_INDEX + index / 4u)[index % 4u];
}

fn loadOptionalRecord(index: u32, id: u32, defaultValue: vec4u) -> vec4u {
  let offset = loadOptionalRecordOffset(index);
  if (offset == 0u) {
    return defaultValue;
  }
  return loadRecord(offset + id);
}
