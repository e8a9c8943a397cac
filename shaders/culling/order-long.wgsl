// The second dispatch of the `order` pass: sorts the lists that are too long for `sortLists`. If a cell has overflowed
// the pool, it also sorts the visible list, which that cell reads.
//
//   Reads:       the queue of cells with long lists; `cells`; the slice ranges in those lists' payloads
//   Writes:      the same slice ranges to the lists' entries, sorted; the visible list's entries, sorted
//   Invocation:  every THREAD_COUNT-th pair of slots of one list, which its workgroup sorts
//
// This is a bitonic sort in which every comparison is ascending: each merge first compares mirrored positions. A list of
// any length then sorts as if it were padded with the highest key, by skipping the pairs that end beyond it.

import package::culling::interval::Range;
import package::culling::layout::{cells, slots, state, unpackEntry};
import package::culling::order::precedes;
import package::culling::payload::{copySliceRangeToEntry, loadQueuedCell};

// The largest workgroup size that every device supports.
const THREAD_COUNT = 128u;

var<workgroup> listCount: u32;
var<workgroup> sharedList: Range;

fn sortPair(first: u32, second: u32) {
  let entries = vec2u(slots[first].entry, slots[second].entry);
  let ids = vec2u(unpackEntry(entries.x).id, unpackEntry(entries.y).id);
  if (precedes(ids.y, ids.x)) {
    slots[first].entry = entries.y;
    slots[second].entry = entries.x;
  }
}

// Call in uniform control flow.
fn sortEntries(list: Range, localIndex: u32) {
  let count = list.end - list.start;
  // Each iteration merges pairs of sorted runs of `runLength` entries.
  for (var runLength = 1u; runLength < count; runLength *= 2u) {
    for (var stride = runLength; stride > 0u; stride /= 2u) {
      storageBarrier();
      for (var pair = localIndex; 2u * pair < count + stride; pair += THREAD_COUNT) {
        // Inserts a 0 bit into `pair`, at the position of `stride`.
        let first = 2u * pair - (pair & (stride - 1u));
        let second = first ^ select(stride, 2u * stride - 1u, stride == runLength);
        if (second < count) {
          sortPair(list.start + first, list.start + second);
        }
      }
    }
  }
}

@compute @workgroup_size(THREAD_COUNT)
fn sortLongLists(
  @builtin(workgroup_id) groupId: vec3u,
  @builtin(num_workgroups) groupCount: vec3u,
  @builtin(local_invocation_index) localIndex: u32
) {
  let queueLength = atomicLoad(&state.longListCount);
  if (localIndex == 0u) {
    listCount = queueLength + u32(atomicLoad(&state.overflowedCells) > 0u);
  }
  let count = workgroupUniformLoad(&listCount);
  for (var index = groupId.x; index < count; index += groupCount.x) {
    var list = Range(0u, atomicLoad(&state.visibleCount));
    if (index < queueLength) {
      list = cells[loadQueuedCell(index)];
      for (var slot = list.start + localIndex; slot < list.end; slot += THREAD_COUNT) {
        copySliceRangeToEntry(slot, slot);
      }
    }
    if (localIndex == 0u) {
      sharedList = list;
    }
    sortEntries(workgroupUniformLoad(&sharedList), localIndex);
  }
}
