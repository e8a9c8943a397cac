// The declarations that src/fog/shading.ts provides. They only document the interface: the build omits them.

import package::effects::frame::ClusteredFrame;
import package::lights::types::ClusteredLight;

var<uniform> clusteredFogSettings: array<vec4u, 1>;

// A light's `fogIntensity`, or 0 for a light that an engine restricts to some meshes.
fn clusteredFogLoadIntensity(id: u32) -> f32 {}

// From effects.wgsl, or stubs in a shader without effects.
fn clusteredFogBeginEffects(id: u32, origin: vec3f, direction: vec3f, end: f32) {}
fn clusteredFogSampleEffects(light: ClusteredLight, position: vec3f, distance: f32) -> vec3f {}
fn clusteredFogSampleCookie(light: ClusteredLight, frame: ClusteredFrame, position: vec3f) -> vec3f {}

// From volumes/fog-density.wgsl, or a stub in a shader without volumes.
fn clusteredFogVolumeFindSegment(origin: vec3f, direction: vec3f, start: f32, end: f32) -> vec2f {}

// The shadow map of an engine's sun, by cascade.
const CLUSTERED_FOG_SUN_CASCADE_COUNT = 0u;
fn clusteredFogLoadSunDepth(uv: vec2f, cascade: u32) -> f32 {}

// The scene's depth. Its type is `texture_multisampled_2d<f32>` if the sample count exceeds 1.
const CLUSTERED_FOG_SAMPLE_COUNT = 1u;
var clusteredFogDepth: texture_2d<f32>;

// The reduced-resolution textures of texel.wgsl, as `traceFog` writes them and as the composite pass reads them.
var clusteredFogFarOutput: texture_storage_2d<rgba32uint, write>;
var clusteredFogNearOutput: texture_storage_2d<rgba16float, write>;
var clusteredFogFar: texture_2d<u32>;
var clusteredFogNear: texture_2d<f32>;

fn loadSettingsRecord(index: u32) -> vec4u {
  return clusteredFogSettings[index];
}
