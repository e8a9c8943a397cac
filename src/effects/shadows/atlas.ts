import type { LightSet } from '../../lights/light-set.js';
import { IdAllocator } from '../../sets/id-allocator.js';
import { canShrink, getTileArea } from '../storage/z-order.js';
import { BoundsIndex } from './bounds-index.js';
import type { CameraFrustum } from './camera-frustum.js';
import type { Frustum, Vector } from './frustum.js';
import { MIN_TILE_LEVEL } from './layout.js';
import { isActive, isVisible, type ScheduleLimits, scheduleFaces } from './schedule.js';
import { type Face, Shadow, type ShadowCamera, type ShadowSettings } from './shadow.js';
import { syncShadow } from './shadow-camera.js';
import { TileAllocator, type TileMove } from './tiles.js';

/** The minimum `atlasSize`, in texels. */
export const MIN_ATLAS_SIZE = 2048;
/** Every shadow can be a cube map of minimum-size tiles, even in an atlas of `MIN_ATLAS_SIZE`. */
export const MAX_SHADOWS = Math.floor(MIN_ATLAS_SIZE ** 2 / getTileArea(MIN_TILE_LEVEL) / 6);
/** The size limit when `atlasSize` is unset. The atlas exceeds it only to fit `FULL_RESOLUTION_COUNT` shadows. */
const DEFAULT_ATLAS_SIZE = 4096;
/**
 * This many of the largest shadows with an explicit resolution always fit in a default atlas. An engine binds one
 * texture per shadow and a shader has 16 texture bindings, so any scene that an engine can render keeps its resolution.
 */
const FULL_RESOLUTION_COUNT = 16;
/** Oversampling factor: at grazing light angles, one shadow texel covers several pixels. */
const TEXELS_PER_PIXEL = 2;
/** `resolutionScale` falls by at most this factor per update, since the next update may be for another camera. */
const RESOLUTION_SCALE_DECAY = 0.97;

/** The faces that one update must render. */
export interface ShadowPlan {
  faces: Face[];
  /** Whether to clear the whole atlas: no other tile holds valid data, and one clear is cheaper than one per tile. */
  clearsAtlas: boolean;
}

/** Owns the shadows, and decides the atlas size, the faces to render and their tiles. Uses no GPU objects. */
export class ShadowAtlas {
  /** Keyed by light id. */
  readonly shadows = new Map<number, Shadow>();
  readonly slots = new IdAllocator();
  /** The atlas area in texels, a power of two. */
  area = 1;
  readonly #lights: LightSet;
  readonly #maxSize: number | undefined;
  /** The full resolution of a shadow with no explicit resolution. */
  readonly #autoResolution: number;
  readonly #allocator = new TileAllocator();
  /** Removed adapter shadows, kept until the next `syncLights` because an adapter may re-add them under new ids. */
  readonly #removed = new Map<ShadowSettings, Shadow>();
  /** A spatial index of the rendered shadows' range spheres. Built lazily, and discarded by `update`. */
  #renderedIndex: { shadows: Shadow[]; index: BoundsIndex } | undefined;
  /** The total area of all faces at full resolution, in texels. */
  #requestedArea = 0;

  /** `maxSize` is the `atlasSize` option. */
  constructor(lights: LightSet, maxSize: number | undefined) {
    this.#lights = lights;
    this.#maxSize = maxSize;
    this.#autoResolution = (maxSize ?? DEFAULT_ATLAS_SIZE) / 4;
  }

  /** Returns the shadow of light `id`, creating it if necessary. */
  add(id: number, settings: ShadowSettings): Shadow {
    let shadow = this.shadows.get(id) ?? this.#removed.get(settings);
    if (!shadow) {
      shadow = new Shadow(id, this.slots.findFreeId(0));
      this.slots.allocate(shadow.slot, 1);
    }
    this.#removed.delete(settings);
    this.shadows.set(id, Object.assign(shadow, { id }));
    return shadow;
  }

  remove(id: number): void {
    const shadow = this.shadows.get(id);
    if (!shadow) return;
    this.shadows.delete(id);
    if (shadow.settings.isFromEngine) this.#removed.set(shadow.settings, shadow);
    else this.#free(shadow);
  }

  /**
   * Marks as stale each rendered face for which `hasChanged` returns true. Stale faces are re-rendered when visible.
   */
  invalidate(hasChanged: (frustum: Frustum, id: number) => boolean): void {
    for (const shadow of this.shadows.values()) invalidateFaces(shadow, hasChanged);
  }

  /** Like `invalidate`, for the faces that intersect a sphere and whose light id passes `isAffected`. */
  invalidateSphere(center: Vector, radius: number, isAffected: (id: number) => boolean): void {
    this.#renderedIndex ??= indexRenderedShadows(this.shadows.values());
    const { shadows, index } = this.#renderedIndex;
    const bounds = [...center, 0, 0, 0, radius];
    const hasChanged = (frustum: Frustum, id: number): boolean => frustum.intersects(bounds, 0) && isAffected(id);
    index.visitNear(center, radius, (shadowIndex) => invalidateFaces(shadows[shadowIndex], hasChanged));
  }

  /** Updates each shadow camera from its light, and grows `area` to fit all shadows, visible or not. */
  syncLights(): void {
    for (const shadow of this.#removed.values()) this.#free(shadow);
    this.#removed.clear();
    const explicitAreas: number[] = [];
    let totalArea = 0;
    for (const shadow of this.shadows.values()) {
      syncShadow(shadow, this.#lights, this.#autoResolution);
      const area = shadow.faces.length * getTileArea(shadow.camera?.level ?? 0);
      totalArea += area;
      if (shadow.settings.width) explicitAreas.push(area);
    }
    this.#requestedArea = totalArea;
    if (totalArea <= this.area) return;
    const largestAreas = Float64Array.from(explicitAreas).sort().slice(-FULL_RESOLUTION_COUNT);
    const defaultMaxArea = Math.max(
      DEFAULT_ATLAS_SIZE ** 2,
      largestAreas.reduce((sum, area) => sum + area, 0),
    );
    const maxArea = Math.min(
      this.#maxSize ? this.#maxSize ** 2 : defaultMaxArea,
      this.#lights.device.limits.maxTextureDimension2D ** 2,
    );
    this.area = Math.max(this.area, 2 ** Math.ceil(Math.log2(Math.min(totalArea, maxArea))));
  }

  /**
   * Shrinks `area` to the requested area if `canShrink` allows. Returns the tile copies that fill the smaller texture,
   * or undefined if `area` is unchanged. Call `syncLights` first.
   */
  shrink(): TileMove[] | undefined {
    if (!canShrink(this.area, this.#requestedArea)) return undefined;
    // Allocated tiles can exceed the requested area: a face keeps its old tile until it is re-rendered.
    const requiredArea = Math.max(this.#requestedArea, this.#allocator.area, 1);
    if (!canShrink(this.area, requiredArea)) return undefined;
    this.area = 2 ** Math.ceil(Math.log2(requiredArea));
    return this.#allocator.compact();
  }

  /** Returns the faces to render for `viewFrusta`, and marks them as rendered. Call `syncLights` first. */
  update(viewFrusta: CameraFrustum[], limits: ScheduleLimits): ShadowPlan {
    this.#renderedIndex = undefined;
    const shadows = [...this.shadows.values()];
    const activeShadows = shadows.filter((shadow) => this.#updateVisibility(shadow, viewFrusta, limits));
    scheduleFaces(activeShadows, this.area, limits);
    const facesToAllocate = activeShadows.flatMap(({ faces }) =>
      faces.filter((face) => isActive(face) && (face.address < 0 ? face.needsRender : face.nextLevel !== face.level)),
    );
    if (facesToAllocate.length > 0) this.#allocator.allocate(facesToAllocate, this.area, limits);

    const faces: Face[] = [];
    let [area, keepsAnyTile] = [0, false];
    for (const shadow of shadows) {
      if (shadow.faces.some((face) => face.needsRender)) commitCamera(shadow);
      for (const face of shadow.faces) {
        keepsAnyTile ||= face.isRendered && !face.needsRender;
        if (!face.needsRender) continue;
        face.needsRender = face.isStale = false;
        face.isRendered = true;
        area += getTileArea(face.level);
        faces.push(face);
      }
    }
    return { faces, clearsAtlas: !keepsAnyTile && area >= this.area / 4 };
  }

  /** Returns whether `viewFrustum` contains a face that the last `update` culled and that is not up to date. */
  hasMissingFaces(viewFrustum: CameraFrustum): boolean {
    for (const shadow of this.shadows.values()) {
      const isOutdated = shadow.camera !== shadow.renderedCamera || shadow.isForced;
      for (const face of shadow.camera ? shadow.faces : []) {
        const isMissing = !isVisible(face) && (isOutdated || !face.isRendered || face.isStale);
        if (isMissing && isInView(face, [viewFrustum])) return true;
      }
    }
    return false;
  }

  #free({ faces, slot }: Shadow): void {
    for (const face of faces) face.release();
    this.slots.release(slot, 1);
  }

  /** Updates each face's `updatesSinceVisible` and `shadow.resolutionScale`. Returns whether any face is active. */
  #updateVisibility(
    shadow: Shadow,
    viewFrusta: CameraFrustum[],
    { pinsTiles, skipsViewCulling }: ScheduleLimits,
  ): boolean {
    const { camera, faces, settings } = shadow;
    if (!camera) return false;
    const isCube = faces.length > 1;
    let hasActiveFace = false;
    for (const face of faces) {
      // A frozen shadow skips view culling, since its casters may have moved by the time a face becomes visible.
      const isFaceInView = isInView(face, settings.isFrozen || skipsViewCulling ? undefined : viewFrusta);
      face.updatesSinceVisible = isFaceInView ? 0 : face.updatesSinceVisible + Number(!pinsTiles);
      hasActiveFace ||= isActive(face);
    }
    // Free the tiles of a shadow that is both inactive and outdated: their contents will never be sampled.
    if (!hasActiveFace && camera !== shadow.renderedCamera) for (const face of faces) face.release();

    let widthPx = 1;
    if (hasActiveFace)
      for (const viewFrustum of viewFrusta)
        widthPx = Math.max(widthPx, viewFrustum.estimateWidthPx(camera.frusta[0], shadow.lightRange, isCube));
    shadow.resolutionScale = Math.max(
      Math.min((TEXELS_PER_PIXEL * widthPx) / this.#autoResolution, 1),
      RESOLUTION_SCALE_DECAY * shadow.resolutionScale,
    );
    return hasActiveFace;
  }
}

/**
 * Returns whether the face intersects its light's cone and one of `viewFrusta`. If `viewFrusta` is undefined, only the
 * cone is tested. Requires `shadow.camera`.
 */
function isInView({ shadow, index }: Face, viewFrusta: CameraFrustum[] | undefined): boolean {
  const { camera, faces, settings, coneAxis, coneAngle } = shadow;
  const isCube = faces.length > 1;
  const frustum = (camera as ShadowCamera).frusta[index];
  // Filter taps near the edge of one cube face sample the adjacent face.
  const margin = isCube ? 2 * settings.blurX : 0;
  const isLit = coneAngle >= 0 && (!isCube || frustum.intersectsCone(coneAxis, coneAngle + margin));
  if (!isLit || !viewFrusta) return isLit;
  const isSeen = (candidate: Frustum): boolean =>
    viewFrusta.some((viewFrustum) => viewFrustum.intersects(candidate, margin));
  // The rays of an area light's filter can cross any face.
  return shadow.areaShape ? (camera as ShadowCamera).frusta.some(isSeen) : isSeen(frustum);
}

function invalidateFaces({ id, faces }: Shadow, hasChanged: (frustum: Frustum, id: number) => boolean): void {
  for (const face of faces) face.isStale ||= face.isRendered && hasChanged(face.frustum, id);
}

function indexRenderedShadows(allShadows: Iterable<Shadow>): { shadows: Shadow[]; index: BoundsIndex } {
  const shadows = [...allShadows].filter(({ renderedCamera }) => renderedCamera);
  const bounds = shadows.flatMap(({ renderedCamera }) => {
    const { position, range } = (renderedCamera as ShadowCamera).frusta[0];
    return [...position, 0, 0, 0, range];
  });
  return { shadows, index: new BoundsIndex(bounds, [...shadows.keys()]) };
}

/**
 * Sets `renderedCamera` for a shadow that is about to be rendered. If the camera has changed or `isForced` is set, the
 * contents of all its faces are discarded.
 */
function commitCamera(shadow: Shadow): void {
  if (shadow.camera === shadow.renderedCamera && !shadow.isForced) return;
  for (const face of shadow.faces) {
    face.isRendered = false;
    if (face.level > (shadow.camera as ShadowCamera).level) face.release();
  }
  shadow.renderedCamera = shadow.camera;
  shadow.isForced = false;
}
