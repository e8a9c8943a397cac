import type { Camera, Mesh, Object3D, Renderer, Scene, Texture } from 'three/webgpu';
import type { ClusterView } from '../../culling/view.js';
import type { EffectSource } from '../../engine/effect-lights.js';
import type { EngineEffectsOptions } from '../../engine/options.js';
import { SceneEffects } from '../../engine/scene-effects.js';
import type { LightSet } from '../../lights/light-set.js';
import { isCompiling } from '../base/internals.js';
import { runBeforeSubmit } from '../base/patches.js';
import type { ClusterableLight } from '../base/read-light.js';
import { ThreeCasters } from './caster-source.js';
import { FrameRenders } from './frame-renders.js';
import { createEffectSource, getIesMap, getMap, type ListFields, type ShadowContext } from './light-source.js';
import { ShadowDrawer } from './shadow-drawer.js';
import { ShadowMaps } from './shadow-maps.js';

/** The render that the lights are updated for. */
export interface SceneRender {
  scene: Scene;
  camera: Camera;
  views: ClusterView[];
  /** Undefined if no material has a light list. */
  listFields: ListFields | undefined;
  /** The number of renders of `scene` that this one is nested in. */
  depth: number;
  /** Whether unsubmitted draws, of this render or an enclosing one, read the atlases. */
  isBeingRead: boolean;
}

/** The shadows, maps and IES profiles of one three.js scene. */
export class ThreeEffects extends SceneEffects<ClusterableLight, Texture, Mesh> implements ShadowContext {
  listFields: ListFields | undefined;
  protected readonly lightSource: EffectSource<ClusterableLight, Texture>;
  protected readonly casterSource: ThreeCasters;
  readonly #renderer: Renderer;
  readonly #device: GPUDevice;
  readonly #renders: FrameRenders;
  readonly #shadowMaps: ShadowMaps;
  /** It outlives the atlas, so that allocating a new atlas compiles nothing. */
  #drawer: ShadowDrawer | undefined;
  #wasCompiling = false;

  constructor(
    renderer: Renderer,
    set: LightSet,
    options: EngineEffectsOptions,
    runWhenIdle: (action: () => void) => void,
  ) {
    super(set, options, runWhenIdle);
    this.lightSource = createEffectSource(renderer, this);
    this.casterSource = new ThreeCasters(renderer);
    this.#renderer = renderer;
    this.#device = set.device;
    this.#renders = new FrameRenders(renderer);
    this.#shadowMaps = new ShadowMaps(renderer);
  }

  getCasterLayers(light: ClusterableLight): number {
    return this.#renders.getCasterLayers(light);
  }

  /** Sets the lights with effects to `lights`, and draws the missing or outdated shadows that the render needs. */
  update(lights: ClusterableLight[], { scene, camera, views, listFields, depth, isBeingRead }: SceneRender): void {
    const renderer = this.#renderer;
    this.needsWarmUp ||= isCompiling(renderer) && !this.#wasCompiling;
    this.#wasCompiling = isCompiling(renderer);
    if (!this.needsUpdate && lights.length === 0) return;
    const reusesCasters = this.#renders.begin(camera, depth);
    if (renderer.shadowMap.enabled) this.#shadowMaps.update(lights, scene, camera);
    this.listFields = listFields;
    this.updateLights(lights, {
      views,
      isBeingRead,
      reusesCasters,
      selectBulkCasters: (filter) => {
        filter.layers = renderer.shadowMap.enabled ? this.#renders.firstMask : 0;
      },
      // Keep the shadow of an absent light if another camera's layers may need it, or if it is frozen and so cannot be
      // redrawn.
      isSuspended: (light) =>
        light.castShadow && (!light.layers.test(camera.layers) || !light.shadow.autoUpdate) && isInScene(light, scene),
      traverseCasters: (tracker) => this.casterSource.traverse(scene, tracker),
      drawShadows: (pass) => {
        this.#drawer ??= new ShadowDrawer(renderer);
        this.#drawer.draw(pass, scene, this.#device);
      },
    });
    if (isCompiling(renderer) || !lights.some((light) => getMap(light) || getIesMap(light))) return;

    // A nested render or compute pass may write a map, and built-in lights would see that write, so copy maps again.
    const callCount = renderer.info.calls;
    const renderLights = this.lights;
    runBeforeSubmit(renderer, () => renderer.info.calls !== callCount && this.updateTextures(renderLights));
  }

  override free(): void {
    this.#drawer?.freeTarget();
    super.free();
  }

  override destroy(): void {
    super.destroy();
    this.#drawer?.destroy();
  }
}

function isInScene(object: Object3D | null, scene: Scene): boolean {
  return object === scene || (!!object && isInScene(object.parent, scene));
}
