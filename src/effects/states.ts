import { packBitFields } from '../gpu/layout.js';
import { EFFECT_FIELDS, type LightStream } from '../lights/fields.js';
import { EFFECT_WORD } from '../lights/layout.js';
import type { LightSet } from '../lights/light-set.js';
import { packCookieTile, type Tile } from './cookies/atlas.js';
import type { EffectHandles } from './handles.js';
import type { ShadowSettings } from './shadows/shadow.js';
import type { Shadows } from './shadows/shadows.js';
import type { Cookie, Profile } from './types.js';
import { computeUpVector } from './up-vector.js';

interface EffectState {
  cookie: Cookie | null;
  profile: Profile | null;
  shadow: ShadowSettings | undefined;
  roll: number;
}

export type EffectCounts = Record<'cookie' | 'profile' | 'shadow', number>;

const NO_EFFECTS: EffectState = { cookie: null, profile: null, shadow: undefined, roll: 0 };
/** The streams that every effect needs. `projection` is excluded because only engine adapters write that stream. */
const EFFECT_STREAMS = Object.keys(EFFECT_FIELDS).filter((name) => name !== 'projection');

/** Stores each light's effects, and keeps the light set's effect streams and `Shadows` in sync with them. */
export class EffectStates {
  readonly counts: EffectCounts = { cookie: 0, profile: 0, shadow: 0 };
  readonly #lights: LightSet;
  readonly #handles: EffectHandles;
  readonly #shadows: Shadows;
  /** Keyed by light id. */
  readonly #states = new Map<number, EffectState>();

  constructor(lights: LightSet, handles: EffectHandles, shadows: Shadows) {
    this.#lights = lights;
    this.#handles = handles;
    this.#shadows = shadows;
  }

  get(id: number): EffectState {
    return this.#states.get(id) ?? NO_EFFECTS;
  }

  /** Allocates the streams that `set` writes, and the `up` stream if `includesUp`. */
  reserveStreams(call: string, includesUp: boolean): void {
    const requiredStreams = [...EFFECT_STREAMS, ...(includesUp ? ['up'] : [])] as LightStream[];
    const missingStreams = requiredStreams.filter((name) => !this.#lights.streams[name].isInUse);
    this.#lights.reserve(call, 0, missingStreams);
  }

  /** Replaces the state of light `id`. Requires `reserveStreams`, and valid handles in `state`. */
  set(id: number, state: EffectState): void {
    const { cookie, profile, shadow } = state;
    const old = this.get(id);
    for (const name of ['cookie', 'profile', 'shadow'] as const)
      this.counts[name] += Number(!!state[name]) - Number(!!old[name]);
    if (state === NO_EFFECTS) this.#states.delete(id);
    else this.#states.set(id, state);
    this.#shadows.set(id, shadow);

    const { effect, effectAddresses, profileCone, profilePeak } = this.#lights.streams;
    const table = profile ? this.#handles.getProfile(profile) : undefined;
    if (cookie)
      effectAddresses.words[effectAddresses.width * id + 1] = packCookieTile(this.#handles.getTile(cookie) as Tile);
    const flags = { isViewMirrored: false, hasShadow: !!shadow, hasCookie: !!cookie };
    effect.words[4 * id + 3] = packBitFields(EFFECT_WORD, { ...flags, profile: table?.allocation[0] ?? 0 });
    profileCone.floats[id] = table?.cone ?? 0;
    profilePeak.floats[id] = table?.peak ?? 0;
    effect.floats.set(computeUpVector(this.#lights, id, state.roll), 4 * id);
    for (const stream of [effect, effectAddresses, profileCone, profilePeak]) stream.changed.fill(id, 1, true);
  }

  /** Removes the effects of `count` consecutive ids from `firstId`. */
  clearRange(firstId: number, count: number): void {
    // Iterate over the range or the map, whichever is smaller.
    const ids =
      count < this.#states.size ? Array.from({ length: count }, (_, i) => firstId + i) : [...this.#states.keys()];
    for (const id of ids) if (id >= firstId && id < firstId + count && this.#states.has(id)) this.set(id, NO_EFFECTS);
  }

  clear(): void {
    for (const id of [...this.#states.keys()]) this.set(id, NO_EFFECTS);
  }

  detachCookie(cookie: Cookie): void {
    for (const [id, state] of this.#states) if (state.cookie === cookie) this.set(id, { ...state, cookie: null });
  }

  detachProfile(profile: Profile): void {
    for (const [id, state] of this.#states) if (state.profile === profile) this.set(id, { ...state, profile: null });
  }

  /** Rewrites the streams of every light with a cookie. Call after tiles move in the cookie atlas. */
  updateCookieTiles(): void {
    for (const [id, state] of this.#states) if (state.cookie) this.set(id, state);
  }

  /** Recomputes the up vector of each light with effects whose `direction` or `up` changed since the last upload. */
  updateUpVectors(): void {
    const { direction, up, effect } = this.#lights.streams;
    const updateRun = (firstId: number, endId: number): void => {
      for (let id = firstId; id < endId; id++) {
        if (!effect.words[4 * id + 3]) continue;
        effect.floats.set(computeUpVector(this.#lights, id, this.get(id).roll), 4 * id);
        effect.changed.fill(id, 1, true);
      }
    };
    if (this.#states.size > 0) for (const { changed } of [direction, up]) changed.forEachRun(updateRun);
  }
}
