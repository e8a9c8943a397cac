export type { ClustersOptions as VolumeClustersOptions } from '../culling/options.js';
export { type ClusterView, worldBoxView } from '../culling/view.js';
export type { PrefixedOptions as VolumeWgslOptions } from '../gpu/wgsl.js';
export type { IdArray } from '../sets/item-set.js';
export type { SetWriter as VolumeWriter } from '../sets/writer.js';
export { VOLUME_SHAPES, type Volume, type VolumeArrays, type VolumeShape } from './fields.js';
export { VolumeClusters, type VolumeStats } from './volume-clusters.js';
export { VolumeSet } from './volume-set.js';
