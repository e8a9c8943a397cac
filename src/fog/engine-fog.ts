/** The fog of the engine adapters. It writes radiance and transmittance to a texture, which the engine then applies. */
import { mat4d } from 'wgpu-matrix';
import { throwInvalidArgument } from '../common/errors.js';
import type { ClusterView } from '../culling/view.js';
import type { LightEffects } from '../effects/light-effects.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import type { LightClusters } from '../lights/light-clusters.js';
import { VolumeClusters } from '../volumes/volume-clusters.js';
import { VolumeSet } from '../volumes/volume-set.js';
import { FOG, MAX_SUN_CASCADES, WORDS_PER_CASCADE } from './layout.js';
import { FogPasses, type FogVariant } from './passes.js';
import { FOG_OPTIONS, type FogSettings } from './settings.js';
import type { FogHost } from './shading.js';
import { FogUniform } from './uniform.js';

export interface EngineFogOptions extends Partial<FogSettings> {
  /** Volumes that add their `fogDensity`, on the device of the scene's `LightSet`. */
  volumes?: VolumeSet;
}

export const ENGINE_FOG_OPTIONS = { ...FOG_OPTIONS, volumes: '' };

export interface SunCascade {
  /** A depth texture. If it has several layers, the cascade's index selects one. */
  texture: GPUTexture;
  /** Maps world space to the cascade's clip space. */
  viewProjection: ArrayLike<number>;
  /** The cascade's offset and size in the texture, as fractions. Default: the whole texture. */
  rectangle?: number[];
}

export interface Sun {
  /** Toward the sun, in world space. */
  direction: number[];
  illuminance: number[];
  /** Empty for a sun without a shadow. */
  cascades: SunCascade[];
  shadowStrength: number;
}

export interface FogFrame {
  clusters: LightClusters;
  /** The camera that `clusters` were culled for. */
  view: ClusterView;
  effects: LightEffects | undefined;
  depthTexture: GPUTexture;
  /** An `rgba16float` texture of the same size. */
  output: GPUTexture;
  /** These two apply to the sun's shadow map too. */
  isDepthReversed: boolean;
  isFlipped: boolean;
  /** If set, the stored depth is log(depth / near) / log(far / near). */
  logarithmicRange?: [near: number, far: number];
  sun: Sun | undefined;
  /** The illuminance of the engine's ambient lights. */
  ambient: number[];
}

interface Allocation {
  set: LightClusters['set'];
  resources: ResourceTracker;
  uniform: FogUniform;
  passes: FogPasses;
}

const { offsets } = FOG;

export class EngineFog {
  readonly #call: string;
  readonly #settings: FogSettings;
  readonly #volumeSet: VolumeSet | undefined;
  readonly #host: FogHost;
  readonly #createLightCode: (variant: FogVariant, frame: FogFrame) => string;
  #frame!: FogFrame;
  #volumes: VolumeClusters | undefined;
  #allocation: Allocation | undefined;

  constructor(
    call: string,
    settings: FogSettings,
    { volumes }: EngineFogOptions,
    host: FogHost,
    createLightCode: (variant: FogVariant, frame: FogFrame) => string,
  ) {
    if (volumes && !(volumes instanceof VolumeSet))
      throwInvalidArgument(call, 'volumes', volumes, 'expected a VolumeSet');
    this.#call = call;
    this.#settings = settings;
    this.#volumeSet = volumes;
    this.#host = host;
    this.#createLightCode = createLightCode;
  }

  encode(encoder: GPUCommandEncoder, frame: FogFrame): void {
    const { clusters, effects, depthTexture, output, sun } = frame;
    this.#frame = frame;
    const { uniform, passes } = this.#allocate(clusters.set);
    const volumes = this.#encodeVolumes(encoder, frame);
    const cascades = sun?.cascades.slice(0, MAX_SUN_CASCADES) ?? [];
    writeFrame(uniform, frame, cascades);
    uniform.upload(this.#settings, frame.isDepthReversed);
    const variant = {
      hasEffects: !!effects,
      hasVolumes: volumes.length > 0,
      hasAreaLights: clusters.set.streams.width.isInUse,
      sunCascadeCount: cascades.length,
      isSunArray: cascades[0]?.texture.depthOrArrayLayers > 1,
      depthSampleCount: depthTexture.sampleCount,
      colorSampleCount: 1,
      colorFormat: output.format,
      blends: false,
    };
    passes.encode(encoder, variant, {
      clusters: clusters.bindGroup,
      effects: effects?.bindGroup,
      fogResources: [uniform.buffer, ...volumes, ...cascades.map(({ texture }) => texture)],
      depthTexture,
      colorTexture: output,
      resolutionScale: this.#settings.resolutionScale,
    });
  }

  /** Frees the GPU memory. A later `encode` allocates it again. */
  free(): void {
    this.#allocation?.resources.destroy();
    this.#volumes?.destroy();
    this.#allocation = this.#volumes = undefined;
  }

  /** A scene gets a new set after it is disposed, or its device is lost. The old set has destroyed the old resources. */
  #allocate(set: Allocation['set']): Allocation {
    if (this.#allocation?.set === set) return this.#allocation;
    const resources = new ResourceTracker(set.timeline);
    const passes = new FogPasses(
      set.device,
      resources,
      (variant) => this.#createLightCode(variant, this.#frame),
      this.#host,
    );
    this.#allocation = { set, resources, passes, uniform: new FogUniform(set.device, resources) };
    return this.#allocation;
  }

  /** Culls the volumes, and returns their buffers. */
  #encodeVolumes(encoder: GPUCommandEncoder, { clusters, view }: FogFrame): GPUBuffer[] {
    if (!this.#volumeSet) return [];
    const { device } = clusters.set;
    if (this.#volumeSet.device !== device)
      throwInvalidArgument(
        this.#call,
        'volumes',
        this.#volumeSet,
        "expected a VolumeSet on the device of the scene's LightSet",
      );
    this.#volumes ??= new VolumeClusters(device, this.#volumeSet);
    this.#volumes.usesViewSpaceUnits = clusters.usesViewSpaceUnits;
    this.#volumes.encode(encoder, view);
    return this.#volumes.buffers;
  }
}

function writeFrame(uniform: FogUniform, frame: FogFrame, cascades: SunCascade[]): void {
  const { floats, words } = uniform;
  const { sun, isFlipped, logarithmicRange: [near, far] = [1, 1] } = frame;
  const view = Array.from(frame.view.view);
  uniform.engineAmbient = frame.ambient;
  words[offsets.isFlipped] = Number(isFlipped);
  floats[offsets.logarithmicNear] = near;
  floats[offsets.logarithmicOctaves] = Math.log2(far / near);
  floats.set(sun?.illuminance ?? [0, 0, 0], offsets.sunIlluminance);
  if (!sun) return;
  const direction = [0, 1, 2].map((row) =>
    sun.direction.reduce((sum, value, column) => sum + view[4 * column + row] * value, 0),
  );
  floats.set(
    direction.map((value) => value / Math.hypot(...direction) || 0),
    offsets.sunDirection,
  );
  floats[offsets.sunShadowStrength] = sun.shadowStrength;

  const clipToTexture = mat4d.scale(mat4d.translation([0.5, 0.5, 0]), [0.5, isFlipped ? 0.5 : -0.5, 1]);
  const viewToWorld = mat4d.inverse(view);
  for (const [index, { viewProjection, rectangle = [0, 0, 1, 1] }] of cascades.entries()) {
    const matrix = mat4d.multiply(clipToTexture, mat4d.multiply(Array.from(viewProjection), viewToWorld));
    const offset = offsets.sunCascades + index * WORDS_PER_CASCADE;
    floats.set(mat4d.transpose(matrix), offset);
    floats.set(rectangle, offset + 12);
  }
}
