import { onTestFinished } from 'vitest';
import { VolumeClusters, VolumeSet } from 'webgpu-clustered-lights/volumes';
import { createCamera, runProbe } from '../support/probe.js';

/** Returns WGSL that runs `body` with the `id` of each volume that contains `position`. */
export const buildVolumeLoop = (
  body,
  layers,
) => `var volumes = ${layers ? `clusteredVolumesInLayers(position, ${layers}u)` : 'clusteredVolumesAt(position)'};
  var id: u32;
  while (clusteredNextVolume(&volumes, &id)) { ${body} }`;

/**
 * Creates a `VolumeSet` and its `VolumeClusters`. `queryIds` returns the ids at each world-space point, in iteration
 * order.
 */
export function createVolumeFixture(device, descriptors, options) {
  const volumes = new VolumeSet(device);
  const ids = descriptors.map((volume) => volumes.add(volume));
  const clusters = new VolumeClusters(device, volumes, options);
  onTestFinished(() => {
    clusters.destroy();
    volumes.destroy();
  });
  const queryIds = async (points, camera = createCamera(), maxIds = 400, layers) => {
    const body = `out[offset] += 1.0; out[offset + min(u32(out[offset]), ${maxIds})] = f32(id);`;
    const rows = await runProbe(device, clusters, camera, points, buildVolumeLoop(body, layers), maxIds + 1);
    return rows.map((row) => [...row.subarray(1, row[0] + 1)]);
  };
  return { volumes, clusters, ids, queryIds };
}
