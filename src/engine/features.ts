import type { EffectFeatures } from '../effects/shading.js';

/** Shader feature flags. Each adds bindings or code to a material. An adapter's own flags start at `1 << 5`. */
export const FEATURES = {
  cookies: 1 << 0,
  profiles: 1 << 1,
  shadows: 1 << 2,
  /** Area lights of any type. */
  areas: 1 << 3,
  /** The engine's rectangular lights, which its own code shades. Implies `areas`. */
  rects: 1 << 4,
};

export const EFFECT_FEATURES = FEATURES.cookies | FEATURES.profiles | FEATURES.shadows;

export function toEffectFeatures(flags: number): EffectFeatures {
  const { cookies, profiles, shadows } = FEATURES;
  return { cookies: !!(flags & cookies), profiles: !!(flags & profiles), shadows: !!(flags & shadows) };
}

/**
 * Decides which feature flags each material is built with:
 *
 * - A new material gets only the flags that the lights require now, because each uses some of its limited bindings.
 * - Materials are rebuilt when a required flag is missing from one of them, and never because a flag is unused.
 * - A flag that was dropped and then required again is kept in every rebuild, so alternating effects stop rebuilding.
 */
export class FeatureTracker {
  /** Incremented when materials must be rebuilt. */
  version = 0;
  /** The union of the flags of every build. */
  builtFlags = 0;
  /** The intersection of the flags of every build since `version` changed. */
  #commonFlags = ~0;
  #recurringFlags = 0;
  /** The `version` at each material's first build. */
  readonly #firstVersions = new WeakMap<object, number>();

  /** Returns whether some material lacks one of `requiredFlags`, in which case all must be rebuilt. */
  update(requiredFlags: number): boolean {
    const missingFlags = requiredFlags & ~this.#commonFlags;
    if (!missingFlags) return false;
    this.version++;
    this.#recurringFlags |= missingFlags & this.builtFlags;
    this.#commonFlags = ~0;
    return true;
  }

  /** Returns the flags to build `material` with. */
  beginBuild(material: object, requiredFlags: number): number {
    const firstVersion = this.#firstVersions.get(material) ?? this.version;
    this.#firstVersions.set(material, firstVersion);
    const isRebuild = firstVersion < this.version;
    const flags = requiredFlags | (isRebuild ? this.#recurringFlags : 0);
    this.#commonFlags &= flags;
    this.builtFlags |= flags;
    return flags;
  }
}
