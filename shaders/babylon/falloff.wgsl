// Babylon.js's falloff models. A light's `engine` record holds the parameters that the core has no field for:
// - x: the squared chord of the light's cone (the culling cone may be wider)
// - y: `exponent`
// - z: `falloffType + 1`
// - w: `radius`
// A bulk light has an all-zero record, and uses the glTF falloff.

import package::babylon::host::{CLUSTERED_HAS_PROFILES, CLUSTERED_IS_PBR, CLUSTERED_MATERIAL_FALLOFF};
import package::culling::chord::chordToCosine;
import package::culling::lookup::loadOptionalRecord;
import package::lights::falloff::{clusteredConeGltf, clusteredWindow};
import package::lights::fields::{RECORD_EFFECT, RECORD_ENGINE};
import package::lights::layout::unpackEffectWord;
import package::lights::types::{ClusteredCone, ClusteredRay};

// The values of Light.FALLOFF_….
const DEFAULT = 0u;
const PHYSICAL = 1u;
const GLTF = 2u;
const STANDARD = 3u;

// Babylon.js's lower bound on a squared distance or a cosine.
const EPSILON = 1e-7;

fn clusteredLoadFalloffTerms(id: u32) -> vec4f {
  return bitcast<vec4f>(loadOptionalRecord(RECORD_ENGINE, id, vec4u()));
}

fn isBulkLight(id: u32) -> bool {
  return clusteredLoadFalloffTerms(id).z == 0.0;
}

fn getFalloffType(id: u32) -> u32 {
  let stored = u32(clusteredLoadFalloffTerms(id).z);
  let lightFalloff = stored - 1u;
  return select(select(CLUSTERED_MATERIAL_FALLOFF, lightFalloff, CLUSTERED_IS_PBR && lightFalloff != DEFAULT), GLTF, stored == 0u);
}

fn clusteredDistanceBabylon(ray: ClusteredRay) -> f32 {
  let falloff = getFalloffType(ray.id);
  if (falloff == STANDARD) {
    return max(1.0 - sqrt(ray.distanceSquared * ray.inverseRangeSquared), 0.0);
  }
  // Babylon.js squares glTF's window function, and applies none to the physical falloff. Here the physical falloff uses
  // the unsquared window, to reach zero at the light's range without a visible edge.
  let window = clusteredWindow(ray);
  return select(window, window * window, falloff == GLTF) / max(ray.distanceSquared, EPSILON);
}

fn clusteredConeBabylon(cone: ClusteredCone) -> f32 {
  // In a PBR material, a light object's profile replaces the cone attenuation.
  if (CLUSTERED_IS_PBR && CLUSTERED_HAS_PROFILES && !isBulkLight(cone.id) && unpackEffectWord(loadOptionalRecord(RECORD_EFFECT, cone.id, vec4u()).w).profile != 0u) {
    return 1.0;
  }
  let terms = clusteredLoadFalloffTerms(cone.id);
  let lightChordSquared = select(terms.x, cone.outerChord, terms.z == 0.0);
  let falloff = getFalloffType(cone.id);
  if (falloff == PHYSICAL) {
    // The attenuation is 0.01 at the cone's nominal edge.
    return exp2(-log2(100.0) * cone.chord / lightChordSquared);
  }
  if (falloff == GLTF) {
    // The ramp spans from the light's cone to its inner cone, so subtract the amount by which the culling cone is
    // wider.
    let ramp = max(1.0 / cone.scale - (cone.outerChord - lightChordSquared), EPSILON);
    return clusteredConeGltf(ClusteredCone(cone.id, min(cone.chord, lightChordSquared), lightChordSquared, 1.0 / ramp));
  }
  // Babylon.js clamps the cosine at 0, which is a squared chord of 2.
  return select(0.0, pow(max(chordToCosine(cone.chord), EPSILON), terms.y), min(cone.chord, 2.0) <= lightChordSquared);
}
