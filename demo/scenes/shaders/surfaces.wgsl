// Shades the scene's boxes with procedural materials and clustered lights. renderer.ts replaces the first occurrence of
// each undeclared upper-case placeholder, so comments must not name the placeholders.

struct SurfaceVertex {
  @builtin(position) clipPosition: vec4f,
  @location(0) worldPosition: vec3f,
  @location(1) normal: vec3f,
  @location(2) position: vec3f,
}

@vertex
fn transformVertex(@location(0) worldPosition: vec3f, @location(1) normal: vec3f) -> SurfaceVertex {
  let position = frame.view * vec4f(worldPosition, 1.0);
  return SurfaceVertex(frame.projection * position, worldPosition, normal, position.xyz);
}

// A sample of a rectangular tiling: the fraction of the pixel that joints cover, the slope of the tile's bevel, and a
// per-tile random value in [0, 1).
struct TilePattern {
  jointCoverage: f32,
  slope: vec2f,
  random: f32,
}

fn evaluateTilePattern(
  uv: vec2f,
  filterWidth: vec2f,
  tileSize: vec2f,
  jointHalfWidth: f32,
  rowOffset: f32,
) -> TilePattern {
  let tileCoord = uv / tileSize + vec2f(rowOffset * floor(uv.y / tileSize.y), 0.0);
  let centerOffset = fract(tileCoord) - 0.5;
  let edgeDistance = (0.5 - abs(centerOffset)) * tileSize;
  // Anti-aliasing: detail narrower than `filterWidth` fades to its mean.
  let jointCoverage = saturate((jointHalfWidth - edgeDistance) / max(filterWidth, vec2f(1e-5)) + 0.5)
    * saturate(2.0 * jointHalfWidth / filterWidth);
  let detailFade = saturate(1.0 - max(filterWidth.x, filterWidth.y) / (4.0 * jointHalfWidth));
  let bevel = sign(centerOffset) * saturate(1.0 - edgeDistance / (3.0 * jointHalfWidth)) * detailFade;
  return TilePattern(max(jointCoverage.x, jointCoverage.y), bevel, hashCell(vec3f(tileCoord, 1.0)));
}

@fragment
fn shadeSurface(in: SurfaceVertex) -> @location(0) vec4f {
  let isHorizontal = abs(in.normal.y) > 0.5;
  let tangent = select(vec3f(abs(in.normal.z), 0.0, abs(in.normal.x)), vec3f(1.0, 0.0, 0.0), isHorizontal);
  let bitangent = select(vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, 1.0), isHorizontal);
  let uv = vec2f(dot(in.worldPosition, tangent), dot(in.worldPosition, bitangent));
  let filterWidth = fwidth(uv);
  SET_PIXEL_STEPS

  var pattern = evaluateTilePattern(uv, filterWidth, vec2f(1.0, 0.5), 0.012, 0.5);
  var albedo = vec3f(0.52, 0.48, 0.43) * (0.8 + 0.3 * pattern.random);
  var roughness = 0.45;
  var emissive = vec3f();
  let cityWeight = f32(frame.materialPreset == MATERIAL_CITY);
  if (frame.materialPreset == MATERIAL_OFFICE) {
    // Tiles on the floor and ceiling, wood on the desks, and paint on all other surfaces.
    let isDesk = isHorizontal && abs(in.worldPosition.y - 0.74) < 0.01;
    pattern = evaluateTilePattern(uv, filterWidth, vec2f(0.5), 0.004, 0.0);
    pattern.jointCoverage *= f32(isHorizontal && !isDesk);
    pattern.slope = vec2f();
    albedo = select(
      vec3f(0.6, 0.66, 0.7),
      vec3f(0.1, 0.11, 0.13) * (0.8 + 0.4 * pattern.random),
      in.worldPosition.y < 0.001,
    );
    albedo = select(albedo, vec3f(0.45, 0.25, 0.1), isDesk);
    roughness = 0.6;
  } else if (frame.materialPreset == MATERIAL_CITY && !isHorizontal) {
    // On building facades, the joints are the wall and the tiles are windows.
    pattern = evaluateTilePattern(uv, filterWidth, vec2f(2.0, 3.0), 0.45, 0.0);
    albedo = mix(vec3f(0.03, 0.04, 0.06), vec3f(0.9), pattern.jointCoverage);
    roughness = mix(0.2, 0.6, pattern.jointCoverage);
    emissive = vec3f(1.0, 0.62, 0.3) * (1.0 - pattern.jointCoverage) * saturate(pattern.random * 8.0 - 6.7) * 0.25
      / frame.exposure;
    pattern.slope = vec2f();
  } else if (in.normal.y > 0.5) {
    pattern = evaluateTilePattern(uv, filterWidth, vec2f(2.0 + 3.0 * cityWeight), 0.015, 0.0);
    albedo = vec3f(0.3, 0.3, 0.33) * (0.7 + 0.5 * pattern.random);
    roughness = 0.16 + 0.12 * pattern.random + 0.12 * cityWeight;
  } else if (isHorizontal) {
    pattern = evaluateTilePattern(uv, filterWidth, vec2f(4.0), 0.12, 0.0);
  }
  APPLY_DECALS
  let normal = normalize(in.normal + 0.6 * (pattern.slope.x * tangent + pattern.slope.y * bitangent));
  let surface = Surface(
    (frame.view * vec4f(normal, 0.0)).xyz,
    normalize(-in.position),
    albedo * (1.0 - 0.6 * pattern.jointCoverage),
    roughness,
  );

  var color = emissive + surface.albedo * clusteredAmbient() * (0.7 + 0.3 * normal.y + 0.15 * normal.x);
  FOR_EACH_LIGHT
  color = mix(SKY_COLOR / frame.exposure, color, exp(-length(in.position) * 0.0016));
  if (frame.displayMode == 1.0) {
    color = clusteredHeatMap(in.position, HEAT_MAP_MAX_LIGHTS);
  } else if (frame.displayMode == 2.0) {
    color = clusteredSliceView(in.position);
  }
  // The limit keeps a surface that touches a light from flooding the bloom.
  return vec4f(min(color, vec3f(60.0 / frame.exposure)), 1.0);
}
