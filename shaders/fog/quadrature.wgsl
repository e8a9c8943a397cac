// Integrates one light's in-scattered radiance over an interval of a ray.
//
// The variable of integration is u = asinh(x / h), with x and h as in plane.wgsl. The inverse square and the phase
// function are smooth in u on a scale of 1, however near the light is, so a few nodes suffice for any falloff. With
// w = exp(u), x = h (w - 1/w) / 2, the light's distance is d = h (w + 1/w) / 2, and dx = d du.

import package::culling::interval::Interval;
import package::culling::lookup::loadOptionalRecord;
import package::fog::host::{clusteredFogBeginEffects, clusteredFogSampleEffects};
import package::fog::layout::{fogAnisotropy, fogEffectSamples};
import package::fog::medium::{Medium, PI, computeJitter, evaluatePhase, getDecayRate, sampleMedium};
import package::fog::plane::Plane;
import package::fog::ray::Ray;
import package::lights::fields::RECORD_EFFECT;
import package::lights::host::{CLUSTERED_HAS_AREA_LIGHTS, CLUSTERED_HAS_EFFECTS, clusteredConeFactor};
import package::lights::layout::{LightTag, RECT, SPOT, unpackEffectWord};
import package::lights::light::{computeDistanceFactor, evaluateArea};
import package::lights::types::{ClusteredCone, ClusteredLight, ClusteredRay};

// Three-point Gauss-Legendre quadrature on [0, 1]: the outer nodes' distance from the center, and the weights.
const GAUSS_OFFSET = 0.38729833;
const GAUSS_CENTER_WEIGHT = 8.0 / 18.0;
const GAUSS_OUTER_WEIGHT = 5.0 / 18.0;
// A panel of three nodes covers up to this much of u, or twice this much optical depth.
const PANEL_WIDTH = 1.5;
const MAX_PANEL_COUNT = 16.0;
// A cone's ramp varies across the whole span, however short that is, and has a kink at the inner cone.
const CONE_PANEL_COUNT = 3.0;
// An area light's nodes are equally spaced, with this many for each panel.
const AREA_NODES_PER_PANEL = 6.0;

struct Source {
  id: u32,
  tag: LightTag,
  position: vec3f,
  color: vec3f,
  inverseRangeSquared: f32,
  // A spot's axis in plane space, and its `ClusteredCone` parameters.
  axis: vec3f,
  outerChord: f32,
  coneScale: f32,
}

struct Node {
  // The distance along the ray.
  distance: f32,
  lightDistance: f32,
  // (x, h) / d: the direction from the light, in plane space.
  direction: vec2f,
}

fn createNode(plane: Plane, w: f32) -> Node {
  let inverse = 1.0 / w;
  let cosh = 0.5 * (w + inverse);
  let sinh = 0.5 * (w - inverse);
  return Node(plane.nearest + plane.height * sinh, plane.height * cosh, vec2f(sinh, 1.0) / cosh);
}

// Returns w at `distance`. Behind the nearest point, w = h / (d - x) avoids the cancellation in (x + d) / h.
fn toExponential(plane: Plane, distance: f32) -> f32 {
  let x = distance - plane.nearest;
  let w = (abs(x) + length(vec2f(x, plane.height))) / plane.height;
  return select(w, 1.0 / w, x < 0.0);
}

// Attenuation times the phase function.
fn evaluatePunctualNode(source: Source, node: Node) -> f32 {
  let ray = ClusteredRay(source.id, node.lightDistance * node.lightDistance, source.inverseRangeSquared, source.tag.hasDecay);
  var factor = computeDistanceFactor(ray, source.tag.isCutOff);
  if (source.tag.lightType == SPOT) {
    let chord = vec3f(node.direction, 0.0) - source.axis;
    let cone = ClusteredCone(source.id, min(dot(chord, chord), source.outerChord), source.outerChord, source.coneScale);
    factor *= select(0.0, clusteredConeFactor(cone), cone.chord < cone.outerChord);
  }
  return factor * evaluatePhase(fogAnisotropy(), -node.direction.x);
}

// Fog scatters the light's whole solid angle. The shape is replaced by the spherical cap with the same vector
// illuminance pi sin²(r), whose solid angle is larger by 2 / (1 + cos r). Averaging the phase function over that cap
// divides its mean cosine by the same factor.
fn evaluateAreaNode(source: Source, ray: Ray, position: vec3f, light: ptr<function, ClusteredLight>) -> f32 {
  evaluateArea(source.tag, source.position - position, vec3f(), light);
  let illuminance = (*light).attenuation / max((*light).window, 1e-30);
  let meanCosine = 0.5 + 0.5 * sqrt(max(1.0 - illuminance / PI, 0.0));
  return (*light).attenuation / meanCosine * evaluatePhase(fogAnisotropy() * meanCosine, dot((*light).direction, ray.direction));
}

fn computeNodeWeight(medium: Medium, node: Node) -> f32 {
  let sample = sampleMedium(medium, node.distance);
  return sample.density * sample.transmittance * node.lightDistance;
}

fn evaluateGaussNode(source: Source, plane: Plane, medium: Medium, w: f32) -> f32 {
  let node = createNode(plane, w);
  return evaluatePunctualNode(source, node) * computeNodeWeight(medium, node);
}

// Integrates an unshadowed point or spot light from w = `start` over `width` in u.
fn integrateGaussPanels(source: Source, plane: Plane, medium: Medium, start: f32, width: f32, panelCount: f32) -> f32 {
  let panelWidth = width / panelCount;
  let ratios = exp(panelWidth * vec2f(GAUSS_OFFSET, 0.5));
  var w = start * ratios.y;
  var sum = 0.0;
  for (var panel = 0u; panel < u32(MAX_PANEL_COUNT + CONE_PANEL_COUNT); panel++) {
    sum += GAUSS_CENTER_WEIGHT * evaluateGaussNode(source, plane, medium, w) + GAUSS_OUTER_WEIGHT *
      (evaluateGaussNode(source, plane, medium, w / ratios.x) + evaluateGaussNode(source, plane, medium, w * ratios.x));
    if (f32(panel + 1u) >= panelCount) {
      break;
    }
    w *= ratios.y * ratios.y;
  }
  return sum * panelWidth;
}

fn getMagnitude(color: vec3f) -> f32 {
  return max(abs(color.r), max(abs(color.g), abs(color.b)));
}

// Returns the radiance per unit albedo. `span` is `fraction` of the ray's interval in the light, and `background` is the
// magnitude of the radiance that the ray has gathered in nearer cells.
fn integrateSpan(source: Source, ray: Ray, plane: Plane, medium: Medium, span: Interval, fraction: f32, background: f32) -> vec3f {
  let start = toExponential(plane, span.lower);
  let width = log(toExponential(plane, span.upper) / start);
  let exactPanelCount = min((width + 0.5 * getDecayRate(medium) * (span.upper - span.lower)) / PANEL_WIDTH, MAX_PANEL_COUNT);
  let isArea = CLUSTERED_HAS_AREA_LIGHTS && source.tag.lightType >= RECT;
  var unshadowed = vec3f();
  if (!isArea) {
    let panelCount = floor(exactPanelCount) + select(1.0, CONE_PANEL_COUNT, source.tag.lightType == SPOT);
    unshadowed = source.color * integrateGaussPanels(source, plane, medium, start, width, panelCount);
  }
  let effects = unpackEffectWord(select(0u, loadOptionalRecord(RECORD_EFFECT, source.id, vec4u()).w, CLUSTERED_HAS_EFFECTS));
  let hasPattern = effects.hasCookie | (effects.profile != 0u);
  let hasEffects = CLUSTERED_HAS_EFFECTS && (effects.hasShadow | hasPattern);
  if (!(isArea | hasEffects)) {
    return unshadowed;
  }

  // Effects are discontinuous, so they are averaged over jittered strata. With n samples, a shadow's edge has a noise of
  // about 1 / n of the light's radiance. A shadow therefore takes samples in proportion to its share of the ray's radiance.
  let share = select(getMagnitude(unshadowed) / max(getMagnitude(unshadowed) + background, 1e-30), 1.0, isArea | hasPattern);
  let effectCount = select(0.0, fogEffectSamples() * fraction * share, hasEffects);
  let count = max(ceil(max(effectCount, select(0.0, AREA_NODES_PER_PANEL * exactPanelCount, isArea))), 1.0);
  // The golden ratio decorrelates the lights.
  let jitter = select(0.5, fract(computeJitter(ray) + 0.618034 * f32(source.id % 1024u)), hasEffects);
  if (hasEffects) {
    clusteredFogBeginEffects(source.id, ray.origin, ray.direction, span.upper);
  }
  var weightedSum = vec3f();
  var weightSum = 0.0;
  for (var index = jitter; index < count; index += 1.0) {
    let node = createNode(plane, start * exp(width * index / count));
    let position = ray.origin + node.distance * ray.direction;
    var light: ClusteredLight;
    light.id = source.id;
    var weight = computeNodeWeight(medium, node);
    if (isArea) {
      weight *= evaluateAreaNode(source, ray, position, &light);
    } else {
      light.direction = -(node.direction.x * ray.direction + node.direction.y * plane.normal);
      light.distance = node.lightDistance;
      weight = max(weight * evaluatePunctualNode(source, node), 1e-30);
    }
    var tint = vec3f(1.0);
    if (hasEffects) {
      tint = clusteredFogSampleEffects(light, position, node.distance);
    }
    weightedSum += weight * tint;
    weightSum += weight;
  }
  // Scaling the Gauss integral by the mean tint leaves no noise where the tint is constant.
  return select(unshadowed * (weightedSum / max(weightSum, 1e-30)), source.color * weightedSum * (width / count), isArea);
}
