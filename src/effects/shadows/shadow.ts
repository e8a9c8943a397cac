import type { Frustum, Vector } from './frustum.js';
import { MIN_TILE_LEVEL } from './layout.js';

/** The parameters for rendering and sampling a shadow. An engine adapter rewrites all of them for each render. */
export class ShadowSettings {
  /** The near plane. 0 derives it from the light's range. */
  near = 0;
  /** Points beyond this depth are unshadowed. */
  far = Number.POSITIVE_INFINITY;
  strength = 1;
  /** The requested face size in texels. 0 derives it from the light's screen size. */
  width = 0;
  height = 0;
  /** The half-angle tangents of an engine's spot projection. 0 fits the cone, and uses a cube map for a wide cone. */
  tangentX = 0;
  tangentY = 0;

  /** `taps` is the total for `'disc'`, and the count per side for the other two filters, which are grids. */
  filter: 'disc' | 'grid' | 'variance' = 'disc';
  taps = 1;
  isNearest = false;
  /** The filter radius, as the tangent of an angle from the light. */
  blurX = 0;
  blurY = 0;

  /** Set by adapters. The GPU never writes an engine's light, and the user's bias replaces the automatic one. */
  isFromEngine = false;
  /** The comparison value for a point at depth z is `near / z * depthScale + depthOffset`. */
  depthScale = 1;
  depthOffset = 0;
  normalBias = 0;
  /** Additional distance, in texels, over which a sloped surface must not shadow itself. */
  slopeBiasTexels = 0;
  /** The fraction of a disc filter's radius that the casters' slope bias does not cover. */
  unbiasedFraction = 0;
  /** Parameters for an adapter whose shader implements its own filter. */
  engineWord = 0;
  readonly engineTerms = [0, 0, 0, 0];

  /** Whether the shadow must be valid throughout its faces, even outside the light's cone and range. */
  coversFaces = false;
  /** Whether the shadow keeps its contents when its light or casters change. */
  isFrozen = false;
  /** Like `isFrozen`, but only for the few frames between two refreshes, so faces are still view-culled. */
  isPaused = false;
}

/** The parameters that a shadow's faces are rendered with. Immutable, so cameras are compared by identity. */
export interface ShadowCamera {
  /** One frustum, or six for a cube map. */
  frusta: Frustum[];
  /** The size of a full-resolution face in texels, and the level of the smallest tile that holds it. */
  width: number;
  height: number;
  level: number;
}

/** One view from a light, and its tile in the atlas. */
export class Face {
  readonly shadow: Shadow;
  readonly index: number;
  /** The tile's offset along the atlas's Z-order curve, in texels; -1 if no tile is allocated. */
  address = -1;
  /** log2 of the tile's size in texels. */
  level = MIN_TILE_LEVEL;
  /** The `level` that the current update requests from the tile allocator. */
  nextLevel = MIN_TILE_LEVEL;
  /** Whether the tile holds the view from `shadow.renderedCamera`. */
  isRendered = false;
  /** Whether casters in the face's frustum have changed since it was rendered. */
  isStale = false;
  /** Whether the current update renders the face. */
  needsRender = false;
  /** The number of updates since the face was in view of a camera. */
  updatesSinceVisible = Number.POSITIVE_INFINITY;

  constructor(shadow: Shadow, index: number) {
    this.shadow = shadow;
    this.index = index;
  }

  /** The frustum that the face was rendered with. Requires `shadow.renderedCamera`. */
  get frustum(): Frustum {
    return (this.shadow.renderedCamera as ShadowCamera).frusta[this.index];
  }

  release(): void {
    this.address = -1;
    this.isRendered = false;
  }
}

/** One light's shadow. */
export class Shadow {
  /** The light's id. */
  id: number;
  /** The index of the shadow's entry in the shadow table. */
  readonly slot: number;
  settings = new ShadowSettings();
  faces: Face[] = [];
  /** The camera for the light's current state. */
  camera: ShadowCamera | undefined;
  /** The camera that the faces were rendered with, and that shaders sample them with. */
  renderedCamera: ShadowCamera | undefined;
  /** The maximum distance by which f32 rounding may have displaced the rendered casters. */
  roundingError = 0;
  /** Forces all faces to be re-rendered, even if the shadow is frozen. */
  isForced = false;

  /** One of `AREA_SHAPES`, or 0 for a point or spot light. */
  areaShape = 0;
  /** The half angle around `coneAxis` that the light illuminates; negative while it emits nothing. */
  coneAngle = -1;
  readonly coneAxis: Vector = [0, 0, -1];
  /** The range used to estimate screen size: the light's range, or the faces' range if the light emits nothing. */
  lightRange = 0;
  /** The fraction of full resolution that the light's screen size requires, from 0 to 1. */
  resolutionScale = 0;
  /** The unrounded tile level that the scheduler has assigned to the faces. */
  idealLevel = 0;
  /** The number of consecutive times that the scheduler has deferred the shadow. */
  deferralCount = 0;
  /** The number of updates until the shadow may request larger tiles again. */
  growthCooldown = 0;
  /** The `growthCooldown` that the last failed allocation set. Doubles with each failure, and resets on success. */
  growthBackoff = 0;

  constructor(id: number, slot: number) {
    this.id = id;
    this.slot = slot;
  }

  /** Whether changes to the light and its casters are currently ignored. */
  get isSuspended(): boolean {
    return (this.settings.isFrozen || this.settings.isPaused) && !this.isForced;
  }
}
