// One texel of the fog's reduced resolution. It has the fog up to the nearest and up to the farthest surface of its pixels,
// so each side of an edge has a value of its own.

import package::culling::layout::headerSizePx;
import package::fog::host::clusteredFogDepth;
import package::fog::layout::fogIsFlipped;
import package::fog::ray::{Ray, computeRayWidth, createRay};

// Two distances are on one surface if they differ by at most this many texel widths, and this fraction.
const MAX_SLOPE = 12.0;
const MAX_RELATIVE_GAP = 0.02;
const MAX_HALF_FLOAT = 65504.0;

// The near layer is in a second texture, which is read only where `near < far`.
struct FarTexel {
  // Radiance and transmittance.
  fog: vec4f,
  near: f32,
  far: f32,
}

fn clampToHalf(fog: vec4f) -> vec4f {
  return clamp(fog, vec4f(-MAX_HALF_FLOAT), vec4f(MAX_HALF_FLOAT));
}

fn packFarTexel(texel: FarTexel) -> vec4u {
  let fog = clampToHalf(texel.fog);
  return vec4u(pack2x16float(fog.xy), pack2x16float(fog.zw), bitcast<vec2u>(vec2f(texel.near, texel.far)));
}

fn unpackFarTexel(words: vec4u) -> FarTexel {
  return FarTexel(vec4f(unpack2x16float(words.x), unpack2x16float(words.y)), bitcast<f32>(words.z), bitcast<f32>(words.w));
}

fn computeGapTolerance(ray: Ray, distance: f32) -> f32 {
  return max(min(MAX_SLOPE * computeRayWidth(ray, distance), MAX_RELATIVE_GAP * distance), 1e-18);
}

// Converts between the rows of the scene's textures and those of the view. Babylon.js's textures are upside down.
fn flipPixel(pixel: vec2u) -> vec2u {
  return vec2u(pixel.x, select(pixel.y, textureDimensions(clusteredFogDepth).y - 1u - pixel.y, fogIsFlipped() != 0u));
}

// `center` and `size` are in pixels of the scene's textures, whose size may differ from the view's.
fn createPixelRay(center: vec2f, size: vec2f) -> Ray {
  let scale = headerSizePx() / vec2f(textureDimensions(clusteredFogDepth));
  return createRay(center * scale, size * scale);
}
