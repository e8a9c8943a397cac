import type { Camera, LightsNode, Material, NodeBuilder, Renderer, Scene } from 'three/webgpu';
import { EFFECT_FEATURES, FEATURES, FeatureTracker } from '../engine/features.js';
import { CulledView } from '../engine/views/culled-view.js';
import type { LightClusters } from '../lights/light-clusters.js';
import { getBuilderInternals } from './base/builder.js';
import { isCompiling } from './base/internals.js';
import { getClusterViews } from './base/views.js';
import type { Vec3 } from './base/wgsl-nodes.js';
import { getRequiredFeatures, type RenderLights } from './classify.js';
import { catchesShadows } from './effects/receive-shadows.js';
import type { LightList, MaterialLightLists } from './light-lists.js';
import type { ClusteredLightingOptions } from './options.js';
import { ResourceProxies, type ShaderResources } from './resource-proxies.js';
import type { ThreeLights } from './scene-lights.js';
import { type ReaderLoop, ShaderNodes } from './shader-nodes.js';

/** Lights one lights node's materials on WebGPU: culls for each render, and binds the result through proxies. */
export class ClusterShading {
  readonly #nodes: ShaderNodes;
  readonly #proxies: ResourceProxies;
  readonly #renderer: Renderer;
  readonly #sceneLights: ThreeLights;
  readonly #view: CulledView;
  readonly #depth: number;
  readonly #lightLists: MaterialLightLists;
  readonly #features = new FeatureTracker();
  /** All the nodes of one build must use the same feature flags, because a shader has one library. */
  readonly #buildFlags = new WeakMap<NodeBuilder, number>();
  #hasCatchers = false;

  constructor(
    renderer: Renderer,
    sceneLights: ThreeLights,
    options: ClusteredLightingOptions,
    depth: number,
    lightLists: MaterialLightLists,
  ) {
    this.#nodes = new ShaderNodes(renderer, sceneLights.set.device, options.subgroups ?? true, true);
    this.#proxies = new ResourceProxies(renderer, this.#nodes);
    this.#renderer = renderer;
    this.#sceneLights = sceneLights;
    // three.js measures a light's range and cone in view space, whatever the camera's scale.
    this.#view = new CulledView(sceneLights.set, options, true);
    this.#depth = depth;
    this.#lightLists = lightLists;
    this.#wrapResources();
  }

  get clusters(): LightClusters {
    return this.#view.clusters;
  }

  /** A number that changes when the materials' bind groups do. */
  get bindingVersion(): number {
    return this.#proxies.version;
  }

  /** A number that changes when the materials must be rebuilt for `lights`. */
  getVersion(lights: RenderLights): number {
    this.#features.update(this.#getRequiredFeatures(lights));
    return this.#features.version;
  }

  /** Adds the light loop to the material being built. Returns whether `update` must run again for this render. */
  addLights(builder: NodeBuilder, lightsNode: LightsNode, lights: RenderLights, lightList?: LightList): boolean {
    const flags = this.#prepareBuild(builder, lights);
    this.#nodes.addLights(builder, lightsNode, flags, lightList);
    const isFirstCatcher = !!(flags & FEATURES.shadows) && catchesShadows(builder) && !this.#hasCatchers;
    if (isFirstCatcher) this.#hasCatchers = this.#sceneLights.effects.hasCatchers = true;
    const isFirstVertexStage =
      getBuilderInternals(builder).shaderStage === 'vertex' && this.#sceneLights.enableOutsideView();
    return isFirstCatcher || isFirstVertexStage;
  }

  /** Adds `loop` to the material being built. Returns whether `update` must run again for this render. */
  addReaderLoop(builder: NodeBuilder, lights: RenderLights, loop: ReaderLoop): boolean {
    this.#nodes.addReaderLoop(builder, this.#prepareBuild(builder, lights), loop);
    return loop.outsideView && this.#sceneLights.enableOutsideView();
  }

  /** Lets the material being built call the WGSL library at `position`. Call it inside a TSL function. */
  addLibrary(builder: NodeBuilder, lights: RenderLights, position: Vec3): void {
    this.#nodes.addLibrary(builder, position, this.#prepareBuild(builder, lights));
  }

  /**
   * Submits the culling immediately, so that it runs before the render pass being recorded. `hasDrawn` is whether that
   * pass already contains draws.
   */
  update(lights: RenderLights, scene: Scene, camera: Camera, hasDrawn: boolean): void {
    const renderer = this.#renderer;
    const sceneLights = this.#sceneLights;
    const views = getClusterViews(renderer, camera);
    this.#lightLists.store(sceneLights.set);
    sceneLights.update(lights, {
      scene,
      camera,
      views,
      listFields: this.#lightLists.getListFields(sceneLights.set),
      depth: this.#depth,
      isBeingRead: hasDrawn || this.#depth > 0,
    });
    if (!isCompiling(renderer)) this.#view.cull(views, sceneLights.unculledIds);
    this.#nodes.strides.value.fromArray(this.#view.strides);
    this.#wrapResources();
    this.#proxies.updateSharedGroups();
  }

  /** The resources of the last `update`. `withEffects` allocates the atlases if they are not. */
  getResources(withEffects: boolean): ShaderResources {
    const effects = withEffects ? this.#sceneLights.effects.core : undefined;
    const [records, indices] = this.#view.buffers;
    return {
      buffers: [records, indices, effects?.tables.buffer, this.#lightLists.buffer],
      textures: [effects?.cookies.texture, effects?.shadowTexture],
    };
  }

  finishRender(): void {
    this.#proxies.removeFromStats();
  }

  destroy(): void {
    this.#view.destroy();
  }

  /** Wraps the resources that the material will bind, and returns its feature flags. */
  #prepareBuild(builder: NodeBuilder, lights: RenderLights): number {
    const { set } = this.#sceneLights;
    let flags = this.#buildFlags.get(builder);
    if (flags === undefined) {
      flags = this.#features.beginBuild(builder.material as Material, this.#getRequiredFeatures(lights));
      // Each texture counts against the material's limit, so only a receiver binds the shadow atlas.
      if (!builder.object.receiveShadow) flags &= ~FEATURES.shadows;
      this.#buildFlags.set(builder, flags);
    }
    this.#lightLists.store(set);
    this.#wrapResources();
    return flags;
  }

  #getRequiredFeatures(lights: RenderLights): number {
    const flags = getRequiredFeatures(lights) | this.#sceneLights.requiredFeatures;
    return this.#renderer.shadowMap.enabled ? flags : flags & ~FEATURES.shadows;
  }

  #wrapResources(): void {
    this.#proxies.wrap(this.getResources(!!(this.#features.builtFlags & EFFECT_FEATURES)));
  }
}
