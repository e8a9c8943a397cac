// A light's projection texture. Babylon.js applies it to diffuse light only, so it is not part of `clusteredTint`.

import package::babylon::falloff::isBulkLight;
import package::babylon::host::clusteredCookiesSampler;
import package::babylon::layout::unpackMaskWord;
import package::culling::lookup::loadOptionalRecord;
import package::effects::cookie_tile::{projectToCookie, sampleTile};
import package::effects::frame::getLightFrame;
import package::effects::host::clusteredCookies;
import package::engine::lists::loadMasks;
import package::lights::fields::{RECORD_PROJECTION, RECORD_EFFECT_ADDRESSES};
import package::lights::layout::unpackEffectWord;
import package::lights::types::ClusteredLight;

// The values of Texture.…_ADDRESSMODE.
const WRAP = 1u;
const MIRROR = 2u;

fn clusteredSampleCookieAtlas(uv: vec2f, level: f32) -> vec3f {
  return textureSampleLevel(clusteredCookies, clusteredCookiesSampler, uv, level).rgb;
}

fn clusteredSampleProjection(light: ClusteredLight, position: vec3f) -> vec3f {
  let frame = getLightFrame(light);
  if (!unpackEffectWord(frame.effects).hasCookie) {
    return vec3f(1.0);
  }
  let engineCotangents = bitcast<vec2f>(loadOptionalRecord(RECORD_PROJECTION, light.id, vec4u()).xy);
  // The projection is inverted behind the light.
  let cotangents = select(engineCotangents, vec2f(frame.cotangent), isBulkLight(light.id)) * select(1.0, -1.0, frame.ray.z < 0.0);
  var coordinate = projectToCookie(frame.ray, cotangents);
  let maskWord = unpackMaskWord(loadMasks(light.id).w);
  let wrapModes = vec2u(maskWord.wrapU, maskWord.wrapV);
  let uv = coordinate.centeredUv + 0.5;
  let mirrored = 1.0 - abs(2.0 * fract(0.5 * uv) - 1.0);
  coordinate.centeredUv = select(select(uv, fract(uv), wrapModes == vec2u(WRAP)), mirrored, wrapModes == vec2u(MIRROR)) - 0.5;
  let color = sampleTile(loadOptionalRecord(RECORD_EFFECT_ADDRESSES, light.id, vec4u()).y, coordinate, light, position);
  // As in the core, a bulk light is white outside its cookie's frustum.
  let isOutside = any(abs(uv - 0.5) > vec2f(0.5)) | (frame.ray.z <= 0.0);
  return select(color, vec3f(1.0), isBulkLight(light.id) & isOutside);
}
