import {
  type Camera,
  type Light,
  Lighting,
  type LightsNode,
  type Object3D,
  type Renderer,
  type Scene,
} from 'three/webgpu';
import { throwInvalidArgument } from '../common/errors.js';
import { combineRestores } from '../common/patch.js';
import type { LightEffects } from '../effects/light-effects.js';
import { EFFECT_OPTIONS } from '../effects/options.js';
import { compileCulling, type LightClusters } from '../lights/light-clusters.js';
import type { LightSet } from '../lights/light-set.js';
import { checkRenderer, checkThree } from './base/api-check.js';
import { getFrameId } from './base/internals.js';
import { awaitWhileCompiling, observeBundles, observeSubmits, refreshLightsNodes } from './base/patches.js';
import { matchCoordinateSystem } from './base/views.js';
import type { UnclusteredLight } from './classify.js';
import { countTextureCopies } from './effects/content-versions.js';
import { ClusteredLightsNode } from './lights-node.js';
import { type ClusteredLightingOptions, checkOptions, createObservedOptions } from './options.js';
import type { ShaderResources } from './resource-proxies.js';
import type { ThreeLights } from './scene-lights.js';
import { type Attachment, SceneState } from './scene-state.js';

/** Clustered point and spot lights for `WebGPURenderer`: `renderer.lighting = new ClusteredLighting()`. */
export class ClusteredLighting extends Lighting {
  /** The four parameters of three.js's own add-on. They exist for source compatibility and have no effect. */
  maxLights = 1024;
  tileSize: number;
  zSlices: number;
  maxLightsPerCluster: number;

  readonly #options: ClusteredLightingOptions;
  /**
   * Each state has the lifetime of its scene. Both collections are weak, because a state references its scene through
   * its lights.
   */
  readonly #statesByScene = new WeakMap<Object3D, SceneState>();
  readonly #stateRefs = new Set<WeakRef<SceneState>>();
  #attachment: (Attachment & { detach(): void }) | undefined;
  #attachError: unknown;

  constructor(options?: ClusteredLightingOptions);
  /** The signature of three.js's own add-on. The arguments have no effect. */
  constructor(maxLights?: number, tileSize?: number, zSlices?: number, maxLightsPerCluster?: number);
  constructor(
    optionsOrMaxLights: ClusteredLightingOptions | number = {},
    tileSize = 32,
    zSlices = 24,
    maxLightsPerCluster = 64,
  ) {
    checkThree();
    super();
    const requireNumber = (name: string, value: number): number =>
      typeof value === 'number'
        ? value
        : throwInvalidArgument(
            'ClusteredLighting',
            name,
            value,
            'expected a number. Pass options as the first argument.',
          );
    if (typeof optionsOrMaxLights === 'number') this.maxLights = optionsOrMaxLights;
    this.tileSize = requireNumber('tileSize', tileSize);
    this.zSlices = requireNumber('zSlices', zSlices);
    this.maxLightsPerCluster = requireNumber('maxLightsPerCluster', maxLightsPerCluster);
    this.#options = createObservedOptions(typeof optionsOrMaxLights === 'number' ? {} : optionsOrMaxLights, {
      beforeChange: (name, value) => {
        if (name in EFFECT_OPTIONS && this.#getLiveStates().some(({ lights }) => lights?.effects.isExposed))
          throwInvalidArgument(
            'ClusteredLighting',
            name,
            value,
            "expected no change after getLightEffects, as it would discard the bulk lights' effects",
          );
      },
      afterChange: (name) => {
        for (const state of this.#getLiveStates()) state.applyOptionChange(name);
      },
    });
  }

  /** Assigning an invalid option throws. A valid one applies to every scene from its next render. */
  get options(): ClusteredLightingOptions {
    return this.#options;
  }

  set options(options: ClusteredLightingOptions) {
    checkOptions(options);
    const unsetOptions = Object.fromEntries(Object.keys(this.#options).map((name) => [name, undefined]));
    Object.assign(this.#options, { ...unsetOptions, ...options });
  }

  /**
   * Returns the scene's `LightSet`, for lights that need no `Object3D`. They use three.js's falloff. Call it after
   * `await renderer.init()`. The scene's light objects occupy some of the set's ids, which must not be modified.
   */
  getLightSet(renderer: Renderer, scene: Scene): LightSet {
    return this.getSceneLights(renderer, scene, 'ClusteredLighting.getLightSet').set;
  }

  /**
   * Returns the `LightEffects` that gives shadows, cookies and IES profiles to the lights of `getLightSet`. The adapter
   * draws the shadows, from the objects that have `castShadow`.
   */
  getLightEffects(renderer: Renderer, scene: Scene): LightEffects {
    return this.getSceneLights(renderer, scene, 'ClusteredLighting.getLightEffects').effects.exposeCore();
  }

  /** @internal `call` names the caller in error messages. */
  getSceneLights(renderer: Renderer, scene: Scene, call: string): ThreeLights {
    if (!renderer?.isRenderer) throwInvalidArgument(call, 'renderer', renderer, 'expected a WebGPURenderer');
    if (!renderer.hasInitialized())
      throw new Error(`${call}: renderer.hasInitialized() is false; call \`await renderer.init()\` first`);
    const lights = this.#getState(scene).ensureLights(this.#attach(renderer));
    if (!lights) throw new Error(`${call}: renderer fell back to WebGL; expected the WebGPU backend`);
    return lights;
  }

  /**
   * @internal Returns the clusters of `scene` for a shader that is not among its materials. Unless `mayReuse` allows
   * those of the last render, this updates the lights and their shadows as a render would.
   */
  cullForReader(
    renderer: Renderer,
    scene: Scene,
    requestedCamera: Camera | undefined,
    mayReuse: boolean,
  ): ShaderResources {
    const state = this.#getState(scene);
    const camera = requestedCamera ?? state.lastCamera;
    if (!camera)
      throw new Error('forEachClusteredLight: no camera has rendered the scene yet; pass the option `camera`');
    const resources = mayReuse && (state.nodes[0] as ClusteredLightsNode | undefined)?.getResources(camera);
    if (resources) return resources;
    matchCoordinateSystem(renderer, camera);
    this.beginRender(scene);
    try {
      return (this.getNode(scene) as ClusteredLightsNode).cull(renderer, camera, collectLights(scene, camera));
    } finally {
      this.finishRender(scene);
    }
  }

  /** The clusters of the scene's last outermost render, for `readStats`; undefined before the first. */
  getClusters(scene: Scene): LightClusters | undefined {
    return (this.#statesByScene.get(scene)?.nodes[0] as ClusteredLightsNode | undefined)?.clusters;
  }

  /** The lights of the scene's last outermost render that took three.js's built-in path, each with the reason. */
  getUnclusteredLights(scene: Scene): UnclusteredLight[] {
    return (this.#statesByScene.get(scene)?.nodes[0] as ClusteredLightsNode | undefined)?.unclustered ?? [];
  }

  /** The number of shadow views drawn by the scene's last render, including nested renders. */
  getShadowViewCount(scene: Scene): number {
    return this.#statesByScene.get(scene)?.lights?.effects.shadowViewCount ?? 0;
  }

  override getNode(scene: Scene): LightsNode {
    if (!receivesLights(scene)) return super.getNode(scene);
    const state = this.#getState(scene);
    const depth = Math.max(state.rendersInProgress - 1, 0);
    state.nodes[depth] ??= new ClusteredLightsNode({
      scene,
      state,
      depth,
      getAttachment: () => this.#attachment,
      attach: (renderer) => this.#attachWhileBuilding(renderer),
    });
    return state.nodes[depth];
  }

  override beginRender(scene: Scene): void {
    if (receivesLights(scene))
      this.#getState(scene).beginRender(this.#attachment && getFrameId(this.#attachment.renderer));
    super.beginRender(scene);
  }

  override finishRender(scene: Scene): void {
    super.finishRender(scene);
    if (receivesLights(scene)) this.#getState(scene).finishRender();
    if (this.#attachError) throw this.#attachError;
  }

  /** Frees all GPU memory, including every `LightSet`. `renderer.dispose` calls it. A later render reallocates. */
  override dispose(): void {
    for (const state of this.#getLiveStates()) state.free();
    this.#attachment?.detach();
    this.#attachment = this.#attachError = undefined;
    super.dispose();
  }

  #getState(scene: Object3D): SceneState {
    let state = this.#statesByScene.get(scene);
    if (!state) {
      // A new scene often replaces an old one, so unused atlases are freed without waiting for their timeout.
      for (const otherState of this.#getLiveStates()) otherState.lights?.effects.freeIfUnused();
      state = new SceneState(scene, this.#options);
      this.#statesByScene.set(scene, state);
      for (const stateRef of this.#stateRefs) if (!stateRef.deref()) this.#stateRefs.delete(stateRef);
      this.#stateRefs.add(new WeakRef(state));
    }
    return state;
  }

  #getLiveStates(): SceneState[] {
    return [...this.#stateRefs].flatMap((stateRef) => stateRef.deref() ?? []);
  }

  /** three.js only logs an error thrown during a material build, so the error is saved for `finishRender` to throw. */
  #attachWhileBuilding(renderer: Renderer): Attachment {
    try {
      this.#attachError = undefined;
      return this.#attach(renderer);
    } catch (error) {
      this.#attachError = error;
      throw error;
    }
  }

  #attach(renderer: Renderer): Attachment {
    if (!this.#attachment) {
      const device = checkRenderer(renderer);
      const detach = combineRestores(
        refreshLightsNodes(renderer, this, (scene, camera) => this.#statesByScene.get(scene)?.setCamera(camera)),
        countTextureCopies(renderer),
        observeSubmits(renderer),
        awaitWhileCompiling(renderer, () =>
          this.#getLiveStates().flatMap(({ lights }) => (lights ? compileCulling(lights.set) : [])),
        ),
        observeBundles(renderer, (node, scene, camera, groups) => {
          if (node instanceof ClusteredLightsNode) node.prepareBundles(scene, camera, groups);
        }),
      );
      this.#attachment = { renderer, device, detach };
    }
    if (this.#attachment.renderer !== renderer) {
      throw new Error('ClusteredLighting: already attached to another renderer; create one instance per renderer');
    }
    return this.#attachment;
  }
}

/** Updates the world matrices and returns the lights that `camera` sees, as a render does. */
function collectLights(scene: Scene, camera: Camera): Light[] {
  if (scene.matrixWorldAutoUpdate) scene.updateMatrixWorld();
  if (!camera.parent && camera.matrixWorldAutoUpdate) camera.updateMatrixWorld();
  const lights: Light[] = [];
  scene.traverseVisible((object) => {
    if ((object as Light).isLight && object.layers.test(camera.layers)) lights.push(object as Light);
  });
  return lights;
}

/** three.js does not light a mesh that is the root of a render, such as a post-processing quad. */
function receivesLights(root: Object3D): boolean {
  return 'isScene' in root || 'isGroup' in root;
}
