/** The shadows of area lights, against rays cast to points on the light. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRandom } from '../../scenes/random.js';
import { createTestDevice } from '../support/gpu.js';
import { createCasterFixture, createEffectsFixture, intersectsBox } from './fixture.js';

const device = await createTestDevice();
const compatibilityDevice = await createTestDevice({ compatibility: true });

const TYPES = ['rect', 'disc', 'sphere'];
const FLOOR = { min: [-300, -3, -300], max: [300, -2, 300] };
const ON_FLOOR = { prologue: 'clusteredShadowNormal = vec3f(0.0, 1.0, 0.0);' };

const createPanel = (type, width, position = [0, 2, -12]) => ({
  type,
  position,
  direction: [0, -1, 0],
  width,
  height: width,
  range: 12,
});

/** The fraction of the light's horizontal cross-section that `point` sees. */
function castRays({ type, position, width }, point, boxes) {
  const grid = Array.from({ length: 256 }, (_, i) => [(i % 16) / 15 - 0.5, Math.floor(i / 16) / 15 - 0.5]);
  const offsets = grid.filter(([u, v]) => type === 'rect' || Math.hypot(u, v) <= 0.5);
  const isVisible = ([u, v]) => {
    const target = [position[0] + u * width, position[1], position[2] + v * width];
    return !boxes.some((box) => intersectsBox(target, point, box, 0));
  };
  return offsets.filter(isVisible).length / offsets.length;
}

test.each([
  ['core', device],
  ['compatibility mode', compatibilityDevice],
])('no light leaks through a wall, and points that see the whole light are unshadowed (%s)', (_, testDevice) =>
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e9 }), fc.constantFrom(...TYPES), async (seed, type) => {
      const random = createRandom(seed);
      const light = createPanel(type, random(0.2, 2), [random(-3, -0.5), random(1, 2), -12]);
      const wall = { min: [1, -2, -30], max: [1.1, 5, 0] };
      const furniture = Array.from({ length: 3 }, () => {
        const min = [random(-2, 0), random(-2, -1), random(-14, -10)];
        return { min, max: min.map((x) => x + random(0.2, 0.9)) };
      });
      const boxes = [wall, ...furniture];
      const points = Array.from({ length: 600 }, () => [random(-6, 3), -2, random(-16, -9)]);
      const fixture = createCasterFixture(testDevice, [light], [FLOOR, ...boxes]);
      const values = await fixture.sampleVisibility(points, ON_FLOOR);
      // The margins of 0.12 allow for the shadow map's resolution.
      const behindWall = values.filter((_, i) => points[i][0] > 1.12);
      expect(behindWall.length).toBeGreaterThan(50);
      expect(Math.max(...behindWall)).toBe(0);
      // The filter treats the space behind a caster as solid, so the casters are extended to the floor.
      const solids = boxes.map(({ min, max }) => ({
        min: [min[0] - 0.12, -2.1, min[2] - 0.12],
        max: max.map((x) => x + 0.12),
      }));
      // Its rays end on a light that is up to 1.6 times as wide.
      const enlarged = { ...light, width: 1.6 * light.width };
      const unshadowed = values.filter((_, i) => castRays(enlarged, points[i], solids) === 1);
      expect(unshadowed.length).toBeGreaterThan(50);
      expect(Math.min(...unshadowed)).toBeGreaterThan(0.99);
    }),
    { seed: 1, numRuns: 6 },
  ),
);

test.each(TYPES)("a %s's penumbra is the outer half of the ray-traced one", async (type) => {
  // The slab's edge is below the light's center, so the hard shadow ends at x = 0.
  for (const [width, slabY] of [
    [0.5, 0],
    [2, 0],
    [2, -1],
  ]) {
    const light = createPanel(type, width);
    const slab = { min: [-9, slabY - 0.02, -30], max: [0, slabY, 0] };
    const xs = Array.from({ length: 40 }, (_, i) => -0.2 + 0.04 * i);
    const zs = Array.from({ length: 16 }, (_, i) => -12.3 + 0.04 * i);
    const fixture = createCasterFixture(device, [light], [FLOOR, slab]);
    const values = await fixture.sampleVisibility(
      xs.flatMap((x) => zs.map((z) => [x, -2, z])),
      ON_FLOOR,
    );
    // The integral of the shadowed fraction over x > 0 measures the penumbra's width.
    const integrate = (getVisibility) =>
      xs.reduce((sum, x, i) => sum + (x > 0 ? 0.04 * (1 - getVisibility(x, i)) : 0), 0);
    const actual = integrate((_, i) => values.slice(16 * i, 16 * i + 16).reduce((a, b) => a + b) / 16);
    const expected = integrate((x) => Math.max(2 * castRays(light, [x, -2, -12], [slab]) - 1, 0));
    expect(actual / expected).toBeGreaterThan(0.8);
    expect(actual / expected).toBeLessThan(1.2);
  }
});

test('a planar light renders five views, a sphere six, and neither renders again while it is static', async () => {
  for (const [type, viewCount] of [
    ['rect', 5],
    ['sphere', 6],
  ]) {
    const fixture = createCasterFixture(device, [createPanel(type, 1)], [FLOOR]);
    for (const expected of [viewCount, 0]) {
      await fixture.sampleVisibility([[0, -2, -12]]);
      expect(fixture.getRenderedViewCount()).toBe(expected);
    }
  }
});

test('an area light rejects a cookie, a profile and a softness', () => {
  const { effects } = createEffectsFixture(device, [createPanel('disc', 1)]);
  expect(() => effects.set(0, { cookie: { kind: 'cookie' } })).toThrow(/area light takes no cookie or profile/);
  expect(() => effects.set(0, { profile: { kind: 'profile' } })).toThrow(/area light takes no cookie or profile/);
  expect(() => effects.set(0, { shadow: { softness: 0.1 } })).toThrow(/shadow.softness is 0.1/);
});
