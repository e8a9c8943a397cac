declare module 'three/src/lights/Light.js' {
  interface Light {
    /** Scales the light in the fog of `createFogNode`. Default: 1. */
    fogIntensity?: number;
  }
}

export type { FogSettings } from '../../fog/settings.js';
export { createFogNode, type FogNode, type FogNodeOptions } from './fog-node.js';
