// The geometry of a light in the plane through the light and a ray.
//
// x is the offset along the ray from its point nearest to the light, and h the light's distance from the ray. The vector
// from the light to the point at x is x * direction + h * normal, at the angle a from `normal`: x = h tan(a).

import package::culling::chord::{chordToCosine, chordToSineSquared};
import package::culling::interval::{EMPTY_INTERVAL, Interval, MAX_FLOAT};
import package::culling::layout::{headerPerspective, headerRayX, headerRayY};
import package::fog::ray::{Ray, computeRayWidth, computeW};

// Radiance grows as 1 / h, whose mean over a unit square around the light is 1 / 0.28. With h at least this fraction of
// the ray's width, a light does not flicker as it crosses the rays.
const MIN_HEIGHT_PER_WIDTH = 0.28;
// The rays across a narrow beam are at most this fraction of its width apart, which keeps its energy within about 1%.
const MAX_BEAM_SPACING = 1.0 / 6.0;

struct Plane {
  // The ray's distance at x = 0.
  nearest: f32,
  height: f32,
  normal: vec3f,
}

fn createPlane(ray: Ray, lightPosition: vec3f) -> Plane {
  let toLight = lightPosition - ray.origin;
  let nearest = dot(toLight, ray.direction);
  var offset = nearest * ray.direction - toLight;
  // For a light on the ray, such as a headlamp, `offset` is a rounding error, and any plane will do.
  let tolerance = 1e-4 * abs(nearest) + 1e-9;
  if (dot(offset, offset) < tolerance * tolerance) {
    offset = tolerance * normalize(cross(ray.direction, headerRayX()));
  }
  let height = length(offset);
  return Plane(nearest, max(height, MIN_HEIGHT_PER_WIDTH * computeRayWidth(ray, nearest)), offset / height);
}

// The ray's distances within a light's range. `inverseRangeSquared` is 0 for an unlimited range.
fn intersectSphere(plane: Plane, inverseRangeSquared: f32) -> Interval {
  let halfChord = sqrt(max(1.0 / max(inverseRangeSquared, 1e-30) - plane.height * plane.height, 0.0));
  return Interval(plane.nearest - halfChord, plane.nearest + halfChord);
}

// The components of `axis` along the ray, along the plane's `normal`, and perpendicular to the plane.
fn toPlaneSpace(ray: Ray, plane: Plane, axis: vec3f) -> vec3f {
  return vec3f(dot(axis, ray.direction), dot(axis, plane.normal), dot(axis, cross(ray.direction, plane.normal)));
}

// The ray's distances within a cone of at most 90°, whose `axis` is in plane space. The cone contains the angles a within
// d of that of `axis.xy`, where (cos d, sin d) is proportional to (cos, sqrt(sin² - axis.z²)) of the cone's half angle.
fn intersectCone(plane: Plane, axis: vec3f, chordSquared: f32) -> Interval {
  let sineSquared = chordToSineSquared(chordSquared) - axis.z * axis.z;
  let rotation = vec2f(-1.0, 1.0) * sqrt(max(sineSquared, 0.0));
  let sines = axis.x * chordToCosine(chordSquared) + axis.y * rotation;
  let cosines = axis.y * chordToCosine(chordSquared) - axis.x * rotation;
  // An edge whose cosine is not positive never meets the ray.
  let meetsRay = cosines > vec2f(1e-12);
  if ((sineSquared <= 0.0) | !any(meetsRay)) {
    return EMPTY_INTERVAL;
  }
  let ends = select(vec2f(-MAX_FLOAT, MAX_FLOAT), plane.nearest + plane.height * sines / max(cosines, vec2f(1e-12)), meetsRay);
  return Interval(ends.x, ends.y);
}

// Rays that sample the part of a ray's rectangle that a cone covers. Ray i is at first + i * step pixels from the center.
struct Coverage {
  first: vec2f,
  step: vec2f,
  count: f32,
  // The fraction of the rectangle that each ray represents.
  weight: f32,
}

const FULL_COVERAGE = Coverage(vec2f(), vec2f(), 1.0, 1.0);

// A plane meets the cone while |axis.z| is less than the cone's sine. Moving the ray out of the plane tilts it about both
// of its axes, which gives the gradient of `axis.z`. The rays are spread along x or y, whichever crosses the beam more
// steeply, so they stay in the rectangle and therefore in its tile.
fn computeCoverage(ray: Ray, plane: Plane, axis: vec3f, chordSquared: f32) -> Coverage {
  let perpendicular = cross(ray.direction, plane.normal);
  let tilt = axis.x * headerPerspective() * ray.depthRate + axis.y * computeW(ray, plane.nearest) / plane.height;
  let gradient = -tilt * ray.sizePx * vec2f(dot(headerRayX(), perpendicular), dot(headerRayY(), perpendicular));
  let isAlongY = abs(gradient.y) > abs(gradient.x);
  let slope = select(gradient.x, gradient.y, isAlongY);
  let sine = sqrt(chordToSineSquared(chordSquared));
  if (abs(slope) <= 2.0 * sine * MAX_BEAM_SPACING) {
    return FULL_COVERAGE;
  }
  let halfWidth = sine / abs(slope);
  let ends = clamp(-axis.z / slope + vec2f(-halfWidth, halfWidth), vec2f(-0.5), vec2f(0.5));
  let count = min(ceil((ends.y - ends.x) / (2.0 * halfWidth * MAX_BEAM_SPACING)), 1.0 / MAX_BEAM_SPACING);
  let weight = (ends.y - ends.x) / max(count, 1.0);
  let across = select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), isAlongY) * ray.sizePx;
  return Coverage((ends.x + 0.5 * weight) * across, weight * across, count, weight);
}
