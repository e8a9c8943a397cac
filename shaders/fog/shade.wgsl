// The library for users' shaders. host.wgsl lists the declarations that it requires, besides those of the lights.

import package::culling::lookup::{computeDepth, computePixel, toWorldUnits};
import package::fog::integrate::{EMPTY_INTEGRAL, extendIntegral, getFog};
import package::fog::ray::{createRay, limitDistance};

// A surface's color becomes color * transmittance + radiance.
struct ClusteredFog {
  radiance: vec3f,
  transmittance: f32,
}

// Returns the fog between the camera and `viewPosition`, which must be in the view.
fn clusteredIntegrateFog(viewPosition: vec3f) -> ClusteredFog {
  let position = toWorldUnits(viewPosition);
  let ray = createRay(computePixel(position, computeDepth(position)), vec2f(1.0));
  let integral = extendIntegral(EMPTY_INTEGRAL, ray, limitDistance(ray, dot(position - ray.origin, ray.direction)));
  return ClusteredFog(getFog(integral).rgb, integral.transmittance);
}
