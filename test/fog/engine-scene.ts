/** The scene of the engines' fog tests. A camera at the origin, with a vertical angle of 60°, faces a wall at z = -20. */
import { expect } from 'vitest';
import { evaluatePhase } from '../../scenes/fog-reference.js';
import { createRandom } from '../../scenes/random.js';
import { intersectsBox } from '../effects/fixture.js';
import { computeErrors } from './fixture.js';

export const LAMP = { type: 'point', position: [2, 2, -9], intensity: 60, range: 9 };
/** Above the view. It is off center, so that a mirrored shadow map would show. */
export const ROOF = { size: [40, 0.2, 40], center: [-18, 14, -12] };
export const SUN = { direction: [0.28, -0.96, 0], intensity: 12, ambient: 0.2, anisotropy: 0.3 };

export function computeSunReference(point) {
  const [length, stepCount, density] = [Math.hypot(...point), 400, 0.02];
  const [min, max] = [-0.5, 0.5].map((side) => ROOF.center.map((x, c) => x + side * ROOF.size[c]));
  const phase = evaluatePhase(SUN.anisotropy, -SUN.direction.reduce((sum, x, c) => sum + x * point[c], 0) / length);
  let radiance = 0;
  for (let step = 0.5; step < stepCount; step++) {
    const sample = point.map((x) => (x * step) / stepCount);
    const isLit = !intersectsBox(
      sample,
      sample.map((x, c) => x - 99 * SUN.direction[c] + 1e-9),
      { min, max },
      0,
    );
    const scattering = (density * Math.exp((-density * length * step) / stepCount) * length) / stepCount;
    radiance += scattering * (SUN.ambient / Math.PI + isLit * SUN.intensity * phase);
  }
  return radiance;
}

/** `decode` converts a stored value to a linear one. `computeRadiance` takes a point on the wall. */
export function expectFogImage(image, { width, height }, decode, computeRadiance) {
  const random = createRandom(1);
  const pixels = Array.from({ length: 150 }, () => [width, height].map((extent) => Math.floor(random(0, extent))));
  const unit = (40 * Math.tan(Math.PI / 6)) / height;
  const expected = pixels.map(([x, y]) =>
    Math.min(computeRadiance([(x + 0.5 - width / 2) * unit, (height / 2 - y - 0.5) * unit, -20]), 1),
  );
  const errors = computeErrors(
    pixels.map(([x, y]) => decode(image[4 * (y * width + x)] / 255)),
    expected,
    0.3,
  );
  // The images have 8 bits, and the fog has few texels.
  expect(errors[Math.floor(0.9 * errors.length)]).toBeLessThan(0.04);
}
