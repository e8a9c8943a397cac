/** Compiles the pipelines of effects that no light has yet, by using each effect once. */
import type { LightEffects } from '../effects/light-effects.js';
import { ShadowSettings } from '../effects/shadows/shadow.js';
import type { LightSet } from '../lights/light-set.js';

export function warmUpCookies({ device }: LightSet, effects: LightEffects): void {
  const texture = device.createTexture({ size: [1, 1], format: 'rgba8unorm', usage: GPUTextureUsage.TEXTURE_BINDING });
  effects.removeCookie(effects.addCookie(texture));
  texture.destroy();
}

/** Calls `drawShadows` while `lights` has a dark light whose tiny shadow contains every caster. */
export function warmUpShadows(lights: LightSet, effects: LightEffects, drawShadows: () => void): void {
  const id = lights.add({ type: 'point', intensity: 0 });
  try {
    // A frozen shadow is rendered even if its light is dark or out of view.
    const settings = effects.adapter?.createShadowSettings() ?? new ShadowSettings();
    effects.set(id, { shadow: Object.assign(settings, { isFrozen: true, width: 1, height: 1 }) });
    drawShadows();
  } finally {
    lights.remove(id);
  }
}
