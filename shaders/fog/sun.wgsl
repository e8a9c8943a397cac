// An engine's directional light, whose shadow is in the engine's own map.

import package::culling::interval::{EMPTY_INTERVAL, Interval, intersectIntervals};
import package::culling::layout::headerWorldScale;
import package::fog::host::{CLUSTERED_FOG_SUN_CASCADE_COUNT, clusteredFogLoadSunDepth, loadSettingsRecord};
import package::fog::layout::{
  SUN_CASCADES_INDEX, fogAnisotropy, fogEffectSamples, fogIsDepthReversed, fogSunDirection, fogSunIlluminance,
  fogSunShadowStrength
};
import package::fog::light::Segment;
import package::fog::medium::{computeJitter, evaluatePhase, getDecayRate, sampleMedium};
import package::fog::ray::{Ray, computeSurfaceDistance};

// The sun's shadow covers much more of a ray than another light's, so it takes this many times the samples.
const SAMPLE_FACTOR = 2.0;
// Keeps a point beyond the far plane in front of the map's clear value.
const MAX_DEPTH = 0.999;
// Covers the snapping of a cascade to its texels.
const NEAR_MARGIN = 2.0;

fn loadCascadeRecord(cascade: u32, index: u32) -> vec4f {
  return bitcast<vec4f>(loadSettingsRecord(SUN_CASCADES_INDEX + 4u * cascade + index));
}

// Maps a homogeneous view-space `point` to the coordinates and depth of `cascade`.
fn toShadowSpace(point: vec4f, cascade: u32) -> vec3f {
  let rows = mat3x4f(loadCascadeRecord(cascade, 0u), loadCascadeRecord(cascade, 1u), loadCascadeRecord(cascade, 2u));
  return vec4f(point.xyz / headerWorldScale(), point.w) * rows;
}

// The smallest interval that contains the ray's distances in all cascades.
fn intersectCascades(ray: Ray) -> Interval {
  var hull = EMPTY_INTERVAL;
  for (var cascade = 0u; cascade < CLUSTERED_FOG_SUN_CASCADE_COUNT; cascade++) {
    let origin = toShadowSpace(vec4f(ray.origin, 1.0), cascade).xy;
    let direction = toShadowSpace(vec4f(ray.direction, 0.0), cascade).xy;
    let inverse = 1.0 / select(direction, vec2f(1e-20), abs(direction) < vec2f(1e-20));
    let lower = min(-origin * inverse, (1.0 - origin) * inverse);
    let upper = max(-origin * inverse, (1.0 - origin) * inverse);
    if (max(lower.x, lower.y) < min(upper.x, upper.y)) {
      hull = Interval(min(hull.lower, max(lower.x, lower.y)), max(hull.upper, min(upper.x, upper.y)));
    }
  }
  return hull;
}

// The finest cascade that contains `position` decides. Beyond its far plane a cascade may lack casters, so there only a
// shadow is conclusive.
fn isInShadow(position: vec3f) -> bool {
  let isReversed = fogIsDepthReversed() != 0u;
  for (var cascade = 0u; cascade < CLUSTERED_FOG_SUN_CASCADE_COUNT; cascade++) {
    let coordinate = toShadowSpace(vec4f(position, 1.0), cascade);
    let depth = select(coordinate.z, 1.0 - coordinate.z, isReversed);
    if (all(abs(coordinate.xy - 0.5) < vec2f(0.5)) && depth >= 0.0) {
      let rectangle = loadCascadeRecord(cascade, 3u);
      let stored = clusteredFogLoadSunDepth(rectangle.xy + rectangle.zw * coordinate.xy, cascade);
      let isShadowed = min(depth, MAX_DEPTH) > select(stored, 1.0 - stored, isReversed);
      if (isShadowed | (depth <= 1.0)) {
        return isShadowed;
      }
    }
  }
  return false;
}

// Returns the part of `segment.opacity` that is in shadow. The strata are about equally opaque, and each has its exact
// weight, so a ray that is entirely in shadow gets no light.
fn computeShadowedOpacity(ray: Ray, segment: Segment) -> f32 {
  // Cascades are fitted to the view from its near plane on, so the fog before that plane takes the shadow just after it.
  let nearDistance = NEAR_MARGIN * computeSurfaceDistance(ray, f32(fogIsDepthReversed()));
  let hull = intersectCascades(ray);
  let span = intersectIntervals(Interval(select(hull.lower, 0.0, hull.lower <= nearDistance), hull.upper), segment.span);
  if (span.lower >= span.upper) {
    return 0.0;
  }
  let count = SAMPLE_FACTOR * fogEffectSamples();
  // The minimum keeps `opacity` precise in thin fog.
  let rate = max(getDecayRate(segment.medium), 0.1 / (span.upper - span.lower));
  let opacity = 1.0 - exp(-rate * (span.upper - span.lower));
  let jitter = computeJitter(ray);
  var start = span.lower;
  var startTransmittance = sampleMedium(segment.medium, start).transmittance;
  var sum = 0.0;
  for (var index = 1.0; index <= count; index += 1.0) {
    let end = select(span.lower - log(max(1.0 - opacity * index / count, 1e-6)) / rate, span.upper, index == count);
    let transmittance = sampleMedium(segment.medium, end).transmittance;
    if (isInShadow(ray.origin + max(mix(start, min(end, start + 2.0 / rate), jitter), nearDistance) * ray.direction)) {
      sum += startTransmittance - transmittance;
    }
    start = end;
    startTransmittance = transmittance;
  }
  return sum;
}

// Returns the radiance per unit albedo.
fn integrateSun(ray: Ray, segment: Segment) -> vec3f {
  var opacity = segment.opacity;
  if (CLUSTERED_FOG_SUN_CASCADE_COUNT > 0u) {
    opacity = max(opacity - fogSunShadowStrength() * computeShadowedOpacity(ray, segment), 0.0);
  }
  return fogSunIlluminance() * (evaluatePhase(fogAnisotropy(), dot(fogSunDirection(), ray.direction)) * opacity);
}
