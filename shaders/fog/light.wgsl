// Clips a ray to one listed light, and integrates the part for which the current cell is responsible.
//
// A light is in every cell that it reaches, so a ray finds it several times. The ray's interval in a convex light is
// integrated whole, by the cell that contains its midpoint. The midpoint of another light's interval may be where the
// light is not listed, so each cell integrates its own part.

import package::culling::interval::{Interval, intersectIntervals};
import package::culling::chord::FULL_SPHERE;
import package::culling::layout::unpackEntry;
import package::culling::lookup::loadOptionalRecord;
import package::culling::records::getItemRecordIndex;
import package::fog::host::clusteredFogLoadIntensity;
import package::fog::layout::fogAnisotropy;
import package::fog::medium::{Medium, evaluatePhase};
import package::fog::plane::{
  FULL_COVERAGE, Plane, computeCoverage, createPlane, intersectCone, intersectSphere, toPlaneSpace
};
import package::fog::quadrature::{Source, integrateSpan};
import package::fog::ray::{Ray, createRay};
import package::lights::fields::RECORD_PROFILE_CONE;
import package::lights::host::{CLUSTERED_HAS_AREA_LIGHTS, CLUSTERED_HAS_EFFECTS, clusteredLoadRecord};
import package::lights::layout::{DIRECTIONAL, ENGINE_RECT, POINT, RECT, SPHERE, SPOT, unpackLightTag};
import package::lights::light::{loadColorRecord, loadConeRecord, loadShapeRecord};
import package::lights::shape::computeAxes;

const HALF_SPACE = 0.5 * FULL_SPHERE;
// Only a cone with a smaller squared chord, which is 18°, can be thinner than a ray far from its apex.
const MAX_BEAM_CHORD = 0.1;

// A part of a ray in which the volumes' density is constant.
struct Segment {
  span: Interval,
  medium: Medium,
  // The transmittance at the start minus that at the end: the integral of density times transmittance.
  opacity: f32,
}

// Centers the nodes on the ray's point nearest to an area light, which alternating projections approximate.
fn createAreaPlane(source: Source, ray: Ray, plane: Plane, cone: vec4f) -> Plane {
  let shape = loadShapeRecord(source.id);
  let axes = computeAxes(shape, cone);
  let halfSize = vec3f(cone.w, shape.w, 0.0);
  let origin = (ray.origin - source.position) * axes;
  let direction = ray.direction * axes;
  var nearest = plane.nearest;
  var offset: vec3f;
  for (var iteration = 0u; iteration < 4u; iteration++) {
    offset = clamp(origin + nearest * direction, -halfSize, halfSize) - origin;
    nearest = dot(offset, direction);
  }
  return Plane(nearest, max(distance(offset, nearest * direction), min(halfSize.x, halfSize.y)), plane.normal);
}

// Returns the radiance per unit albedo. `cell` is the cell's interval of the ray's distances. `integrateSpan` describes
// `background`.
fn integrateLight(packedEntry: u32, centerRay: Ray, segment: Segment, cell: Interval, background: f32) -> vec3f {
  var source: Source;
  source.id = unpackEntry(packedEntry).id;
  source.tag = unpackLightTag(unpackEntry(packedEntry).tag);
  let positionRecord = bitcast<vec4f>(clusteredLoadRecord(getItemRecordIndex(source.id)));
  source.position = positionRecord.xyz;
  source.inverseRangeSquared = positionRecord.w;
  let lightType = source.tag.lightType;
  // Most entries end here: the ray misses the light's range, or another cell has the midpoint of a sphere's interval.
  let toLight = source.position - centerRay.origin;
  let nearest = dot(toLight, centerRay.direction);
  let offset = toLight - nearest * centerRay.direction;
  let halfChordSquared = 1.0 / max(positionRecord.w, 1e-30) - dot(offset, offset);
  let halfChord = sqrt(max(halfChordSquared, 0.0));
  let sphereSpan = intersectIntervals(Interval(nearest - halfChord, nearest + halfChord), segment.span);
  let isSphere = (lightType == POINT) & !source.tag.hasProfileCone;
  if ((sphereSpan.lower >= sphereSpan.upper) | (isSphere & !containsMidpoint(cell, sphereSpan, 1.0))) {
    return vec3f();
  }

  var ray = centerRay;
  var plane = createPlane(ray, source.position);
  var cone = vec4f();
  var chordSquared = FULL_SPHERE;
  var coverage = FULL_COVERAGE;
  if (!isSphere) {
    cone = loadConeRecord(source.id);
    source.axis = toPlaneSpace(ray, plane, cone.xyz);
    source.outerChord = cone.w;
    chordSquared = select(select(FULL_SPHERE, HALF_SPACE, (lightType >= RECT) & (lightType != SPHERE)), cone.w, lightType == SPOT);
    if (source.tag.hasProfileCone) {
      chordSquared = min(chordSquared, bitcast<f32>(loadOptionalRecord(RECORD_PROFILE_CONE, source.id, vec4u()).x));
    }
    if (chordSquared < MAX_BEAM_CHORD) {
      coverage = computeCoverage(ray, plane, source.axis, chordSquared);
    }
  }
  let isConvex = isSphere | ((chordSquared <= HALF_SPACE) & (lightType < RECT));
  var radiance = vec3f();
  for (var index = 0.0; index < coverage.count; index += 1.0) {
    if (any(coverage.step != vec2f())) {
      ray = createRay(centerRay.pixel + coverage.first + index * coverage.step, centerRay.sizePx);
      plane = createPlane(ray, source.position);
      source.axis = toPlaneSpace(ray, plane, cone.xyz);
    }
    var whole = intersectIntervals(intersectSphere(plane, positionRecord.w), segment.span);
    if (chordSquared <= HALF_SPACE) {
      whole = intersectIntervals(whole, intersectCone(plane, source.axis, chordSquared));
    }
    var span = whole;
    if (!isConvex) {
      span = intersectIntervals(whole, cell);
    }
    if (span.lower < span.upper && (isSphere || !isConvex || containsMidpoint(cell, span, ray.depthRate / centerRay.depthRate))) {
      let color = loadColorRecord(source.id);
      source.coneScale = color.w;
      var nodePlane = plane;
      if (CLUSTERED_HAS_AREA_LIGHTS && lightType >= RECT) {
        source.tag.lightType = select(lightType, RECT, lightType == ENGINE_RECT);
        nodePlane = createAreaPlane(source, ray, plane, cone);
      }
      let fraction = (span.upper - span.lower) / (whole.upper - whole.lower);
      source.color = color.rgb * clusteredFogLoadIntensity(source.id);
      radiance += coverage.weight * integrateSpan(source, ray, nodePlane, segment.medium, span, fraction, background);
    }
  }
  return radiance;
}

// `scale` converts the distances of `span` to those of `cell`.
fn containsMidpoint(cell: Interval, span: Interval, scale: f32) -> bool {
  let midpoint = 0.5 * (span.lower + span.upper) * scale;
  return (midpoint >= cell.lower) & (midpoint < cell.upper);
}

fn isDirectional(packedEntry: u32) -> bool {
  return unpackLightTag(unpackEntry(packedEntry).tag).lightType == DIRECTIONAL;
}

fn integrateDirectionalLight(packedEntry: u32, ray: Ray, segment: Segment) -> vec3f {
  let id = unpackEntry(packedEntry).id;
  let phase = evaluatePhase(fogAnisotropy(), -dot(loadConeRecord(id).xyz, ray.direction));
  return loadColorRecord(id).rgb * (clusteredFogLoadIntensity(id) * phase * segment.opacity);
}
