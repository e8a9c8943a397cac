export interface LightEffectsOptions {
  /** The maximum cookie size in texels, a power of two. Larger images are downscaled. Default: 4096. */
  cookieSize?: number;
  /**
   * The maximum size of the shadow atlas in texels, a power of two of at least 2048. Default: 4096 (64 MiB), or more if
   * the 16 largest shadows request more.
   */
  atlasSize?: number;
  /** Filters shadows over 3 x 3 texels with four samples, instead of 2 x 2 texels with one. Default: false. */
  softShadows?: boolean;
}

/** An opaque handle, returned by `addCookie`. */
export interface Cookie {
  readonly kind: 'cookie';
}

/** An opaque handle, returned by `addProfile`. */
export interface Profile {
  readonly kind: 'profile';
}

export interface ShadowOptions {
  /** The near plane: casters closer to the light are clipped. Default: 1/65,536 of the light's `range`. */
  near?: number;
  /** The fraction of the light that the shadow blocks, from 0 to 1. Default: 1. */
  strength?: number;
  /** The size of each shadow view in texels, unless the atlas is full. Default: based on the light's screen size. */
  resolution?: number;
  /** The blur radius, as an angle from the light, from 0 to 0.5 radians. Not for area lights. Default: 0. */
  softness?: number;
}

export interface EncodeShadowsOptions {
  /** The maximum number of views to draw. Other shadows are deferred and keep their contents. Default: no limit. */
  budget?: number;
  /** The views' matrices take positions relative to this point, such as the camera position. Default: [0, 0, 0]. */
  origin?: ArrayLike<number>;
  /** Prevents atlas tiles from moving, for use when unsubmitted passes read them. Default: false. */
  keepTiles?: boolean;
}

/** One light's effects. `null` or `false` removes an effect; an omitted field is unchanged. */
export interface Effects {
  /** Projected through the square frustum that encloses the light's outer cone. */
  cookie?: Cookie | null;
  /** The profile's zero vertical angle lies along the light's `direction`, for point lights too. */
  profile?: Profile | null;
  shadow?: boolean | ShadowOptions;
  /** Sets the light's `up`: the world-space direction of the cookie's top edge and of the profile's 90° plane. */
  up?: ArrayLike<number>;
  /** Rotates the cookie and profile about `direction`, in radians, clockwise as seen from the light. Default: 0. */
  roll?: number;
}
