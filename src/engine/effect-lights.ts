import { ChangeDetector } from '../common/change-detector.js';
import type { CookieImage, CookieOptions } from '../effects/cookies/image.js';
import type { IesProfile } from '../effects/ies/read-ies.js';
import { LightEffects } from '../effects/light-effects.js';
import type { Cookie, LightEffectsOptions, Profile } from '../effects/types.js';
import type { IdRange } from '../lights/light-clusters.js';
import type { LightSet } from '../lights/light-set.js';
import { IdAllocator } from '../sets/id-allocator.js';
import type { LightWriters } from './field-writer.js';
import { ObjectLights } from './object-lights.js';
import { ObjectShadow } from './object-shadows.js';
import { type OnDispose, ResourceCache } from './resource-cache.js';

/** The number of unused cookies, and of unused profiles, that stay cached for blinking lights and flipbooks. */
const MAX_IDLE_TEXTURES = 32;

/** The adapter's accessors for its engine's lights with effects, and for their textures. */
export interface EffectSource<Light, Texture> {
  /** Writes `light` to `fields` at `id`, and its shadow settings to `shadow`. Returns whether `light` has a shadow. */
  readLight(fields: LightWriters, id: number, light: Light, shadow: ObjectShadow): boolean;
  getUpVector(light: Light): { x: number; y: number; z: number };
  getMap(light: Light): Texture | null;
  getIesMap(light: Light): Texture | null;
  /** Returns a number that changes with the content of `texture`, or NaN if changes cannot be observed. */
  getTextureVersion(texture: Texture): number;
  getCookieImage(map: Texture): [image: CookieImage, options: CookieOptions];
  createProfile(iesMap: Texture): IesProfile;
  onDispose: OnDispose<Light | Texture>;
}

interface Slot {
  /** The light's id, relative to `ObjectLights.firstId`. */
  index: number;
  /** Detects changes to the arguments of `LightEffects.set`. Its `version` is 0 until the first call. */
  detector: ChangeDetector;
  shadow: ObjectShadow;
}

/** The cookie or profile created from a texture, and the texture's version at the last copy. */
interface TextureEntry<Handle> {
  handle?: Handle;
  version?: number;
}

/**
 * An engine's lights that have a shadow, a map or an IES profile. Each light keeps its slot, and therefore its atlas
 * tiles, while it is in use.
 */
export class EffectLights<Light, Texture> {
  readonly core: LightEffects;
  readonly #source: EffectSource<Light, Texture>;
  readonly #objectLights: ObjectLights;
  readonly #indices = new IdAllocator();
  readonly #slots: ResourceCache<Light, Slot>;
  readonly #cookies: ResourceCache<Texture, TextureEntry<Cookie>>;
  readonly #profiles: ResourceCache<Texture, TextureEntry<Profile>>;

  /** `onUnused` is called when the last light is removed or disposed. */
  constructor(set: LightSet, options: LightEffectsOptions, source: EffectSource<Light, Texture>, onUnused: () => void) {
    const core = new LightEffects(set.device, set, options);
    const { onDispose } = source;
    this.core = core;
    this.#source = source;
    this.#objectLights = new ObjectLights(set);
    this.#slots = new ResourceCache<Light, Slot>({
      onDispose,
      create: () => this.#allocateSlot(),
      free: (slot) => this.#freeSlot(slot),
      onUnused,
    });
    this.#cookies = new ResourceCache<Texture, TextureEntry<Cookie>>({
      onDispose,
      create: () => ({}),
      free: ({ handle }) => handle && core.removeCookie(handle),
    });
    this.#profiles = new ResourceCache<Texture, TextureEntry<Profile>>({
      onDispose,
      create: () => ({}),
      free: ({ handle }) => handle && core.removeProfile(handle),
    });
  }

  /** The range that contains the ids of all these lights. */
  get ids(): IdRange {
    return { first: this.#objectLights.firstId, count: this.#indices.end };
  }

  get isUnused(): boolean {
    return this.#slots.isUnused;
  }

  /**
   * Makes `lights` the lights with effects. An absent light for which `isSuspended` returns true is disabled, but keeps
   * its shadow for a later render. `isBeingRead` means that unsubmitted draws read the cookies and profiles, so none
   * may be evicted.
   */
  update(lights: Light[], isSuspended: ((light: Light) => boolean) | undefined, isBeingRead: boolean): void {
    // `retain` frees the slots of removed lights first, so that new lights can reuse them.
    const slots = this.#slots.retain(lights, 0, isSuspended);
    this.#updateTextures(lights, isBeingRead);
    this.#objectLights.begin(this.#indices.end);
    const { firstId, fields } = this.#objectLights;
    for (let i = 0; i < slots.length; i++) this.#updateLight(firstId + slots[i].index, lights[i], slots[i]);
    for (const { index } of this.#slots.pinned) fields.enabled.setInteger(firstId + index, 0);
    this.core.updateUpVectors();
  }

  /** Copies the maps and IES maps that have changed since the last `update`. `lights` must be that update's list. */
  updateTextures(lights: Light[]): void {
    this.#updateTextures(lights, true);
  }

  /** The writers for the ids in `ids`. */
  get fields(): LightWriters {
    return this.#objectLights.fields;
  }

  /** `light` must have been in the last `update`. */
  getId(light: Light): number {
    return this.#objectLights.firstId + this.#slots.get(light).index;
  }

  destroy(): void {
    for (const cache of [this.#slots, this.#cookies, this.#profiles]) cache.retain([]);
    this.#objectLights.clear();
    this.core.adapter = undefined;
    this.core.destroy();
  }

  #updateLight(id: number, light: Light, { detector, shadow }: Slot): void {
    const source = this.#source;
    const hasShadow = source.readLight(this.#objectLights.fields, id, light, shadow);
    const [map, iesMap] = [source.getMap(light), source.getIesMap(light)];
    const cookie = (map && this.#cookies.get(map).handle) ?? null;
    const profile = (iesMap && this.#profiles.get(iesMap).handle) ?? null;
    const { x, y, z } = source.getUpVector(light);
    detector.addIdentity(cookie);
    detector.addIdentity(profile);
    detector.addAll([this.#objectLights.generation, Number(hasShadow), x, y, z]);
    if (detector.end()) this.core.set(id, { cookie, profile, up: [x, y, z], shadow: hasShadow && shadow });
  }

  /** Creates or updates the cookie or profile of each texture that `lights` use, and evicts unused entries. */
  #updateTextures(lights: Light[], isBeingRead: boolean): void {
    const source = this.#source;
    const [maps, iesMaps] = [source.getMap, source.getIesMap].map((getTexture) => {
      const textures = new Set(lights.map(getTexture));
      textures.delete(null);
      return [...textures] as Texture[];
    });
    const getMaxIdleCount = (hasSpareCapacity: boolean): number =>
      isBeingRead ? Number.POSITIVE_INFINITY : hasSpareCapacity ? MAX_IDLE_TEXTURES : 0;
    this.#cookies.retain(maps, getMaxIdleCount(this.core.cookies.hasSpareCapacity)).forEach((entry, i) => {
      const version = source.getTextureVersion(maps[i]);
      if (entry.version === version) return;
      if (entry.handle) this.core.updateCookie(entry.handle, ...source.getCookieImage(maps[i]));
      else entry.handle = this.core.addCookie(...source.getCookieImage(maps[i]));
      entry.version = version;
    });
    this.#profiles.retain(iesMaps, getMaxIdleCount(true)).forEach((entry, i) => {
      const version = source.getTextureVersion(iesMaps[i]);
      if (entry.version === version) return;
      if (entry.handle) this.core.removeProfile(entry.handle);
      Object.assign(entry, { handle: this.core.addProfile(source.createProfile(iesMaps[i])), version });
    });
  }

  #allocateSlot(): Slot {
    const index = this.#indices.findFreeId(0);
    this.#indices.allocate(index, 1);
    return { index, detector: new ChangeDetector(), shadow: new ObjectShadow() };
  }

  #freeSlot({ index, detector }: Slot): void {
    this.#indices.release(index, 1);
    if (detector.version === 0) return;
    const id = this.#objectLights.firstId + index;
    this.core.set(id, { cookie: null, profile: null, shadow: false });
    this.#objectLights.fields.enabled.setInteger(id, 0);
  }
}
