/** The adapter's additions to three.js's `RectAreaLight`. */
import type { Light } from 'three/webgpu';

declare module 'three/src/lights/RectAreaLight.js' {
  interface RectAreaLight {
    /** The light's range under `ClusteredLighting`, from its nearest point. Default: unlimited. */
    distance?: number;
  }
}

const proxies = new WeakMap<Light, Light>();

/** Returns `light` as three.js's built-in path must see it. That path throws for a rectangle with `castShadow`. */
export function hideAreaShadow(light: Light): Light {
  if (!(light.castShadow && 'isRectAreaLight' in light)) return light;
  if (!proxies.has(light)) proxies.set(light, Object.create(light, { castShadow: { value: false } }));
  return proxies.get(light) as Light;
}
