// View rays, derived from the clusters' header. Positions are in view space, in world units.

import package::culling::layout::{
  headerClipZ, headerFar, headerNear, headerPerspective, headerRayForward, headerRayOrigin, headerRayX, headerRayY
};
import package::culling::lookup::depthToW;
import package::fog::layout::{fogIsDepthReversed, fogLogarithmicNear, fogLogarithmicOctaves, fogMaxDistance};

struct Ray {
  // The start of the view's depth range: almost the eye, or the near plane of an orthographic view.
  origin: vec3f,
  // A unit vector away from the viewer.
  direction: vec3f,
  // The depth at distance t is startDepth + t * depthRate. An orthographic view's rate can be negative.
  startDepth: f32,
  depthRate: f32,
  // The ray represents a rectangle with this center and size, in the view's pixels.
  pixel: vec2f,
  sizePx: vec2f,
}

fn createRay(pixel: vec2f, sizePx: vec2f) -> Ray {
  let lateral = pixel.x * headerRayX() + pixel.y * headerRayY();
  let isPerspective = headerPerspective() != 0.0;
  let perDepth = headerRayForward() + select(vec3f(), lateral, isPerspective);
  // An orthographic matrix does not tell a reversed depth from a mirrored view.
  let isForward = isPerspective | ((dot(headerClipZ().xyz, perDepth) > 0.0) != (fogIsDepthReversed() != 0u));
  let startDepth = select(headerFar(), headerNear(), isForward);
  let depthRate = select(-1.0, 1.0, isForward) * inverseSqrt(dot(perDepth, perDepth));
  let origin = headerRayOrigin() + select(lateral, vec3f(), isPerspective) + startDepth * perDepth;
  return Ray(origin, perDepth * depthRate, startDepth, depthRate, pixel, sizePx);
}

// The clip-space w at `distance`. A step of one pixel moves that point by w times `headerRayX` or `headerRayY`.
fn computeW(ray: Ray, distance: f32) -> f32 {
  return depthToW(ray.startDepth + distance * ray.depthRate);
}

// The width of the ray's rectangle at `distance`.
fn computeRayWidth(ray: Ray, distance: f32) -> f32 {
  return abs(computeW(ray, distance)) * ray.sizePx.x * length(headerRayX());
}

fn limitDistance(ray: Ray, distance: f32) -> f32 {
  return min(distance, min(fogMaxDistance(), (headerFar() - headerNear()) / abs(ray.depthRate)));
}

// Solves z(t) = storedDepth * w(t) for the distance t, where z and w are linear in t. At an infinite far plane the
// divisor is 0 or a rounding error of either sign.
fn computeSurfaceDistance(ray: Ray, storedDepth: f32) -> f32 {
  if (fogLogarithmicOctaves() != 0.0) {
    return limitDistance(ray, (fogLogarithmicNear() * exp2(storedDepth * fogLogarithmicOctaves()) - ray.startDepth) / ray.depthRate);
  }
  let dividend = storedDepth * computeW(ray, 0.0) - dot(headerClipZ(), vec4f(ray.origin, 1.0));
  let divisor = dot(headerClipZ().xyz, ray.direction) - storedDepth * headerPerspective() * ray.depthRate;
  return limitDistance(ray, abs(dividend) / max(abs(divisor), 1e-20));
}
