import type { ClusterView } from '../../culling/view.js';
import type { ResourceTracker } from '../../gpu/resource-tracker.js';
import type { LightSet } from '../../lights/light-set.js';
import type { Tables } from '../storage/tables.js';
import { canShrink } from '../storage/z-order.js';
import { ShadowAtlas, type ShadowPlan } from './atlas.js';
import { CameraFrustum } from './camera-frustum.js';
import { beginShadowPass, clearTiles, copyTiles, createDepthTexture } from './depth-texture.js';
import type { Vector } from './frustum.js';
import type { ScheduleLimits } from './schedule.js';
import type { Face, ShadowSettings } from './shadow.js';
import { SubmitTracker } from './submit-tracker.js';
import { ShadowTable } from './table.js';
import { computeRoundingError, createShadowView, type ShadowView } from './view.js';

/**
 * After an atlas shrinks and then grows again, it may not shrink for this many encodes of the light set. This keeps a
 * flashing light from reallocating the texture on every flash.
 */
const REGROWTH_HOLD_ENCODES = 64;

export type DrawShadowView = (pass: GPURenderPassEncoder, view: ShadowView, index: number) => void;

/** The GPU side of a `LightEffects`'s shadows: the atlas texture, and the table that shaders sample it with. */
export class Shadows {
  readonly atlas: ShadowAtlas;
  /** Whether a shadow was added since the last `plan`. Shaders cannot sample it until the next one. */
  hasUnplannedShadow = false;
  readonly #lights: LightSet;
  readonly #resources: ResourceTracker;
  readonly #table: ShadowTable;
  #texture: GPUTexture;
  #submitTracker: SubmitTracker | undefined;
  /** Whether shadows were set or removed since the last `#resizeAtlas`. */
  #needsResize = false;
  #hasShrunk = false;
  /** The atlas may shrink once `timeline.lastSerial` reaches this value. */
  #shrinkSerial = 0;

  constructor(
    lights: LightSet,
    resources: ResourceTracker,
    tables: Tables,
    atlasSize: number | undefined,
    softShadows: boolean,
  ) {
    this.atlas = new ShadowAtlas(lights, atlasSize);
    this.#lights = lights;
    this.#resources = resources;
    this.#table = new ShadowTable(tables, softShadows);
    this.#texture = resources.track(createDepthTexture(lights.device, 1));
  }

  /** The atlas, already sized for the next `plan`, so that a bind group created before that call stays valid. */
  get texture(): GPUTexture {
    if (this.#needsResize) this.#resizeAtlas(true);
    return this.#texture;
  }

  /** Sets the shadow of light `id`, or removes it if `settings` is undefined. Every `plan` rereads `settings`. */
  set(id: number, settings: ShadowSettings | undefined): void {
    const { atlas } = this;
    if (!settings) {
      this.#needsResize ||= atlas.shadows.has(id);
      atlas.remove(id);
      this.hasUnplannedShadow &&= atlas.shadows.size > 0;
      return;
    }
    this.hasUnplannedShadow ||= !atlas.shadows.has(id);
    const shadow = atlas.add(id, settings);
    // `isCameraValid` accepts any near plane when `settings.near` is 0, so discard the camera here.
    if (shadow.settings.near !== settings.near) shadow.camera = undefined;
    this.#needsResize ||= shadow.settings !== settings;
    shadow.settings = settings;
    this.#table.reserve(atlas);
  }

  /**
   * Selects the faces to render for `cameras`, and uploads the shadow table. `getRoundingError` returns the
   * `roundingError` with which the caller will render a face.
   */
  plan(cameras: ClusterView[], limits: ScheduleLimits, getRoundingError: (face: Face) => number = () => 0): ShadowPlan {
    // Shrinking moves tiles, which is safe only if no bind group of this frame can reference the old texture.
    this.#resizeAtlas(this.#needsResize && !limits.pinsTiles);
    const viewFrusta = cameras.map((camera) => new CameraFrustum(camera));
    const plan = this.atlas.update(viewFrusta, limits);
    for (const face of plan.faces) face.shadow.roundingError = getRoundingError(face);
    this.writeTable();
    this.hasUnplannedShadow = false;
    return plan;
  }

  writeTable(): void {
    this.#table.write(this.atlas, this.#lights.streams.effectAddresses);
  }

  /** Frees an atlas with no shadows. Needed when `REGROWTH_HOLD_ENCODES` blocked the shrink at the last removal. */
  freeIfUnused(): void {
    if (this.atlas.shadows.size === 0 && canShrink(this.atlas.area, 0)) this.#resizeAtlas(true);
  }

  /** Calls `plan`, and encodes one render pass that calls `draw` for each face. */
  encode(
    encoder: GPUCommandEncoder,
    cameras: ClusterView[],
    limits: ScheduleLimits,
    origin: Vector,
    draw?: DrawShadowView,
  ): ShadowView[] {
    const { device } = this.#lights;
    const plan = this.plan(cameras, limits, (face) => computeRoundingError(face.frustum, origin));
    const views = plan.faces.map((face) => createShadowView(face, origin));
    this.#submitTracker ??= new SubmitTracker(device, this.#resources, () => this.#discardAllTiles());
    this.#submitTracker.track(encoder, plan.faces);
    if (views.length === 0) return views;

    const pass = beginShadowPass(encoder, this.#texture, plan.clearsAtlas);
    clearTiles(device, pass, plan);
    try {
      for (const [index, view] of draw ? views.entries() : []) {
        const { x, y, size } = view.viewport;
        pass.setViewport(x, y, size, size, 0, 1);
        pass.setScissorRect(x, y, size, size);
        draw?.(pass, view, index);
      }
    } catch (error) {
      // `pass` is still open, so `encoder` can never be submitted.
      this.#submitTracker.discardPending();
      throw error;
    }
    pass.end();
    return views;
  }

  #discardAllTiles(): void {
    for (const { faces } of this.atlas.shadows.values()) for (const face of faces) face.isRendered = false;
  }

  #resizeAtlas(mayShrink: boolean): void {
    const { atlas } = this;
    const { device, timeline } = this.#lights;
    const oldTexture = this.#texture;
    const oldArea = oldTexture.width * oldTexture.height;
    atlas.syncLights();
    this.#needsResize = false;
    const compaction = mayShrink && timeline.lastSerial >= this.#shrinkSerial ? atlas.shrink() : undefined;
    if (atlas.area === oldArea) return;
    if (compaction) this.#hasShrunk = true;
    else if (this.#hasShrunk) this.#shrinkSerial = timeline.lastSerial + REGROWTH_HOLD_ENCODES;

    this.#texture = this.#resources.track(createDepthTexture(device, atlas.area));
    this.#resources.retire(oldTexture);
    if (compaction) this.writeTable();
    // An unsubmitted encoder would render into `oldTexture`.
    this.#submitTracker?.discardPending();
    const moves = compaction ?? (oldArea > 1 ? [{ from: 0, to: 0, area: oldArea }] : []);
    if (moves.length > 0) copyTiles(device, oldTexture, this.#texture, moves);
  }
}
