// The `order` pass, between `fill` and `mask`: sorts each list by ascending order and then id, for an item type with
// ordered lists.
//
//   Reads:       the block owners; `cells`; the slice ranges in the pool's payloads
//   Writes:      the same slice ranges to the pool's entries, sorted; the queue of cells for order-long.wgsl
//   Invocation:  SLOTS_PER_THREAD slots of one block
//
// This is a rank sort: a slice range's index is the number of items in its list that precede it.
// That is quadratic in the list's
// length, but needs no barrier, and each loaded key is compared with SLOTS_PER_THREAD keys in registers.

import item_type::items::{hasSortOrders, loadSortOrder};
import package::culling::common::{Thread, getChunkRange};
import package::culling::grid::LOOP_LIMIT;
import package::culling::layout::{BLOCK_SIZE, UNALLOCATED, WORKGROUP_SIZE, cells, slots, state, view};
import package::culling::payload::{copySliceRangeToEntry, loadSliceRange, storeQueuedCell};

// Limits an invocation's loop to 512 iterations. All lists in the benchmark with 65,536 boxes are shorter than this.
const MAX_SHORT_LIST_LENGTH = 2048u;
// Four `Keys`.
const SLOTS_PER_THREAD = 16u;

fn loadId(slot: u32) -> u32 {
  return loadSliceRange(slot).id;
}

// The sort keys of four slots.
struct Keys {
  orders: vec4f,
  ids: vec4u,
}

fn precedes(id: u32, otherId: u32) -> bool {
  let order = loadSortOrder(id);
  let otherOrder = loadSortOrder(otherId);
  return (order < otherOrder) | ((order == otherOrder) & (id < otherId));
}

// Payloads from `listEnd` on are stale, and get a key that precedes none.
fn loadKeys(firstSlot: u32, listEnd: u32) -> Keys {
  let isValid = firstSlot + vec4u(0u, 1u, 2u, 3u) < vec4u(listEnd);
  let ids = vec4u(loadId(firstSlot), loadId(firstSlot + 1u), loadId(firstSlot + 2u), loadId(firstSlot + 3u));
  var orders: vec4f;
  if (hasSortOrders()) {
    orders = vec4f(loadSortOrder(ids.x), loadSortOrder(ids.y), loadSortOrder(ids.z), loadSortOrder(ids.w));
  }
  return Keys(select(vec4f(0x1.fffffep127), orders, isValid), select(vec4u(~0u), ids, isValid));
}

// For each of `keys`, the number of `others` that precede it.
fn countPreceding(others: Keys, keys: Keys) -> vec4u {
  var counts: vec4u;
  for (var index = 0u; index < 4u; index++) {
    var isPreceding = vec4u(others.ids[index]) < keys.ids;
    if (hasSortOrders()) {
      let order = vec4f(others.orders[index]);
      isPreceding = (order < keys.orders) | ((order == keys.orders) & isPreceding);
    }
    counts += vec4u(isPreceding);
  }
  return counts;
}

fn scatterSlot(slot: u32, destination: u32, listEnd: u32) {
  if (slot < listEnd) {
    copySliceRangeToEntry(slot, destination);
  }
}

fn scatterFourSlots(firstSlot: u32, destinations: vec4u, listEnd: u32) {
  scatterSlot(firstSlot, destinations.x, listEnd);
  scatterSlot(firstSlot + 1u, destinations.y, listEnd);
  scatterSlot(firstSlot + 2u, destinations.z, listEnd);
  scatterSlot(firstSlot + 3u, destinations.w, listEnd);
}

// Sorts SLOTS_PER_THREAD slots, which start `offset` slots into the pool.
fn sortSlots(offset: u32) {
  let owner = slots[view.ownersOffset + offset / BLOCK_SIZE].entry;
  let list = cells[min(owner, arrayLength(&cells) - 1u)];
  let first = view.poolOffset + offset;
  // A block that was requested by a cell that overflowed the pool has a stale `owner` from an earlier frame.
  if (owner >= atomicLoad(&state.cellCount) || list.end >= UNALLOCATED || first < list.start || first >= list.end) {
    return;
  }
  if (list.end - list.start > MAX_SHORT_LIST_LENGTH) {
    // The invocation with the list's first slot queues the cell for `sortLongLists`.
    if (first == list.start) {
      storeQueuedCell(atomicAdd(&state.longListCount, 1u), owner);
    }
    return;
  }
  let keys = array(
    loadKeys(first, list.end), loadKeys(first + 4u, list.end), loadKeys(first + 8u, list.end), loadKeys(first + 12u, list.end)
  );
  var destinations = array(vec4u(list.start), vec4u(list.start), vec4u(list.start), vec4u(list.start));
  for (var group = list.start / 4u; group < LOOP_LIMIT; group++) {
    let slot = 4u * group;
    let others = loadKeys(slot, list.end);
    destinations[0] += countPreceding(others, keys[0]);
    destinations[1] += countPreceding(others, keys[1]);
    destinations[2] += countPreceding(others, keys[2]);
    destinations[3] += countPreceding(others, keys[3]);
    if (slot + 4u >= list.end) {
      break;
    }
  }
  scatterFourSlots(first, destinations[0], list.end);
  scatterFourSlots(first + 4u, destinations[1], list.end);
  scatterFourSlots(first + 8u, destinations[2], list.end);
  scatterFourSlots(first + 12u, destinations[3], list.end);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sortLists(thread: Thread) {
  let taskCount = min(atomicLoad(&state.requestedBlocks), view.poolBlocks) * (BLOCK_SIZE / SLOTS_PER_THREAD);
  let chunks = getChunkRange(thread, taskCount);
  for (var chunk = chunks.start; chunk < chunks.end; chunk++) {
    let task = chunk * WORKGROUP_SIZE + thread.localIndex;
    if (task < taskCount) {
      sortSlots(SLOTS_PER_THREAD * task);
    }
  }
}
