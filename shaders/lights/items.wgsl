// The light item type for the culling passes: converts a light's fields to its bounds and its records.
// src/lights/layout.ts describes the records.

import package::culling::bounds::{Bounds, UNBOUNDED, createConeBounds, isOutsideView};
import package::culling::chord::{HALF_PI, FULL_SPHERE, computeChordsSquared};
import package::culling::layout::{Entry, packEntry, records, unpackEntry, view};
import package::culling::records::{
  hasOptionalRecord, hasOptionalRecords, getItemRecordIndex, getOptionalRecordOffset, storeOptionalRecord
};
import package::culling::source::{toViewDirection, toViewPosition};
import package::lights::cutoff::computeCutoffRange;
import package::lights::shape::{computeHalfExtents, isRound};
import package::lights::fields::{
  RECORD_EFFECT, RECORD_ENTRY, RECORD_SPECULAR_COLOR, copyRecords, isValid, loadColor, loadDecay, loadDirection,
  loadEnabled, loadInnerConeAngle, loadIntensity, loadLayers, loadOuterConeAngle, loadPosition, loadPositionLow,
  loadProfileCone, loadRange, loadSpecularColor, loadType, loadRawEffect, RECORD_SHAPE, loadHeight, loadUp, loadWidth
};
import package::lights::layout::{
  DIRECTIONAL, DISC, ENGINE_RECT, LightTag, UNSET, POINT, RECT, SPHERE, SPOT, packEffectWord, packLightTag,
  unpackEffectWord, unpackLightTag
};

// A light with a smaller range is off, because 1 / range² could overflow f32.
const MIN_RANGE = 1e-18;

struct Item {
  isActive: bool,
  bounds: Bounds,
  tag: u32,
  // The light's records. `hasAxis` is false for a point light without effects, which does not use `coneRecord`.
  positionRecord: vec4f,
  hasAxis: bool,
  coneRecord: vec4f,
  colorRecord: vec4f,
  specular: vec3f,
  shapeRecord: vec4f,
}

// Whether the records of light `id` are written even if the light is culled, for a shader that reads them by id.
fn isUnculled(id: u32) -> bool {
  return id - view.settings.firstUnculledId < view.settings.unculledIdCount;
}

// Returns color * intensity, clamped to finite values. The CPU and a compute shader may each have set one factor, in
// which case the product has not been validated.
fn scaleByIntensity(color: vec3f, intensity: f32) -> vec3f {
  let maxColor = vec3f(3.4e38 / max(abs(intensity), 1.0));
  return clamp(color, -maxColor, maxColor) * intensity;
}

fn decodeRange(inverseRangeSquared: f32) -> f32 {
  return select(UNBOUNDED, inverseSqrt(max(inverseRangeSquared, 1e-37)), inverseRangeSquared > 0.0);
}

fn encodeRange(range: f32) -> f32 {
  return select(1.0 / (range * range), 0.0, range >= UNBOUNDED);
}

// Computes a light's bounds from its records: its range sphere, intersected with the narrower of its spot cone and its
// profile cone. A planar light reaches only its front half-space. A rectangle's bounds are the hemisphere of its
// `range`, swept over the rectangle.
fn computeLightBounds(id: u32, tag: LightTag, item: Item) -> Bounds {
  var chordSquared = select(FULL_SPHERE, item.coneRecord.w, tag.lightType == SPOT);
  if (tag.hasProfileCone) {
    chordSquared = min(chordSquared, loadProfileCone(id));
  }
  let isPlanar = (tag.lightType >= RECT) & (tag.lightType != SPHERE);
  var bounds = createConeBounds(
    item.positionRecord.xyz,
    decodeRange(item.positionRecord.w),
    item.coneRecord.xyz,
    select(chordSquared, 0.5 * FULL_SPHERE, isPlanar),
  );
  if (isPlanar & (tag.lightType != DISC)) {
    bounds.radius = decodeRange(item.colorRecord.w);
    bounds.sweep = computeHalfExtents(item.shapeRecord, item.coneRecord);
  }
  return bounds;
}

// Returns an area light's right axis in view space. Without `up`, the light's height points toward world +Y, or, if
// `direction` is within 15° of vertical, its width runs along world X.
fn readRightAxis(id: u32) -> vec3f {
  let direction = loadDirection(id);
  var right = cross(direction, loadUp(id));
  if (dot(right, right) < 1e-8) {
    right = cross(
      direction, select(vec3f(0.0, 1.0, 0.0), cross(vec3f(1.0, 0.0, 0.0), direction), abs(direction.y) > 0.966)
    );
  }
  return toViewDirection(normalize(right));
}

// Sets `item.colorRecord` and `item.specular`, and returns the largest channel magnitude of the two colors.
fn readColors(id: u32, item: ptr<function, Item>) -> f32 {
  let color = scaleByIntensity(loadColor(id), loadIntensity(id));
  var specular = color;
  if (loadSpecularColor(id).r != UNSET) {
    specular = scaleByIntensity(loadSpecularColor(id), loadIntensity(id));
  }
  (*item).colorRecord = vec4f(color, 0.0);
  (*item).specular = specular;
  let channels = max(abs(color), abs(specular));
  return max(channels.r, max(channels.g, channels.b));
}

// Sets `item.coneRecord` and the cone scale. A point light needs them only with effects, which are projected through
// them.
fn readCone(id: u32, lightType: u32, item: ptr<function, Item>) {
  (*item).hasAxis = (lightType != POINT) | (loadRawEffect(id).w != 0u);
  if ((*item).hasAxis) {
    let chords = computeChordsSquared(vec2f(loadInnerConeAngle(id), loadOuterConeAngle(id)));
    (*item).coneRecord = vec4f(normalize(toViewDirection(loadDirection(id))), chords.y);
    // The minimum divisor keeps the scale finite when inner equals outer, giving the sharpest edge that f32 can.
    (*item).colorRecord.w = 1.0 / max(chords.y - chords.x, 1e-18);
  }
}

fn readItem(id: u32) -> Item {
  var item: Item;
  let lightType = loadType(id);
  // Type 0 marks an unused id, and a type above ENGINE_RECT is an invalid value from a compute shader.
  if (lightType == 0u || lightType > ENGINE_RECT) {
    return item;
  }
  let isDirectional = lightType == DIRECTIONAL;
  let position = select(toViewPosition(loadPosition(id), loadPositionLow(id)), vec3f(), isDirectional);
  var range = select(min(loadRange(id), UNBOUNDED), UNBOUNDED, (bitcast<u32>(loadRange(id)) == 0u) | isDirectional);
  // `extent` is the maximum distance from the light's position to its surface, and `area` its maximum projected area.
  let isArea = lightType >= RECT;
  var halfSize = vec2f();
  var extent = 0.0;
  var area = 1.0;
  if (isArea) {
    // `length(right)` is the view's scale, since an engine's view matrix may scale lengths.
    let right = readRightAxis(id);
    halfSize = 0.5 * length(right) * vec2f(loadWidth(id), select(loadHeight(id), loadWidth(id), isRound(lightType)));
    item.shapeRecord = vec4f(normalize(right), halfSize.y);
    extent = select(length(halfSize), halfSize.x, isRound(lightType));
    area = halfSize.x * halfSize.y * select(4.0, 2.0 * HALF_PI, isRound(lightType)) *
      f32(hasOptionalRecord(RECORD_SHAPE));
  }
  // Most lights of a large set are outside the view, so return before loading the remaining fields.
  if (isOutsideView(position, range + extent) && !isUnculled(id)) {
    return item;
  }

  let isEnabled = (loadEnabled(id) != 0u) & isValid(id);
  let maxChannel = readColors(id, &item);
  readCone(id, lightType, &item);
  let isCutOff = (view.settings.cutoff > 0.0) & (range == UNBOUNDED) & !isDirectional;
  if (isCutOff) {
    range = computeCutoffRange(id, maxChannel * area, isArea);
  }
  let isZero = (maxChannel == 0.0) | (area == 0.0) | (loadLayers(id) == 0u) | (range < MIN_RANGE) |
    ((lightType == SPOT) & (item.coneRecord.w == 0.0));
  item.isActive = isEnabled & !isZero;
  range = max(range, MIN_RANGE);
  item.positionRecord = vec4f(position, encodeRange(range + extent));
  item.coneRecord.w = select(item.coneRecord.w, halfSize.x, isArea);
  item.colorRecord.w = select(item.colorRecord.w, encodeRange(range), isArea);
  let tag = LightTag(
    lightType, isCutOff, loadDecay(id) != 2.0, (loadProfileCone(id) != 0.0) & (lightType < DIRECTIONAL)
  );
  item.tag = packLightTag(tag);
  item.bounds = computeLightBounds(id, tag, item);
  return item;
}

// Returns the light's right vector in view space (xyz) and its `EffectWord` (w). An area light can have only a shadow,
// and a directional light has no effects.
fn computeEffectRecord(id: u32, item: Item) -> vec4u {
  let stored = loadRawEffect(id);
  let axis = item.coneRecord.xyz;
  let lightType = unpackLightTag(item.tag).lightType;
  var effects = unpackEffectWord(select(stored.w, 0u, lightType >= DIRECTIONAL));
  effects.hasShadow = unpackEffectWord(stored.w).hasShadow & (lightType != DIRECTIONAL);
  let isRotationMirrored = dot(view.rotationX, cross(view.rotationY, view.rotationZ)) < 0.0;
  effects.isViewMirrored = isRotationMirrored != (view.settings.isLeftHanded != 0u);
  var right = cross(axis, toViewDirection(bitcast<vec3f>(stored.xyz))) * select(1.0, -1.0, effects.isViewMirrored);
  // The CPU keeps the up vector perpendicular to `axis`, but a compute shader may have made them parallel (sine <
  // 1e-4). `right` is then world +X projected perpendicular to `axis`, or world +Z if `axis` is close to X.
  if (dot(right, right) < 1e-8 * dot(view.rotationX, view.rotationX)) {
    let x = normalize(toViewDirection(vec3f(1.0, 0.0, 0.0)));
    right = cross(axis, cross(select(toViewDirection(vec3f(0.0, 0.0, 1.0)), x, abs(dot(axis, x)) < 0.9), axis));
  }
  return vec4u(bitcast<vec3u>(normalize(right)), packEffectWord(effects));
}

fn writeRecords(id: u32, item: Item, isListed: bool) {
  if (!isListed && !isUnculled(id)) {
    return;
  }
  records[getItemRecordIndex(id)] = bitcast<vec4u>(item.positionRecord);
  if (item.hasAxis) {
    records[getItemRecordIndex(id) + 1u] = bitcast<vec4u>(item.coneRecord);
  }
  records[getItemRecordIndex(id) + 2u] = bitcast<vec4u>(item.colorRecord);
  if (hasOptionalRecords()) {
    writeOptionalRecords(id, item);
  }
}

fn writeOptionalRecords(id: u32, item: Item) {
  copyRecords(id);
  if (hasOptionalRecord(RECORD_SPECULAR_COLOR)) {
    storeOptionalRecord(RECORD_SPECULAR_COLOR, id, bitcast<vec4u>(vec4f(item.specular, 0.0)));
  }
  if (unpackLightTag(item.tag).lightType >= RECT && hasOptionalRecord(RECORD_SHAPE)) {
    storeOptionalRecord(RECORD_SHAPE, id, bitcast<vec4u>(item.shapeRecord));
  }
  if (hasOptionalRecord(RECORD_EFFECT)) {
    storeOptionalRecord(RECORD_EFFECT, id, computeEffectRecord(id, item));
    if (isUnculled(id)) {
      storeOptionalRecord(RECORD_ENTRY, id, vec4u(packEntry(Entry(id, item.tag)), u32(item.isActive), 0u, 0u));
    }
  }
}

fn loadBounds(packedEntry: u32) -> Bounds {
  let entry = unpackEntry(packedEntry);
  let tag = unpackLightTag(entry.tag);
  let recordIndex = getItemRecordIndex(entry.id);
  var item: Item;
  item.positionRecord = bitcast<vec4f>(records[recordIndex]);
  if ((tag.lightType != POINT) | tag.hasProfileCone) {
    item.coneRecord = bitcast<vec4f>(records[recordIndex + 1u]);
  }
  if (tag.lightType >= RECT) {
    item.colorRecord = bitcast<vec4f>(records[recordIndex + 2u]);
    item.shapeRecord = bitcast<vec4f>(records[getOptionalRecordOffset(RECORD_SHAPE) + entry.id]);
  }
  return computeLightBounds(entry.id, tag, item);
}
