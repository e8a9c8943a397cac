// Samples a light's shadow: one face in the atlas for a spot, or six for a cube map. Stored depth is `near / z`: 1 at
// the near plane and 0 at infinity. Sampling uses the shadow camera that the faces were rendered with, regardless of
// the light's current position. src/effects/shadows/layout.ts describes the shadow's entry.

import package::culling::layout::{
  headerEyeHigh, headerEyeLow, headerPixelX, headerPixelY, headerToWorldX, headerToWorldY, headerToWorldZ, headerZero
};
import package::culling::lookup::{computeDepth, loadOptionalRecordOffset, depthToW};
import package::effects::area_shadow::filterAreaShadow;
import package::effects::host::{clusteredCompareDepth, clusteredShadows};
import package::effects::layout::{
  MIN_TILE_LEVEL, ShadowWord, entryFilterRadius, entryDepthOffset, entryDepthScale, entryDown, entryFar, entryForward, entryPositionHigh,
  entryPositionLow, entryNegativeTiles, entryNormalBias, entryPositiveTiles, entryResolution, entryRight, entryRoundingError,
  entrySlopeBiasAngle, entryUnbiasedFraction, entryShadowWord, unpackShadowResolution, unpackShadowTile, unpackShadowWord
};
import package::effects::tint::{clusteredCasterNormal, clusteredFiltersShadows};
import package::lights::fields::RECORD_EFFECT_ADDRESSES;
import package::lights::host::{CLUSTERED_HAS_AREA_LIGHTS, clusteredLoadRecord};

// A surface's slope is the tangent of the angle between its normal and the light. Without a normal the angle is assumed
// to be 76°. The angle is clamped to 83°, beyond which the surface receives little light anyway.
const DEFAULT_SLOPE = 4.0;
const MAX_SLOPE = 8.0;
// Widens a face slightly, so that rounding leaves no unshadowed line where the light's cone touches the face's edge.
const EDGE_TOLERANCE = 1.0001;
// The cosine and sine of the golden angle, 137.5°. Rotating each successive tap by it distributes taps evenly on a
// disc.
const GOLDEN_ROTATION = vec2f(-0.73736888, 0.67549029);

// The parameters shared by all taps at one shaded point.
struct ShadowParameters {
  word: ShadowWord,
  positiveTiles: vec3u,
  negativeTiles: vec3u,
  maxTexel: vec2u,
  texelSize: vec2f,
  depthScale: f32,
  depthOffset: f32,
}

// A shaded point in a shadow's space.
struct ShadowCoordinate {
  // The record index of the shadow's entry in the table buffer.
  entryAddress: u32,
  parameters: ShadowParameters,
  // The vector from the light to the point: in world space for a cube map, and otherwise in face space.
  ray: vec3f,
  // Maps an offset in the unit disc or square to an offset from `ray`, scaled by the filter radius.
  filterBasis: mat2x3f,
  // The relative decrease in the receiver plane's distance from the light, per unit along each axis of `filterBasis`.
  planeGradient: vec2f,
  // The weight of the corresponding decrease for the image plane of the tap's cube face.
  imagePlaneWeight: f32,
  // The depth along the face's forward axis; 0 if the point is outside the shadow's frustum.
  depth: f32,
  // For an area light: its id, the world-space normal, and two unit vectors perpendicular to `ray`.
  id: u32,
  normal: vec3f,
  tangents: mat2x3f,
}

// A ray projected into the atlas.
struct AtlasSample {
  texel: vec2f,
  tileSize: vec2f,
  // The depth that a caster at the ray's endpoint would have written.
  depth: f32,
  isRendered: bool,
}

// The packed tile of the face that a ray hits, and the ray in that face's right, down and forward axes.
struct FaceRay {
  tile: u32,
  ray: vec3f,
}

// A cube face's up axis cyclically precedes its forward axis. The following axis therefore points left on a positive
// face, and right on a negative one. Must match CUBE in src/effects/shadows/frustum.ts.
fn selectCubeFace(parameters: ShadowParameters, ray: vec3f) -> FaceRay {
  let magnitude = abs(ray);
  let isZ = magnitude.z >= max(magnitude.x, magnitude.y);
  let isX = magnitude.x >= magnitude.y;
  let swizzled = select(select(ray.zxy, ray.yzx, isX), ray, isZ);
  let tiles = select(parameters.positiveTiles, parameters.negativeTiles, swizzled.z < 0.0);
  let faceSign = select(1.0, -1.0, swizzled.z < 0.0);
  return FaceRay(select(select(tiles.y, tiles.x, isX), tiles.z, isZ), swizzled * vec3f(-faceSign, -1.0, faceSign));
}

fn projectToTile(parameters: ShadowParameters, ray: vec3f) -> AtlasSample {
  var face = FaceRay(parameters.positiveTiles.z, ray);
  if (parameters.word.isCube) {
    face = selectCubeFace(parameters, ray);
  }
  let tile = unpackShadowTile(face.tile);
  let size = vec2f(vec2i(parameters.maxTexel >> vec2u(tile.downscaleShift)) + 1);
  let inverseZ = 1.0 / face.ray.z;
  // The clamp keeps the sampler from reading adjacent tiles.
  let tileTexel = clamp((0.5 + 0.5 * inverseZ * face.ray.xy) * size, vec2f(0.5), size - 0.5);
  let corner = vec2f(vec2i(vec2u(tile.x, tile.y) << vec2u(MIN_TILE_LEVEL)));
  let texel = corner + select(tileTexel, floor(tileTexel) + 0.5, parameters.word.isNearest);
  let depth = clamp(parameters.depthScale * inverseZ + parameters.depthOffset, 0.0, 1.0);
  return AtlasSample(texel, size, depth, tile.isRendered);
}

// Takes one tap. Returns the visibility of the endpoint of `ray`, from 0 to 1.
fn sampleShadow(parameters: ShadowParameters, ray: vec3f) -> f32 {
  let atlasSample = projectToTile(parameters, ray);
  return select(1.0, clusteredCompareDepth(atlasSample.texel, parameters.texelSize, atlasSample.depth), atlasSample.isRendered);
}

// Returns the ray of the tap at `offset` in the unit disc or square, shortened if it would end behind the receiver
// plane.
fn getTapRay(coordinate: ShadowCoordinate, offset: vec2f) -> vec3f {
  let ray = coordinate.ray + coordinate.filterBasis * offset;
  var shortening = dot(coordinate.planeGradient, offset);
  if (coordinate.imagePlaneWeight > 0.0) {
    // The tap's largest component selects its face, which may differ from the center's.
    let magnitude = abs(ray);
    let depth = max(magnitude.x, max(magnitude.y, magnitude.z));
    let center = select(vec3f(), abs(coordinate.ray), magnitude == vec3f(depth));
    shortening += coordinate.imagePlaneWeight * (depth / max(center.x, max(center.y, center.z)) - 1.0);
  }
  return ray / (1.0 + max(shortening, 0.0));
}

// Returns a pseudorandom unit vector for the pixel at `position`, from Jimenez's interleaved gradient noise.
fn computeNoiseDirection(position: vec3f) -> vec2f {
  let point = vec4f(position, 1.0);
  let pixel = floor(vec2f(dot(headerPixelX(), point), dot(headerPixelY(), point)) / depthToW(computeDepth(position))) + 0.5;
  let angle = 6.2831853 * fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
  return vec2f(cos(angle), sin(angle));
}

// Returns the mean visibility of the filter taps around `coordinate.ray`.
fn filterShadow(coordinate: ShadowCoordinate, position: vec3f) -> f32 {
  let parameters = coordinate.parameters;
  if (CLUSTERED_HAS_AREA_LIGHTS && parameters.word.areaShape != 0u && clusteredFiltersShadows) {
    return filterAreaShadow(coordinate, position);
  }
  if ((parameters.word.tapCount == 1u) | !clusteredFiltersShadows) {
    return sampleShadow(parameters, coordinate.ray);
  }
  let tapCount = f32(parameters.word.tapCount);
  let gridSize = round(sqrt(tapCount));
  var spiralDirection = computeNoiseDirection(position);
  var visibility = 0.0;
  for (var index = 0.5; index < tapCount; index += 1.0) {
    // The square root gives each tap of the spiral an equal fraction of the disc's area.
    let discOffset = spiralDirection * sqrt(index / tapCount);
    let row = floor(index / gridSize);
    let gridOffset = (2.0 * vec2f(index - 0.5 - row * gridSize, row) + 1.0 - gridSize) / max(gridSize - 1.0, 1.0);
    visibility += sampleShadow(parameters, getTapRay(coordinate, select(discOffset, gridOffset, parameters.word.isGrid)));
    spiralDirection = mat2x2f(spiralDirection, vec2f(-spiralDirection.y, spiralDirection.x)) * GOLDEN_ROTATION;
  }
  visibility /= tapCount;
  // With one caster above the receiver, the Chebyshev bound of a variance shadow map equals `visibility`. three.js
  // remaps that bound from [0.3, 0.95] to [0, 1].
  return select(visibility, clamp((visibility - 0.3) / 0.65, 0.0, 1.0), parameters.word.isVariance);
}

fn computeSlope(ray: vec3f, normal: vec3f) -> f32 {
  let slope = length(cross(ray, normal)) / max(abs(dot(ray, normal)), 1e-30);
  return select(DEFAULT_SLOPE, min(slope, MAX_SLOPE), any(normal != vec3f()));
}

// A plane with normal n through the endpoint of ray r intersects the ray r + o at 1 / (1 + dot(g, o)) of its length,
// where g = n / dot(n, r). Returns g. Clamping the cosine to at least 1/64 bounds g for a plane seen edge-on.
fn computePlaneGradient(normal: vec3f, ray: vec3f) -> vec3f {
  let normalDotRay = dot(normal, ray);
  return normal * sign(normalDotRay) / max(max(abs(normalDotRay), length(normal) * length(ray) / 64.0), 1e-30);
}

// `position` and `normal` are in view space. `normal` may have any length, including zero.
fn computeShadowCoordinate(id: u32, position: vec3f, normal: vec3f) -> ShadowCoordinate {
  let entryAddress = clusteredLoadRecord(loadOptionalRecordOffset(RECORD_EFFECT_ADDRESSES) + id).x;
  let toWorld = mat3x3f(headerToWorldX(), headerToWorldY(), headerToWorldZ());
  let rotatedNormal = toWorld * normal;
  let worldNormal = rotatedNormal * inverseSqrt(max(dot(rotatedNormal, rotatedNormal), 1e-36));
  // As in `toViewPosition`, the high parts must cancel before the low parts are added.
  let toEye = bitcast<vec3f>(bitcast<vec3u>(headerEyeHigh() - entryPositionHigh(entryAddress)) | vec3u(headerZero())) + (headerEyeLow() - entryPositionLow(entryAddress));
  var ray = toEye + toWorld * position + worldNormal * entryNormalBias(entryAddress);
  let inverseDistance = inverseSqrt(max(dot(ray, ray), 1e-36));
  let direction = ray * inverseDistance;

  // Over an angle a, a surface's distance from the light decreases by the fraction `a * slope`. Displacing the surface
  // by a length l decreases the distance by up to `l / cos`, which is at most `l * (1 + slope)`.
  let slope = computeSlope(direction, worldNormal);
  let bias = entrySlopeBiasAngle(entryAddress) * slope + entryRoundingError(entryAddress) * inverseDistance * (1.0 + slope);
  let resolution = unpackShadowResolution(entryResolution(entryAddress));
  let parameters = ShadowParameters(
    unpackShadowWord(entryShadowWord(entryAddress)),
    entryPositiveTiles(entryAddress),
    entryNegativeTiles(entryAddress),
    vec2u(resolution.maxX, resolution.maxY),
    1.0 / vec2f(textureDimensions(clusteredShadows)),
    entryDepthScale(entryAddress) * (1.0 + bias),
    entryDepthOffset(entryAddress),
  );

  // The casters' slope bias covers part of the filter radius, for the slope relative to the face's image plane.
  let isCaster = any(clusteredCasterNormal != vec3f());
  let unbiasedFraction = entryUnbiasedFraction(entryAddress);
  var tangents: mat2x3f;
  var filterBasis: mat2x3f;
  var planeGradient: vec2f;
  var imagePlaneWeight: f32;
  var depth: f32;
  if (parameters.word.isCube) {
    let magnitude = abs(ray);
    let tangent = normalize(cross(direction, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), magnitude.x > magnitude.z)));
    tangents = mat2x3f(tangent, cross(direction, tangent));
    filterBasis = tangents * (entryFilterRadius(entryAddress).x / inverseDistance);
    depth = max(magnitude.x, max(magnitude.y, magnitude.z));
    if (isCaster) {
      planeGradient = unbiasedFraction * computePlaneGradient(toWorld * clusteredCasterNormal, ray) * filterBasis;
      // A cube map's taps are offset perpendicular to the ray, so they also leave the image plane.
      imagePlaneWeight = 1.0 - unbiasedFraction;
    }
  } else {
    ray *= mat3x3f(entryRight(entryAddress), entryDown(entryAddress), entryForward(entryAddress));
    let radii = entryFilterRadius(entryAddress) * ray.z;
    filterBasis = mat2x3f(radii.x, 0.0, 0.0, 0.0, radii.y, 0.0);
    if (isCaster) {
      // One unit along a scaled axis a is the world-space vector a / |a|².
      let axes = mat2x3f(entryRight(entryAddress), entryDown(entryAddress));
      let gradient = computePlaneGradient(toWorld * clusteredCasterNormal, direction / inverseDistance) * axes;
      planeGradient = unbiasedFraction * gradient * radii / vec2f(dot(axes[0], axes[0]), dot(axes[1], axes[1]));
    }
    depth = select(0.0, ray.z, max(abs(ray.x), abs(ray.y)) <= EDGE_TOLERANCE * ray.z);
  }
  depth = select(0.0, depth, (depth > 0.0) & (depth <= entryFar(entryAddress)));
  return ShadowCoordinate(
    entryAddress, parameters, ray, filterBasis, planeGradient, imagePlaneWeight, depth, id, worldNormal, tangents
  );
}

// Returns the fraction of the light that a full shadow blocks, from 0 to 1.
fn getShadowStrength(coordinate: ShadowCoordinate) -> f32 {
  return f32(coordinate.parameters.word.strength) / 65535.0;
}
