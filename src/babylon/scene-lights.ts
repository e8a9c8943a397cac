import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { ChangeDetector } from '../common/change-detector.js';
import type { AreaShadow } from '../engine/area-shadows.js';
import type { LightWriters } from '../engine/field-writer.js';
import type { EngineOptions } from '../engine/options.js';
import { SceneLights } from '../engine/scene-lights.js';
import { compileCulling, type IdRange } from '../lights/light-clusters.js';
import { FEATURES } from './base/layout.js';
import {
  captureLight,
  isRect,
  type PunctualLight,
  RAW_STRIDE,
  type ReadSettings,
  readLight,
  readRectLight,
} from './base/read-light.js';
import { observeWrites } from './base/writes.js';
import { BabylonEffects, type UpdatePhase } from './effects/scene-effects.js';
import type { LightRegistry } from './light-registry.js';
import { Receivers } from './receivers.js';
import type { ShaderRequirements } from './shader-requirements.js';
import { resetSnapshot } from './snapshots.js';
import { getCurrentView, Views } from './views.js';

/** The state of a container that outlives a device. */
export interface ContainerState {
  registry: LightRegistry;
  requirements: ShaderRequirements;
  options: EngineOptions;
  /** The area lights that have a shadow. */
  areaShadows: Map<Light, AreaShadow>;
  getRangeLimit(): number;
  getBulkGenerator(): ShadowGenerator;
  /** Called before the lights are read for a view. */
  beforeRead(): void;
}

/** A container's lights on one device. After a device loss, a new instance restores everything but the bulk lights. */
export class BabylonLights extends SceneLights<Light, PunctualLight> {
  readonly effects: BabylonEffects;
  readonly views: Views;
  readonly receivers: Receivers;
  /** The last frame that drew meshes into a render target. */
  targetFrameId = Number.NEGATIVE_INFINITY;
  readonly #scene: Scene;
  readonly #state: ContainerState;
  readonly #settings: ReadSettings = { rangeLimit: 0, hasPhysicalCones: false, hasUnboundedFalloff: false, cutoff: 0 };
  readonly #settingsDetector = new ChangeDetector();
  #hasLightmaps = false;
  #compilation: Promise<void> | undefined;
  #isCompiled = false;
  /** Detects a change to anything that a snapshot has recorded. */
  readonly #snapshotDetector = new ChangeDetector();

  constructor(scene: Scene, device: GPUDevice, state: ContainerState, cutoff: number) {
    observeWrites(scene.getEngine() as WebGPUEngine);
    super(device, { falloff: 'squared', cutoff }, RAW_STRIDE);
    this.set.allowWideCones();
    this.views = new Views(scene, this.set, () => this.#readForView());
    this.effects = new BabylonEffects(scene, this.set, this.#settings, state, (action) =>
      this.views.runWhenIdle(action),
    );
    this.receivers = new Receivers(this.set, state.registry);
    this.#scene = scene;
    this.#state = state;
  }

  override get requiredFeatures(): number {
    return super.requiredFeatures | (this.set.ambient.some(Boolean) ? FEATURES.ambient : 0);
  }

  /** A light with a lightmap mode needs its shadow evaluated at every pixel, as a shadow catcher does. */
  override get unculledIds(): IdRange {
    return this.#hasLightmaps && !this.effects.isReadOutsideView ? this.effects.ids : super.unculledIds;
  }

  /** Whether the next frame will have every effect and compile nothing. Also starts any outstanding work. */
  isReady(): boolean {
    const markCompiled = (): void => {
      this.#isCompiled = true;
    };
    // If compilation fails, as on a lost device, the next frame compiles again and reports the error.
    this.#compilation ??= compileCulling(this.set).then(markCompiled, markCompiled);
    // The scene may have gained casters, as it has just been loaded.
    this.effects.needsWarmUp = true;
    return (
      this.effects.isReady(this.#state.registry.classified.withEffects, this.#state.areaShadows.size > 0) &&
      this.#isCompiled
    );
  }

  /** Updates the effects for a frame whose lights require `featureFlags`. */
  prepare(featureFlags: number, phase: UpdatePhase): void {
    const { effects, views } = this;
    const scene = this.#scene;
    const engine = scene.getEngine() as WebGPUEngine;
    const { registry, requirements, areaShadows } = this.#state;
    const { withEffects, extended } = registry.classified;
    const hasEffects = effects.needsUpdate || withEffects.length + areaShadows.size > 0;
    if (phase !== 'draw') {
      requirements.update();
      this.receivers.freeUnusedUniforms(scene.meshes.length);
      // Unsubmitted draws must read the atlases before they change. A snapshot needs the same passes in every frame.
      if (hasEffects && (views.isBeingRead || engine.snapshotRendering)) engine.flushFramebuffer();
    }
    this.#hasLightmaps = !!(featureFlags & FEATURES.lightmaps);
    if (hasEffects) {
      this.#updateSettings();
      if (areaShadows.size > 0) {
        this.receivers.update();
        this.readExtendedLights(extended);
      }
      const currentView = phase === 'frame' ? undefined : getCurrentView(scene);
      // A snapshot's passes cannot be interrupted to draw the shadows that a render target needs.
      const skipsViewCulling = engine.snapshotRendering && scene.getFrameId() - this.targetFrameId <= 1;
      effects.update(withEffects, views.getRecentCameras().concat(currentView ?? []), phase, skipsViewCulling);
    }
    if (engine.snapshotRendering && phase === 'frame' && this.#isSnapshotStale()) resetSnapshot(engine);
  }

  override destroy(): void {
    this.views.runWhenIdle(() => {
      this.receivers.destroy();
      this.views.destroy();
      super.destroy();
    });
  }

  protected captureLight(values: Float64Array, offset: number, light: PunctualLight): number {
    return captureLight(values, offset, light);
  }

  protected readBasicLight(fields: LightWriters, id: number, light: PunctualLight): boolean {
    return readLight(fields, id, light, this.#settings);
  }

  protected getAreaShadow(light: Light): AreaShadow {
    return light.shadowEnabled && this.#scene.shadowsEnabled && (this.#state.areaShadows.get(light) ?? false);
  }

  protected readExtendedLight(fields: LightWriters, id: number, light: Light): void {
    if (isRect(light)) readRectLight(fields, id, light, this.#settings);
    else readLight(fields, id, light as PunctualLight, this.#settings);
    this.receivers.writeMasks(fields, id, light);
  }

  /** Runs for each view, because an application may change lights between two passes of a frame. */
  #readForView(): IdRange {
    this.#state.beforeRead();
    this.#updateSettings();
    this.receivers.update();
    this.readLights(this.#state.registry.classified);
    this.effects.readLights((fields, id, light) => this.receivers.writeMasks(fields, id, light));
    this.readFogIntensities(this.#state.registry.classified);
    return this.unculledIds;
  }

  #updateSettings(): void {
    const settings = this.#settings;
    const { requirements } = this.#state;
    settings.hasPhysicalCones = requirements.hasPhysicalCones;
    settings.hasUnboundedFalloff = requirements.hasUnboundedFalloff;
    settings.cutoff = this.set.cutoff;
    this.set.isLeftHanded = !this.#scene.useRightHandedSystem;
    settings.rangeLimit = this.#state.getRangeLimit();
    const detector = this.#settingsDetector;
    detector.add(requirements.flags);
    detector.add(settings.cutoff);
    detector.add(settings.rangeLimit);
    if (detector.end()) this.invalidateLights();
    this.effects.hasCatchers = requirements.hasCatchers;
  }

  #isSnapshotStale(): boolean {
    const detector = this.#snapshotDetector;
    this.receivers.update();
    detector.add(this.receivers.bufferVersion);
    detector.add(this.#state.requirements.flags);
    if (this.effects.isAllocated) {
      const { tables, cookies, shadows } = this.effects.core;
      for (const resource of [tables.buffer, cookies.texture, shadows.texture]) detector.addIdentity(resource);
    }
    return detector.end();
  }
}
