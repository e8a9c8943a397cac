/** Reading a container's lights in a compute shader or a post-process. */
import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import type { ComputeShader } from '@babylonjs/core/Compute/computeShader.js';
import readerFunctions from '../../shaders/babylon/reader.wgsl?linked';
import { requireBoolean, requireInteger, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { EFFECT_FEATURES } from '../engine/features.js';
import { createReaderLoop, LOOP_FUNCTIONS } from '../engine/light-loops.js';
import { getDevice } from './base/internals.js';
import { FEATURES } from './base/layout.js';
import { wrapBuffer, wrapTexture } from './base/resources.js';
import { bindLibrary, forEachBinding } from './bind-slot.js';
import type { ClusteredLightContainer } from './container.js';
import { checkContainer, createReaderLibrary } from './reader-library.js';
import type { BabylonLights } from './scene-lights.js';
import type { Library } from './shading/slot-code.js';
import { createSlotFunctions, declareSlotBuffers, declareSlotTextures } from './shading/slot-library.js';

export interface LightReaderOptions {
  /** The `Light.FALLOFF_…` of lights whose `falloffType` is the default. Default: physical, as in a `PBRMaterial`. */
  falloffType?: number;
  /**
   * Whether a point outside the view gets its lights, by testing every light. If false, it may miss some. Default: true
   * in a compute shader, and false in a post-process.
   */
  outsideView?: boolean;
}

export interface ComputeLightReaderOptions extends LightReaderOptions {
  /** The bind group index, which the shader must not use otherwise. Default: 1. */
  group?: number;
}

const READER_OPTIONS = { falloffType: 'falloff', outsideView: '' };
const checkOptionNames = createNameValidator(READER_OPTIONS);
const checkComputeOptionNames = createNameValidator({ ...READER_OPTIONS, group: 'bindGroup' });
const checkLoopOptionNames = createNameValidator({ normal: '' });

/** The application compiles the shader once, so it has every feature that a light may gain. */
const READER_FEATURES = EFFECT_FEATURES | FEATURES.depths | FEATURES.areas;

abstract class LightReader {
  protected readonly container: ClusteredLightContainer;
  /** @internal */
  protected readonly library: Library;
  readonly #className: string;
  readonly #outsideView: boolean;

  constructor(
    className: string,
    container: ClusteredLightContainer,
    falloffType: number | undefined,
    outsideView: boolean,
  ) {
    checkContainer(className, container);
    this.container = container;
    this.library = createReaderLibrary(className, READER_FEATURES, falloffType);
    this.#className = className;
    this.#outsideView = requireBoolean(className, 'outsideView', outsideView);
  }

  /** The declarations to put at the start of the shader. */
  get wgsl(): string {
    const functions = createSlotFunctions(this.library, getDevice(this.container.getEngine()));
    return [...this.declareBindings(), functions, LOOP_FUNCTIONS, readerFunctions, ''].join('\n');
  }

  /**
   * Returns WGSL statements that run `body` for each `light` that reaches `position`, a `vec3f` expression in world
   * space. With `normal`, lights behind the surface are skipped, and shadows are biased for it.
   */
  forEachLight(position: string, body: string, options: { normal?: string } = {}): string {
    const call = `${this.#className}.forEachLight`;
    checkLoopOptionNames(call, 'options', options);
    const { normal = 'vec3f()' } = options;
    for (const [name, code] of Object.entries({ position, body, normal }))
      if (typeof code !== 'string') throwInvalidArgument(call, name, code, 'expected a string of WGSL code');
    const names = { position: 'clusteredPosition', normal: 'clusteredNormal', name: 'light' };
    const [start, end] = createReaderLoop(names, this.#outsideView);
    return `{
let clusteredPosition: vec3f = ${position};
let clusteredNormal: vec3f = ${normal};
${start}if (clusteredIsMeshOnly(light.id)) { continue; }
light.illuminance *= clusteredSampleProjection(light, clusteredPosition);
${body}${end}
}`;
  }

  /** @internal */
  protected declareBindings(): string[] {
    return [...declareSlotBuffers(this.library), ...declareSlotTextures(this.library)];
  }

  /** @internal Culls for `camera`, and returns the record and index buffers. */
  protected cull(camera: Camera | null): { lights: BabylonLights; viewBuffers: GPUBuffer[] } {
    const call = `${this.#className}.bind`;
    if (!camera?.getViewMatrix) throwInvalidArgument(call, 'camera', camera, 'expected a Camera');
    return this.container.cullForReader(call, camera, this.library, this.#outsideView);
  }
}

/** Lets a `ComputeShader` read the lights of a container. */
export class ComputeLightReader extends LightReader {
  /** The entries to add to the shader's `bindingsMapping`. */
  readonly bindingsMapping: Record<string, { group: number; binding: number }>;

  constructor(container: ClusteredLightContainer, options: ComputeLightReaderOptions = {}) {
    checkComputeOptionNames('ComputeLightReader', 'options', options);
    super('ComputeLightReader', container, options.falloffType, options.outsideView ?? true);
    const { maxBindGroups } = getDevice(container.getEngine()).limits;
    const group = requireInteger('ComputeLightReader', 'group', options.group ?? 1, 0, maxBindGroups - 1);
    // Babylon.js binds a texture's sampler at the preceding index, which is the order of the declarations.
    const names = super.declareBindings().map(getDeclaredName);
    this.bindingsMapping = Object.fromEntries(names.map((name, binding) => [name, { group, binding }]));
  }

  /** Culls the lights for `camera` and binds them. Call it before each `shader.dispatch`. */
  bind(shader: ComputeShader, camera = this.container.getScene().activeCamera): void {
    if (!shader?.setStorageBuffer)
      throwInvalidArgument('ComputeLightReader.bind', 'shader', shader, 'expected a ComputeShader');
    const { lights, viewBuffers } = this.cull(camera);
    const engine = this.container.getEngine();
    const { depths } = this.library.names;
    forEachBinding(lights, this.library, viewBuffers, {
      bindBuffer: (name, buffer) => shader.setStorageBuffer(name, wrapBuffer(buffer)),
      bindTexture: (name, texture) => shader.setTexture(name, wrapTexture(engine, texture) as never, name !== depths),
    });
    // In `fastMode`, a dispatch would otherwise ignore a replaced buffer.
    shader.triggerContextRebuild ||= shader.fastMode;
  }

  /** @internal */
  protected override declareBindings(): string[] {
    return super.declareBindings().map((declaration) => {
      const { group, binding } = this.bindingsMapping[getDeclaredName(declaration)];
      return `@group(${group}) @binding(${binding}) ${declaration}`;
    });
  }
}

/** Lets a WGSL `PostProcess`, or another fragment shader, read the lights of a container. */
export class PostProcessLightReader extends LightReader {
  constructor(container: ClusteredLightContainer, options: LightReaderOptions = {}) {
    checkOptionNames('PostProcessLightReader', 'options', options);
    super('PostProcessLightReader', container, options.falloffType, options.outsideView ?? false);
  }

  /** Culls the lights for `camera` and binds them for the next draw. Call it in the post-process's `onApplyObservable`. */
  bind(camera = this.container.getScene().activeCamera): void {
    const { lights, viewBuffers } = this.cull(camera);
    bindLibrary(this.container.getEngine(), lights, this.library, viewBuffers);
  }
}

function getDeclaredName(declaration: string): string {
  return (/(\w+):/.exec(declaration) as string[])[1];
}
