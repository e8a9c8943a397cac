import type { Camera, Light, LightsNode, Object3D, Renderer } from 'three/webgpu';
import { CLUSTER_OPTIONS } from '../culling/options.js';
import { EFFECT_OPTIONS } from '../effects/options.js';
import type { LightSet } from '../lights/light-set.js';
import type { ClusteredLightingOptions } from './options.js';
import { ThreeLights } from './scene-lights.js';

/** The renderer that a `ClusteredLighting` is attached to. `device` is undefined on the WebGL fallback. */
export interface Attachment {
  renderer: Renderer;
  device: GPUDevice | undefined;
}

/**
 * Destroys the set of a garbage-collected scene. The set owns all of the scene's GPU memory and references none of its
 * objects, so the registry can hold it strongly.
 */
const setFinalizer = new FinalizationRegistry<LightSet>((set) => set.destroy());

/** The state of one scene. Memory that draws may be reading is freed only between the scene's renders. */
export class SceneState {
  readonly options: ClusteredLightingOptions;
  /** One lights node per nesting depth, because a reflector's render is submitted before the enclosing render. */
  readonly nodes: (LightsNode & { beginRender(): void; finishRender(): void })[] = [];
  /** Lights that a pass gives a shadow through `builtinShadowContext`. */
  readonly contextShadowedLights = new WeakSet<Light>();
  lights: ThreeLights | undefined;
  /** The camera of the last outermost render. */
  lastCamera: Camera | undefined;
  rendersInProgress = 0;
  #frameId: number | undefined;
  #deferredActions: (() => void)[] = [];

  constructor(scene: Object3D, options: ClusteredLightingOptions) {
    this.options = options;
    scene.addEventListener('dispose', () => this.#runWhenIdle(() => this.free()));
  }

  /** Returns the scene's GPU lights, creating them on first use. Returns undefined on the WebGL fallback. */
  ensureLights({ renderer, device }: Attachment): ThreeLights | undefined {
    if (this.lights || !device) return this.lights;
    this.lights = new ThreeLights(device, renderer, this.options, (action) => this.#runWhenIdle(action));
    setFinalizer.register(this, this.lights.set, this);
    return this.lights;
  }

  /** `frameId` is three.js's frame counter, or undefined until a renderer is attached. */
  beginRender(frameId: number | undefined): void {
    // A render that throws never calls `finishRender`, so the count is reset in each new frame.
    if (frameId !== this.#frameId && this.#frameId !== undefined) this.rendersInProgress = 0;
    this.#frameId = frameId;
    this.nodes[this.rendersInProgress]?.beginRender();
    if (this.rendersInProgress++ === 0 && this.lights) this.lights.effects.shadowViewCount = 0;
  }

  /** Records the camera of the render in progress. */
  setCamera(camera: Camera): void {
    if (this.rendersInProgress <= 1) this.lastCamera = camera;
  }

  finishRender(): void {
    this.rendersInProgress = Math.max(this.rendersInProgress - 1, 0);
    this.nodes[this.rendersInProgress]?.finishRender();
    if (this.rendersInProgress === 0) for (const action of this.#deferredActions.splice(0)) action();
  }

  /** Applies the new value of `options[name]`. */
  applyOptionChange(name: string): void {
    if (name === 'precompile' && this.lights) this.lights.effects.needsWarmUp = true;
    if (name === 'cutoff' && this.lights) this.lights.set.cutoff = this.options.cutoff ?? 0;
    if (!(name in CLUSTER_OPTIONS || name in EFFECT_OPTIONS || name === 'subgroups')) return;
    this.#runWhenIdle(() => {
      for (const node of this.nodes) node.dispose();
      if (name in EFFECT_OPTIONS) this.lights?.effects.free();
    });
  }

  /** Frees the scene's GPU memory. A later render reallocates it. */
  free(): void {
    for (const node of this.nodes) node.dispose();
    this.lights?.destroy();
    this.lights = undefined;
    setFinalizer.unregister(this);
  }

  #runWhenIdle(action: () => void): void {
    if (this.rendersInProgress > 0) this.#deferredActions.push(action);
    else action();
  }
}
