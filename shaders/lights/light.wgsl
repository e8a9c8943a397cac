// Evaluates one light at one shading point.

import package::culling::layout::{headerWorldScale, unpackEntry};
import package::culling::lookup::loadOptionalRecordOffset;
import package::culling::records::getItemRecordIndex;
import package::lights::accessors::clusteredLayers;
import package::lights::area::integratePlanarShape;
import package::lights::falloff::clusteredWindow;
import package::lights::fields::{RECORD_SHAPE, RECORD_SPECULAR_COLOR};
import package::lights::host::{
  CLUSTERED_HAS_AREA_LIGHTS, CLUSTERED_HAS_EFFECTS, clusteredConeFactor, clusteredDistanceFactor, clusteredLoadRecord,
  clusteredTint, clusteredWindowFactor
};
import package::lights::layout::{DIRECTIONAL, ENGINE_RECT, LightTag, POINT, RECT, SPHERE, unpackLightTag};
import package::lights::shape::{computeAxes, computeHalfExtents, isRound};
import package::lights::types::{ClusteredCone, ClusteredLight, ClusteredRay, ClusteredShape};

// The shading point.
struct ClusteredPoint {
  // View space, in world units.
  position: vec3f,
  // Only lights whose layer mask shares a bit with this mask are evaluated.
  layers: u32,
  // Lights behind the surface with this normal are skipped. A zero vector disables the test.
  normal: vec3f,
}

// xyz: the light's direction. w: the squared chord of its outer cone, or an area light's half width.
fn loadConeRecord(id: u32) -> vec4f {
  return bitcast<vec4f>(clusteredLoadRecord(getItemRecordIndex(id) + 1u));
}

// xyz: color * intensity. w: the scale of the cone ramp, or an area light's 1 / range².
fn loadColorRecord(id: u32) -> vec4f {
  return bitcast<vec4f>(clusteredLoadRecord(getItemRecordIndex(id) + 2u));
}

fn loadShapeRecord(id: u32) -> vec4f {
  return bitcast<vec4f>(clusteredLoadRecord(loadOptionalRecordOffset(RECORD_SHAPE) + id));
}

// Returns the distance factor f(d), or f(d) - f(R) (d / R)² for a light whose range R comes from the cutoff. The
// subtracted term never exceeds the cutoff, and makes the factor 0 at R. For the inverse square this equals glTF's
// window.
fn computeDistanceFactor(ray: ClusteredRay, isCutOff: bool) -> f32 {
  var factor = clusteredDistanceFactor(
    ClusteredRay(ray.id, ray.distanceSquared, select(ray.inverseRangeSquared, 0.0, isCutOff), ray.hasDecay)
  );
  if (isCutOff && ray.inverseRangeSquared > 0.0) {
    let factorAtRange = clusteredDistanceFactor(ClusteredRay(ray.id, 1.0 / ray.inverseRangeSquared, 0.0, ray.hasDecay));
    factor = max(factor - factorAtRange * ray.distanceSquared * ray.inverseRangeSquared, 0.0);
  }
  return factor;
}

// Sets the direction, attenuation and distance of a point, spot or directional `light`. `isBasic` means that the light
// is neither directional nor cut off. It is a constant at each call site, so the common case takes one branch and
// executes none of the code for the other cases.
fn evaluatePunctual(
  tag: LightTag,
  isBasic: bool,
  toLight: vec3f,
  inverseRangeSquared: f32,
  normal: vec3f,
  light: ptr<function, ClusteredLight>,
) {
  let id = (*light).id;
  let isDirectional = !isBasic & (tag.lightType == DIRECTIONAL);
  let distanceSquared = dot(toLight, toLight);
  // The minimum avoids a division by zero for a point at the light's position.
  let inverseDistance = inverseSqrt(max(distanceSquared, 1e-36));
  var direction = toLight * inverseDistance;
  var factor = computeDistanceFactor(
    ClusteredRay(id, distanceSquared, inverseRangeSquared, tag.hasDecay), !isBasic & tag.isCutOff
  );
  if (tag.lightType != POINT) {
    let cone = loadConeRecord(id);
    // `direction` points toward the light and the cone axis away from the light, so the chord is their sum.
    let chordSquared = dot(direction + cone.xyz, direction + cone.xyz);
    let coneFactor = clusteredConeFactor(ClusteredCone(id, min(chordSquared, cone.w), cone.w, loadColorRecord(id).w));
    let spotFactor = select(0.0, factor * coneFactor, chordSquared < cone.w);
    factor = select(spotFactor, f32(dot(normal, cone.xyz) <= 0.0), isDirectional);
    direction = select(direction, -cone.xyz, isDirectional);
  }
  (*light).direction = direction;
  (*light).attenuation = factor;
  (*light).distance = select(distanceSquared * inverseDistance, 0.0, isDirectional);
}

// Minimum of (distance / radius)² for a sphere light. A point inside the sphere is evaluated at this ratio.
const MIN_SPHERE_DISTANCE_RATIO = 1.001;

// Returns a sphere's vector illuminance, which equals that of its silhouette disc. The disc faces the point; with sin =
// radius / centerDistance, its distance is centerDistance * cos² and its radius is radius * cos.
fn integrateSphere(toLight: vec3f, radius: f32, normal: vec3f) -> vec3f {
  let centerDistance = length(toLight);
  let centerDirection = select(vec3f(0.0, 0.0, 1.0), toLight / max(centerDistance, 1e-18), centerDistance > 1e-18);
  let cosineSquared = 1.0 - min(
    radius * radius / max(centerDistance * centerDistance, 1e-36), 1.0 / MIN_SPHERE_DISTANCE_RATIO
  );
  // By symmetry, the vector lies in the plane of `centerDirection` (the disc's z) and `normalTangent` (the disc's x).
  let normalCosine = dot(normal, centerDirection);
  let normalTangent = normal - normalCosine * centerDirection;
  let center = vec3f(0.0, 0.0, max(centerDistance, radius) * cosineSquared);
  let vector = integratePlanarShape(
    center, vec2f(radius * sqrt(cosineSquared)), true, vec3f(length(normalTangent), 0.0, normalCosine)
  );
  return vector.z * centerDirection + vector.x / max(length(normalTangent), 1e-18) * normalTangent;
}

// Sets the direction, attenuation, distance and window of an area `light`.
fn evaluateArea(tag: LightTag, toLight: vec3f, normal: vec3f, light: ptr<function, ClusteredLight>) {
  let id = (*light).id;
  let cone = loadConeRecord(id);
  let shape = loadShapeRecord(id);
  let axes = computeAxes(shape, cone);
  let center = toLight * axes;
  let halfSize = vec2f(cone.w, shape.w);
  var nearestOffset = vec3f(max(abs(center.xy) - halfSize, vec2f()), center.z);
  if (isRound(tag.lightType)) {
    // The distance is radial in two axes for a disc, and in all three for a sphere.
    let planeOffset = vec3f(0.0, 0.0, select(center.z, 0.0, tag.lightType == SPHERE));
    nearestOffset = planeOffset + vec3f(max(length(center - planeOffset) - halfSize.x, 0.0), 0.0, 0.0);
  }
  let ray = ClusteredRay(id, dot(nearestOffset, nearestOffset), loadColorRecord(id).w, false);
  if (ray.distanceSquared * ray.inverseRangeSquared <= 1.0) {
    var vector = axes[2];
    if (tag.lightType == SPHERE) {
      vector = integrateSphere(toLight, halfSize.x, normal);
    } else if (tag.lightType != ENGINE_RECT) {
      vector = axes * integratePlanarShape(center, halfSize, isRound(tag.lightType), normal * axes);
    }
    (*light).window = select(clusteredWindowFactor(ray), clusteredWindow(ray), tag.isCutOff);
    (*light).direction = vector / max(length(vector), 1e-30);
    (*light).attenuation = length(vector) * (*light).window;
    (*light).distance = sqrt(ray.distanceSquared);
  }
}

// Evaluates the light of `packedEntry` at `shadingPoint`. Sets `light.attenuation` to 0 if the light does not reach the
// point; otherwise sets all of `light` except `illuminance`, which `clusteredAddColor` sets. Records are loaded lazily.
fn clusteredEvaluate(packedEntry: u32, shadingPoint: ClusteredPoint, light: ptr<function, ClusteredLight>) {
  let id = unpackEntry(packedEntry).id;
  let tag = unpackLightTag(unpackEntry(packedEntry).tag);
  (*light).id = id;
  (*light).lightType = tag.lightType;
  (*light).attenuation = 0.0;
  let positionRecord = bitcast<vec4f>(clusteredLoadRecord(getItemRecordIndex(id)));
  let toLight = positionRecord.xyz - shadingPoint.position;
  // Two kinds of light skip the normal test: a directional light has no position, and an area light may be partly above
  // the horizon when its center is below.
  var isLit = (dot(toLight, toLight) * positionRecord.w <= 1.0) &
    ((tag.lightType >= DIRECTIONAL) | (dot(shadingPoint.normal, toLight) >= 0.0));
  isLit &= CLUSTERED_HAS_AREA_LIGHTS | (tag.lightType < RECT);
  if (shadingPoint.layers != ~0u) {
    isLit &= (shadingPoint.layers & clusteredLayers(id)) != 0u;
  }
  if (isLit) {
    if ((tag.lightType < DIRECTIONAL) & !tag.isCutOff) {
      evaluatePunctual(tag, true, toLight, positionRecord.w, shadingPoint.normal, light);
    } else if (!CLUSTERED_HAS_AREA_LIGHTS || tag.lightType < RECT) {
      evaluatePunctual(tag, false, toLight, positionRecord.w, shadingPoint.normal, light);
    } else if ((tag.lightType == SPHERE) | (dot(toLight, loadConeRecord(id).xyz) < 0.0)) {
      // This branch excludes points behind a planar light, such as the ceiling above a panel, which is in the panel's
      // cells.
      evaluateArea(tag, toLight, shadingPoint.normal, light);
    }
    (*light).tint = vec3f(1.0);
    if (CLUSTERED_HAS_EFFECTS && (*light).attenuation != 0.0) {
      (*light).tint = clusteredTint(*light, shadingPoint.position, shadingPoint.normal);
      (*light).attenuation = select(0.0, (*light).attenuation, any((*light).tint != vec3f()));
    }
  }
}

fn clusteredAddColor(light: ptr<function, ClusteredLight>) {
  (*light).illuminance = loadColorRecord((*light).id).rgb * (*light).attenuation * (*light).tint;
}

// Returns the illuminance of `light`, computed with its `specularColor` instead of its `color`.
fn clusteredSpecularIlluminance(light: ClusteredLight) -> vec3f {
  let specularOffset = loadOptionalRecordOffset(RECORD_SPECULAR_COLOR);
  let recordIndex = select(specularOffset + light.id, getItemRecordIndex(light.id) + 2u, specularOffset == 0u);
  return bitcast<vec3f>(clusteredLoadRecord(recordIndex).xyz) * light.attenuation * light.tint;
}

// Returns the geometry of `light`, whose `lightType` must be a rectangle, a disc or a sphere.
fn clusteredShape(light: ClusteredLight) -> ClusteredShape {
  let halfExtents = computeHalfExtents(loadShapeRecord(light.id), loadConeRecord(light.id)) *
    (1.0 / headerWorldScale());
  let position = bitcast<vec3f>(clusteredLoadRecord(getItemRecordIndex(light.id)).xyz) / headerWorldScale();
  return ClusteredShape(
    position,
    loadConeRecord(light.id).xyz,
    halfExtents[0],
    halfExtents[1],
    loadColorRecord(light.id).rgb * light.window * light.tint,
  );
}
