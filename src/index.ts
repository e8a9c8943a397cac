export type { DepthViewport } from './clusters/depth-hint.js';
export { type ClusterView, LightClusters, type LightClustersOptions } from './clusters/light-clusters.js';
export type { PassName } from './clusters/passes.js';
export type { ClusterStats } from './clusters/stats.js';
export { LightSet, type LightSetOptions } from './lights/light-set.js';
export { LIGHT_TYPES, type Light, type LightArrays, type LightType } from './lights/types.js';
export type { LightWriter } from './lights/writer.js';
export type { CustomFalloff, Falloff } from './shading/falloff.js';
export { type BindingOptions, type ForEachLightOptions, forEachLight, type WgslOptions } from './shading/wgsl.js';
