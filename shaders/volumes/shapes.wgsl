// All shape-specific code for volumes: size, containment test and culling bounds. A new shape needs a case here and a
// code in VOLUME_SHAPES.

import package::culling::bounds::{Bounds, createBoxBounds, createConeBounds};
import package::culling::chord::FULL_SPHERE;
import package::volumes::fields::{loadRadius, loadSize};
import package::volumes::frame::Frame;
import package::volumes::layout::{CONE, SPHERE};

// Returns the full side lengths of the oriented bounding box of volume `id`.
fn loadBoxSize(id: u32, shape: u32) -> vec3f {
  if (shape == SPHERE || shape == CONE) {
    return vec3f(2.0 * loadRadius(id));
  }
  return loadSize(id);
}

// Whether the volume contains `local`, a point in local space, where the volume's box spans -0.5 to 0.5.
fn containsPoint(frame: Frame, local: vec3f) -> bool {
  let distanceSquared = dot(local, local);
  let isInSphere = distanceSquared <= 0.25;
  if (frame.shape == CONE) {
    // The chord from -Z to the direction of `local`. The apex has no direction, and counts as inside the cone.
    let chord = local * inverseSqrt(max(distanceSquared, 1e-36)) + vec3f(0.0, 0.0, 1.0);
    return isInSphere && (min(dot(chord, chord), FULL_SPHERE) <= frame.chordSquared || distanceSquared == 0.0);
  }
  if (frame.shape == SPHERE) {
    return isInSphere;
  }
  return all(abs(local) <= vec3f(0.5));
}

// Returns culling bounds from a volume's unit local `axes` and `halfSize`. The box bounds are valid for any shape.
fn computeShapeBounds(frame: Frame, axes: mat3x3f, halfSize: vec3f) -> Bounds {
  if (frame.shape == SPHERE || frame.shape == CONE) {
    return createConeBounds(
      frame.origin, halfSize.x, -axes[2], select(FULL_SPHERE, frame.chordSquared, frame.shape == CONE)
    );
  }
  return createBoxBounds(frame.origin, axes, halfSize);
}
