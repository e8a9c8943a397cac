import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import { EngineStore } from '@babylonjs/core/Engines/engineStore.js';
import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import { ClusteredLightContainer as BabylonContainer } from '@babylonjs/core/Lights/Clustered/clusteredLightContainer.js';
import { Light } from '@babylonjs/core/Lights/light.js';
import type { RectAreaLight } from '@babylonjs/core/Lights/rectAreaLight.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { SubMesh } from '@babylonjs/core/Meshes/subMesh.js';
import { Logger } from '@babylonjs/core/Misc/logger.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { formatValue, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import type { LightEffects } from '../effects/light-effects.js';
import { checkEffectsForType, readShadowOptions } from '../effects/options.js';
import type { ShadowOptions } from '../effects/types.js';
import { FeatureTracker } from '../engine/features.js';
import { checkEngineOptions, ENGINE_OPTIONS, type EngineOptions, getPrecompiledFeatures } from '../engine/options.js';
import { LIGHT_TYPES } from '../lights/fields.js';
import type { LightClusters } from '../lights/light-clusters.js';
import { checkCutoff, type LightSet } from '../lights/light-set.js';
import { checkScene } from './base/api-check.js';
import { areLightsBeingDefined, getDevice, registerLightType, SlotLight } from './base/internals.js';
import { FEATURES, SHADOW_FEATURES } from './base/layout.js';
import { isRect } from './base/read-light.js';
import { getTargetPassObservable } from './base/render-targets.js';
import { observeWrites } from './base/writes.js';
import { bindSlot } from './bind-slot.js';
import { classifyLight, getRequiredFeatures, isClusterable, type UnclusteredLight } from './classify.js';
import { createBulkGenerator } from './effects/bulk-generator.js';
import { updateGraphShadows } from './effects/frame-graph.js';
import type { UpdatePhase } from './effects/scene-effects.js';
import { isInContainer, LightRegistry } from './light-registry.js';
import { BabylonLights, type ContainerState } from './scene-lights.js';
import { getSavedSettings, registerContainerParser, serializeLights } from './serialization.js';
import { ShaderRequirements } from './shader-requirements.js';
import { findSlot, patchShaders } from './shading/shaders.js';
import { type Library, markSlot } from './shading/slot-code.js';
import { recompileMaterials, updateSlotOrder } from './slot-order.js';
import { observeSnapshots } from './snapshots.js';
import { getCurrentView } from './views.js';

/** Differs from every built-in type id, so that Babylon.js's clustering code ignores this container. */
const TYPE_ID = 1005;

/**
 * Babylon.js's default `maxRange`, which this container treats as unlimited. Applying the value would dim a light
 * without a range in a `StandardMaterial` by 6% at 1,000 units, where an unclustered light is not dimmed.
 */
const DEFAULT_MAX_RANGE = 16383;

export type ContainerOptions = EngineOptions;

const checkOptionNames = createNameValidator(ENGINE_OPTIONS);

/** Clustered lights for `WebGPUEngine`. On other engines, the constructor returns Babylon.js's built-in container. */
export class ClusteredLightContainer extends SlotLight {
  static {
    registerLightType(TYPE_ID, (name, scene) => new ClusteredLightContainer(name, [], scene));
    registerContainerParser(TYPE_ID, (container) => (container as ClusteredLightContainer).#registry);
  }

  /** These three settings exist only for compatibility with Babylon.js's container, and have no effect. */
  horizontalTiles = 64;
  verticalTiles = 64;
  depthSlices = 16;
  readonly isSupported: boolean = true;

  readonly #registry = new LightRegistry(this);
  readonly #state: ContainerState = {
    registry: this.#registry,
    requirements: new ShaderRequirements(this.getScene()),
    options: {},
    areaShadows: new Map(),
    getBulkGenerator: () => this.bulkShadowGenerator,
    getRangeLimit: () => (this.#maxRange === DEFAULT_MAX_RANGE ? Number.POSITIVE_INFINITY : this.#maxRange),
    beforeRead: () => this.#prepareView('draw'),
  };
  readonly #features = new FeatureTracker();
  /** The feature flags that the lights required at the last classification. */
  #requiredFlags = 0;
  #maxRange = DEFAULT_MAX_RANGE;
  #cutoff = 0;
  #sceneLights: BabylonLights | undefined;
  #bulkGenerator: ShadowGenerator | undefined;
  #hasBulkLights = false;
  #hasPrepared = false;
  /** The arguments of the last `prepareLightSpecificDefines` call, which `getShadowGenerator` consumes. */
  #pendingSlot: { defines: Record<string, unknown>; index: number; flags: number } | undefined;

  /** Whether `light` can be clustered. An unsupported light may still be added; Babylon.js shades it unclustered. */
  static IsLightSupported(light: Light): boolean {
    return light.getEngine().isWebGPU ? isClusterable(light) : BabylonContainer.IsLightSupported(light);
  }

  // biome-ignore lint/correctness/noUnreachableSuper: on other engines, this class is not instantiated
  constructor(name: string, lights: Light[] = [], scene?: Scene, options: ContainerOptions = {}) {
    checkOptionNames('ClusteredLightContainer', 'options', options);
    checkEngineOptions('ClusteredLightContainer', options);
    const hostScene = scene ?? EngineStore.LastCreatedScene;
    if (!hostScene) throwInvalidArgument('ClusteredLightContainer', 'scene', scene, 'expected a Scene');
    if (!hostScene.getEngine().isWebGPU) {
      // biome-ignore lint/correctness/noConstructorReturn: the two classes have the same interface
      return new BabylonContainer(name, lights, hostScene) as unknown as ClusteredLightContainer;
    }
    checkScene(hostScene);
    observeWrites(hostScene.getEngine() as WebGPUEngine);
    // `lights` may be `scene.lights`, to which `super` adds the container.
    const initialLights = [...lights];
    super(name, hostScene);
    patchShaders(hostScene.getEngine());
    this.#cutoff = options.cutoff ?? 0;
    Object.assign(this.#state.options, options);
    this.#observeScene();
    for (const light of initialLights) this.addLight(light);
    this.#classifyLights(true);
  }

  get lights(): readonly Light[] {
    return this.#registry.lights;
  }

  /** The upper limit on every clustered light's range, as in Babylon.js's container. The default means no limit. */
  get maxRange(): number {
    return this.#maxRange;
  }

  set maxRange(range: number) {
    if (!(typeof range === 'number' && range >= 0))
      throwInvalidArgument('ClusteredLightContainer', 'maxRange', range, 'expected a distance of 0 or more');
    this.#maxRange = range;
  }

  get cutoff(): number {
    return this.#sceneLights?.set.cutoff ?? this.#cutoff;
  }

  set cutoff(illuminance: number) {
    this.#cutoff = checkCutoff('ClusteredLightContainer', illuminance);
    if (this.#sceneLights) this.#sceneLights.set.cutoff = illuminance;
  }

  /** Returns the lights that Babylon.js shades unclustered, in one material slot each, with the reason for each. */
  getUnclusteredLights(): UnclusteredLight[] {
    return this.lights.flatMap((light) => {
      const lightClass = classifyLight(light);
      return typeof lightClass === 'string' ? [] : { light, ...lightClass };
    });
  }

  /**
   * Returns the container's `LightSet`, for bulk lights that have no `Light` object. Bulk lights use Babylon.js's glTF
   * falloff in every material. Do not modify the ids that belong to the container's `Light` objects. After a device
   * loss, this returns a new, empty set.
   */
  getLightSet(): LightSet {
    if (this.isDisposed()) throw new Error('ClusteredLightContainer.getLightSet: the container has been disposed');
    this.#hasBulkLights = true;
    return this.#getSceneLights().set;
  }

  /**
   * Returns the `LightEffects` that gives shadows, cookies and IES profiles to the lights of `getLightSet`. The container
   * draws the shadows. After a device loss, this returns a new object.
   */
  getLightEffects(): LightEffects {
    this.getLightSet();
    return this.#getSceneLights().effects.exposeCore();
  }

  /**
   * Selects the casters of the bulk lights' and area lights' shadows, by its render list and its transparency settings.
   * While its render list is empty, every mesh of the scene casts.
   */
  get bulkShadowGenerator(): ShadowGenerator {
    this.#bulkGenerator ??= createBulkGenerator(this.getScene());
    return this.#bulkGenerator;
  }

  /** Gives `light` a shadow while it is clustered in this container, or removes it if `shadow` is false. */
  setAreaShadow(light: RectAreaLight, shadow: boolean | ShadowOptions): void {
    const call = 'ClusteredLightContainer.setAreaShadow';
    if (!(light instanceof Light && isRect(light) && this.#registry.has(light)))
      throwInvalidArgument(call, 'light', light?.name, 'expected a RectAreaLight of this container');
    if (shadow === false) {
      this.#state.areaShadows.delete(light);
      return;
    }
    readShadowOptions(call, shadow);
    checkEffectsForType(call, 0, LIGHT_TYPES.rect, { shadow });
    this.#state.areaShadows.set(light, shadow === true || { ...shadow });
  }

  /** @internal Returns the lights, whose culling from now on meets the requirements of `library`. */
  prepareForLibrary(library: Library): BabylonLights {
    const lights = this.#getSceneLights();
    if (this.#state.requirements.addSlot(library)) lights.views.invalidate();
    return lights;
  }

  /** @internal Culls for a shader that is not a material's, and has the WGSL of `library`. */
  cullForReader(
    call: string,
    camera: Camera,
    library: Library,
    outsideView: boolean,
  ): { lights: BabylonLights; viewBuffers: GPUBuffer[] } {
    if (this.isDisposed()) throw new Error(`${call}: the container has been disposed`);
    const lights = this.prepareForLibrary(library);
    if (outsideView && lights.enableOutsideView()) this.#hasPrepared = false;
    return { lights, viewBuffers: lights.views.cullForCamera(camera) };
  }

  /** Returns the number of shadow views drawn in the last frame. */
  getShadowViewCount(): number {
    return this.#sceneLights?.effects.shadowViewCount ?? 0;
  }

  /** The clusters of the last view that was drawn, for `readStats`. */
  get clusters(): LightClusters | undefined {
    return this.#sceneLights?.views.lastClusters;
  }

  /** Moves `light` from the scene to the container. While it uses an unsupported feature, it returns to the scene. */
  addLight(light: Light): void {
    const call = 'ClusteredLightContainer.addLight';
    if (!(light instanceof Light))
      throwInvalidArgument(
        call,
        'light',
        light,
        'expected a Light from the copy of Babylon.js that this package imports',
      );
    if (this.#registry.has(light)) return;
    if (isInContainer(light)) {
      // Warn and do not throw, because code written for Babylon.js's container may rely on that behavior.
      Logger.Warn(`${call}: light ${formatValue(light.name)} is in another container; call removeLight there first`);
      return;
    }
    if (light.getScene() !== this.getScene())
      throwInvalidArgument(
        call,
        'light',
        light.name,
        "expected a light in the container's scene, not in another scene",
      );
    if (!light.isDisposed()) this.#registry.add(light);
  }

  /** Moves `light` back to the scene. Returns its former index in `lights`, or -1 if it is not in the container. */
  removeLight(light: Light): number {
    return this.#registry.remove(light);
  }

  /** Also disposes the container's lights, as Babylon.js's container does. */
  override dispose(doNotRecurse?: boolean, disposeMaterialAndTextures?: boolean): void {
    if (this.isDisposed()) return;
    for (const light of this.#registry.lights.splice(0)) light.dispose(doNotRecurse, disposeMaterialAndTextures);
    this.#destroySceneLights();
    this.#bulkGenerator?.getLight().dispose();
    super.dispose(doNotRecurse, disposeMaterialAndTextures);
  }

  override serialize(): Record<string, unknown> {
    return { ...super.serialize(), ...getSavedSettings(this), ...serializeLights(this.#registry, this.getScene()) };
  }

  override clone(name: string, newParent?: Light['parent']): ClusteredLightContainer {
    return Object.assign(super.clone(name, newParent) as ClusteredLightContainer, getSavedSettings(this));
  }

  override getClassName(): string {
    return 'ClusteredLightContainer';
  }

  override getTypeID(): number {
    return TYPE_ID;
  }

  /** Returns 0, so a plugin that reads the slot's uniforms outside the light loop sees a black light. */
  override getScaledIntensity(): number {
    return 0;
  }

  prepareLightSpecificDefines(defines: Record<string, unknown>, index: number): void {
    if (this.#registry.hasChanged && !this.#hasPrepared) this.#classifyLights(false);
    const flags = this.#features.beginBuild(defines, this.#requiredFlags);
    markSlot(defines, index, flags & ~SHADOW_FEATURES);
    this.#state.requirements.invalidate();
    this.#pendingSlot = { defines, index, flags };
  }

  /**
   * The container has no generator. Babylon.js calls this directly after `prepareLightSpecificDefines`, and only for a
   * mesh that receives shadows, so the shadow feature flags are added to the defines here.
   */
  override getShadowGenerator(): null {
    const { defines, index = 0, flags = 0 } = this.#pendingSlot ?? {};
    if (defines && areLightsBeingDefined(defines)) markSlot(defines, index, flags);
    this.#pendingSlot = undefined;
    return null;
  }

  protected bindSlot(index: number, shader: object, subMesh: SubMesh | undefined): void {
    const slot = findSlot(shader, index);
    const lights = slot ? this.prepareForLibrary(slot) : this.#getSceneLights();
    bindSlot(this.getScene(), lights, index, slot, subMesh);
  }

  protected needsLtcTextures(): boolean {
    return !!((this.#requiredFlags | this.#features.builtFlags) & FEATURES.rects);
  }

  #observeScene(): void {
    const scene = this.getScene();
    let [frameId, notificationIndex] = [-1, 0];
    const observers = [
      // Notifies once before all passes of a frame, and again before each camera's, when Babylon.js draws its shadows.
      scene.onBeforeRenderTargetsRenderObservable.add(() => {
        notificationIndex = frameId === scene.getFrameId() ? notificationIndex + 1 : 0;
        frameId = scene.getFrameId();
        if (notificationIndex === 0) this.#classifyLights(true);
        const isReadBeforeCameras = scene.frameGraph || scene.customRenderTargets.length > 0;
        if ((notificationIndex === 1 || (notificationIndex === 0 && isReadBeforeCameras)) && this.isEnabled())
          this.#prepareLights('frame');
      }),
      getTargetPassObservable(scene).add(() => {
        if (!this.isEnabled()) return;
        this.#getSceneLights().targetFrameId = scene.getFrameId();
        this.#prepareView(this.getEngine().snapshotRendering ? 'draw' : 'target');
      }),
      scene.onBeforeDrawPhaseObservable.add(
        () => this.getEngine().snapshotRendering || this.#sceneLights?.effects.updateTextures(),
      ),
      // Cluster a deserialized container's lights before any material is compiled for them.
      scene.onDataLoadedObservable.add(() => this.#classifyLights(true)),
      this.getEngine().onContextLostObservable.add(() => this.#destroySceneLights()),
    ];
    const readyCheck = { isReady: () => !this.#classifyLights(true) && this.#getSceneLights().isReady() };
    scene.addIsReadyCheck(readyCheck);
    const stopObservingSnapshots = observeSnapshots(scene, () => this.#getSceneLights().views);
    this.onDisposeObservable.addOnce(() => {
      for (const observer of observers) observer.remove();
      scene.removeIsReadyCheck(readyCheck);
      stopObservingSnapshots();
    });
  }

  #prepareLights(phase: UpdatePhase): void {
    const lights = this.#getSceneLights();
    this.#hasPrepared = true;
    lights.prepare(this.#requiredFlags, phase);
  }

  /**
   * Updates the effects outside the start of a frame, if required: lights may be added mid-frame, and a render target
   * may use any camera or be drawn outside a frame.
   */
  #prepareView(phase: UpdatePhase): void {
    if (this.#hasPrepared && !this.#registry.hasChanged && !this.#hasMissingShadows()) return;
    this.#classifyLights(false);
    this.#prepareLights(phase);
  }

  /** Whether the current view contains a shadow that has not been drawn in this frame. */
  #hasMissingShadows(): boolean {
    const { effects } = this.#getSceneLights();
    const view = effects.isAllocated && getCurrentView(this.getScene());
    return !!view && effects.hasMissingShadows(view);
  }

  /** Reclassifies the lights and updates `#requiredFlags`. Returns whether the materials need recompiling. */
  #classifyLights(canMoveLights: boolean): boolean {
    const { lights, classified } = this.#registry;
    const { options, areaShadows } = this.#state;
    updateGraphShadows(this.getScene());
    this.#registry.classifyLights(canMoveLights);
    for (const light of areaShadows.keys()) if (!this.#registry.has(light)) areaShadows.delete(light);
    if (canMoveLights) updateSlotOrder(this);
    // Materials omit their specular term if no light has a specular color.
    const hasNoSpecular =
      !this.#hasBulkLights && lights.length > 0 && lights.every(({ specular }) => specular.equalsFloats(0, 0, 0));
    const hasGainedSpecular = this.specular.r === 0 && !hasNoSpecular;
    this.specular.setAll(hasNoSpecular ? 0 : 1);
    const precompiledFlags = getPrecompiledFeatures(options);
    this.#requiredFlags =
      getRequiredFeatures(classified) |
      (this.#hasBulkLights ? this.#getSceneLights().requiredFeatures : precompiledFlags) |
      // A generator may have any filter.
      (precompiledFlags & FEATURES.shadows ? SHADOW_FEATURES : 0) |
      (areaShadows.size > 0 ? FEATURES.shadows : 0) |
      ((options.subgroups ?? true) ? FEATURES.subgroups : 0);
    const needsRecompile = this.#features.update(this.#requiredFlags) || hasGainedSpecular;
    if (needsRecompile) recompileMaterials(this);
    return needsRecompile;
  }

  #getSceneLights(): BabylonLights {
    const device = getDevice(this.getEngine());
    if (this.#sceneLights?.set.device !== device) this.#destroySceneLights();
    this.#sceneLights ??= new BabylonLights(this.getScene(), device, this.#state, this.#cutoff);
    return this.#sceneLights;
  }

  #destroySceneLights(): void {
    this.#cutoff = this.cutoff;
    this.#sceneLights?.destroy();
    this.#sceneLights = undefined;
    this.#hasPrepared = false;
  }
}
