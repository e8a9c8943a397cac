// The pass that integrates the fog at reduced resolution. Each invocation writes one texel.

import package::fog::host::{CLUSTERED_FOG_SAMPLE_COUNT, clusteredFogDepth, clusteredFogFarOutput, clusteredFogNearOutput};
import package::fog::integrate::{EMPTY_INTEGRAL, extendIntegral, getFog};
import package::fog::layout::{WORKGROUP_SIDE, fogTexelSize};
import package::fog::ray::computeSurfaceDistance;
import package::fog::texel::{FarTexel, clampToHalf, computeGapTolerance, createPixelRay, flipPixel, packFarTexel};

@compute @workgroup_size(WORKGROUP_SIDE, WORKGROUP_SIDE)
fn traceFog(@builtin(global_invocation_id) id: vec3u) {
  let first = id.xy * fogTexelSize();
  let end = min(first + fogTexelSize(), textureDimensions(clusteredFogDepth));
  if (any(first >= end)) {
    return;
  }
  var depths = vec2f(1.0, 0.0);
  for (var y = first.y; y < end.y; y++) {
    for (var x = first.x; x < end.x; x++) {
      for (var sample = 0u; sample < CLUSTERED_FOG_SAMPLE_COUNT; sample++) {
        let depth = textureLoad(clusteredFogDepth, flipPixel(vec2u(x, y)), sample).x;
        depths = vec2f(min(depths.x, depth), max(depths.y, depth));
      }
    }
  }
  let ray = createPixelRay(0.5 * vec2f(first + end), vec2f(end - first));
  let ends = vec2f(computeSurfaceDistance(ray, depths.x), computeSurfaceDistance(ray, depths.y));
  var distances = vec2f(min(ends.x, ends.y), max(ends.x, ends.y));
  if (distances.y - distances.x <= computeGapTolerance(ray, distances.x)) {
    distances = vec2f(0.5 * (ends.x + ends.y));
  }

  var integral = EMPTY_INTEGRAL;
  for (var layer = u32(distances.x == distances.y); layer < 2u; layer++) {
    integral = extendIntegral(integral, ray, select(distances.x, distances.y, layer == 1u));
    if (layer == 0u) {
      textureStore(clusteredFogNearOutput, id.xy, clampToHalf(getFog(integral)));
    }
  }
  let texel = FarTexel(getFog(integral), distances.x, distances.y);
  textureStore(clusteredFogFarOutput, id.xy, packFarTexel(texel));
}
