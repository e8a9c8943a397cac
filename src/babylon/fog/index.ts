declare module '@babylonjs/core/Lights/light.js' {
  interface Light {
    /** Scales the light in the fog of a `VolumetricFogPostProcess`. Default: 1. */
    fogIntensity?: number;
  }
}

export type { FogSettings } from '../../fog/settings.js';
export { type FogPostProcessOptions, VolumetricFogPostProcess } from './post-process.js';
