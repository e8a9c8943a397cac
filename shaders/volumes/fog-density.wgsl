// Divides a view ray at the volumes' surfaces, into segments of constant density. Requires shade.wgsl.

import package::culling::chord::chordToCosine;
import package::culling::interval::Interval;
import package::culling::layout::{headerDepth, headerWorldScale, unpackEntry};
import package::culling::lookup::{computeDepth, computePixel, loadCellList};
import package::culling::ray_cells::{findCascades, findTileCells};
import package::volumes::accessors::clusteredVolumeFogDensity;
import package::volumes::frame::{Frame, toLocal};
import package::volumes::host::loadIndex;
import package::volumes::layout::{CONE, SPHERE};
import package::volumes::shade::{clusteredNextVolume, clusteredVolumesAt, loadFrame};

// A segment is at least this fraction of its start long, so that rounding cannot find the same surface again.
const MIN_RELATIVE_LENGTH = 1e-5;

// Shortens `span` to end at the first of `distances` that is inside it.
fn clipAtFirst(span: Interval, distances: vec2f) -> Interval {
  let ends = select(vec2f(span.upper), distances, distances > vec2f(span.lower));
  return Interval(span.lower, min(span.upper, min(ends.x, ends.y)));
}

// Shortens `span` at the roots of a t² + 2 b t + c, with t measured from `origin`.
fn clipAtRoots(span: Interval, origin: f32, a: f32, b: f32, c: f32) -> Interval {
  let discriminant = b * b - a * c;
  if (discriminant <= 0.0) {
    return span;
  }
  let q = -(b + select(1.0, -1.0, b < 0.0) * sqrt(discriminant));
  return clipAtFirst(span, origin + vec2f(q / select(a, 1e-20, a == 0.0), c / q));
}

// Shortens `span` to end at the volume's first surface. An additional end, such as on a cone's mirror image, is harmless.
fn clipAtSurface(span: Interval, frame: Frame, origin: vec3f, direction: vec3f) -> Interval {
  // Starting from the ray's point nearest to the volume keeps a small, distant volume precise.
  let nearest = dot(frame.origin - origin, direction);
  let point = toLocal(frame, origin + nearest * direction);
  let step = direction * frame.toLocal;
  if (frame.shape == SPHERE || frame.shape == CONE) {
    let terms = vec3f(dot(step, step), dot(point, step), dot(point, point));
    let clipped = clipAtRoots(span, nearest, terms.x, terms.y, terms.z - 0.25);
    if (frame.shape == SPHERE) {
      return clipped;
    }
    // The minimum separates the two roots of a hemisphere's plane.
    let cosine = max(abs(chordToCosine(frame.chordSquared)), 1e-3);
    let cone = vec3f(step.z * step.z, point.z * step.z, point.z * point.z) - cosine * cosine * terms;
    return clipAtRoots(clipped, nearest, cone.x, cone.y, cone.z);
  }
  let inverse = 1.0 / select(step, vec3f(1e-20), abs(step) < vec3f(1e-20));
  let entries = -point * inverse - 0.5 * abs(inverse);
  let exits = -point * inverse + 0.5 * abs(inverse);
  let ends = vec2f(max(entries.x, max(entries.y, entries.z)), min(exits.x, min(exits.y, exits.z)));
  return clipAtFirst(span, select(vec2f(span.upper), nearest + ends, ends.x < ends.y));
}

// Returns the end of the segment that starts at distance `start`, which is at most `end`, and the density in it.
fn clusteredVolumeFindSegment(origin: vec3f, direction: vec3f, start: f32, end: f32) -> vec2f {
  var span = Interval(start * (1.0 + MIN_RELATIVE_LENGTH), end);
  let depthRate = dot(headerDepth().xyz, direction);
  let endPoint = origin + end * direction;
  let pixel = computePixel(endPoint, computeDepth(endPoint));
  let cascades = findCascades(computeDepths(span, origin, depthRate));
  for (var cascade = cascades.first; cascade <= cascades.last; cascade++) {
    // The span shrinks as surfaces are found, so later cascades usually have no cells in it.
    let cells = findTileCells(pixel, cascade, computeDepths(span, origin, depthRate));
    for (var group = cells.groups.start; group < cells.groups.end; group++) {
      let list = loadCellList(cells.firstCell + group);
      for (var slot = list.x; slot < list.y; slot++) {
        let id = unpackEntry(loadIndex(2u * slot)).id;
        if (clusteredVolumeFogDensity(id) > 0.0) {
          span = clipAtSurface(span, loadFrame(id), origin, direction);
        }
      }
    }
  }
  var volumes = clusteredVolumesAt((origin + 0.5 * (start + span.upper) * direction) / headerWorldScale());
  var id: u32;
  var density = 0.0;
  while (clusteredNextVolume(&volumes, &id)) {
    density += clusteredVolumeFogDensity(id);
  }
  return vec2f(span.upper, density);
}

fn computeDepths(span: Interval, origin: vec3f, depthRate: f32) -> Interval {
  let depths = computeDepth(origin) + depthRate * vec2f(span.lower, span.upper);
  return Interval(min(depths.x, depths.y), max(depths.x, depths.y));
}
