/** Generates the declarations that a slot's statements need. Babylon.js assigns the group and binding numbers. */
import catcher from '../../../shaders/babylon/catcher.wgsl?linked';
import compareDepth from '../../../shaders/babylon/compare.wgsl?linked';
import falloffs from '../../../shaders/babylon/falloff.wgsl?linked';
import ltcCache from '../../../shaders/babylon/ltc-cache.wgsl?linked';
import projection from '../../../shaders/babylon/projection.wgsl?linked';
import receiver from '../../../shaders/babylon/receiver.wgsl?linked';
import shadow from '../../../shaders/babylon/shadow.wgsl?linked';
import { createShadingBindings } from '../../culling/layout.js';
import { EFFECT_BINDINGS } from '../../effects/bindings.js';
import { createTintFunctions, DEFAULT_EFFECTS_HOST } from '../../effects/shading.js';
import { createQuadFunctions } from '../../engine/derivatives.js';
import { EFFECT_FEATURES } from '../../engine/features.js';
import { replacePrefix } from '../../gpu/wgsl.js';
import { createShadingFunctions, DEFAULT_HOST } from '../../lights/shading.js';
import { FEATURES } from '../base/layout.js';
import type { Library } from './slot-code.js';

const FALLOFF = {
  distance: 'return clusteredDistanceBabylon(ray);',
  cone: 'return clusteredConeBabylon(cone);',
  window: 'return clusteredWindow(ray) * clusteredWindow(ray);',
};

/** Babylon.js parses texture declarations during preprocessing, and requires one per line. */
export function declareSlotTextures({ features, names: { cookies, shadows, depths } }: Library): string[] {
  return [
    features & FEATURES.cookies ? [`var ${cookies}Sampler: sampler;`, `var ${cookies}: texture_2d<f32>;`] : [],
    features & FEATURES.shadows
      ? [`var ${shadows}Sampler: sampler_comparison;`, `var ${shadows}: texture_depth_2d;`]
      : [],
    // A second binding of the shadow atlas, because compatibility mode forbids `textureLoad` on a depth texture.
    features & FEATURES.depths ? `var ${depths}: texture_2d<f32>;` : [],
  ].flat();
}

export function declareSlotBuffers({ features, prefix, names }: Library): string[] {
  const types = Object.entries(createShadingBindings(prefix)).map(([name, [type]]) => [name, type]);
  if (features & (FEATURES.profiles | FEATURES.shadows)) types.push([names.tables, EFFECT_BINDINGS.clusteredTables[0]]);
  if (features & FEATURES.masks) types.push([names.lists, 'array<u32>']);
  return types.map(([name, type]) => `var<storage, read> ${name}: ${type};`);
}

function createEffectFunctions(features: number): string {
  const [profiles, shadows] = [!!(features & FEATURES.profiles), !!(features & FEATURES.shadows)];
  const depth = features & FEATURES.depths ? 'textureLoad(clusteredDepths, texel, 0).x' : '0.0';
  return [
    createTintFunctions({
      ...DEFAULT_EFFECTS_HOST,
      features: { cookies: false, profiles, shadows },
      shadow,
      compareDepth,
    }),
    features & FEATURES.cookies ? projection : '',
    shadows ? `${catcher}fn clusteredLoadDepth(texel: vec2i) -> f32 { return ${depth}; }` : '',
  ].join('\n');
}

export function usesSubgroups({ features }: Library, device: GPUDevice): boolean {
  return !!(features & FEATURES.subgroups) && device.features.has('subgroups');
}

/**
 * Generates the slot's WGSL functions. The result depends on `device`, whose features may change after a device loss.
 * shaders/babylon/host.wgsl documents the leading declarations.
 */
export function createSlotFunctions(slot: Library, device: GPUDevice): string {
  const { features, prefix, falloffType, isPbr } = slot;
  const effects = features & EFFECT_FEATURES ? createEffectFunctions(features) : undefined;
  const listWord = features & FEATURES.masks ? 'clusteredLists[index]' : '0u';
  const code = [
    `const CLUSTERED_MATERIAL_FALLOFF = ${falloffType}u;`,
    `const CLUSTERED_IS_PBR = ${isPbr};`,
    ...(['profiles', 'masks', 'depths'] as const).map(
      (feature) => `const CLUSTERED_HAS_${feature.toUpperCase()} = ${!!(features & FEATURES[feature])};`,
    ),
    `fn clusteredLoadListWord(index: u32) -> u32 { return ${listWord}; }`,
    DEFAULT_HOST,
    createShadingFunctions(FALLOFF, usesSubgroups(slot, device), !!(features & FEATURES.areas), effects),
    falloffs,
    createQuadFunctions(device),
    receiver,
    features & FEATURES.rects ? ltcCache : '',
  ];
  return replacePrefix(code.join('\n'), prefix);
}
