import { LightClusters, LightSet } from 'webgpu-clustered-lights';
import { VolumeClusters, VolumeSet } from 'webgpu-clustered-lights/volumes';
import { createShadeFunction, ForwardRenderer } from '../../scenes/forward.js';
import { countDifferentPixels, requestDevice } from '../../scenes/gpu.js';
import { createRandom } from '../../scenes/random.js';
import { createScene, type Scene } from '../../scenes/scenes.js';
import { getMedian, type Row, type Table } from '../report.js';
import { assertLit, timeInterleaved } from '../timing.js';
import { createStepReporter, destroyAll, type SceneRow, type Settings } from './settings.js';

const ROWS = (['hall', 'city'] as const).flatMap((name) => [1024, 65536].map((count): SceneRow => [name, count]));

/** Edge length of a cube with the volume of the unit sphere. */
const CUBE_SIDE = Math.cbrt((4 * Math.PI) / 3);

/** Outputs an order-dependent hash of the ids of the volumes that contain `position`. */
const SHADE_CODE = createShadeFunction(`var volumes = clusteredVolumesAt(position);
  var id: u32;
  var hash = 0u;
  while (clusteredNextVolume(&volumes, &id)) { hash = (hash + id + 1u) * 2654435761u; }
  return vec4f(unpack4x8unorm(hash).yzw, 1.0);`);

/** Creates a randomly rotated cube at each light's position, with the volume of that light's range sphere. */
function createBoxVolumes(
  device: GPUDevice,
  { lights: { position, range }, count }: Scene,
  isOrdered = false,
): VolumeSet {
  const random = createRandom(1);
  const volumes = new VolumeSet(device);
  const size = Float32Array.from({ length: 3 * count }, (_, i) => CUBE_SIDE * range[Math.floor(i / 3)]);
  const rotation = Float32Array.from({ length: 4 * count }, () => random(-1, 1));
  const order = isOrdered ? Float32Array.from(range, () => random(0, 1)) : 0;
  volumes.addMany(count, { shape: 'box', position, size, rotation, order });
  return volumes;
}

/** Times the culling of boxes against the culling of the same number of point lights. */
export async function runVolumeSuite({ rounds, rows = ROWS, size, progress }: Settings): Promise<Table[]> {
  const reportStep = createStepReporter(progress, rows.length);
  const device = await requestDevice(true);
  const results: Row[] = [];
  for (const [name, count] of rows) {
    reportStep(`volumes: ${name} ${count}`);
    const scene = createScene(name, count);
    const sets = {
      lights: new LightSet(device),
      volumes: createBoxVolumes(device, scene),
      ordered: createBoxVolumes(device, scene, true),
    };
    sets.lights.addMany(count, { ...scene.lights, type: 'point' });
    const boxes = new VolumeClusters(device, sets.volumes);
    const renderer = new ForwardRenderer(device, scene, size, boxes.wgsl({ group: 1 }) + SHADE_CODE, [
      boxes.bindGroupLayout,
    ]);
    const createDrawable = (clusters: LightClusters | VolumeClusters, isShaded = false) => ({
      device,
      draw(): void {
        const encoder = device.createCommandEncoder();
        clusters.encode(encoder, renderer.view);
        if (isShaded) renderer.encodePass(encoder, [clusters.bindGroup]);
        device.queue.submit([encoder.finish()]);
      },
    });
    const times = await timeInterleaved(
      {
        points: createDrawable(new LightClusters(device, sets.lights)),
        boxes: createDrawable(boxes),
        ordered: createDrawable(new VolumeClusters(device, sets.ordered)),
      },
      rounds,
    );

    const images = [];
    for (const clusters of [boxes, new VolumeClusters(device, sets.volumes, { tileSize: 128, depthSlices: 32 })]) {
      createDrawable(clusters, true).draw();
      images.push(await renderer.readPixels());
    }
    assertLit(`${name} with ${count} boxes`, images[0]);
    results.push({
      scene: name,
      count,
      'point lights': times.points.frame,
      boxes: times.boxes.frame,
      ratio: getMedian(times.boxes.frame) / getMedian(times.points.frame),
      'boxes with random order': times.ordered.frame,
      'mismatches vs. coarse grid': countDifferentPixels(images[0], images[1], 0),
    });
    destroyAll({ ...sets, renderer });
  }
  device.destroy();
  return [{ id: 'volumes', title: 'Culling boxes (ms)', rows: results, summary: {} }];
}
