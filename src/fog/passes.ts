import compositeCode from '../../shaders/fog/composite.wgsl?linked';
import traceCode from '../../shaders/fog/trace.wgsl?linked';
import { createShadingBindings } from '../culling/layout.js';
import { getBindGroupLayouts } from '../culling/pipelines.js';
import { getSharedBindings } from '../effects/bind-group-cache.js';
import type { LightEffects } from '../effects/light-effects.js';
import { LABEL } from '../gpu/device.js';
import { type Bindings, declareBindings } from '../gpu/layout.js';
import type { ResourceTracker } from '../gpu/resource-tracker.js';
import type { Falloff } from '../lights/falloff.js';
import type { LightClusters } from '../lights/light-clusters.js';
import { DEFAULT_HOST } from '../lights/shading.js';
import { CachedBindGroup } from './bind-group.js';
import { WORKGROUP_SIDE } from './layout.js';
import { createFogBindings, createFogHostFunctions, type FogFeatures, type FogHost, UNFILTERED } from './shading.js';

/** The bind group indices of the trace pass. The composite pass has only the first two. */
export const GROUPS = { clusters: 0, textures: 1, fog: 2, effects: 3 };

const FAR_FORMAT = 'rgba32uint';
const NEAR_FORMAT = 'rgba16float';

/** color = radiance + color * transmittance. Alpha is unchanged. */
const APPLY_FOG: GPUBlendState = {
  color: { srcFactor: 'one', dstFactor: 'src-alpha' },
  alpha: { srcFactor: 'zero', dstFactor: 'one' },
};

/** Everything that a `FogPasses` compiles in. */
export interface FogVariant extends FogFeatures {
  /** Without their code, the fog of other lights is a quarter faster. */
  hasAreaLights: boolean;
  depthSampleCount: number;
  colorSampleCount: number;
  colorFormat: GPUTextureFormat;
  /** If false, the target receives the radiance and transmittance themselves. */
  blends: boolean;
}

export interface FogInputs {
  clusters: GPUBindGroup;
  effects: GPUBindGroup | undefined;
  /** In the order of `createFogBindings`. */
  fogResources: (GPUBuffer | GPUTexture)[];
  depthTexture: GPUTexture;
  colorTexture: GPUTexture;
  resolutionScale: number;
}

/** Returns the lights' library for the trace pass. */
export function createLightCode(
  variant: FogVariant,
  clusters: LightClusters,
  effects?: LightEffects,
  falloff?: Falloff,
): string {
  return clusters.wgsl({
    group: GROUPS.clusters,
    falloff,
    areaLights: variant.hasAreaLights,
    subgroups: clusters.set.device.features.has('subgroups'),
    effects: effects?.wgsl({ group: GROUPS.effects }),
  });
}

/** Returns a texture of at least `width` x `height`: `current`, unless that is too small or over four times too large. */
function fitTexture(
  device: GPUDevice,
  resources: ResourceTracker,
  current: GPUTexture | undefined,
  { width, height, format }: { width: number; height: number; format: GPUTextureFormat },
): GPUTexture {
  if (
    current &&
    current.width >= width &&
    current.height >= height &&
    current.width * current.height <= 4 * width * height
  )
    return current;
  if (current) resources.retire(current);
  const usage = GPUTextureUsage.STORAGE_BINDING | GPUTextureUsage.TEXTURE_BINDING;
  return resources.track(device.createTexture({ label: `${LABEL}: fog`, size: [width, height], format, usage }));
}

/** The pipelines and bind groups of one variant. */
class FogProgram {
  readonly traceTextures: CachedBindGroup;
  readonly compositeTextures: CachedBindGroup;
  readonly fog: CachedBindGroup;
  readonly trace: GPUComputePipeline;
  readonly composite: GPURenderPipeline;

  /** `lightCode` is the lights' library, with the clusters' and the effects' bindings in `GROUPS`. */
  constructor(device: GPUDevice, variant: FogVariant, lightCode: string, host: FogHost) {
    const { depthSampleCount, colorSampleCount, colorFormat, blends, hasEffects } = variant;
    const multisampled = depthSampleCount > 1;
    const depthType = multisampled ? 'texture_multisampled_2d<f32>' : 'texture_2d<f32>';
    const depthBinding: Bindings = { clusteredFogDepth: [depthType, { texture: { ...UNFILTERED, multisampled } }] };
    const declareOutput = (format: GPUTextureFormat): Bindings[string] => [
      `texture_storage_2d<${format}, write>`,
      { storageTexture: { format } },
    ];
    const fogBindings = createFogBindings(variant);
    this.fog = new CachedBindGroup(device, fogBindings, GPUShaderStage.COMPUTE);
    this.traceTextures = new CachedBindGroup(
      device,
      {
        ...depthBinding,
        clusteredFogFarOutput: declareOutput(FAR_FORMAT),
        clusteredFogNearOutput: declareOutput(NEAR_FORMAT),
      },
      GPUShaderStage.COMPUTE,
    );
    this.compositeTextures = new CachedBindGroup(
      device,
      {
        ...depthBinding,
        clusteredFogFar: ['texture_2d<u32>', { texture: { sampleType: 'uint' } }],
        clusteredFogNear: ['texture_2d<f32>', { texture: UNFILTERED }],
        clusteredFogSettings: fogBindings.clusteredFogSettings,
      },
      GPUShaderStage.FRAGMENT,
    );

    const label = `${LABEL}: fog`;
    const createModule = (textures: CachedBindGroup, code: string): GPUShaderModule => {
      const constant = `const CLUSTERED_FOG_SAMPLE_COUNT = ${depthSampleCount}u;\n`;
      return device.createShaderModule({
        label,
        code: code + constant + declareBindings(textures.bindings, GROUPS.textures, 0),
      });
    };
    const createLayout = (...layouts: GPUBindGroupLayout[]): GPUPipelineLayout =>
      device.createPipelineLayout({ label, bindGroupLayouts: [getBindGroupLayouts(device).shading, ...layouts] });
    const fogCode = declareBindings(fogBindings, GROUPS.fog, 0) + createFogHostFunctions(variant, host);
    this.trace = device.createComputePipeline({
      label,
      layout: createLayout(
        this.traceTextures.layout,
        this.fog.layout,
        ...(hasEffects ? [getSharedBindings(device).layout] : []),
      ),
      compute: { module: createModule(this.traceTextures, lightCode + fogCode + traceCode) },
    });
    const clusterCode = declareBindings(createShadingBindings('clustered'), GROUPS.clusters, 0) + DEFAULT_HOST;
    const module = createModule(this.compositeTextures, clusterCode + compositeCode);
    // Compatibility mode has no per-sample shading.
    const isPerSample = colorSampleCount > 1 && device.features.has('core-features-and-limits');
    this.composite = device.createRenderPipeline({
      label,
      layout: createLayout(this.compositeTextures.layout),
      vertex: { module },
      fragment: {
        module,
        entryPoint: isPerSample ? 'compositeSample' : 'compositePixel',
        targets: [{ format: colorFormat, blend: blends ? APPLY_FOG : undefined }],
      },
      multisample: { count: colorSampleCount },
    });
  }
}

/** Records the trace pass and the composite pass, and owns the reduced-resolution textures between them. */
export class FogPasses {
  readonly #device: GPUDevice;
  readonly #resources: ResourceTracker;
  readonly #createLightCode: (variant: FogVariant) => string;
  readonly #host: FogHost;
  readonly #programs = new Map<string, FogProgram>();
  #textures: GPUTexture[] = [];

  constructor(
    device: GPUDevice,
    resources: ResourceTracker,
    createLightCode: (variant: FogVariant) => string,
    host: FogHost,
  ) {
    this.#device = device;
    this.#resources = resources;
    this.#createLightCode = createLightCode;
    this.#host = host;
  }

  encode(encoder: GPUCommandEncoder, variant: FogVariant, inputs: FogInputs): void {
    const key = Object.values(variant).join();
    const program =
      this.#programs.get(key) ?? new FogProgram(this.#device, variant, this.#createLightCode(variant), this.#host);
    this.#programs.set(key, program);
    const { depthTexture, colorTexture, fogResources, resolutionScale } = inputs;
    const [width, height] = [depthTexture.width, depthTexture.height].map((size) => Math.ceil(size * resolutionScale));
    this.#textures = ([FAR_FORMAT, NEAR_FORMAT] as const).map((format, index) =>
      fitTexture(this.#device, this.#resources, this.#textures[index], { width, height, format }),
    );
    const textures = [depthTexture, ...this.#textures];

    const trace = encoder.beginComputePass({ label: `${LABEL}: fog` });
    trace.setPipeline(program.trace);
    trace.setBindGroup(GROUPS.clusters, inputs.clusters);
    trace.setBindGroup(GROUPS.textures, program.traceTextures.get(textures));
    trace.setBindGroup(GROUPS.fog, program.fog.get(fogResources));
    if (inputs.effects) trace.setBindGroup(GROUPS.effects, inputs.effects);
    trace.dispatchWorkgroups(Math.ceil(width / WORKGROUP_SIDE), Math.ceil(height / WORKGROUP_SIDE));
    trace.end();

    const view = colorTexture.createView({ format: variant.colorFormat, mipLevelCount: 1 });
    const composite = encoder.beginRenderPass({
      label: `${LABEL}: fog`,
      colorAttachments: [{ view, loadOp: variant.blends ? 'load' : 'clear', storeOp: 'store' }],
    });
    composite.setPipeline(program.composite);
    composite.setBindGroup(GROUPS.clusters, inputs.clusters);
    composite.setBindGroup(GROUPS.textures, program.compositeTextures.get([...textures, fogResources[0]]));
    composite.draw(3);
    composite.end();
  }
}
