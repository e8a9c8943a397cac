// The fog's density, transmittance and phase function along one ray.

import package::culling::layout::{headerEyeHigh, headerEyeLow, headerToWorldX, headerToWorldY, headerToWorldZ};
import package::fog::layout::{fogBaseHeight, fogDensity, fogHeightFalloff, fogUp};
import package::fog::ray::Ray;

const PI = 3.14159265;
// Below this change in the height exponent, the closed form loses precision and the trapezoid rule is exact to 1e-5.
const MIN_EXPONENT_CHANGE = 0.01;

// At distance t, the density is density * exp(-max(exponent + t * exponentRate, 0)) + localDensity.
struct Medium {
  density: f32,
  exponent: f32,
  exponentRate: f32,
  // The volumes' density is constant within a segment, where their optical depth is localOffset + t * localDensity.
  localDensity: f32,
  localOffset: f32,
}

struct MediumSample {
  density: f32,
  // From the ray's origin.
  transmittance: f32,
}

fn createMedium(ray: Ray) -> Medium {
  let up = fogUp() * mat3x3f(headerToWorldX(), headerToWorldY(), headerToWorldZ());
  let height = (dot(fogUp(), headerEyeHigh()) - fogBaseHeight()) + dot(fogUp(), headerEyeLow()) + dot(up, ray.origin);
  return Medium(fogDensity(), fogHeightFalloff() * height, fogHeightFalloff() * dot(up, ray.direction), 0.0, 0.0);
}

// An antiderivative of exp(-max(z, 0)) is min(z, 0) - exp(-max(z, 0)), which gives the mean density up to `distance`.
fn sampleMedium(medium: Medium, distance: f32) -> MediumSample {
  var factor = 1.0;
  var meanFactor = 1.0;
  if ((medium.exponentRate != 0.0) | (medium.exponent > 0.0)) {
    let change = distance * medium.exponentRate;
    let exponents = medium.exponent + vec2f(0.0, change);
    let factors = exp(-max(exponents, vec2f()));
    let antiderivatives = min(exponents, vec2f()) - factors;
    let isLinear = (abs(change) < MIN_EXPONENT_CHANGE) | all(exponents <= vec2f());
    factor = factors.y;
    meanFactor = select((antiderivatives.y - antiderivatives.x) / select(change, 1.0, isLinear), 0.5 * (factors.x + factors.y), isLinear);
  }
  let opticalDepth = (medium.density * meanFactor + medium.localDensity) * distance + medium.localOffset;
  return MediumSample(medium.density * factor + medium.localDensity, exp(-opticalDepth));
}

// An upper bound on the relative change of density times transmittance, per unit distance.
fn getDecayRate(medium: Medium) -> f32 {
  return medium.density + medium.localDensity + abs(medium.exponentRate);
}

// Henyey and Greenstein's phase function. `cosine` is that of the angle between the ray and the direction to the light.
fn evaluatePhase(anisotropy: f32, cosine: f32) -> f32 {
  let inverseRoot = inverseSqrt(1.0 + anisotropy * (anisotropy - 2.0 * cosine));
  return (1.0 - anisotropy * anisotropy) / (4.0 * PI) * inverseRoot * inverseRoot * inverseRoot;
}

// Jimenez's interleaved gradient noise, from 0 to 1. It is the same in every frame.
fn computeJitter(ray: Ray) -> f32 {
  return fract(52.9829189 * fract(dot(floor(ray.pixel / ray.sizePx), vec2f(0.06711056, 0.00583715))));
}
