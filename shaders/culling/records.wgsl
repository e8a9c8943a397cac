// The passes' access to the record buffer. Shading reads the same records through lookup.wgsl.

import item_type::fields::RECORDS_PER_ITEM;
import package::culling::common::Thread;
import package::culling::grid::{Cascade, packCascadeBox, packCascadeWord, unpackCascade};
import package::culling::layout::{
  CASCADE_RECORDS_INDEX, ITEM_RECORDS_INDEX, LIST_LENGTHS_INDEX, RECORDS_PER_CASCADE, header, records, state, view
};

// Copies the header from the uniform to the record buffer, one record per invocation of workgroup 0.
fn copyHeader(thread: Thread) {
  if (thread.groupId.x == 0u && thread.localIndex < LIST_LENGTHS_INDEX) {
    records[thread.localIndex] = header[thread.localIndex];
  }
}

// The index of the first record of item `id`.
fn getItemRecordIndex(id: u32) -> u32 {
  return ITEM_RECORDS_INDEX + id * RECORDS_PER_ITEM;
}

fn getCascadeRecordIndex(cascade: u32) -> u32 {
  return CASCADE_RECORDS_INDEX + cascade * RECORDS_PER_CASCADE;
}

fn loadCascade(index: u32) -> Cascade {
  return unpackCascade(records[getCascadeRecordIndex(index)], records[getCascadeRecordIndex(index) + 1u].x);
}

fn storeCascade(index: u32, cascade: Cascade) {
  records[getCascadeRecordIndex(index)] = packCascadeBox(cascade);
  records[getCascadeRecordIndex(index) + 1u].x = packCascadeWord(cascade);
}

// Stores the lengths of the fallback list and the global list. A cell that overflows the pool uses the fallback list,
// which is the visible list.
fn storeListLengths() {
  records[LIST_LENGTHS_INDEX] = vec4u(atomicLoad(&state.visibleCount), atomicLoad(&state.globalCount), 0u, 0u);
}

fn getOptionalRecordOffset(index: u32) -> u32 {
  return view.optionalRecords[index / 4u][index % 4u];
}

fn hasOptionalRecords() -> bool {
  return any((view.optionalRecords[0] | view.optionalRecords[1] | view.optionalRecords[2] | view.optionalRecords[3]) != vec4u());
}

fn hasOptionalRecord(index: u32) -> bool {
  return getOptionalRecordOffset(index) != 0u;
}

fn storeOptionalRecord(index: u32, id: u32, record: vec4u) {
  records[getOptionalRecordOffset(index) + id] = record;
}
