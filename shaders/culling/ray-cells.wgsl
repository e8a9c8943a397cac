// Finds the cells that a view ray crosses. The ray stays in one tile of each cascade, whose cells are consecutive.

import item_type::host::loadRecord;
import package::culling::grid::{computeCascadeIndex, floorToInteger, getCellIndex, unpackCascade};
import package::culling::interval::{InclusiveRange, Interval, MAX_FLOAT, Range};
import package::culling::layout::{CASCADE_COUNT, SLICES_PER_CELL, headerCascadeOffset, headerCascadeScale, headerSizePx};
import package::culling::records::getCascadeRecordIndex;

// The cells of one tile in one cascade.
struct TileCells {
  firstCell: u32,
  // The slice groups that the ray crosses.
  groups: Range,
  lastGroup: u32,
  nearDepth: f32,
  depthPerGroup: f32,
  cascadeDepths: Interval,
}

fn findCascades(depths: Interval) -> InclusiveRange {
  let scaled = vec2f(depths.lower, depths.upper) * headerCascadeScale() + headerCascadeOffset();
  return InclusiveRange(computeCascadeIndex(scaled.x), computeCascadeIndex(scaled.y));
}

// Returns the cells of cascade `index` that the ray through `pixel` crosses within `depths`.
fn findTileCells(pixel: vec2f, index: u32, depths: Interval) -> TileCells {
  let recordIndex = getCascadeRecordIndex(index);
  let cascade = unpackCascade(loadRecord(recordIndex), loadRecord(recordIndex + 1u).x);
  let tile = (floorToInteger(max(min(pixel, headerSizePx() - 0.5), vec2f())) >> vec2u(cascade.tileShift)) - cascade.firstTile;
  let groupCount = 1u << cascade.sliceGroupShift;
  let groupsPerUnit = cascade.slicesPerUnit / f32(SLICES_PER_CELL);
  let bounds = floor((vec2f(depths.lower, depths.upper) - cascade.nearDepth) * groupsPerUnit) + vec2f(0.0, 1.0);
  let groups = select(vec2u(), vec2u(clamp(bounds, vec2f(), vec2f(f32(groupCount)))), all(tile < cascade.tileCounts));
  let cascadeDepths = (f32(1u << index) * vec2f(1.0, 2.0) - headerCascadeOffset()) / headerCascadeScale();
  return TileCells(
    getCellIndex(cascade, tile, 0u),
    Range(groups.x, groups.y),
    groupCount - 1u,
    cascade.nearDepth,
    1.0 / max(groupsPerUnit, 1e-30),
    Interval(select(cascadeDepths.x, -MAX_FLOAT, index == 0u), select(cascadeDepths.y, MAX_FLOAT, index == CASCADE_COUNT - 1u)),
  );
}

// The depths of the cell of slice group `group`. The cells of a ray do not overlap.
fn computeCellDepths(cells: TileCells, group: u32) -> Interval {
  let limits = vec2f(cells.cascadeDepths.lower, cells.cascadeDepths.upper);
  let depths = clamp(cells.nearDepth + (f32(group) + vec2f(0.0, 1.0)) * cells.depthPerGroup, limits.xx, limits.yy);
  return Interval(select(depths.x, limits.x, group == 0u), select(depths.y, limits.y, group == cells.lastGroup));
}
