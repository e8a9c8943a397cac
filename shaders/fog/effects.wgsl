// Samples a light's cookie, profile and shadow along a ray. The ray is a line in the shadow's space too, so the shadow's
// entry is loaded once for all samples.

import package::culling::layout::{headerToWorldX, headerToWorldY, headerToWorldZ};
import package::culling::lookup::loadOptionalRecord;
import package::effects::frame::getLightFrame;
import package::effects::host::clusteredComputeProfile;
import package::effects::layout::{entryDepthScale, entryDown, entryFar, entryForward, entryRight};
import package::effects::shadow_lookup::{
  EDGE_TOLERANCE, ShadowParameters, computeShadowCoordinate, getShadowStrength, projectToTile, sampleShadow
};
import package::effects::tint::clusteredPixelSteps;
import package::fog::host::clusteredFogSampleCookie;
import package::lights::fields::RECORD_EFFECT;
import package::lights::layout::{EffectWord, unpackEffectWord};
import package::lights::types::ClusteredLight;

// The casters' depth bias leaves a lit layer about three texels thick behind a thin wall. A ray that ends on the wall's
// dark side avoids that layer by sampling the shadow at least this many texels before its end.
const END_MARGIN_TEXELS = 8.0;

struct RayEffects {
  word: EffectWord,
  parameters: ShadowParameters,
  // The ray in the space of `ShadowCoordinate.ray`.
  origin: vec3f,
  direction: vec3f,
  maxDistance: f32,
  far: f32,
  strength: f32,
}

var<private> rayEffects: RayEffects;

// Prepares `clusteredFogSampleEffects` for light `id` up to the distance `end`.
fn clusteredFogBeginEffects(id: u32, origin: vec3f, direction: vec3f, end: f32) {
  let word = unpackEffectWord(loadOptionalRecord(RECORD_EFFECT, id, vec4u()).w);
  rayEffects.word = word;
  if (word.hasShadow) {
    let coordinate = computeShadowCoordinate(id, origin, vec3f());
    let address = coordinate.entryAddress;
    var shadowDirection = mat3x3f(headerToWorldX(), headerToWorldY(), headerToWorldZ()) * direction;
    var tangent = 1.0;
    if (!coordinate.parameters.word.isCube) {
      shadowDirection *= mat3x3f(entryRight(address), entryDown(address), entryForward(address));
      tangent = 1.0 / length(entryRight(address));
    }
    let endRay = coordinate.ray + end * shadowDirection;
    let texelWidth = 2.0 * tangent * length(endRay) / projectToTile(coordinate.parameters, endRay).tileSize.x;
    rayEffects = RayEffects(
      word, coordinate.parameters, coordinate.ray, shadowDirection, end - END_MARGIN_TEXELS * texelWidth, entryFar(address),
      getShadowStrength(coordinate)
    );
    // Fog has no acne, so it needs none of a receiver's bias.
    rayEffects.parameters.depthScale = entryDepthScale(address);
  }
}

// `position` is at `distance` along the ray.
fn clusteredFogSampleEffects(light: ClusteredLight, position: vec3f, distance: f32) -> vec3f {
  var tint = vec3f(1.0);
  if (rayEffects.word.hasShadow) {
    let ray = rayEffects.origin + distance * rayEffects.direction;
    let lateral = max(abs(ray.x), abs(ray.y));
    let depth = select(ray.z, max(lateral, abs(ray.z)), rayEffects.parameters.word.isCube);
    if ((lateral <= EDGE_TOLERANCE * depth) & (depth > 0.0) & (depth <= rayEffects.far)) {
      let sampleRay = rayEffects.origin + min(distance, rayEffects.maxDistance) * rayEffects.direction;
      tint = vec3f(1.0 - (1.0 - sampleShadow(rayEffects.parameters, sampleRay)) * rayEffects.strength);
    }
  }
  if (rayEffects.word.hasCookie | (rayEffects.word.profile != 0u)) {
    let frame = getLightFrame(light);
    if (rayEffects.word.profile != 0u) {
      tint *= clusteredComputeProfile(frame);
    }
    if (rayEffects.word.hasCookie) {
      // A transparent surface's derivatives do not apply to the fog in front of it.
      let pixelSteps = clusteredPixelSteps;
      clusteredPixelSteps = mat2x3f();
      tint *= clusteredFogSampleCookie(light, frame, position);
      clusteredPixelSteps = pixelSteps;
    }
  }
  return tint;
}
