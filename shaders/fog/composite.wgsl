// The pass that upsamples the fog. It outputs radiance and transmittance, which the blend state applies.

import package::effects::fullscreen_triangle;

import package::fog::host::{CLUSTERED_FOG_SAMPLE_COUNT, clusteredFogDepth, clusteredFogFar, clusteredFogNear};
import package::fog::layout::fogTexelSize;
import package::fog::ray::computeSurfaceDistance;
import package::fog::texel::{computeGapTolerance, createPixelRay, flipPixel, unpackFarTexel};

// Interpolates the four nearest texels, weighting each by how near one of its layers is to the surface. The pixel's own
// texel brackets the surface, so a texel behind an edge never contributes in front of it.
fn upsampleFog(fragCoord: vec2f, storedDepth: f32) -> vec4f {
  let center = vec2f(flipPixel(vec2u(fragCoord))) + 0.5;
  let texelSize = vec2f(f32(fogTexelSize()));
  let ray = createPixelRay(center, texelSize);
  let surface = computeSurfaceDistance(ray, storedDepth);
  let tolerance = computeGapTolerance(ray, surface);
  let inverseTolerance = 1.0 / tolerance;
  let lastTexel = (textureDimensions(clusteredFogDepth) - 1u) / fogTexelSize();
  let coordinate = max(center / texelSize - 0.5, vec2f());
  var sum = vec4f();
  var weightSum = 0.0;
  for (var corner = 0u; corner < 4u; corner++) {
    let offset = vec2u(corner & 1u, corner >> 1u);
    let location = min(vec2u(coordinate) + offset, lastTexel);
    let texel = unpackFarTexel(textureLoad(clusteredFogFar, location, 0));
    var fog = texel.fog;
    var gap = abs(surface - texel.far);
    if (texel.near < texel.far) {
      // Beside the near layer, even a tiny fraction of a bright far layer would be a halo.
      let start = min(texel.near + 2.0 * tolerance, 0.5 * (texel.near + texel.far));
      fog = mix(textureLoad(clusteredFogNear, location, 0), fog, clamp((surface - start) / (texel.far - start), 0.0, 1.0));
      gap = min(gap, abs(surface - texel.near));
    }
    let bilinear = select(1.0 - fract(coordinate), fract(coordinate), offset == vec2u(1u));
    // The weight falls as 1 / gap^8. The limit keeps that finite.
    let square = min(gap * gap * inverseTolerance * inverseTolerance, 1e8);
    let weight = bilinear.x * bilinear.y / (1.0 + (square * square) * (square * square));
    sum += weight * fog;
    weightSum += weight;
  }
  return sum / weightSum;
}

// For a single-sampled color, which may have been resolved from several depth samples.
@fragment
fn compositePixel(@builtin(position) fragCoord: vec4f) -> @location(0) vec4f {
  var sum = vec4f();
  for (var sample = 0u; sample < CLUSTERED_FOG_SAMPLE_COUNT; sample++) {
    sum += upsampleFog(fragCoord.xy, textureLoad(clusteredFogDepth, vec2u(fragCoord.xy), sample).x);
  }
  return sum / f32(CLUSTERED_FOG_SAMPLE_COUNT);
}

@fragment
fn compositeSample(@builtin(position) fragCoord: vec4f, @builtin(sample_index) sample: u32) -> @location(0) vec4f {
  return upsampleFog(fragCoord.xy, textureLoad(clusteredFogDepth, vec2u(fragCoord.xy), sample).x);
}
