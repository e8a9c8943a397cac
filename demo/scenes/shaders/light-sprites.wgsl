// Draws an additively blended, camera-facing disc at each light. The instance attributes are a `LightSprite`:
// `sphere.xyz` is its position and `sphere.w` its radius.

struct SpriteVertex {
  @builtin(position) clipPosition: vec4f,
  @location(0) offset: vec2f,
  @location(1) color: vec3f,
}

@vertex
fn transformVertex(
  @builtin(vertex_index) vertexIndex: u32,
  @location(0) sphere: vec4f,
  @location(1) color: vec4f,
) -> SpriteVertex {
  let offset = vec2f(f32(vertexIndex & 1u), f32(vertexIndex >> 1u)) * 2.0 - 1.0;
  let center = frame.view * vec4f(sphere.xyz, 1.0);
  // Clamp the projected radius to at least 1.2 pixels, and divide the brightness by the resulting growth in area.
  // Sprites fade out as their view depth falls from 90 to 30 radii.
  let radius = max(sphere.w, -2.4 * center.z / (frame.size.y * frame.projection[1][1]));
  let brightness = (sphere.w / radius) * (sphere.w / radius) * saturate(-center.z / (60.0 * sphere.w) - 0.5);
  return SpriteVertex(frame.projection * (center + vec4f(offset * radius, 0.0, 0.0)), offset, color.rgb * brightness / frame.exposure);
}

@fragment
fn shadeSprite(in: SpriteVertex) -> @location(0) vec4f {
  let radialFalloff = saturate(1.0 - dot(in.offset, in.offset));
  return vec4f(in.color * radialFalloff * radialFalloff * 14.0, 0.0);
}
