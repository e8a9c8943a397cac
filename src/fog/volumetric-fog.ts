import libraryCode from '../../shaders/fog/shade.wgsl?linked';
import { requireBoolean, requireEncoder, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import type { LightEffects } from '../effects/light-effects.js';
import { createLayoutEntries } from '../gpu/layout.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import {
  checkPrefix,
  checkPrefixedOptions,
  declareBindingsAt,
  type PrefixedOptions,
  replacePrefix,
} from '../gpu/wgsl.js';
import { checkFalloff, type Falloff } from '../lights/falloff.js';
import { LightClusters } from '../lights/light-clusters.js';
import type { VolumeClusters } from '../volumes/volume-clusters.js';
import { CachedBindGroup } from './bind-group.js';
import { createLightCode, FogPasses } from './passes.js';
import { defineFogSettings, FOG_OPTIONS, type FogSettings } from './settings.js';
import { createFogBindings, createFogHostFunctions, DEFAULT_FOG_HOST, type FogFeatures } from './shading.js';
import { checkTargets, type FogTargets } from './targets.js';
import { FogUniform } from './uniform.js';

export interface VolumetricFogOptions extends Partial<FogSettings> {
  /** The set's effects, whose cookies, profiles and shadows then apply in the fog. */
  effects?: LightEffects;
  /** Volumes that add their `fogDensity`. Encode them with the camera of the light clusters. */
  volumes?: VolumeClusters;
  /** Overrides the set's falloff in `encode`. */
  falloff?: Falloff;
  /** Whether an orthographic projection maps its near plane to depth 1. A perspective one is detected. Default: false. */
  reversedDepth?: boolean;
}

const CALL = 'VolumetricFog';
const checkOptionNames = createNameValidator({
  ...FOG_OPTIONS,
  effects: '',
  volumes: '',
  falloff: '',
  reversedDepth: 'reversedZ',
});

export interface VolumetricFog extends FogSettings {}

/** Single scattering of the lights of one view. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: `defineFogSettings` defines the interface's properties
export class VolumetricFog {
  readonly #device: GPUDevice;
  readonly #clusters: LightClusters;
  readonly #effects: LightEffects | undefined;
  readonly #volumes: VolumeClusters | undefined;
  readonly #features: FogFeatures;
  readonly #resources: ResourceTracker;
  readonly #uniform: FogUniform;
  readonly #passes: FogPasses;
  #shadingGroup: CachedBindGroup | undefined;
  #isDestroyed = false;

  constructor(device: GPUDevice, clusters: LightClusters, options: VolumetricFogOptions = {}) {
    if (!(clusters instanceof LightClusters) || clusters.set.device !== device)
      throwInvalidArgument(CALL, 'clusters', clusters, 'expected a LightClusters created on the same device');
    clusters.set.assertAlive(CALL);
    checkOptionNames(CALL, 'options', options);
    const { effects, volumes, falloff } = options;
    if (effects && effects.lights !== clusters.set)
      throwInvalidArgument(CALL, 'effects', effects, "expected the LightEffects of the clusters' LightSet");
    if (volumes && !(volumes.set?.schema.noun === 'volume' && volumes.set.device === device))
      throwInvalidArgument(CALL, 'volumes', volumes, 'expected a VolumeClusters created on the same device');
    if (falloff !== undefined) checkFalloff(CALL, falloff);
    const isDepthReversed = requireBoolean(CALL, 'reversedDepth', options.reversedDepth ?? false);
    const upload = (): void => void (this.#isDestroyed || this.#uniform.upload(this, isDepthReversed));
    defineFogSettings(CALL, this, options, upload);

    this.#device = device;
    this.#clusters = clusters;
    this.#effects = effects;
    this.#volumes = volumes;
    this.#features = { hasEffects: !!effects, hasVolumes: !!volumes, sunCascadeCount: 0, isSunArray: false };
    this.#resources = new ResourceTracker(clusters.set.timeline);
    this.#uniform = new FogUniform(device, this.#resources);
    this.#passes = new FogPasses(
      device,
      this.#resources,
      (variant) => createLightCode(variant, clusters, effects, falloff),
      DEFAULT_FOG_HOST,
    );
    upload();
  }

  /** Applies the fog to `colorTexture`, for the camera of the last `clusters.encode` that was recorded before it. */
  encode(encoder: GPUCommandEncoder, targets: FogTargets): void {
    const call = this.#assertAlive('encode');
    requireEncoder(call, encoder);
    checkTargets(call, this.#device, targets);
    for (const [name, view] of Object.entries({ clusters: this.#clusters, volumes: this.#volumes }))
      if (view?.hasEncoded === false) throw new Error(`${call}: ${name} has no camera; call ${name}.encode first`);
    const { colorTexture, depthTexture, colorFormat = colorTexture.format } = targets;
    const variant = {
      ...this.#features,
      hasAreaLights: this.#clusters.set.streams.width.isInUse,
      depthSampleCount: depthTexture.sampleCount,
      colorSampleCount: colorTexture.sampleCount,
      colorFormat,
      blends: true,
    };
    this.#passes.encode(encoder, variant, {
      clusters: this.#clusters.bindGroup,
      effects: this.#effects?.bindGroup,
      fogResources: this.#getResources(),
      depthTexture,
      colorTexture,
      resolutionScale: this.resolutionScale,
    });
  }

  /**
   * Returns the WGSL of `clusteredIntegrateFog`, to append to that of `clusters.wgsl`. If the fog has `effects`, that
   * code must have them too.
   */
  wgsl(options: PrefixedOptions): string {
    const call = this.#assertAlive('wgsl');
    checkPrefixedOptions(call, 'options', options);
    const bindings = declareBindingsAt(call, this.#device, createFogBindings(this.#features), options);
    const code = bindings + createFogHostFunctions(this.#features, DEFAULT_FOG_HOST) + libraryCode;
    return replacePrefix(code, checkPrefix(call, options.prefix));
  }

  /** The layout of `bindGroup`, for fragment and compute shaders. */
  get bindGroupLayout(): GPUBindGroupLayout {
    return this.#getShadingGroup().layout;
  }

  /** The bindings of `wgsl`. With `volumes`, read this after each of their encodes. */
  get bindGroup(): GPUBindGroup {
    this.#assertAlive('bindGroup');
    return this.#getShadingGroup().get(this.#getResources());
  }

  /** The entries for your own bind group layout: one, or three with `volumes`. */
  layoutEntries(first = 0, visibility = GPUShaderStage.FRAGMENT | GPUShaderStage.COMPUTE): GPUBindGroupLayoutEntry[] {
    return createLayoutEntries(createFogBindings(this.#features), visibility, first);
  }

  bindGroupEntries(first = 0): GPUBindGroupEntry[] {
    this.#assertAlive('bindGroupEntries');
    return this.#getResources().map((buffer, offset) => ({ binding: first + offset, resource: { buffer } }));
  }

  /** Frees the fog's GPU memory. First submit every encoder that references the fog. */
  destroy(): void {
    this.#isDestroyed = true;
    this.#resources.destroy();
  }

  #getResources(): GPUBuffer[] {
    return [this.#uniform.buffer, ...(this.#volumes?.bindGroupEntries() ?? []).map(({ resource }) => resource.buffer)];
  }

  #getShadingGroup(): CachedBindGroup {
    const visibility = GPUShaderStage.FRAGMENT | GPUShaderStage.COMPUTE;
    this.#shadingGroup ??= new CachedBindGroup(this.#device, createFogBindings(this.#features), visibility);
    return this.#shadingGroup;
  }

  #assertAlive(method: string): string {
    const call = `${CALL}.${method}`;
    if (this.#isDestroyed) throw new Error(`${call}: the VolumetricFog has been destroyed`);
    this.#clusters.set.assertAlive(call);
    return call;
  }
}
