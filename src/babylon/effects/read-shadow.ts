/** Converts a `ShadowGenerator`'s settings. shaders/babylon/shadow.wgsl has the GPU side of the filters. */
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js';
import { MAX_TEXTURE_SIZE } from '../../effects/options.js';
import { clamp } from '../../engine/field-writer.js';
import { MAX_SINGLE_FACE_ANGLE, type ObjectShadow } from '../../engine/object-shadows.js';
import { packBitFields } from '../../gpu/layout.js';
import { MAX_COORDINATE } from '../../sets/fields.js';
import { shouldRefresh } from '../base/caster-pass.js';
import { FILTER_WORD, FILTERS } from '../base/layout.js';
import { isSpot, type PunctualLight } from '../base/read-light.js';
import { getGraphShadow } from './frame-graph.js';

/** Babylon.js's default `camera.maxZ`. Also used for a camera with an infinite far plane. */
const DEFAULT_FAR = 10000;
/** The maximum distance from a bilinear tap to the texels it reads. Babylon.js has acne unless `bias` covers it. */
export const SLOPE_BIAS_TEXELS = 1.5;

/** Indexed by `filteringQuality`, highest first: the PCF taps per side, and the radius that matches the variance. */
const PCF_GRIDS = [
  { taps: 3, radius: Math.sqrt(7 / 4) },
  { taps: 2, radius: Math.SQRT1_2 },
  { taps: 1, radius: 0 },
];
const CONTACT_HARDENING_TAPS = [64, 32, 16];
/** The spread of the four Poisson taps along one axis, divided by `blurScale`. */
const POISSON_RADIUS = 0.67;
/** The maximum number of taps per side of a blur's grid. */
const MAX_BLUR_TAPS = 8;

/** Returns the generator that currently draws the shadow of `light`, if any. */
export function getGenerator(light: Light): ShadowGenerator | undefined {
  if (!light.getShadowGenerators()) return undefined;
  const scene = light.getScene();
  const graphShadow = getGraphShadow(light);
  if (scene.frameGraph && !graphShadow?.isShown) return undefined;
  const generator =
    graphShadow?.task.shadowGenerator ?? light.getShadowGenerator(scene.activeCamera) ?? light.getShadowGenerator();
  const map = generator?.getShadowMap();
  const hasCasters = map?.renderListPredicate || map?.renderList?.length;
  const isDrawn = hasCasters && light.shadowEnabled && scene.shadowsEnabled;
  return isDrawn ? (generator as ShadowGenerator) : undefined;
}

/** Returns the reason why the shadow of `light` cannot be clustered, or undefined if it can. */
export function getUnsupportedShadowReason(light: PunctualLight): string | undefined {
  const graphShadow = getGraphShadow(light);
  if (graphShadow?.reason) return graphShadow.reason;
  const generator = getGenerator(light);
  if (!generator) return undefined;
  const { activeCameras } = light.getScene();
  if (Number(activeCameras?.length) > 1 && [...(light.getShadowGenerators()?.keys() ?? [])].some(Boolean))
    return 'its shadow is for one of several active cameras';
  const map = generator.getShadowMap() as RenderTargetTexture;
  if (!graphShadow && (map.cameraForLOD || map.activeCamera)) return 'its shadow map has a camera of its own';
  const hasCustomCode =
    generator.getClassName() !== 'ShadowGenerator' ||
    generator.customShaderOptions ||
    generator.customAllowRendering ||
    map.getCustomRenderList ||
    light.customProjectionMatrixBuilder ||
    hasCustomObservers(generator);
  return hasCustomCode ? 'its shadow runs code of your own' : undefined;
}

function hasCustomObservers(generator: ShadowGenerator): boolean {
  const map = generator.getShadowMap() as RenderTargetTexture;
  // The generator adds one observer to each of three of these observables.
  const mapObserverCount =
    map.onBeforeBindObservable.observers.length +
    map.onBeforeRenderObservable.observers.length +
    map.onAfterRenderObservable.observers.length +
    map.onAfterUnbindObservable.observers.length;
  return (
    mapObserverCount > 3 ||
    generator.onBeforeShadowMapRenderObservable.hasObservers() ||
    generator.onBeforeShadowMapRenderMeshObservable.hasObservers() ||
    generator.onAfterShadowMapRenderObservable.hasObservers() ||
    generator.onAfterShadowMapRenderMeshObservable.hasObservers()
  );
}

export function getFilter(generator: ShadowGenerator): number {
  if (generator.useExponentialShadowMap || generator.useBlurExponentialShadowMap) return FILTERS.exponential;
  if (generator.useCloseExponentialShadowMap || generator.useBlurCloseExponentialShadowMap)
    return FILTERS.closeExponential;
  if (generator.useContactHardeningShadow) return FILTERS.contactHardening;
  if (generator.usePercentageCloserFiltering) return FILTERS.pcf;
  return generator.usePoissonSampling ? FILTERS.poisson : FILTERS.none;
}

/** Writes the settings of `generator` to `shadow`, except `casterFilter` and `coversFaces`. */
export function readShadow(light: PunctualLight, generator: ShadowGenerator, shadow: ObjectShadow): void {
  const map = generator.getShadowMap() as RenderTargetTexture;
  const camera = generator.camera ?? light.getScene().activeCamera;
  const isCube = light.needCube();
  shadow.strength = clamp(1 - generator.darkness, 0, 1);
  const isRefreshed = map.refreshRate === 1 || shouldRefresh(map, light.getScene().getFrameId());
  shadow.isFrozen = map.refreshRate === 0;
  shadow.isForced ||= shadow.isFrozen && isRefreshed;
  shadow.isPaused = !shadow.isFrozen && (!isRefreshed || !!getGraphShadow(light)?.task.disabled);
  shadow.near = clamp(light.shadowMinZ ?? camera?.minZ ?? 0, 1e-6, MAX_COORDINATE);
  shadow.width = shadow.height = clamp(Math.floor(generator.mapSize), 1, MAX_TEXTURE_SIZE);
  const angle = isSpot(light) ? light.angle * (light.shadowAngleScale || 1) : light.shadowAngle;
  shadow.tangentX = shadow.tangentY =
    isCube || angle / 2 > MAX_SINGLE_FACE_ANGLE ? 0 : clamp(Math.tan(angle / 2), 1e-6, 1e6);
  shadow.normalBias = generator.normalBias || 0;
  shadow.slopeBiasTexels = SLOPE_BIAS_TEXELS;
  readFilter(generator, isCube, shadow);

  // PCF and contact hardening add `bias` / 2 to the projected depth, (1 - near / z) / (1 - near / far), and have no
  // shadow beyond the far plane. The other filters add `bias` to the distance from the light divided by `depthRange`.
  const far = clamp((light.shadowMaxZ ?? camera?.maxZ) || DEFAULT_FAR, shadow.near, MAX_COORDINATE);
  const usesProjectedDepth = generator.usePercentageCloserFiltering || generator.useContactHardeningShadow;
  const bias = generator.bias || 0;
  const depthRange = Math.max(isCube ? far + shadow.near : far - shadow.near, 1e-18);
  shadow.far = usesProjectedDepth ? far : Number.POSITIVE_INFINITY;
  shadow.depthOffset = usesProjectedDepth ? (bias / 2) * (1 - shadow.near / far) : 0;
  shadow.engineTerms.splice(0, 4, far, depthRange, usesProjectedDepth ? 0 : bias * depthRange, generator.depthScale);
  const edgeFalloff = Math.round(0xffff * clamp(generator.frustumEdgeFalloff, 0, 1));
  shadow.engineWord = packBitFields(FILTER_WORD, { kind: getFilter(generator), edgeFalloff });
}

function readFilter(generator: ShadowGenerator, isCube: boolean, shadow: ObjectShadow): void {
  const { filteringQuality, blurScale } = generator;
  // `radius` is in texels. The exponential filters take one bilinear tap, but their search for casters needs a nonzero
  // radius.
  let { taps, radius } = { taps: 1, radius: 1e-3 };
  if (generator.usePercentageCloserFiltering) ({ taps, radius } = PCF_GRIDS[filteringQuality] ?? PCF_GRIDS[0]);
  // A cube map's offsets are added to a unit direction, and a face spans 2 units, so the radius in texels is halved.
  else if (generator.usePoissonSampling) [taps, radius] = [2, blurScale * (isCube ? 0.5 : POISSON_RADIUS)];
  else if (generator.useBlurExponentialShadowMap || generator.useBlurCloseExponentialShadowMap) {
    // n taps from -r to r have the variance r² (n + 1) / (3 (n - 1)). Up to `MAX_BLUR_TAPS`, the spacing is at most
    // three texels.
    const deviation = computeBlurDeviation(generator);
    taps = clamp(Math.ceil(deviation * 1.2) + 1, 2, MAX_BLUR_TAPS);
    radius = deviation * Math.sqrt((3 * (taps - 1)) / (taps + 1));
  } else if (generator.useContactHardeningShadow) {
    taps = CONTACT_HARDENING_TAPS[filteringQuality] ?? CONTACT_HARDENING_TAPS[0];
    radius = generator.contactHardeningLightSizeUVRatio * shadow.width;
  }
  shadow.filter = generator.useContactHardeningShadow ? 'disc' : 'grid';
  shadow.taps = taps;
  shadow.isNearest = generator.usePoissonSampling || !generator.filter;
  shadow.blurX = shadow.blurY = clamp((radius * 2 * (shadow.tangentX || 1)) / shadow.width, 0, 1e6);
}

/**
 * Returns the blur's standard deviation, in shadow map texels. The blur is rendered at 1 / `blurScale` of the map's
 * size and sampled bilinearly, which adds a variance of 1/4 in blur texels. A box blur has one tap per texel; a kernel
 * blur is a Gaussian truncated at three standard deviations.
 */
function computeBlurDeviation({ useKernelBlur, blurKernel, blurBoxOffset, blurScale }: ShadowGenerator): number {
  const variance = useKernelBlur ? ((blurKernel - 1) / 6) ** 2 : (blurBoxOffset * (blurBoxOffset + 1)) / 3;
  return blurScale * Math.sqrt(variance + 1 / 4);
}
