import { requireEncoder, throwInvalidArgument } from '../common/errors.js';
import { getShadingVisibility } from '../culling/pipelines.js';
import { type ClusterView, isDrawable } from '../culling/view.js';
import { createLayoutEntries } from '../gpu/layout.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import { type BindingOptions, checkBindingOptions, declareBindingsAt } from '../gpu/wgsl.js';
import { LightSet } from '../lights/light-set.js';
import { BindGroupCache, type EffectBindGroup, getSharedBindings } from './bind-group-cache.js';
import { EFFECT_BINDINGS } from './bindings.js';
import { CookieAtlas } from './cookies/atlas.js';
import type { CookieImage, CookieOptions } from './cookies/image.js';
import { EffectHandles } from './handles.js';
import type { IesProfile } from './ies/read-ies.js';
import type { ProfileOptions } from './ies/table.js';
import {
  checkEffectNames,
  checkEffectsForType,
  checkProfileNames,
  type ResolvedEffectOptions,
  readEffectOptions,
  readEncodeOptions,
  readShadowOptions,
} from './options.js';
import { createTintFunctions, DEFAULT_EFFECTS_HOST } from './shading.js';
import { MAX_SHADOWS } from './shadows/atlas.js';
import { SHADOW_FORMAT } from './shadows/depth-texture.js';
import { ShadowSettings } from './shadows/shadow.js';
import { type DrawShadowView, Shadows } from './shadows/shadows.js';
import type { ShadowView } from './shadows/view.js';
import { type EffectCounts, EffectStates } from './states.js';
import { Tables } from './storage/tables.js';
import type { Cookie, Effects, EncodeShadowsOptions, LightEffectsOptions, Profile } from './types.js';

/** Cookies, IES profiles and shadows for the lights of a `LightSet`. Lights with these effects stay clustered. */
export class LightEffects {
  /** The depth state for pipelines that draw shadow casters. Its slope-scaled bias prevents shadow acne. */
  readonly shadowDepthStencil: GPUDepthStencilState;
  /** @internal */
  readonly options: ResolvedEffectOptions;
  /** @internal */
  readonly cookies: CookieAtlas;
  /** @internal */
  readonly tables: Tables;
  /** @internal */
  readonly shadows: Shadows;
  /** @internal Set by the engine adapter that owns this object, and that draws its shadows. */
  adapter: { createShadowSettings(): ShadowSettings } | undefined;
  /** @internal */
  readonly lights: LightSet;
  readonly #resources: ResourceTracker;
  readonly #handles: EffectHandles;
  readonly #states: EffectStates;
  readonly #bindGroupCache: BindGroupCache;
  #destroyed = false;

  constructor(device: GPUDevice, lights: LightSet, options: LightEffectsOptions = {}) {
    const call = 'LightEffects';
    if (!(lights instanceof LightSet) || lights.device !== device)
      throwInvalidArgument(call, 'lights', lights, 'expected a LightSet created on the same device');
    lights.assertAlive(call);
    if (lights.observer)
      throwInvalidArgument(
        call,
        'lights',
        lights,
        'expected a LightSet without effects, but it already has a LightEffects',
      );
    this.options = readEffectOptions(call, options, device.limits.maxTextureDimension2D);
    const { cookieSize, atlasSize, softShadows } = this.options;
    this.lights = lights;
    this.#resources = new ResourceTracker(lights.timeline);
    this.cookies = new CookieAtlas(device, this.#resources, cookieSize);
    this.tables = new Tables(device, this.#resources);
    this.shadows = new Shadows(lights, this.#resources, this.tables, atlasSize, softShadows);
    this.#handles = new EffectHandles(this.cookies, this.tables);
    this.#states = new EffectStates(lights, this.#handles, this.shadows);
    this.#bindGroupCache = new BindGroupCache(device);
    const depthBiasSlopeScale = softShadows ? -3 : -2;
    this.shadowDepthStencil = {
      format: SHADOW_FORMAT,
      depthCompare: 'greater',
      depthWriteEnabled: true,
      depthBiasSlopeScale,
    };

    lights.observer = {
      beforeUpload: () => this.updateUpVectors(),
      beforeRemove: (firstId, count) => this.#states.clearRange(firstId, count),
      beforeEncode: () => {
        this.shadows.freeIfUnused();
        // An adapter cannot draw shadows before every encode. The light is unshadowed until the adapter's next update.
        if (this.adapter && this.shadows.hasUnplannedShadow) this.shadows.writeTable();
        else if (this.shadows.hasUnplannedShadow)
          throw new Error(
            'LightClusters.encode: a shadow was added since the last shadow pass; call LightEffects.encodeShadows first',
          );
      },
    };
  }

  /** The shadow atlas. The texture starts at 1 x 1, and is reallocated as shadows are added and removed. */
  get shadowTexture(): GPUTexture {
    this.updateUpVectors();
    return this.shadows.texture;
  }

  /** The GPU memory of the shadow atlas and the cookie atlas. */
  get atlasBytes(): number {
    const getBytes = ({ width, height, mipLevelCount, format }: GPUTexture): number =>
      // Each mip level has a quarter of the previous one's texels, so the levels are a geometric series.
      (width * height * (format === 'rgba16float' ? 8 : 4) * (4 - 4 ** (1 - mipLevelCount))) / 3;
    return getBytes(this.shadowTexture) + getBytes(this.cookies.texture);
  }

  get bindGroupLayout(): GPUBindGroupLayout {
    return getSharedBindings(this.lights.device).layout;
  }

  /** Read this property every frame: the bind group is recreated when an atlas or the table buffer is resized. */
  get bindGroup(): GPUBindGroup {
    return this.#getBindings().group;
  }

  /** Returns the five entries to merge into your own bind group layout, numbered from `first`. */
  layoutEntries(first = 0, visibility = getShadingVisibility(this.lights.device)): GPUBindGroupLayoutEntry[] {
    return createLayoutEntries(EFFECT_BINDINGS, visibility, first);
  }

  bindGroupEntries(first = 0): GPUBindGroupEntry[] {
    return this.#getBindings().resources.map((resource, offset) => ({ binding: first + offset, resource }));
  }

  /** Returns the WGSL to pass as the `effects` option of `LightClusters.wgsl`. */
  wgsl(options: BindingOptions): string {
    const call = 'LightEffects.wgsl';
    if (!options)
      throwInvalidArgument(call, 'options', options, 'expected a group or binding that the clusters do not use');
    checkBindingOptions(call, 'options', options);
    return (
      declareBindingsAt(call, this.lights.device, EFFECT_BINDINGS, options) + createTintFunctions(DEFAULT_EFFECTS_HOST)
    );
  }

  /** Copies `image` into the cookie atlas, resampled to a square of similar size. Lights can share a cookie. */
  addCookie(image: CookieImage, options: CookieOptions = {}): Cookie {
    const call = this.#assertAlive('addCookie');
    const cookie = { kind: 'cookie' } as const;
    this.#storeCookie(call, cookie, image, options);
    return cookie;
  }

  updateCookie(cookie: Cookie, image: CookieImage, options: CookieOptions = {}): void {
    const call = this.#assertAlive('updateCookie');
    this.#handles.requireTile(call, cookie);
    this.#storeCookie(call, cookie, image, options);
  }

  /** Frees `cookie`, and removes it from every light that uses it. */
  removeCookie(cookie: Cookie): void {
    const call = this.#assertAlive('removeCookie');
    const hasTileMoved = this.#handles.removeCookie(call, cookie);
    this.#states.detachCookie(cookie);
    if (hasTileMoved) this.#states.updateCookieTiles();
  }

  addProfile(ies: IesProfile, options: ProfileOptions = {}): Profile {
    const call = this.#assertAlive('addProfile');
    checkProfileNames(call, 'options', options);
    return this.#handles.addProfile(call, ies, options);
  }

  /** Frees `profile`, and removes it from every light that uses it. */
  removeProfile(profile: Profile): void {
    this.#handles.removeProfile(this.#assertAlive('removeProfile'), profile);
    this.#states.detachProfile(profile);
  }

  /** Updates the given `effects` of light `id`. Removing the light also removes its effects. */
  set(id: number, effects: Effects): void {
    const call = this.#assertAlive('set');
    const { streams } = this.lights;
    if (!this.lights.has(id)) throwInvalidArgument(call, 'id', id, 'expected the id of an existing light');
    checkEffectNames(call, 'effects', effects);
    checkEffectsForType(call, id, streams.type.words[id], effects);
    const old = this.#states.get(id);
    const { cookie = old.cookie, profile = old.profile, shadow = old.shadow, roll = old.roll } = effects;
    const up = effects.up && Array.from(effects.up);
    if (cookie) this.#handles.requireTile(call, cookie);
    if (profile) this.#handles.requireProfile(call, profile);
    if (!Number.isFinite(roll)) throwInvalidArgument(call, 'roll', roll, 'expected a finite angle in radians');
    if (up && (up.length !== 3 || !up.every(Number.isFinite) || !up.some(Boolean)))
      throwInvalidArgument(call, 'up', effects.up, 'expected 3 finite numbers, not all zero');
    if (shadow && !old.shadow && this.shadows.atlas.shadows.size >= MAX_SHADOWS)
      throwInvalidArgument(call, 'the number of shadows', MAX_SHADOWS + 1, `expected at most ${MAX_SHADOWS}`);
    const settings =
      shadow instanceof ShadowSettings
        ? shadow
        : shadow
          ? Object.assign(this.adapter?.createShadowSettings() ?? new ShadowSettings(), readShadowOptions(call, shadow))
          : undefined;
    this.#states.reserveStreams(call, !!up);
    if (up) this.lights.update(id, { up });
    this.#states.set(id, { cookie, profile, shadow: settings, roll });
  }

  /**
   * Reports that casters changed within the sphere at `center`, or everywhere if `center` is omitted. For a moved
   * caster, report both its old and its new bounds. Lights whose id `lightFilter` rejects are not invalidated.
   */
  invalidateShadows(center?: ArrayLike<number>, radius = 0, lightFilter?: (id: number) => boolean): void {
    if (center && !(center.length === 3 && Number.isFinite(center[0] + center[1] + center[2]) && radius >= 0)) {
      throwInvalidArgument(
        'LightEffects.invalidateShadows',
        '[center, radius]',
        [center, radius],
        'expected a center of 3 finite numbers and a radius of at least 0',
      );
    }
    const { atlas } = this.shadows;
    const isAffected = lightFilter ?? (() => true);
    if (center) atlas.invalidateSphere([center[0], center[1], center[2]], radius, isAffected);
    else atlas.invalidate((_, id) => isAffected(id));
  }

  /**
   * Encodes and returns the shadow views that `cameras` need and that are missing or outdated in the atlas. Call once
   * per submit, before `LightClusters.encode`. `draw` draws the casters, with the viewport already set and cleared.
   */
  encodeShadows(
    encoder: GPUCommandEncoder,
    cameras: ClusterView | ClusterView[],
    draw?: DrawShadowView,
    options: EncodeShadowsOptions = {},
  ): ShadowView[] {
    const call = this.#assertNoAdapter('encodeShadows');
    requireEncoder(call, encoder);
    const { limits, origin } = readEncodeOptions(call, options);
    const activeCameras = [cameras].flat().filter((camera) => hasPixels(call, camera));
    this.updateUpVectors();
    return this.shadows.encode(encoder, activeCameras, limits, origin, draw);
  }

  /** Removes all effects from the lights and frees their memory. First submit every encoder that uses the effects. */
  destroy(): void {
    if (this.#destroyed) return;
    if (this.adapter) this.#assertNoAdapter('destroy');
    this.#destroyed = true;
    this.#states.clear();
    this.lights.observer = undefined;
    this.#resources.destroy();
  }

  /** @internal The number of lights with each effect. */
  get counts(): EffectCounts {
    return this.#states.counts;
  }

  /** @internal See `EffectStates.updateUpVectors`. */
  updateUpVectors(): void {
    this.#states.updateUpVectors();
  }

  /** Throws if this object or its light set is destroyed. Returns the qualified `method` name, for error messages. */
  #assertAlive(method: string): string {
    const call = `LightEffects.${method}`;
    if (this.#destroyed) throw new Error(`${call}: the LightEffects has been destroyed`);
    this.lights.assertAlive(call);
    return call;
  }

  #assertNoAdapter(method: string): string {
    const call = this.#assertAlive(method);
    if (this.adapter) throw new Error(`${call}: an engine adapter owns this LightEffects, and calls ${method} itself`);
    return call;
  }

  #storeCookie(call: string, cookie: Cookie, image: CookieImage, options: CookieOptions): void {
    const hasTileMoved = this.#handles.storeCookie(call, cookie, image, options);
    if (hasTileMoved) this.#states.updateCookieTiles();
  }

  #getBindings(): EffectBindGroup {
    this.#assertAlive('bindGroup');
    return this.#bindGroupCache.get(this.cookies.texture, this.tables.buffer, this.shadowTexture);
  }
}

/** Returns whether `camera` has a nonzero size. As in `LightClusters.encode`, its matrices are validated only if so. */
function hasPixels(call: string, camera: ClusterView): boolean {
  const { view, projection, width, height } = camera ?? {};
  if (!(width >= 0 && height >= 0))
    throwInvalidArgument(call, 'camera size', [width, height], 'expected a width and a height of at least 0');
  if (width === 0 || height === 0) return false;
  if (view?.length !== 16 || projection?.length !== 16 || !isDrawable(camera)) {
    throwInvalidArgument(
      call,
      'camera [view, projection]',
      [view, projection],
      'expected two invertible matrices of 16 finite numbers each',
    );
  }
  return true;
}
