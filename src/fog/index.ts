export type { FogSettings } from './settings.js';
export type { FogTargets } from './targets.js';
export { VolumetricFog, type VolumetricFogOptions } from './volumetric-fog.js';
