// Uniforms and helpers shared by the passes of the scenes page.

struct FrameUniforms {
  view: mat4x4f,
  projection: mat4x4f,
  size: vec2f,
  timeSeconds: f32,
  exposure: f32,
  // 0 for stone, `MATERIAL_CITY` or `MATERIAL_OFFICE`.
  materialPreset: f32,
  // 0 for the shaded image, 1 for the heat map, 2 for the depth slices.
  displayMode: f32,
}

const MATERIAL_CITY = 1.0;
const MATERIAL_OFFICE = 2.0;

@group(0) @binding(0) var<uniform> frame: FrameUniforms;

// The billboard that marks a light's position.
struct LightSprite {
  position: vec3f,
  radius: f32,
  color: vec4f,
}

fn hashCell(cell: vec3f) -> f32 {
  let bits = bitcast<vec3u>(vec3i(floor(cell))) * vec3u(0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u);
  let mixed = (bits.x ^ (bits.y >> 3u) ^ (bits.z >> 5u)) + bits.y + bits.z;
  return f32(((mixed ^ (mixed >> 15u)) * 0x2c1b3c6du) >> 8u) / 16777216.0;
}

struct FullScreenVertex {
  @builtin(position) pixel: vec4f,
  @location(0) uv: vec2f,
}

@vertex
fn emitFullScreenTriangle(@builtin(vertex_index) vertexIndex: u32) -> FullScreenVertex {
  let uv = vec2f(f32(vertexIndex & 1u), f32(vertexIndex >> 1u)) * 2.0;
  return FullScreenVertex(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv);
}
