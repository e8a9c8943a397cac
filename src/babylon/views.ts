import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { mat4d } from 'wgpu-matrix';
import { ChangeDetector } from '../common/change-detector.js';
import { type ClusterView, isDrawable } from '../culling/view.js';
import { ViewPool } from '../engine/views/view-pool.js';
import type { IdRange, LightClusters } from '../lights/light-clusters.js';
import type { LightSet } from '../lights/light-set.js';
import { getPendingEncoder } from './base/internals.js';

/** A plain array is several times faster to allocate than a typed array of this size. */
const createMatrix = (): number[] => new Array(16).fill(0);

/** The pass id of the views that readers use. Babylon.js's own ids start at 0. */
const READER_PASS_ID = -1;

/** Returns the camera of the current pass of `scene`, or undefined if it is missing or degenerate. */
export function getCurrentView(scene: Scene): ClusterView | undefined {
  const engine = scene.getEngine();
  const { width = 1, height = 1 } = engine.currentViewport ?? {};
  const size = { width: width * engine.getRenderWidth(), height: height * engine.getRenderHeight() };
  return scene.getViewMatrix() && createView(scene, scene, size);
}

function createView(
  scene: Scene,
  source: Scene | Camera,
  { width, height }: { width: number; height: number },
): ClusterView | undefined {
  // Babylon.js shades in world space minus the floating origin. The core gets that space as its view space, and the
  // camera is folded into the projection, so the camera's handedness and scale do not matter.
  const { x, y, z } = scene.floatingOriginOffset;
  const view = mat4d.translate(source.getViewMatrix().m as never, [x, y, z], createMatrix());
  const camera = {
    view: mat4d.translation([-x, -y, -z], createMatrix()),
    projection: mat4d.multiply(source.getProjectionMatrix().m as never, view, view),
    width,
    height,
  };
  return isDrawable(camera) ? camera : undefined;
}

/** Culls once for each camera and render target, when its first draw binds the lights. */
export class Views {
  readonly #scene: Scene;
  readonly #pool: ViewPool;
  readonly #readLights: () => IdRange;
  /** Detects that the scene has moved on to another pass or camera. */
  readonly #passDetector = new ChangeDetector();
  #isInvalid = true;

  /** `readLights` runs before each culling, and returns the unculled ids. */
  constructor(scene: Scene, lights: LightSet, readLights: () => IdRange) {
    this.#scene = scene;
    this.#pool = new ViewPool(lights);
    this.#readLights = readLights;
  }

  /** Whether unsubmitted draws read the lights. */
  get isBeingRead(): boolean {
    return this.#pool.isReadBy(getPendingEncoder(this.#scene.getEngine()));
  }

  get lastClusters(): LightClusters | undefined {
    return this.#pool.lastView?.clusters;
  }

  /** The cameras of this frame and the last. */
  getRecentCameras(): ClusterView[] {
    return this.#pool.getCamerasSince(this.#scene.getEngine().frameId - 1);
  }

  /** Culls for the current pass unless that has been done, and returns the record and index buffers to bind. */
  cull(): GPUBuffer[] {
    const scene = this.#scene;
    const engine = scene.getEngine();
    const detector = this.#passDetector;
    detector.add(scene.getRenderId());
    detector.add(engine.currentRenderPassId);
    detector.add(scene.getViewMatrix().updateFlag);
    detector.add(scene.getProjectionMatrix().updateFlag);
    const { lastView } = this.#pool;
    if (!detector.end() && !this.#isInvalid && lastView && this.isBeingRead) return lastView.buffers;
    this.#isInvalid = false;
    const unculledIds = this.#readLights();
    // A snapshot may replay a pass that has not been culled for a long time.
    if (!engine.snapshotRendering) this.#pool.freeIdleViews(engine.frameId);
    const camera = getCurrentView(scene);
    const cameras = camera ? [camera] : [];
    return this.#pool.cull(engine.currentRenderPassId, getPendingEncoder(engine), engine.frameId, cameras, unculledIds)
      .buffers;
  }

  /** Culls for `camera`, whatever the current pass, and returns the record and index buffers to bind. */
  cullForCamera(camera: Camera): GPUBuffer[] {
    const engine = this.#scene.getEngine();
    const unculledIds = this.#readLights();
    const size = camera.viewport.toGlobal(engine.getRenderWidth(true), engine.getRenderHeight(true));
    const view = createView(this.#scene, camera, size);
    // `cull` must not mistake this view for that of its pass.
    this.invalidate();
    return this.#pool.cull(READER_PASS_ID, getPendingEncoder(engine), engine.frameId, view ? [view] : [], unculledIds)
      .buffers;
  }

  /** Makes the next `cull` read the lights and cull them again, even for the same pass. */
  invalidate(): void {
    this.#isInvalid = true;
  }

  /** `cull` for a pass that a snapshot replays. Skips a pass that never bound the lights, such as a shadow map's. */
  cullReplayedPass(): void {
    if (this.#pool.hasPass(this.#scene.getEngine().currentRenderPassId)) this.cull();
  }

  /**
   * Culls every view, so that its buffers grow now and not during the next frame. Returns whether any view's buffers
   * have been replaced since the last call.
   */
  growBuffers(): boolean {
    return this.#pool.cullAll(this.#readLights());
  }

  /** Runs `action` now, or at the end of the frame if unsubmitted draws read the lights. */
  runWhenIdle(action: () => void): void {
    if (this.isBeingRead) this.#scene.getEngine().onEndFrameObservable.addOnce(action);
    else action();
  }

  destroy(): void {
    this.#pool.destroy();
  }
}
