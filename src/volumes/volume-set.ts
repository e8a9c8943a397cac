import setterCode from '../../shaders/volumes/writer.wgsl?linked';
import { ItemSet } from '../sets/item-set.js';
import { SetWriter } from '../sets/writer.js';
import type { Volume, VolumeArrays, VolumeStream } from './fields.js';
import { VOLUME_SCHEMA } from './schema.js';

/** GPU-resident spheres, cones and boxes for decals, probes or custom lights. Only changed fields are uploaded. */
export class VolumeSet extends ItemSet<Volume, VolumeArrays, VolumeStream> {
  /** Lets your compute shaders update the volumes. */
  readonly writer: SetWriter;

  constructor(device: GPUDevice) {
    super(device, VOLUME_SCHEMA);
    this.writer = new SetWriter(this, 'clusteredVolume', setterCode, ['order', 'layers']);
  }

  /** The maximum number of volumes on this device. */
  get maxVolumes(): number {
    return this.getMaxCount();
  }
}
