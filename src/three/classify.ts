import type { Light, Renderer, SpotLight } from 'three/webgpu';
import {
  type ClassifiedLights,
  type LightClass,
  UNBOUNDED_LIGHT,
  type UnclusteredLight as Unclustered,
} from '../engine/classified-lights.js';
import { FEATURES } from '../engine/features.js';
import { classifyRect } from '../engine/rects.js';
import { type ClusterableLight, getBuiltinType } from './base/read-light.js';
import { getIesMap, getMap, getUnsupportedEffectReason } from './effects/light-source.js';

/** A light that takes three.js's built-in path, and is subject to that path's limits. */
export type UnclusteredLight = Unclustered<Light>;

/** The lights of a render. `extended` holds its `RectAreaLight`s. */
export type RenderLights = ClassifiedLights<Light, ClusterableLight>;

/** The inputs of `classifyLight` other than the light. */
export interface ClassifyContext {
  /** Undefined until a material is built. */
  renderer: Renderer | undefined;
  isWebGl: boolean;
  /** Lights that a pass gives a shadow through `builtinShadowContext`. */
  contextShadowedLights: WeakSet<Light>;
}

const UNBOUNDED_FLAGS = ['isDirectionalLight', 'isAmbientLight', 'isHemisphereLight', 'isLightProbe'];
const UNKNOWN_NODE = { reason: 'it has a light node that the clusters do not know' };
const ON_WEBGL = {
  reason: 'the renderer fell back to WebGL, where only points and spots without effects are shaded in one loop',
};

export function classifyLight(light: Light, context: ClassifyContext): LightClass {
  const type = getBuiltinType(light);
  if (!type) return UNBOUNDED_FLAGS.some((flag) => flag in light) ? UNBOUNDED_LIGHT : UNKNOWN_NODE;
  if ((light as { colorNode?: unknown }).colorNode) return { reason: 'it has a colorNode' };
  if (type === 'rect') return context.isWebGl ? ON_WEBGL : classifyRect(light.matrixWorld.elements);
  let hasEffects = light.castShadow && context.renderer?.shadowMap.enabled !== false;
  if (type !== 'point') {
    const { map, angle, penumbra } = light as SpotLight;
    if (angle < 0 || angle > Math.PI / 2) return { reason: 'its angle is not from 0 to pi/2' };
    if (penumbra < 0 || penumbra > 1) return { reason: 'its penumbra is not from 0 to 1' };
    hasEffects ||= !!map || type !== 'spot';
  }
  if (!hasEffects) return 'basic';
  if (context.isWebGl) return ON_WEBGL;
  if (context.contextShadowedLights.has(light)) return { reason: 'a pass gives it a shadow with builtinShadowContext' };
  const reason = getUnsupportedEffectReason(light as ClusterableLight, context.renderer);
  return reason ? { reason } : 'withEffects';
}

/** Classifies `lights` into `result`, and adds the `materialOnlyLights` that can be clustered. */
export function classifyLights(
  result: RenderLights,
  lights: Light[],
  materialOnlyLights: Light[],
  context: ClassifyContext,
): void {
  result.begin();
  for (const light of lights) result.add(light, classifyLight(light, context));
  for (const light of materialOnlyLights) {
    const lightClass = classifyLight(light, context);
    if (typeof lightClass === 'string') result.add(light, lightClass);
  }
  result.end();
}

/** The feature flags that these light objects require. */
export function getRequiredFeatures({ withEffects, extended }: RenderLights): number {
  let flags = 0;
  for (const rect of extended) flags |= FEATURES.rects | FEATURES.areas | (rect.castShadow ? FEATURES.shadows : 0);
  for (const light of withEffects) {
    if (getMap(light)) flags |= FEATURES.cookies;
    if (getIesMap(light)) flags |= FEATURES.profiles;
    if (light.castShadow) flags |= FEATURES.shadows;
  }
  return flags;
}
