// The bloom passes, and the final pass, which sums scene color and bloom, and applies the exposure and tone mapping.

@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var linearSampler: sampler;
@group(0) @binding(3) var bloom: texture_2d<f32>;

// Returns the mean of four bilinear samples at (±`offsetTexels`, ±`offsetTexels`) from `uv`.
fn sampleBoxFilter(image: texture_2d<f32>, uv: vec2f, offsetTexels: f32) -> vec3f {
  let uvOffset = offsetTexels / vec2f(textureDimensions(image));
  var sum = vec3f();
  for (var corner = 0u; corner < 4u; corner++) {
    sum += textureSampleLevel(
      image,
      linearSampler,
      uv + uvOffset * (vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0),
      0.0,
    ).rgb;
  }
  return sum / 4.0;
}

@fragment
fn downsampleBloom(in: FullScreenVertex) -> @location(0) vec4f {
  return vec4f(sampleBoxFilter(source, in.uv, 1.0), 1.0);
}

@fragment
fn upsampleBloom(in: FullScreenVertex) -> @location(0) vec4f {
  return vec4f(0.85 * sampleBoxFilter(source, in.uv, 0.7), 1.0);
}

@fragment
fn compositeFrame(in: FullScreenVertex) -> @location(0) vec4f {
  var color = textureLoad(source, vec2u(in.pixel.xy), 0).rgb;
  if (frame.displayMode == 0.0) {
    color = (color + 0.045 * sampleBoxFilter(bloom, in.uv, 0.6)) * frame.exposure;
    // Desaturate by 6% so that bright colors tend to white, apply a vignette, then Narkowicz's fit of the ACES curve.
    color = mix(color, vec3f(dot(color, vec3f(0.333))), 0.06) * (1.0 - 0.6 * dot(in.uv - 0.5, in.uv - 0.5));
    color = color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14);
  }
  return vec4f(clusteredLinearToSrgb(color) + (hashCell(in.pixel.xyz) - 0.5) / 255.0, 1.0);
}
