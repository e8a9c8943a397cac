/** The features of a production pipeline, each through its public interface at two sizes. */
import { LightSet } from 'webgpu-clustered-lights';
import { readAnimatedGltfLights } from 'webgpu-clustered-lights/gltf';
import { HALL } from '../../scenes/environments.js';
import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createOffice } from '../../scenes/office.js';
import { createRandom } from '../../scenes/random.js';
import { createScene, type Scene } from '../../scenes/scenes.js';
import { createShadowScene, type ShadowSceneOptions } from '../../scenes/shadow-scene.js';
import type { Row, Table } from '../report.js';
import { createBabylonShadowTarget } from '../targets/babylon-shadows.js';
import { CoreTarget } from '../targets/core.js';
import { createBabylonParticles, createThreeParticles } from '../targets/particles.js';
import { createThreeTarget } from '../targets/three.js';
import { createThreeShadowTarget } from '../targets/three-shadows.js';
import {
  assertLit,
  type BenchmarkTarget,
  captureImage,
  computeTimingStats,
  timeFrames,
  timeInterleaved,
  timeMainThread,
} from '../timing.js';
import { createStepReporter, destroyAll, MAIN_THREAD_SIZE, type Settings } from './settings.js';

/** Returns the largest error of the particles' fourth components, relative to an f64 loop over all point lights. */
function computeParticleError(particles: Float32Array, { lights, count }: Scene, minDistanceSquared: number): number {
  const { position, range, intensity, color } = lights;
  let maxError = 0;
  // About 20,000 particles are checked, since each tests every light.
  const stride = 4 * Math.ceil(particles.length / 80_000);
  for (let offset = 0; offset < particles.length; offset += stride) {
    const [x, y, z, actual] = particles.subarray(offset, offset + 4);
    let expected = 0;
    for (let i = 0; i < count; i++) {
      const distanceSquared =
        (position[3 * i] - x) ** 2 + (position[3 * i + 1] - y) ** 2 + (position[3 * i + 2] - z) ** 2;
      const window = 1 - (distanceSquared / range[i] ** 2) ** 2;
      if (window > 0)
        expected += (color[3 * i] * intensity[i] * window ** 2) / Math.max(distanceSquared, minDistanceSquared);
    }
    // The offset keeps the error meaningful at the edge of a light's range.
    maxError = Math.max(maxError, Math.abs(actual - expected) / (expected + 0.01));
  }
  return maxError;
}

async function timeParticles({ rounds, size }: Settings): Promise<Row[]> {
  const scene = createScene('hall', 4096);
  scene.lights.type.fill(1);
  const rows: Row[] = [];
  for (const [engine, createTarget, minDistanceSquared] of [
    ['three.js', createThreeParticles, 1e-2],
    ['Babylon.js', createBabylonParticles, 1e-4],
  ] as const) {
    for (const count of [100_000, 1_000_000]) {
      const random = createRandom(count);
      const points = Float32Array.from({ length: 4 * count }, (_, i) =>
        random(HALL.min[i % 4] ?? 0, HALL.max[i % 4] ?? 0),
      );
      const targets = {
        // A tenth of the particles are outside this view and test every light, which is too slow for a million.
        ...(count < 1_000_000 && { scene: await createTarget(scene, size, points, 'scene') }),
        box: await createTarget(scene, size, points, 'box'),
      };
      const times = await timeInterleaved(targets, rounds);
      const errors = [];
      for (const target of Object.values(targets)) {
        await timeFrames(target, 0, 1);
        errors.push(computeParticleError(await target.readParticles(), scene, minDistanceSquared));
      }
      destroyAll(targets);
      rows.push({
        engine,
        particles: count,
        "the scene's camera": times.scene?.frame,
        'a camera around the hall': times.box.frame,
        'max error, %': 100 * Math.max(...errors),
      });
    }
  }
  return rows;
}

async function timePostProcessing({ rounds, size }: Settings): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of [1024, 10240]) {
    const scene = createScene('hall', count);
    const targets = {
      material: await createThreeTarget(scene, size, 'bulk', { illuminanceStage: 'material' }),
      post: await createThreeTarget(scene, size, 'bulk', { illuminanceStage: 'post' }),
    };
    const { material, post } = await timeInterleaved(targets, rounds);
    const image = await captureImage(targets.post);
    assertLit(`post-processing with ${count} lights`, image);
    const mismatchCount = countDifferentPixels(image, await captureImage(targets.material), 12);
    destroyAll(targets);
    rows.push({
      lights: count,
      material: material.frame,
      'post-processing': post.frame,
      'mismatches vs. material': mismatchCount,
    });
  }
  return rows;
}

const SHADOW_TARGETS = { 'three.js': createThreeShadowTarget, 'Babylon.js': createBabylonShadowTarget };

const createSpotScene = (shadowedLightCount: number, options?: Partial<ShadowSceneOptions>) =>
  createShadowScene({ moving: 'lights', shadowedLightCount, meshCount: 400, ...options });

async function timeShadowInterfaces({ rounds }: Settings): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [engine, createTarget] of Object.entries(SHADOW_TARGETS)) {
    for (const count of [25, 256]) {
      const create = (shadowInterface?: ShadowSceneOptions['shadowInterface']) =>
        createTarget(createSpotScene(count, { shadowInterface }), MAIN_THREAD_SIZE, true);
      const targets: Record<string, BenchmarkTarget> = {
        'light objects': await create(),
        bulk: await create('bulk'),
        ...(engine === 'Babylon.js' && { 'frame graph': await create('frameGraph') }),
      };
      const samples = Object.entries(await timeMainThread(targets, rounds));
      const images = [];
      for (const target of Object.values(targets)) images.push(await captureImage(target));
      assertLit(`${count} shadows in ${engine}`, images[0]);
      const [expected] = images;
      const mismatchCount = Math.max(...images.map((image) => countDifferentPixels(image, expected, 12)));
      destroyAll(targets);
      const times = Object.fromEntries(samples.map(([name, values]) => [name, computeTimingStats(values)]));
      rows.push({ engine, spots: count, 'mismatches vs. light objects': mismatchCount, ...times });
    }
  }
  return rows;
}

/** Each sample needs a new renderer, and the driver may cache the compiled shaders of earlier ones. */
async function timeFirstShadow(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [engine, createTarget] of Object.entries(SHADOW_TARGETS)) {
    for (const meshCount of [400, 4000]) {
      const row: Row = { engine, meshes: meshCount };
      for (const [name, precompile] of Object.entries({ precompile: true, default: false })) {
        const options = { meshCount, precompile, startsWithoutShadows: true };
        const target = await createTarget(createSpotScene(1, options), MAIN_THREAD_SIZE, true);
        await timeFrames(target, 0, 4);
        row['earlier frames'] ??= (await timeFrames(target, 0, 4)).frame;
        target.addShadows();
        row[name] = (await timeFrames(target, 0, 1)).frame;
        if (target.getShadowViewCount() === 0) throw new Error('timeFirstShadow: view count is 0; expected 1.');
        target.destroy();
      }
      rows.push(row);
    }
  }
  return rows;
}

async function timeAreaShadows({ rounds, size }: Settings): Promise<Row[]> {
  const device = await requestDevice(true);
  const rows: Row[] = [];
  for (const count of [25, 256]) {
    const [basic, shadowed] = ([undefined, 'shadow'] as const).map(
      (effect) => new CoreTarget(device, createOffice(count), size, { useForEachLight: true, effect }),
    );
    const image = await captureImage(shadowed);
    assertLit(`office with ${count} shadows`, image, 0.3);
    const views = shadowed.effectFixture?.shadowViewCount;
    const shadowedCount = countDifferentPixels(image, await captureImage(basic), 12);
    const times = await timeInterleaved({ basic, shadowed }, rounds);
    destroyAll({ basic, shadowed });
    rows.push({
      panels: count,
      views,
      'without shadows': times.basic.frame,
      'with shadows': times.shadowed.frame,
      'shadowed pixels': shadowedCount,
    });
  }
  device.destroy();
  return rows;
}

async function timeGltf({ rounds }: Settings): Promise<Row[]> {
  const device = await requestDevice(true);
  const rows: Row[] = [];
  for (const count of [10_000, 100_000]) {
    const nodes = Array.from({ length: count }, (_, i) => ({
      translation: [i, 0, 0],
      extensions: { EXT_lights_area: { light: i } },
    }));
    const text = JSON.stringify({
      asset: { version: '2.0' },
      extensions: { EXT_lights_area: { lights: nodes.map((_, i) => ({ type: 'rect', size: 1 + (i % 7) })) } },
      scenes: [{ nodes: [...nodes.keys()] }],
      nodes,
    });
    const samples = [];
    for (let round = 0; round < rounds; round++) {
      const lights = new LightSet(device);
      const start = performance.now();
      (await readAnimatedGltfLights(text)).addTo(lights);
      samples.push(performance.now() - start);
      if (lights.count !== count) throw new Error(`timeGltf: light count is ${lights.count}; expected ${count}.`);
      lights.destroy();
    }
    rows.push({ 'area lights': count, 'read and add': computeTimingStats(samples) });
  }
  device.destroy();
  return rows;
}

const TABLES: [id: string, title: string, measure: (settings: Settings) => Promise<Row[]>][] = [
  ['particles', 'Particles lit by 4,096 lights in a compute shader (ms)', timeParticles],
  ['post-processing', 'Illuminance in three.js, from forEachClusteredLight (ms)', timePostProcessing],
  ['shadow-interfaces', 'Moving shadowed spots: main-thread time (ms)', timeShadowInterfaces],
  ['first-shadow', "The frame of a scene's first shadow (ms, one sample)", timeFirstShadow],
  ['area-shadows', 'Shadows of area lights in the office (ms)', timeAreaShadows],
  ['gltf', 'Loading glTF lights (ms)', timeGltf],
];

export async function runPipelineSuite(settings: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(settings.progress, TABLES.length);
  const tables = [];
  for (const [id, title, measure] of TABLES) {
    reportStep(`pipeline: ${id}`);
    tables.push({ id, title, rows: await measure(settings), summary: {} });
  }
  return tables;
}
