import { type ClusterView, isDrawable } from '../culling/view.js';
import type { LightEffects } from '../effects/light-effects.js';
import { CameraFrustum } from '../effects/shadows/camera-frustum.js';
import type { ShadowSettings } from '../effects/shadows/shadow.js';
import { type IdRange, NO_IDS } from '../lights/light-clusters.js';
import type { LightSet } from '../lights/light-set.js';
import { type AreaShadow, AreaShadows } from './area-shadows.js';
import type { CasterFilter } from './casters/caster-filter.js';
import type { CasterSource, CasterTracker } from './casters/caster-tracker.js';
import type { ShadowPass } from './casters/shadow-pass.js';
import { EffectLights, type EffectSource } from './effect-lights.js';
import { EFFECT_FEATURES, FEATURES } from './features.js';
import type { LightWriters } from './field-writer.js';
import type { ObjectLights } from './object-lights.js';
import { ObjectShadow, ObjectShadows } from './object-shadows.js';
import { clampToDeviceLimits, type EngineEffectsOptions, getPrecompiledFeatures } from './options.js';
import { warmUpCookies, warmUpShadows } from './warm-up.js';

/** Atlases that no light uses are freed after this delay, so that a flashing or replaced light reallocates nothing. */
const FREE_DELAY_MS = 1000;

/** One update of the effects, for the render that is about to read them. */
export interface EffectsUpdate<Light, Mesh> {
  /** The cameras whose visible shadows are drawn. */
  views: ClusterView[];
  /** Draws the shadows that no view sees, too. */
  skipsViewCulling?: boolean;
  /** Whether unsubmitted draws read the atlases, whose tiles then must not move. */
  isBeingRead: boolean;
  /** Skips `traverseCasters`, and uses the casters as the last update found them. */
  reusesCasters?: boolean;
  /** Whether a light that is absent from this update keeps its shadow for a later one. Default: none does. */
  isSuspended?(light: Light): boolean;
  /** Sets `filter` to the casters of the bulk lights' and area lights' shadows. Called only if there are any. */
  selectBulkCasters(filter: CasterFilter): void;
  /** Calls `tracker.visit` for each caster of the scene. */
  traverseCasters(tracker: CasterTracker<Mesh>): void;
  drawShadows(pass: ShadowPass<Mesh>): void;
}

/** A scene's shadows, cookies and IES profiles. GPU memory is allocated on first use, and freed when unused. */
export abstract class SceneEffects<Light, Texture, Mesh> {
  /** Whether some material reads shadows where their light does not reach, as a shadow catcher does. */
  hasCatchers = false;
  /** Whether some shader reads the lights at points outside the view. */
  isReadOutsideView = false;
  /** Whether the application has received `core`, which must then never be freed. */
  isExposed = false;
  /** Whether the next update compiles the pipelines that `precompile` requests, for the scene's current casters. */
  needsWarmUp = true;
  /** The shadow views drawn since the adapter last reset this to 0. It counts against `shadowBudget`. */
  shadowViewCount = 0;
  /** The lights of the last update. */
  lights: Light[] = [];
  protected abstract readonly lightSource: EffectSource<Light, Texture>;
  protected abstract readonly casterSource: CasterSource<Mesh>;
  /** Overrides the core's defaults for the shadows of bulk lights and area lights. */
  protected readonly bulkShadowSettings: Partial<ShadowSettings> = {};
  readonly #set: LightSet;
  readonly #areaShadows = new AreaShadows();
  readonly #bulkCasterFilter: CasterFilter = { layers: 0, meshes: undefined };
  readonly #options: EngineEffectsOptions;
  readonly #runWhenIdle: (action: () => void) => void;
  #allocation: { lights: EffectLights<Light, Texture>; shadows: ObjectShadows<Mesh> } | undefined;
  #freeTimer: ReturnType<typeof setTimeout> | undefined;

  /** `runWhenIdle` runs its argument as soon as no unsubmitted draw reads the atlases. */
  constructor(set: LightSet, options: EngineEffectsOptions, runWhenIdle: (action: () => void) => void) {
    this.#set = set;
    this.#options = options;
    this.#runWhenIdle = runWhenIdle;
  }

  get isAllocated(): boolean {
    return !!this.#allocation;
  }

  /** Whether `updateLights` has work to do even if no light object has effects. */
  get needsUpdate(): boolean {
    return this.isAllocated || this.#warmUpFeatures !== 0;
  }

  /** The feature flags that the bulk lights' effects and the option `precompile` require. */
  get requiredFeatures(): number {
    const flags = getPrecompiledFeatures(this.#options);
    if (!this.isExposed) return flags;
    const { cookie, profile, shadow } = this.core.counts;
    return flags | (cookie && FEATURES.cookies) | (profile && FEATURES.profiles) | (shadow && FEATURES.shadows);
  }

  /** Reading it allocates the atlases. */
  get core(): LightEffects {
    return this.effectLights.core;
  }

  /** The range that contains the ids of all lights with effects. */
  get ids(): IdRange {
    return this.#allocation?.lights.ids ?? NO_IDS;
  }

  /** The ids in which catchers look for shadows. */
  get unculledIds(): IdRange {
    return this.hasCatchers ? this.ids : NO_IDS;
  }

  /** Returns `core` for the application to give effects to its bulk lights. */
  exposeCore(): LightEffects {
    this.isExposed = true;
    return this.core;
  }

  /** Gives each of `extendedLights` the shadow that `getShadow` returns for its index. */
  updateAreaShadows(extendedLights: ObjectLights, getShadow: (index: number) => AreaShadow): void {
    const hadShadows = this.#areaShadows.count > 0;
    this.#areaShadows.update(extendedLights, getShadow, () => this.core);
    if (hadShadows && this.#areaShadows.count === 0) this.#startFreeTimer();
  }

  /** Calls `callback` for each light of the last update. */
  forEachLight(callback: (fields: LightWriters, id: number, light: Light) => void): void {
    for (const light of this.lights) callback(this.effectLights.fields, this.effectLights.getId(light), light);
  }

  /** Whether an update with `view` would draw a shadow face that the last update took to be out of view. */
  hasMissingShadows(view: ClusterView): boolean {
    const shadows = this.#allocation?.lights.core.shadows;
    if (!shadows || this.shadowViewCount >= this.#budget) return false;
    return shadows.hasUnplannedShadow || shadows.atlas.hasMissingFaces(new CameraFrustum(view));
  }

  /** Copies the cookies and profiles whose textures have been written since the update that had `lights`. */
  updateTextures(lights: Light[] = this.lights): void {
    this.#allocation?.lights.updateTextures(lights);
  }

  freeIfUnused(): void {
    this.#runWhenIdle(() => {
      const isPinned =
        this.isExposed || this.#areaShadows.count > 0 || getPrecompiledFeatures(this.#options) & EFFECT_FEATURES;
      if (this.#allocation?.lights.isUnused && !isPinned) this.free();
    });
  }

  /** Frees the atlases. The next update that needs them allocates them again. */
  free(): void {
    this.#allocation?.shadows.destroy();
    this.#allocation?.lights.destroy();
    this.#allocation = undefined;
    this.#areaShadows.clear();
    this.lights = [];
    clearTimeout(this.#freeTimer);
  }

  destroy(): void {
    this.free();
  }

  protected get effectLights(): EffectLights<Light, Texture> {
    return this.#allocate().lights;
  }

  /** Makes `lights` the lights with effects, and draws the shadows that the update's views lack. */
  protected updateLights(lights: Light[], update: EffectsUpdate<Light, Mesh>): void {
    const { core } = this;
    this.effectLights.update(lights, update.isSuspended, update.isBeingRead);
    this.lights = [...lights];
    const warmUpFeatures = update.isBeingRead ? 0 : this.#warmUpFeatures;
    if (warmUpFeatures) this.needsWarmUp = false;
    if (warmUpFeatures & FEATURES.cookies) warmUpCookies(this.#set, core);
    if (warmUpFeatures & FEATURES.shadows && core.counts.shadow === 0)
      warmUpShadows(this.#set, core, () => this.#drawShadows(update));
    else this.shadowViewCount += this.#drawShadows(update);
  }

  /** Returns the number of views drawn. */
  #drawShadows(update: EffectsUpdate<Light, Mesh>): number {
    const { isBeingRead: pinsTiles, skipsViewCulling = false } = update;
    for (const { settings } of this.core.shadows.atlas.shadows.values()) {
      if (settings.isFromEngine) continue;
      update.selectBulkCasters(this.#bulkCasterFilter);
      break;
    }
    const pass = this.#allocate().shadows.update({
      views: update.views.filter(isDrawable),
      limits: {
        budget: this.#budget,
        usedBudget: this.shadowViewCount,
        pinsTiles,
        skipsViewCulling: skipsViewCulling || this.isReadOutsideView,
      },
      traverse: update.traverseCasters,
      reusesCasters: !!update.reusesCasters,
    });
    if (pass) update.drawShadows(pass);
    return pass?.plan.faces.length ?? 0;
  }

  get #warmUpFeatures(): number {
    return this.needsWarmUp ? getPrecompiledFeatures(this.#options) & (FEATURES.cookies | FEATURES.shadows) : 0;
  }

  #startFreeTimer(): void {
    clearTimeout(this.#freeTimer);
    this.#freeTimer = setTimeout(freeIfAlive, FREE_DELAY_MS, new WeakRef(this));
  }

  get #budget(): number {
    return this.#options.shadowBudget ?? Number.POSITIVE_INFINITY;
  }

  #allocate(): { lights: EffectLights<Light, Texture>; shadows: ObjectShadows<Mesh> } {
    if (this.#allocation) return this.#allocation;
    const set = this.#set;
    const options = clampToDeviceLimits(this.#options, set.device);
    const lights = new EffectLights(set, options, this.lightSource, () => this.#startFreeTimer());
    lights.core.adapter = {
      createShadowSettings: createSettingsFactory(this.#bulkCasterFilter, this.bulkShadowSettings),
    };
    this.#allocation = { lights, shadows: new ObjectShadows(set, lights.core.shadows, this.casterSource) };
    return this.#allocation;
  }
}

/** The set references the result, which therefore must not capture the scene's `SceneEffects`. */
function createSettingsFactory(casterFilter: CasterFilter, settings: Partial<ShadowSettings>): () => ObjectShadow {
  return () => Object.assign(new ObjectShadow(casterFilter), settings);
}

/** The reference is weak so that a pending timer does not keep a discarded scene alive. */
function freeIfAlive(effects: WeakRef<{ freeIfUnused(): void }>): void {
  effects.deref()?.freeIfUnused();
}
