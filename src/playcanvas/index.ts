export { ClusteredLighting, type ClusteredLightingOptions } from './lighting.js';
export type { UnclusteredMaterial } from './materials.js';
