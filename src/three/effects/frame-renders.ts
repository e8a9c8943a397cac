import type { Camera, Renderer } from 'three/webgpu';
import { getFrameId } from '../base/internals.js';
import type { ClusterableLight } from '../base/read-light.js';

/**
 * Tracks the renders of a scene within one frame. three.js draws a light's shadow only in each camera's first render
 * that includes the light, and does not draw it again in a render nested in that one.
 */
export class FrameRenders {
  readonly #renderer: Renderer;
  /** For each camera, the layer masks that it has rendered with in frame `frameId`, in order. */
  readonly #masksByCamera = new WeakMap<Camera, { frameId: number; masks: number[] }>();
  #masks: number[] = [];
  #lastTraversal = { frameId: -1, depth: 0 };

  constructor(renderer: Renderer) {
    this.#renderer = renderer;
  }

  /** The layer mask of the current camera's first render in this frame. */
  get firstMask(): number {
    return this.#masks[0];
  }

  /** Starts a render, and returns whether it reuses the caster traversal of an earlier render in this frame. */
  begin(camera: Camera, depth: number): boolean {
    const frameId = getFrameId(this.#renderer);
    const { mask } = camera.layers;
    const previous = this.#masksByCamera.get(camera);
    const masks = previous?.frameId === frameId ? previous.masks : [];
    if (!masks.includes(mask)) masks.push(mask);
    this.#masksByCamera.set(camera, { frameId, masks });
    this.#masks = masks;
    const reusesCasters =
      this.#lastTraversal.frameId === frameId && (mask !== masks[0] || depth > this.#lastTraversal.depth);
    if (!reusesCasters) this.#lastTraversal = { frameId, depth };
    return reusesCasters;
  }

  /**
   * The layer mask of the casters in a light's shadow: the shadow camera's mask if it enables any layer above 0, and
   * otherwise the render camera's first mask in this frame that includes the light.
   */
  getCasterLayers({ layers, shadow }: ClusterableLight): number {
    const shadowMask = shadow.camera.layers.mask;
    if (shadowMask >>> 1 !== 0) return shadowMask;
    for (const mask of this.#masks) if (mask & layers.mask) return mask;
    return this.firstMask;
  }
}
