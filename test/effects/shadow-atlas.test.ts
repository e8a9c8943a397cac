/** Tests the atlas's tile allocation over many frames, without rendering into it. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mat4d } from 'wgpu-matrix';
import { createRandom } from '../../scenes/random.js';
import { createTestDevice, submitCommands } from '../support/gpu.js';
import { createCamera } from '../support/probe.js';
import { createEffectsFixture } from './fixture.js';

const device = await createTestDevice();

function createShadowFixture(list, options) {
  const fixture = createEffectsFixture(device, list, options);
  for (const id of fixture.ids) fixture.effects.set(id, { shadow: true });
  const encodeShadows = (frame, encodeOptions) =>
    submitCommands(device, (encoder) => fixture.effects.encodeShadows(encoder, frame, undefined, encodeOptions));
  return { ...fixture, encodeShadows };
}

const createEyeCamera = (eye, yaw = 0) =>
  createCamera({
    width: 1920,
    height: 1080,
    view: mat4d.lookAt(eye, [eye[0] + Math.sin(yaw), eye[1], eye[2] - Math.cos(yaw)], [0, 1, 0]),
  });

test.each([
  ['a square', [120, 120], 0.1, 0],
  ['a hall', [40, 110], 0.1, 0],
  ['a dense room', [40, 40], 0.05, 0],
  ['a square, with a fast rotating camera', [100, 100], 0.25, 0.004],
])(
  'a camera moving among 300 static point lights in %s renders under a tenth of its initial views',
  async (_, [width, depth], step, yawStep) => {
    for (const seed of [1, 2, 3]) {
      const random = createRandom(seed);
      const { encodeShadows, effects } = createShadowFixture(
        Array.from({ length: 300 }, () => ({
          type: 'point',
          range: 8,
          position: [random(-0.5, 0.5) * width, random(1, 5), random(-1, 0.1) * depth],
        })),
      );
      const counts = Array.from(
        { length: 300 },
        (_, frame) => encodeShadows(createEyeCamera([0, 1.7, -step * frame], yawStep * frame)).length,
      );
      expect(Math.max(...counts.slice(1))).toBeLessThan(counts[0] / 10);
      effects.destroy();
      await device.queue.onSubmittedWorkDone();
    }
  },
);

test('under random changes, tiles never overlap, the budget is respected, and the atlas converges', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 1e9 }), fc.constantFrom(undefined, 7, 40), async (seed, budget) => {
      const random = createRandom(seed);
      const createPosition = () => [random(-20, 20), random(0, 4), random(-40, 10)];
      const pickRandom = (list) => list[Math.floor(random(0, list.length))];
      const list = Array.from({ length: pickRandom([3, 20, 120]) }, () => ({
        type: pickRandom(['point', 'spot']),
        position: createPosition(),
        range: random(2, 15),
      }));
      const { encodeShadows, effects, lights, ids } = createShadowFixture(list, { atlasSize: 2048 });
      let frame = createEyeCamera(createPosition());
      const changes = [
        () => lights.update(pickRandom(ids), { position: createPosition(), type: pickRandom(['point', 'spot']) }),
        () =>
          effects.set(pickRandom(ids), {
            shadow: pickRandom([false, true, { resolution: pickRandom([5, 100, 512, 2048, 8192]) }]),
          }),
        () => effects.invalidateShadows(createPosition(), 3),
        () => {
          frame = createEyeCamera(createPosition(), random(0, 6));
        },
      ];
      const runFrame = (keepTiles) => {
        const views = encodeShadows(frame, { budget, keepTiles });
        expect(views.length).toBeLessThanOrEqual(budget ?? Infinity);
        const { shadows, area } = effects.shadows.atlas;
        const tiles = [...shadows.values()].flatMap(({ faces }) => faces.filter(({ address }) => address >= 0));
        let end = 0;
        for (const { address, level } of tiles.sort((a, b) => a.address - b.address)) {
          if (address < end || address % 4 ** level !== 0)
            throw new Error(`A tile of level ${level} is at ${address}.`);
          end = address + 4 ** level;
        }
        expect(end).toBeLessThanOrEqual(area);
        const missing = [...shadows.values()].flatMap(({ faces }) =>
          faces.filter((face) => face.updatesSinceVisible === 0 && !face.isRendered),
        );
        return { drawn: views.length, missing: missing.length };
      };
      for (let frameIndex = 0; frameIndex < 60; frameIndex++) {
        for (let count = pickRandom([0, 1, 1, 10]); count > 0; count--) pickRandom(changes)();
        const keepTiles = random(0, 1) < 0.1;
        const { missing } = runFrame(keepTiles);
        if (!budget && !keepTiles) expect(missing).toBe(0);
      }
      const finalFrames = Array.from({ length: 300 }, () => runFrame(false)).slice(-40);
      // Under a budget, a tile that could not grow retries periodically.
      expect(finalFrames.filter(({ drawn, missing }) => drawn + missing > 0).length).toBeLessThanOrEqual(
        budget ? 1 : 0,
      );
      effects.destroy();
      await device.queue.onSubmittedWorkDone();
    }),
    { seed: 1, numRuns: 30, endOnFailure: true },
  ));

test('if all shadows fit, each has its requested resolution, regardless of allocation order', () => {
  const { encodeShadows, effects, ids } = createShadowFixture(
    Array(64).fill({ type: 'spot', position: [0, 0, -300], range: 1 }),
    {
      atlasSize: 2048,
    },
  );
  for (const id of ids) effects.set(id, { shadow: { resolution: 256 } });
  expect(new Set(encodeShadows(createCamera()).map(({ viewport }) => viewport.size))).toEqual(new Set([256]));
  for (const id of ids) effects.set(id, { shadow: id % 4 === 1 && { resolution: 256 } });
  for (const id of [0, 4, 8]) effects.set(id, { shadow: { resolution: 1024 } });
  for (const { id, viewport } of encodeShadows(createCamera())) expect(viewport.size).toBe(id % 4 ? 256 : 1024);
});

test('the budget prioritizes shadows by screen size, and starves none', () => {
  const list = [10, 20, 200].map((depth) => ({ type: 'spot', position: [0, 0, -depth], range: 4 }));
  const { encodeShadows, effects } = createShadowFixture(list);
  const renderedIds = Array.from({ length: 60 }, () => {
    effects.invalidateShadows();
    return encodeShadows(createCamera(), { budget: 1 })[0].id;
  });
  expect(renderedIds.slice(0, 3)).toEqual([0, 1, 2]);
  const counts = [0, 1, 2].map((id) => renderedIds.slice(3).filter((renderedId) => renderedId === id).length);
  expect(counts[0] >= counts[1] && counts[1] > counts[2] && counts[2] > 0).toBe(true);
});

test('a shadow that only the second camera sees is not starved when the first uses the whole budget', () => {
  const { effects } = createShadowFixture([-10, 10].map((z) => ({ type: 'spot', position: [0, 0, z], range: 4 })));
  const renderedIds = [];
  for (let frame = 0; frame < 3; frame++) {
    effects.invalidateShadows(undefined, 0, (id) => id === 0);
    for (const [usedBudget, yaw] of [0, Math.PI].entries()) {
      const { faces } = effects.shadows.plan([createEyeCamera([0, 0, 0], yaw)], {
        budget: 1,
        usedBudget,
        pinsTiles: usedBudget > 0,
      });
      renderedIds.push(...faces.map(({ shadow }) => shadow.id));
    }
  }
  expect(renderedIds).toEqual([0, 1, 0]);
});
