// The penumbra of an area light, whose shadow is a cube map rendered from its center.
//
// Rays are marched from the shaded point toward points on the light. A ray is blocked if it passes behind a caster as
// seen from the center, so the penumbra widens with the light's size and with the distance from the caster.
//
// The map does not show what is behind a caster: a wall may be. So a point that does not see the center gets no light,
// and no light leaks. At the edge of that hard shadow half of the rays are blocked, so the visible fraction is remapped
// from [1/2, 1] to [0, 1]. The result is continuous, and the penumbra lies entirely outside the hard shadow.

import package::culling::layout::{headerToWorldX, headerToWorldY, headerToWorldZ};
import package::effects::layout::{AREA_RECT, AREA_SPHERE};
import package::effects::shadow_lookup::{GOLDEN_ROTATION, ShadowCoordinate, computeNoiseDirection, sampleShadow};
import package::lights::light::{loadConeRecord, loadShapeRecord};
import package::lights::shape::computeHalfExtents;

const RAY_COUNT = 12.0;
// The rays spiral inward. If the first, outermost ones are all unblocked, the others are assumed to be too.
const PROBE_COUNT = 4.0;
const STEPS_PER_RAY = 5.0;
// A step is at u = (distance from the point) / (distance from the light). The penumbra of a caster there is u times the
// light's size, so the steps are uniform in log2(u), from u = 1/16 to 4. Beyond that is mostly the light's own fixture.
const MIN_LOG_RATIO = -4.0;
const OCTAVES_PER_STEP = 6.0 / STEPS_PER_RAY;
// A ray's last step before a caster is on average at 0.68 of the caster's u, which enlarging the light compensates for.
const SIZE_COMPENSATION = 1.45;
// The half axes of the ellipse that has the area of a rectangle, over the rectangle's: 2 / sqrt(pi).
const RECT_TO_ELLIPSE = 1.128;
const GOLDEN_RATIO = 1.618034;

// Returns the world-space half axes of an ellipse that approximates the light. For a sphere, it faces the point.
fn computeEmitterAxes(coordinate: ShadowCoordinate) -> mat2x3f {
  let cone = loadConeRecord(coordinate.id);
  let shape = coordinate.parameters.word.areaShape;
  if (shape == AREA_SPHERE) {
    return coordinate.tangents * cone.w;
  }
  let toWorld = mat3x3f(headerToWorldX(), headerToWorldY(), headerToWorldZ());
  return toWorld * computeHalfExtents(loadShapeRecord(coordinate.id), cone) * select(1.0, RECT_TO_ELLIPSE, shape == AREA_RECT);
}

// Returns the visibility of an area light at the view-space `position`, from 0 to 1.
fn filterAreaShadow(coordinate: ShadowCoordinate, position: vec3f) -> f32 {
  let centerVisibility = sampleShadow(coordinate.parameters, coordinate.ray);
  if (centerVisibility == 0.0) {
    return 0.0;
  }
  let axes = computeEmitterAxes(coordinate) * SIZE_COMPENSATION;
  var direction = computeNoiseDirection(position);
  var jitter = direction.x;
  var visibility = 0.0;
  for (var index = 0.0; index < RAY_COUNT; index += 1.0) {
    if (index == PROBE_COUNT && visibility == PROBE_COUNT) {
      return centerVisibility;
    }
    let toEmitter = axes * direction * sqrt(1.0 - (index + 0.5) / RAY_COUNT) - coordinate.ray;
    // A ray into the surface is not a shadow: the light's integral is already clipped to the horizon.
    let isBelowHorizon = dot(toEmitter, coordinate.normal) * dot(coordinate.ray, coordinate.normal) > 0.0;
    var rayVisibility = 1.0;
    jitter = fract(jitter + GOLDEN_RATIO);
    for (var step = jitter; step < STEPS_PER_RAY; step += 1.0) {
      let ratio = exp2(MIN_LOG_RATIO + OCTAVES_PER_STEP * step);
      let fraction = ratio / (1.0 + ratio);
      rayVisibility = min(rayVisibility, sampleShadow(coordinate.parameters, coordinate.ray + fraction * toEmitter));
    }
    visibility += select(rayVisibility, 1.0, isBelowHorizon);
    direction = mat2x2f(direction, vec2f(-direction.y, direction.x)) * GOLDEN_ROTATION;
  }
  return centerVisibility * max(2.0 * visibility / RAY_COUNT - 1.0, 0.0);
}
