import { type Falloff, forEachLight, type LightClusters } from 'webgpu-clustered-lights';
import { VolumetricFog } from 'webgpu-clustered-lights/fog';
import { MESH_LAYOUT } from '../../scenes/forward.js';
import type { Size } from '../../scenes/gpu.js';
import { createBindGroup, uploadBuffer } from '../../scenes/gpu.js';
import ggx from '../../scenes/shaders/ggx.wgsl?raw';
import type { DemoScene } from './demo-scene.js';
import decalsCode from './shaders/decals.wgsl?raw';
import frameCode from './shaders/frame.wgsl?raw';
import lightSpritesCode from './shaders/light-sprites.wgsl?raw';
import postCode from './shaders/post.wgsl?raw';
import surfacesCode from './shaders/surfaces.wgsl?raw';

export const DISPLAY_MODES = ['picture', 'heat map', 'slices'] as const;
/** Procedural materials. The indices must match the `MATERIAL_*` constants in frame.wgsl. */
export const MATERIAL_PRESETS = ['stone', 'city', 'office'] as const;
/** The light count at and above which the heat map is red. */
export const HEAT_MAP_MAX_LIGHTS = 32;

export interface FrameParams extends Size {
  view: Float32Array;
  projection: Float32Array;
  timeSeconds: number;
  exposure: number;
  materialPreset: (typeof MATERIAL_PRESETS)[number];
  haze: number;
  display: (typeof DISPLAY_MODES)[number];
  falloff: Falloff;
  clusters: LightClusters;
  demoScene: DemoScene;
}

const HDR_FORMAT = 'rgba16float';
const MSAA_SAMPLE_COUNT = 4;
const BLOOM_LEVELS = 6;
const FOG_ANISOTROPY = 0.3;
/** The projection has no far plane, so without a limit the fog would hide the sky. */
const FOG_DISTANCE = 200;
const SKY_COLOR = [0.006, 0.009, 0.02];
const ADDITIVE_BLEND = {
  color: { srcFactor: 'one', dstFactor: 'one' },
  alpha: { srcFactor: 'zero', dstFactor: 'one' },
} as const;
/** Reversed Z: depth clears to 0 and nearer fragments have greater depth. */
const DEPTH_STATE = { format: 'depth32float', depthCompare: 'greater', depthWriteEnabled: true } as const;

type BindingResources = (GPUBindingResource | undefined)[];

/** Forward shading into an HDR target with MSAA, then haze, bloom and tone mapping. */
export class Renderer {
  readonly #device: GPUDevice;
  readonly #format: GPUTextureFormat;
  readonly #uniformBuffer: GPUBuffer;
  readonly #sampler: GPUSampler;
  readonly #pipelines = new Map<string, GPURenderPipeline>();
  readonly #renderTargets = new Map<string, GPUTexture>();
  #fog: { clusters: LightClusters; falloff: Falloff; volumetric: VolumetricFog } | undefined;

  constructor(device: GPUDevice, format: GPUTextureFormat) {
    this.#device = device;
    this.#format = format;
    this.#uniformBuffer = uploadBuffer(device, new Float32Array(40), GPUBufferUsage.UNIFORM);
    this.#sampler = device.createSampler({ magFilter: 'linear', minFilter: 'linear' });
  }

  /** Recreates the render targets if `width` or `height` has changed. */
  resize({ width, height }: Size): void {
    const depth = this.#renderTargets.get('depth');
    if (depth?.width === width && depth.height === height) return;
    const replaceTarget = (name: string, downsampleShift: number, descriptor?: Partial<GPUTextureDescriptor>): void => {
      const size = [width, height].map((extent) => Math.max(extent >> downsampleShift, 1));
      const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING;
      this.#renderTargets.get(name)?.destroy();
      this.#renderTargets.set(name, this.#device.createTexture({ size, format: HDR_FORMAT, usage, ...descriptor }));
    };
    replaceTarget('depth', 0, { format: DEPTH_STATE.format, sampleCount: MSAA_SAMPLE_COUNT });
    replaceTarget('multisampled', 0, { sampleCount: MSAA_SAMPLE_COUNT });
    for (let level = 0; level <= BLOOM_LEVELS; level++) replaceTarget(`level ${level}`, level);
  }

  draw(encoder: GPUCommandEncoder, output: GPUTexture, frame: FrameParams): void {
    const { view, projection, width, height, timeSeconds, exposure, haze, display } = frame;
    const scalars = [
      width,
      height,
      timeSeconds,
      exposure,
      MATERIAL_PRESETS.indexOf(frame.materialPreset),
      DISPLAY_MODES.indexOf(display),
    ];
    this.#device.queue.writeBuffer(this.#uniformBuffer, 0, new Float32Array([...view, ...projection, ...scalars]));
    this.#drawScene(encoder, frame);

    const uniforms = { buffer: this.#uniformBuffer };
    const getLevelView = (index: number): GPUTextureView => this.#createTargetView(`level ${index}`);
    const beginFullScreenPass = (
      target: GPUTextureView,
      pipeline: GPURenderPipeline,
      resources: BindingResources,
      loadOp: GPULoadOp = 'clear',
    ) => {
      const pass = encoder.beginRenderPass({ colorAttachments: [{ view: target, loadOp, storeOp: 'store' }] });
      this.#setPipelineAndResources(pass, pipeline, resources);
      return pass;
    };
    const drawAndEndPass = (pass: GPURenderPassEncoder): void => {
      pass.draw(3);
      pass.end();
    };
    const getPostPipeline = (entryPoint: string, target: GPUColorTargetState): GPURenderPipeline =>
      this.#getPipeline(entryPoint, () => frame.clusters.wgsl({ group: 1 }) + frameCode + postCode, {
        entryPoint,
        target,
      });

    if (haze > 0 && display === 'picture') this.#drawFog(encoder, frame);
    for (let index = 1; index <= BLOOM_LEVELS; index++) {
      drawAndEndPass(
        beginFullScreenPass(getLevelView(index), getPostPipeline('downsampleBloom', { format: HDR_FORMAT }), [
          undefined,
          getLevelView(index - 1),
          this.#sampler,
        ]),
      );
    }
    for (let index = BLOOM_LEVELS; index > 1; index--) {
      drawAndEndPass(
        beginFullScreenPass(
          getLevelView(index - 1),
          getPostPipeline('upsampleBloom', { format: HDR_FORMAT, blend: ADDITIVE_BLEND }),
          [undefined, getLevelView(index), this.#sampler],
          'load',
        ),
      );
    }
    const compositeResources = [uniforms, getLevelView(0), this.#sampler, getLevelView(1)];
    drawAndEndPass(
      beginFullScreenPass(
        output.createView(),
        getPostPipeline('compositeFrame', { format: this.#format }),
        compositeResources,
      ),
    );
  }

  #drawFog(encoder: GPUCommandEncoder, { clusters, falloff, haze, demoScene: { effects } }: FrameParams): void {
    if (this.#fog?.clusters !== clusters || this.#fog.falloff !== falloff) {
      this.#fog?.volumetric.destroy();
      const options = { effects, falloff, anisotropy: FOG_ANISOTROPY, maxDistance: FOG_DISTANCE };
      this.#fog = { clusters, falloff, volumetric: new VolumetricFog(this.#device, clusters, options) };
    }
    const [colorTexture, depthTexture] = ['level 0', 'depth'].map(
      (name) => this.#renderTargets.get(name) as GPUTexture,
    );
    this.#fog.volumetric.density = haze;
    this.#fog.volumetric.encode(encoder, { colorTexture, depthTexture });
  }

  #drawScene(encoder: GPUCommandEncoder, frame: FrameParams): void {
    const pass = encoder.beginRenderPass({
      colorAttachments: [
        {
          view: this.#createTargetView('multisampled'),
          resolveTarget: this.#createTargetView('level 0'),
          clearValue: [...SKY_COLOR.map((channel) => channel / frame.exposure), 1],
          loadOp: 'clear',
          storeOp: 'discard',
        },
      ],
      depthStencilAttachment: {
        view: this.#createTargetView('depth'),
        depthClearValue: 0,
        depthLoadOp: 'clear',
        depthStoreOp: 'store',
      },
    });
    const { mesh, spriteBuffer, effects, decals } = frame.demoScene;
    const pixelStepsCode = effects ? 'clusteredSetPixelSteps(dpdx(in.position), dpdy(in.position));' : '';
    const multisample = { count: MSAA_SAMPLE_COUNT };
    const loopBody = 'color += evaluateBrdf(surface, light.direction) * light.illuminance;';
    const createCode = (): string =>
      this.#getShaderPrelude(frame) +
      ggx +
      (decals ? decals.wgsl({ group: 2 }) + decalsCode : '') +
      surfacesCode
        .replace('FOR_EACH_LIGHT', forEachLight('in.position', loopBody, { normal: 'surface.normal' }))
        .replace('SKY_COLOR', `vec3f(${SKY_COLOR})`)
        .replace('HEAT_MAP_MAX_LIGHTS', `${HEAT_MAP_MAX_LIGHTS}`)
        .replace('APPLY_DECALS', decals ? 'applyDecals(in.position, &albedo, &emissive);' : '')
        .replace('SET_PIXEL_STEPS', pixelStepsCode);
    const surfacePipeline = this.#getPipeline(`surfaces ${this.#getVariantKey(frame)}`, createCode, {
      target: { format: HDR_FORMAT },
      buffers: MESH_LAYOUT,
      descriptor: { multisample, depthStencil: DEPTH_STATE, primitive: { cullMode: 'back' } },
    });
    this.#setPipelineAndResources(pass, surfacePipeline, [{ buffer: this.#uniformBuffer }]);
    this.#bindLights(pass, surfacePipeline, frame);
    if (decals) this.#setBindGroup(pass, surfacePipeline, 2, decals.bindGroupEntries());
    mesh.draw(pass);

    if (spriteBuffer && frame.display === 'picture') {
      const attributes = [0, 1].map((shaderLocation) => ({
        shaderLocation,
        offset: 16 * shaderLocation,
        format: 'float32x4' as const,
      }));
      const spritePipeline = this.#getPipeline('light sprites', () => frameCode + lightSpritesCode, {
        target: { format: HDR_FORMAT, blend: ADDITIVE_BLEND },
        buffers: [{ arrayStride: 32, stepMode: 'instance', attributes }],
        descriptor: {
          multisample,
          depthStencil: { ...DEPTH_STATE, depthWriteEnabled: false },
          primitive: { topology: 'triangle-strip' },
        },
      });
      this.#setPipelineAndResources(pass, spritePipeline, [{ buffer: this.#uniformBuffer }]);
      pass.setVertexBuffer(0, spriteBuffer);
      // Draw at most 131,072 sprites; more would obscure the scene.
      pass.draw(4, Math.min(spriteBuffer.size / 32, 131_072));
    }
    pass.end();
  }

  #getVariantKey({ falloff, demoScene }: FrameParams): string {
    return `${falloff} ${!!demoScene.effects} ${!!demoScene.decals}`;
  }

  #getShaderPrelude({ clusters, falloff, demoScene: { effects } }: FrameParams): string {
    const subgroups = this.#device.features.has('subgroups');
    return (
      clusters.wgsl({ group: 1, falloff, subgroups, effects: effects?.wgsl({ group: 1, binding: 2 }) }) + frameCode
    );
  }

  #bindLights(pass: GPURenderPassEncoder, pipeline: GPURenderPipeline, { clusters, demoScene }: FrameParams): void {
    this.#setBindGroup(pass, pipeline, 1, [
      ...clusters.bindGroupEntries(),
      ...(demoScene.effects?.bindGroupEntries(2) ?? []),
    ]);
  }

  #setBindGroup(
    pass: GPURenderPassEncoder,
    pipeline: GPURenderPipeline,
    group: number,
    entries: GPUBindGroupEntry[],
  ): void {
    pass.setBindGroup(group, this.#device.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }));
  }

  #createTargetView(name: string): GPUTextureView {
    return (this.#renderTargets.get(name) as GPUTexture).createView();
  }

  #setPipelineAndResources(pass: GPURenderPassEncoder, pipeline: GPURenderPipeline, resources: BindingResources): void {
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, createBindGroup(this.#device, pipeline.getBindGroupLayout(0), resources));
  }

  /**
   * Returns the pipeline cached under `key`, compiling it on first use. Without `state.buffers`, the vertex stage emits
   * a full-screen triangle.
   */
  #getPipeline(
    key: string,
    createCode: () => string,
    state: {
      target: GPUColorTargetState;
      entryPoint?: string;
      buffers?: GPUVertexBufferLayout[];
      descriptor?: Partial<GPURenderPipelineDescriptor>;
    },
  ): GPURenderPipeline {
    let pipeline = this.#pipelines.get(key);
    if (!pipeline) {
      const { target, entryPoint, buffers, descriptor } = state;
      const module = this.#device.createShaderModule({ code: createCode() });
      const vertex = { module, buffers, entryPoint: buffers ? 'transformVertex' : 'emitFullScreenTriangle' };
      pipeline = this.#device.createRenderPipeline({
        ...descriptor,
        layout: 'auto',
        vertex,
        fragment: { module, entryPoint, targets: [target] },
      });
      this.#pipelines.set(key, pipeline);
    }
    return pipeline;
  }
}
