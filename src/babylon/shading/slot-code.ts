/** Analyzes the code with which a material shades one of its light slots. */
import { AbstractEngine } from '@babylonjs/core/Engines/abstractEngine.js';
import { Light } from '@babylonjs/core/Lights/light.js';
import { FEATURES, SHADOW_FEATURES } from '../base/layout.js';
import type { Defines } from '../base/shader-patches.js';
import { type PatternName, SlotPatterns } from './patterns.js';

const BINDING_SUFFIXES = ['Records', 'Indices', 'Tables', 'Lists', 'Cookies', 'Shadows', 'Depths'] as const;

/** One shader's copy of the library's WGSL. */
export interface Library {
  /** The prefix of the library's names, and the names of its bindings. */
  prefix: string;
  names: Record<Lowercase<(typeof BINDING_SUFFIXES)[number]>, string>;
  /** The feature flags that the container requires and the shader supports. */
  features: number;
  isPbr: boolean;
  /** The `Light.FALLOFF_…` value for lights whose `falloffType` is the default. */
  falloffType: number;
  /** Whether the shader reads shadows after its lights' code. */
  isCatcher: boolean;
}

export function createBindingNames(prefix: string): Library['names'] {
  return Object.fromEntries(BINDING_SUFFIXES.map((suffix) => [suffix.toLowerCase(), prefix + suffix])) as never;
}

/** A material's light slot that holds a container. */
export interface Slot extends Library {
  index: string;
  /** The material's `maxSimultaneousLights`. */
  slotCount: number;
  /** The expressions for the fragment's world position and normal, and the name of the light's uniform. */
  position: string;
  normal: string;
  uniform: string;
  /** Whether the code is the `lightFragment` include, with `shadow`, `aggShadow`, `numLights` and `diffuseBase`. */
  usesLightFragment: boolean;
  /** Whether a catcher reads shadows through `globalShadow`. */
  hasGlobalShadow: boolean;
  /** Whether a custom function sums the lights. In `CellMaterial`, even a black light adds to that sum. */
  hasCustomSum: boolean;
  /** Whether the material applies a lightmap, and the container has lights with a lightmap mode. */
  hasLightmap: boolean;
}

/**
 * Marks slot `index` as a container's by setting both DIRLIGHT and CLUSTLIGHT. No built-in light sets both, and every
 * built-in light clears both.
 */
export function markSlot(defines: Record<string, unknown>, index: number, features: number): void {
  const slotDefines = {
    [`DIRLIGHT${index}`]: true,
    [`CLUSTLIGHT${index}`]: true,
    [`CONTAINER_FEATURES${index}`]: features,
  };
  if (features & FEATURES.rects) slotDefines.AREALIGHTUSED = true;
  const hasAllKeys = Object.keys(slotDefines).every((name) => name in defines);
  Object.assign(defines, slotDefines);
  if (!hasAllKeys) (defines as { rebuild?(): void }).rebuild?.();
}

/** Returns the indices of the slots that `markSlot` marked, and leaves them defined as directional lights. */
export function takeMarkedSlots(defines: Defines): string[] {
  const indices = Object.keys(defines)
    .flatMap((name) => /^CLUSTLIGHT(\d+)$/.exec(name)?.[1] ?? [])
    .filter((index) => `DIRLIGHT${index}` in defines);
  for (const index of indices) delete defines[`CLUSTLIGHT${index}`];
  return indices;
}

/** The outermost `#ifdef LIGHT…` blocks of `source` that shade the light in slot `index`, each with its `#endif`. */
export function findShadingBlocks(source: string, index: string): string[] {
  const patterns = new SlotPatterns(index);
  const [blockStart, ...shadingPatterns] = (['lightBlock', 'preLightingInfo', 'shadowLookup'] as const).map((name) =>
    patterns.get(name),
  );
  const blocks: string[][] = [];
  let depth = 0;
  for (const line of source.split('\n')) {
    if (depth === 0 && !blockStart.test(line)) continue;
    if (depth === 0) blocks.push([]);
    blocks[blocks.length - 1].push(line);
    const directive = line.trimStart();
    depth += directive.startsWith('#if') ? 1 : directive.startsWith('#endif') ? -1 : 0;
  }
  return blocks
    .map((lines) => lines.join('\n'))
    .filter((block) => shadingPatterns.some((pattern) => pattern.test(block)));
}

/** Returns the code after the last slot, without the statement that only averages `aggShadow`. */
function getCodeAfterLights(source: string): string {
  const indices = new Set(
    [...source.matchAll(new SlotPatterns('(\\d+)').get('lightBlock', 'g'))].map(([, index]) => index),
  );
  const blocks = [...indices].flatMap((index) => findShadingBlocks(source, index));
  const end = Math.max(...blocks.map((block) => source.lastIndexOf(block) + block.length));
  return source.slice(end).replace(/aggShadow\s*=\s*aggShadow\s*\/\s*numLights/g, '');
}

function getFalloffType(isPbr: boolean, defines: Defines): number {
  if (isPbr && 'USEPHYSICALLIGHTFALLOFF' in defines) return Light.FALLOFF_PHYSICAL;
  return isPbr && 'USEGLTFLIGHTFALLOFF' in defines ? Light.FALLOFF_GLTF : Light.FALLOFF_STANDARD;
}

/** `OpenPBRMaterial` has no shadow code before Babylon.js 9.40. */
function mayLackShadows(isOpenPbr: boolean): boolean {
  return isOpenPbr && AbstractEngine.Version.localeCompare('9.40', 'en', { numeric: true }) < 0;
}

/**
 * Analyzes slot `index` of a fragment shader whose `#if` lines are not yet evaluated. Returns undefined if the shader
 * ignores the slot. Throws if it lacks a pattern that this analysis, or the later rewriting, depends on.
 */
export function readSlot(source: string, index: string, defines: Defines): Slot | undefined {
  const uniform = `light${index}`;
  // A `ShadowDepthWrapper` compiles a material again for a shadow map, where its lighting is discarded.
  if (!source.includes(`${uniform}.`) || 'SM_FLOAT' in defines) return undefined;
  const patterns = new SlotPatterns(index);
  const requireAll = (code: string, ...names: PatternName[]): void => {
    for (const name of names) patterns.require(name, code);
  };
  requireAll(source, 'lightBlock', 'preLightingInfo');
  const blocks = findShadingBlocks(source, index).join('\n');
  const [, normal, position] = patterns.require('preLightingCall', blocks);
  requireAll(blocks, 'lightColor', 'directionalDefine');

  const isOpenPbr = /^#define OPENPBR/m.test(source);
  const isPbr = isOpenPbr || 'PBR' in defines || /^#define PBR/m.test(source);
  if (!isOpenPbr) requireAll(blocks, 'pbrDefine', 'shadowSum', 'customSum');
  if (isPbr) requireAll(source, 'physicalFalloffDefine', 'gltfFalloffDefine');

  let features = Number(defines[`CONTAINER_FEATURES${index}`]);
  if (isOpenPbr) features &= ~FEATURES.ambient;
  if (mayLackShadows(isOpenPbr) && !patterns.get('shadowLookup').test(blocks)) features &= ~SHADOW_FEATURES;
  if (features & FEATURES.shadows) requireAll(blocks, 'shadowLookup');
  if (features & FEATURES.shadows && !isOpenPbr) requireAll(blocks, 'globalShadowSum');
  if (features & FEATURES.cookies) requireAll(blocks, 'projectionDefine', 'projectionCall');
  if (features & FEATURES.rects) requireAll(blocks, 'areaSupportDefine');
  if (!('AREALIGHTSUPPORTED' in defines)) features &= ~FEATURES.rects;
  if (features & FEATURES.rects) {
    requireAll(blocks, 'areaDefine');
    if (!isOpenPbr) requireAll(blocks, 'unshadowedValue');
    requireAll(source, 'ltcSample');
  }
  const codeAfterLights = getCodeAfterLights(source);
  const hasLightmap = !isOpenPbr && !!(features & FEATURES.lightmaps) && 'LIGHTMAP' in defines;
  if (hasLightmap) {
    requireAll(blocks, 'lightmapDefine', 'lightmapColor');
    requireAll(codeAfterLights, 'finalLightmap');
  }

  // Babylon.js has its own `ClusteredLight`, and a mesh may have two containers.
  const prefix = `slot${index}Cluster`;
  return {
    index,
    prefix,
    names: createBindingNames(prefix),
    slotCount: Number(defines.MAXLIGHTCOUNT),
    features,
    position,
    normal,
    uniform,
    isPbr,
    falloffType: getFalloffType(isPbr, defines),
    usesLightFragment: !isOpenPbr,
    isCatcher: !isOpenPbr && /\b(shadow|aggShadow|globalShadow)\b/.test(codeAfterLights),
    hasGlobalShadow: /\bglobalShadow\b/.test(codeAfterLights),
    hasCustomSum: !isOpenPbr && 'CUSTOMUSERLIGHTING' in defines,
    hasLightmap,
  };
}
