import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import { Constants } from '@babylonjs/core/Engines/constants.js';
import { ShaderStore } from '@babylonjs/core/Engines/shaderStore.js';
import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import type { Effect } from '@babylonjs/core/Materials/effect.js';
import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js';
import { PostProcess } from '@babylonjs/core/PostProcesses/postProcess.js';
import readerFunctions from '../../../shaders/babylon/reader.wgsl?linked';
import { throwInvalidArgument } from '../../common/errors.js';
import { createNameValidator } from '../../common/name-validator.js';
import { createShadingBindings } from '../../culling/layout.js';
import { EFFECT_BINDINGS } from '../../effects/bindings.js';
import { EFFECT_FEATURES } from '../../engine/features.js';
import { ENGINE_FOG_OPTIONS, EngineFog, type EngineFogOptions, type FogFrame } from '../../fog/engine-fog.js';
import { type FogVariant, GROUPS } from '../../fog/passes.js';
import { defineFogSettings, type FogSettings } from '../../fog/settings.js';
import { declareBindings } from '../../gpu/layout.js';
import type { LightClusters } from '../../lights/light-clusters.js';
import { FEATURES } from '../base/layout.js';
import { endPassAndGetEncoder, getCurrentDepthTexture } from '../base/raw-passes.js';
import { getGpuTexture } from '../base/resources.js';
import type { ClusteredLightContainer } from '../container.js';
import { checkContainer, createReaderLibrary } from '../reader-library.js';
import type { Library } from '../shading/slot-code.js';
import { createSlotFunctions, usesSubgroups } from '../shading/slot-library.js';
import { getCurrentView } from '../views.js';
import { readSun, sumAmbientLights } from './environment.js';

export interface FogPostProcessOptions extends EngineFogOptions {
  /** The `Light.FALLOFF_…` of lights whose `falloffType` is the default. Default: physical, as in a `PBRMaterial`. */
  falloffType?: number;
}

const CALL = 'VolumetricFogPostProcess';
const checkOptionNames = createNameValidator({ ...ENGINE_FOG_OPTIONS, falloffType: 'falloff' });

const HOST = {
  intensity: 'select(clusteredFogIntensity(id), 0.0, clusteredIsMeshOnly(id))',
  cookie: 'clusteredSampleProjection(light, position)',
};

/** Unless a later post-process does the image processing, materials write colors with a gamma of 2.2. */
const APPLY_SHADER = `varying vUV: vec2f;
var textureSampler: texture_2d<f32>;
var fogTexture: texture_2d<f32>;
uniform gamma: f32;
uniform hasFog: f32;
@fragment fn main(input: FragmentInputs) -> FragmentOutputs {
  let color = textureLoad(textureSampler, vec2u(input.vUV * vec2f(textureDimensions(textureSampler))), 0);
  let fog = textureLoad(fogTexture, vec2u(input.vUV * vec2f(textureDimensions(fogTexture))), 0);
  let fogged = pow(max(color.rgb, vec3f(1e-12)), vec3f(uniforms.gamma)) * fog.a + fog.rgb;
  let encoded = pow(max(fogged, vec3f(1e-24)), vec3f(1.0 / uniforms.gamma));
  let opacity = 1.0 - (1.0 - color.a) * fog.a;
  fragmentOutputs.color = select(color, vec4f(encoded, opacity), uniforms.hasFog != 0.0);
}`;

function createLightCode(library: Library, { hasEffects, hasAreaLights }: FogVariant, device: GPUDevice): string {
  const features = FEATURES.subgroups | (hasEffects ? EFFECT_FEATURES : 0) | (hasAreaLights ? FEATURES.areas : 0);
  return [
    usesSubgroups({ ...library, features }, device) ? 'enable subgroups;' : '',
    declareBindings(createShadingBindings('clustered'), GROUPS.clusters, 0),
    // The slot functions name a texture's sampler as Babylon.js does.
    hasEffects ? declareBindings(EFFECT_BINDINGS, GROUPS.effects, 0).replace(/(\w+)_sampler/g, '$1Sampler') : '',
    createSlotFunctions({ ...library, features }, device),
    readerFunctions,
  ].join('\n');
}

export interface VolumetricFogPostProcess extends FogSettings {}

/** Adds the fog of a container's lights to a camera. It becomes the camera's first post-process. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: `defineFogSettings` defines the interface's properties
export class VolumetricFogPostProcess extends PostProcess {
  readonly #container: ClusteredLightContainer;
  readonly #library: Library;
  readonly #fog: EngineFog;
  readonly #target: RenderTargetTexture;
  /** From the end of the camera's draws until the post-process is applied. */
  #frame: Omit<FogFrame, 'output'> | undefined;

  constructor(name: string, container: ClusteredLightContainer, camera: Camera, options: FogPostProcessOptions = {}) {
    checkContainer(CALL, container);
    const scene = container.getScene();
    if (!camera?.attachPostProcess || camera.getScene() !== scene)
      throwInvalidArgument(CALL, 'camera', camera, "expected a Camera of the container's scene");
    checkOptionNames(CALL, 'options', options);
    const library = createReaderLibrary(CALL, 0, options.falloffType);
    // The settings are validated before the camera is changed.
    const settings = {} as FogSettings;
    defineFogSettings(CALL, settings, options);
    const fog = new EngineFog(CALL, settings, options, HOST, (variant, { clusters }) =>
      createLightCode(library, variant, clusters.set.device),
    );
    ShaderStore.ShadersStoreWGSL.clusteredFogFragmentShader = APPLY_SHADER;
    const type = Constants.TEXTURETYPE_HALF_FLOAT;
    super(name, 'clusteredFog', {
      camera,
      uniforms: ['gamma', 'hasFog'],
      samplers: ['fogTexture'],
      textureType: type,
      shaderLanguage: ShaderLanguage.WGSL,
    });
    Object.defineProperties(this, Object.getOwnPropertyDescriptors(settings));
    this.doNotSerialize = true;
    this.#container = container;
    this.#library = library;
    this.#fog = fog;
    this.#target = new RenderTargetTexture(name, 1, scene, { type, generateDepthBuffer: false });
    camera.detachPostProcess(this);
    camera.attachPostProcess(this, 0);

    const isActive = (): boolean =>
      (scene.activeCamera?.rigParent ?? scene.activeCamera) === camera &&
      container.isEnabled() &&
      !container.isDisposed();
    const observers = [
      scene.onBeforeDrawPhaseObservable.add(() => {
        if (isActive()) container.prepareForLibrary(library).readsFogIntensity = true;
      }),
      scene.onAfterDrawPhaseObservable.add(() => {
        this.#frame = isActive() ? this.#readFrame() : undefined;
      }),
    ];
    this.onApplyObservable.add((effect) => this.#encodeFog(effect));
    this.onDisposeObservable.addOnce(() => {
      for (const observer of observers) observer.remove();
      this.#target.dispose();
      scene.getEngine().onEndFrameObservable.addOnce(() => fog.free());
    });
  }

  override getClassName(): string {
    return CALL;
  }

  /** Reuses the clusters that the camera's draws have read. */
  #readFrame(): Omit<FogFrame, 'output'> | undefined {
    const scene = this.#container.getScene();
    const engine = scene.getEngine() as WebGPUEngine;
    const [view, depthTexture] = [getCurrentView(scene), getCurrentDepthTexture(engine)];
    if (!view || !depthTexture) return undefined;
    const { views, effects } = this.#container.prepareForLibrary(this.#library);
    views.cull();
    return {
      clusters: views.lastClusters as LightClusters,
      view,
      effects: effects.isAllocated ? effects.core : undefined,
      depthTexture,
      isDepthReversed: engine.useReverseDepthBuffer,
      isFlipped: true,
      sun: readSun(scene),
      ambient: sumAmbientLights(scene),
    };
  }

  #encodeFog(effect: Effect): void {
    const [frame, target] = [this.#frame, this.#target];
    const scene = this.#container.getScene();
    if (frame) {
      const { width, height } = frame.depthTexture;
      if (target.getRenderWidth() !== width || target.getRenderHeight() !== height) target.resize({ width, height });
      const output = getGpuTexture(target.getInternalTexture()) as GPUTexture;
      this.#fog.encode(endPassAndGetEncoder(scene.getEngine() as WebGPUEngine), { ...frame, output });
    }
    effect.setTexture('fogTexture', target);
    effect.setFloat('gamma', scene.imageProcessingConfiguration.applyByPostProcess ? 1 : 2.2);
    effect.setFloat('hasFog', Number(!!frame));
  }
}
