import { quantile } from 'd3-array';
import { mat4d } from 'wgpu-matrix';
import { createFogRay, evaluatePhase, type FogLight, integrateFog } from '../../scenes/fog-reference.js';
import { createClusterView } from '../../scenes/forward.js';
import { readFloats, requestDevice, type Size } from '../../scenes/gpu.js';
import { createRandom } from '../../scenes/random.js';
import { createScene, type Scene, type SceneName } from '../../scenes/scenes.js';
import type { Row, Table } from '../report.js';
import { createCoreFog, createLiteFog, createPlayCanvasFog, FOG, type FogTarget } from '../targets/fog.js';
import { type FrameTimings, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, type Settings } from './settings.js';

const CASES: [name: SceneName, count: number, hasShadows: boolean, hasPeers: boolean][] = [
  ['hall', 8192, false, true],
  ['stage', 1024, false, true],
  ['stage', 256, true, true],
  ['hall', 65536, false, false],
];

const SAMPLED_PIXEL_COUNT = 1500;
/** Added to the divisor of a relative error, as a fraction of the mean radiance, since some pixels have no light. */
const ERROR_FLOOR = 0.01;

/** `window` is 1 - (d / range)⁴, and `cosines` are those of the angle from the axis and of the outer and inner cones. */
type Falloff = (
  distanceSquared: number,
  window: number,
  cosines?: [angle: number, outer: number, inner: number],
) => number;

const getRamp = (cosine: number, outer: number, inner: number): number =>
  Math.min((cosine - outer) / Math.max(inner - outer, 0.001), 1);
const smoothRamp = (t: number): number => t * t * (3 - 2 * t);

/** Each renderer is compared with quadrature of its own falloff and phase function. */
const FALLOFFS = {
  ours: (squared, window, cosines) => (window / Math.max(squared, 1e-4)) * (cosines ? getRamp(...cosines) ** 2 : 1),
  PlayCanvas: (squared, window, cosines) =>
    (window ** 2 / (squared + 1)) * (cosines ? smoothRamp(getRamp(...cosines)) : 1),
  'Babylon Lite': (_, window, cosines) =>
    (1 - (1 - window) ** 0.25) * (cosines ? getRamp(cosines[0], cosines[1], 1) ** 2 : 1),
} satisfies Record<string, Falloff>;

const evaluateCornetteShanks = (g: number, cosine: number): number =>
  (evaluatePhase(g, cosine) * 1.5 * (1 + cosine ** 2)) / (2 + g * g);

/** The lights' green channel. */
function createFogLights({ lights, count }: Scene, falloff: Falloff): FogLight[] {
  return Array.from({ length: count }, (_, i) => {
    const [range, angle] = [lights.range[i], lights.spot.outerConeAngle[i]];
    const [outer, inner] = [angle, lights.spot.innerConeAngle[i]].map(Math.cos);
    const cone = lights.type[i] === 2 ? { axis: [...lights.direction.subarray(3 * i, 3 * i + 3)], angle } : undefined;
    const getIlluminance = (distance: number, cosine: number): number =>
      lights.color[3 * i + 1] *
      lights.intensity[i] *
      falloff(distance ** 2, 1 - (distance / range) ** 4, cone && [cosine, outer, inner]);
    return { position: [...lights.position.subarray(3 * i, 3 * i + 3)], range, cone, getIlluminance };
  });
}

/** Returns the median and the 95th percentile of the relative error of random pixels, in percent. */
function computeErrors(
  image: Float32Array,
  depths: Float32Array,
  scene: Scene,
  size: Size,
  renderer: keyof typeof FALLOFFS,
): number[] {
  const { view, projection, width, height } = createClusterView(scene, size);
  const viewProjection = mat4d.multiply(Array.from(projection), Array.from(view));
  const [lights, random] = [createFogLights(scene, FALLOFFS[renderer]), createRandom(1)];
  const medium = {
    anisotropy: FOG.anisotropy,
    getDensity: () => FOG.density,
    getPhase: renderer === 'Babylon Lite' ? evaluateCornetteShanks : evaluatePhase,
  };
  const pairs = Array.from({ length: SAMPLED_PIXEL_COUNT }, () => {
    const [x, y] = [width, height].map((extent) => Math.floor(random(0, extent)));
    const ray = createFogRay(
      viewProjection,
      scene.eye,
      (2 * x + 1) / width - 1,
      1 - (2 * y + 1) / height,
      depths[y * width + x],
    );
    return [image[4 * (y * width + x) + 1], integrateFog(ray, lights, medium, 32).radiance];
  });
  const offset = (ERROR_FLOOR * pairs.reduce((sum, [, expected]) => sum + expected, 0)) / pairs.length;
  const errors = pairs.map(([actual, expected]) => (100 * Math.abs(actual - expected)) / (expected + offset));
  return [0.5, 0.95].map((fraction) => quantile(errors, fraction) as number);
}

/** The mean of the green channel, with shadows over that without, shows that the shadows were applied. */
const sumGreen = (image: Float32Array): number =>
  image.reduce((sum, value, index) => (index % 4 === 1 ? sum + value : sum), 0);

/** Times the fog as the difference between a frame with it and the same frame without. */
export async function runFogSuite({ rounds, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, CASES.length);
  const device = await requestDevice(true);
  const factories = {
    ours: createCoreFog.bind(undefined, device),
    PlayCanvas: createPlayCanvasFog,
    'Babylon Lite': createLiteFog,
  };
  const rows: Row[] = [];
  for (const [name, count, hasShadows, hasPeers] of CASES) {
    reportStep(`fog: ${name} ${count}`);
    const scene = createScene(name, count);
    // Babylon Lite's clustered lights have no shadows.
    const renderers = (Object.keys(factories) as (keyof typeof factories)[]).slice(
      0,
      hasPeers ? (hasShadows ? 2 : 3) : 1,
    );
    const targets: Record<string, FogTarget> = {};
    for (const renderer of renderers)
      for (const hasFog of [true, false])
        targets[`${renderer} ${hasFog}`] = await factories[renderer](scene, size, { hasFog, hasShadows });
    const times: Record<string, FrameTimings> = await timeInterleaved(targets, rounds);
    const depths = await readFloats(device, (targets['ours true'] as ReturnType<typeof createCoreFog>).renderer.depth);
    for (const renderer of renderers) {
      const image = await targets[`${renderer} true`].readRadiance();
      const [median, high] = hasShadows ? [] : computeErrors(image, depths, scene, size, renderer);
      const unshadowed = hasShadows
        ? await factories[renderer](scene, size, { hasFog: true, hasShadows: false })
        : undefined;
      const getAddedTime = (kind: 'frame' | 'cpu'): number =>
        times[`${renderer} true`][kind].median - times[`${renderer} false`][kind].median;
      rows.push({
        scene: name,
        lights: count,
        shadows: hasShadows ? count : 0,
        renderer,
        'without fog': times[`${renderer} false`].frame,
        'fog adds': getAddedTime('frame'),
        'on the main thread': getAddedTime('cpu'),
        'median error, %': median,
        '95th percentile, %': high,
        'radiance in shadow, %': unshadowed && 100 * (1 - sumGreen(image) / sumGreen(await unshadowed.readRadiance())),
      });
      unshadowed?.destroy();
    }
    destroyAll(targets);
  }
  device.destroy();
  return [{ id: 'fog', title: 'Volumetric fog (ms)', rows, summary: {} }];
}
