// The volume item type for the culling passes: converts a volume's fields to its bounds and its records.

import package::culling::bounds::{Bounds, isOutsideView};
import package::culling::chord::computeChordsSquared;
import package::culling::layout::{records, unpackEntry};
import package::culling::records::{getItemRecordIndex, hasOptionalRecord};
import package::culling::source::{toViewDirection, toViewPosition};
import package::sets::header::INVALID;
import package::volumes::fields::{
  RECORD_ORDER, copyRecords, isValid, loadAngle, loadDirection, loadEnabled, loadLayers, loadOrder, loadPosition,
  loadPositionLow, loadRotation, loadShape
};
import package::volumes::frame::{Frame, FrameRecords, packFrame, unpackFrame};
import package::volumes::layout::CONE;
import package::volumes::shapes::{computeShapeBounds, loadBoxSize};

// A volume smaller than this along any axis contains no point, because 1 / size² could overflow f32.
const MIN_SIZE = 1e-18;

struct Item {
  isActive: bool,
  bounds: Bounds,
  tag: u32,
  frame: Frame,
}

// Returns the world axes rotated by the unit quaternion `q` = (u, w): v + 2 u x (u x v + w v), expanded for each axis
// v.
fn quaternionToAxes(q: vec4f) -> mat3x3f {
  let doubled = 2.0 * q.xyz;
  let squares = doubled * q.xyz;
  let products = doubled.yzx * q.zxy;
  let wProducts = doubled * q.w;
  let diagonal = 1.0 - squares.yzx - squares.zxy;
  return mat3x3f(
    vec3f(diagonal.x, products.z + wProducts.z, products.y - wProducts.y),
    vec3f(products.z - wProducts.z, diagonal.y, products.x + wProducts.x),
    vec3f(products.y + wProducts.y, products.x - wProducts.x, diagonal.z),
  );
}

// Returns an orthonormal basis whose -Z is the unit vector `direction`. Its +Y points toward world +Y, or, if
// `direction` is within 26° of vertical, toward world -Z (for a downward `direction`) or +Z (for an upward one).
fn directionToAxes(direction: vec3f) -> mat3x3f {
  let x = normalize(
    cross(direction, select(vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, direction.y), abs(direction.y) > 0.9))
  );
  return mat3x3f(x, cross(x, direction), -direction);
}

// `readItem` and `loadBounds` both derive the bounds from `frame`, so they agree and enclose the shape that shading
// tests.
fn computeFrameBounds(frame: Frame) -> Bounds {
  let toLocal = frame.toLocal;
  let size = inverseSqrt(vec3f(dot(toLocal[0], toLocal[0]), dot(toLocal[1], toLocal[1]), dot(toLocal[2], toLocal[2])));
  return computeShapeBounds(frame, mat3x3f(toLocal[0] * size.x, toLocal[1] * size.y, toLocal[2] * size.z), 0.5 * size);
}

fn readItem(id: u32) -> Item {
  var item: Item;
  let shape = loadShape(id);
  // Shape 0 marks an unused id.
  if (shape == 0u || shape == INVALID) {
    return item;
  }
  let origin = toViewPosition(loadPosition(id), loadPositionLow(id));
  let size = loadBoxSize(id, shape);
  if (isOutsideView(origin, 0.5 * length(size)) || loadEnabled(id) == 0u || !isValid(id) ||
      loadLayers(id) == 0u || any(size < vec3f(MIN_SIZE))) {
    return item;
  }
  var axes: mat3x3f;
  if (shape == CONE) {
    axes = directionToAxes(loadDirection(id));
  } else {
    axes = quaternionToAxes(loadRotation(id));
  }
  let toLocal = mat3x3f(
    toViewDirection(axes[0]) / size.x, toViewDirection(axes[1]) / size.y, toViewDirection(axes[2]) / size.z
  );
  item.isActive = true;
  item.frame = Frame(shape, origin, toLocal, computeChordsSquared(vec2f(loadAngle(id))).x);
  item.bounds = computeFrameBounds(item.frame);
  return item;
}

fn writeRecords(id: u32, item: Item, isListed: bool) {
  if (isListed) {
    let packed = packFrame(item.frame);
    records[getItemRecordIndex(id)] = packed[0];
    records[getItemRecordIndex(id) + 1u] = packed[1];
    records[getItemRecordIndex(id) + 2u] = packed[2];
    records[getItemRecordIndex(id) + 3u] = packed[3];
    copyRecords(id);
  }
}

// Whether the set has ever had an `order` other than the default.
fn hasSortOrders() -> bool {
  return hasOptionalRecord(RECORD_ORDER);
}

fn loadSortOrder(id: u32) -> f32 {
  return loadOrder(id);
}

fn loadBounds(entry: u32) -> Bounds {
  let recordIndex = getItemRecordIndex(unpackEntry(entry).id);
  return computeFrameBounds(
    unpackFrame(FrameRecords(records[recordIndex], records[recordIndex + 1u], records[recordIndex + 2u], records[recordIndex + 3u]))
  );
}
