import './rect-area-light.js';

export type { UnclusteredLight } from './classify.js';
export { clusteredHeatMap, clusteredSliceView } from './debug-nodes.js';
export { type ForEachClusteredLightOptions, forEachClusteredLight, type TslLight } from './for-each-light.js';
export { ClusteredLighting } from './lighting.js';
export type { ClusteredLightingOptions } from './options.js';
export { lightWriter, type TslLightWriter } from './writer.js';
