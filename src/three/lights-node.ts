import {
  type BundleGroup,
  type Camera,
  type Light,
  type LightingNode,
  LightsNode,
  type Node,
  type NodeBuilder,
  type NodeFrame,
  type NodeMaterial,
  NodeUpdateType,
  NodeUtils,
  type Renderer,
  type Scene,
} from 'three/webgpu';
import { ClassifiedLights } from '../engine/classified-lights.js';
import type { LightClusters } from '../lights/light-clusters.js';
import { getBuilderInternals } from './base/builder.js';
import { interceptMaterialLights } from './base/patches.js';
import { createExpression, type Vec3 } from './base/wgsl-nodes.js';
import { type ClassifyContext, classifyLights, type RenderLights, type UnclusteredLight } from './classify.js';
import { ClusterShading } from './cluster-shading.js';
import { isCatcher } from './effects/receive-shadows.js';
import { type LightListHost, LightListNode } from './light-list-node.js';
import { LightList, MaterialLightLists } from './light-lists.js';
import { hideAreaShadow } from './rect-area-light.js';
import type { ShaderResources } from './resource-proxies.js';
import type { Attachment, SceneState } from './scene-state.js';
import type { ReaderLoop } from './shader-nodes.js';
import { TextureLimitCheck } from './texture-limit-check.js';
import { FallbackShading } from './webgl/fallback-shading.js';

/** What a lights node needs from its `ClusteredLighting`. */
export interface NodeHost {
  scene: Scene;
  state: SceneState;
  /** The number of renders of the same scene that this node's render is nested in. */
  depth: number;
  /** Returns undefined until a material has been built. */
  getAttachment(): Attachment | undefined;
  attach(renderer: Renderer): Attachment;
}

/** A light list of at most this many lights, none with effects, is faster in three.js than through the clusters. */
const MAX_UNCLUSTERED_LIST_LENGTH = 8;

/** The lights of one scene at one depth of nested renders. */
export class ClusteredLightsNode extends LightsNode implements LightListHost {
  static {
    interceptMaterialLights((builder, materialNode) => {
      const { lightsNode, camera } = getBuilderInternals(builder);
      if (!(lightsNode instanceof ClusteredLightsNode)) return materialNode;
      // Until a renderer is attached, this is the only way to learn a render's camera.
      lightsNode.#host.state.lastCamera ??= camera;
      return materialNode && lightsNode.#createListProxy(builder, materialNode);
    });
  }

  // Fields are private so that three.js does not treat their nodes as children and hash them in every frame.
  readonly #host: NodeHost;
  readonly #lights: RenderLights = new ClassifiedLights();
  #builtinLights: Light[] = [];
  readonly #lightLists = new MaterialLightLists();
  readonly #textureLimitCheck = new TextureLimitCheck();
  /** Created when the first material is built. */
  #shading: ClusterShading | FallbackShading | undefined;
  /** The number of `dispose` calls. It is part of the cache key, because each call invalidates the built materials. */
  #disposeCount = 0;
  readonly #bundleKeys = new WeakMap<BundleGroup, number>();
  #lastBundles: BundleGroup[] = [];
  #isClassified = false;
  #isUpdated = false;
  /** The camera that `#shading` was last updated for, until the next render starts. */
  #culledCamera: Camera | undefined;

  static get type(): string {
    return 'WebGPUClusteredLightsNode';
  }

  constructor(host: NodeHost) {
    super();
    this.#host = host;
    this.updateBeforeType = NodeUpdateType.RENDER;
  }

  get clusters(): LightClusters | undefined {
    return this.#shading instanceof ClusterShading ? this.#shading.clusters : undefined;
  }

  /** The lights of the last render that took three.js's built-in path. */
  get unclustered(): UnclusteredLight[] {
    return [...this.#lights.unclustered];
  }

  /** Always true: a material that is built while the scene has no lights must still be lit by lights added later. */
  override get hasLights(): boolean {
    return true;
  }

  override setLights(lights: Light[]): this {
    this.#isClassified = this.#isUpdated = false;
    return super.setLights(lights);
  }

  /** Only these lights are in the materials' cache key, so adding or removing a clustered light rebuilds nothing. */
  override getBuiltinLights(): Light[] {
    if (!this.#isClassified) {
      const lights = this.getLights();
      classifyLights(this.#lights, lights, this.#lightLists.findMaterialOnlyLights(lights), this.#getClassifyContext());
      this.#builtinLights = this.#lights.unclustered.map(({ light }) => hideAreaShadow(light));
      const ambient = this.#host.state.lights?.getAmbientLight();
      if (ambient) this.#builtinLights.push(ambient);
      // The result is provisional until a renderer is attached, because classification reads its shadow settings.
      this.#isClassified = !!this.#host.getAttachment();
    }
    return this.#builtinLights;
  }

  /** Includes `id`: a built material binds this node's buffers, so two nodes must never share a build. */
  override customCacheKey(): number {
    const builtinKey = super.customCacheKey();
    return NodeUtils.hash(this.id, builtinKey, this.#disposeCount, this.#shading?.getVersion(this.#lights) ?? 0);
  }

  /** The node's children are constant, so this skips three.js's search for them in every render. */
  override getCacheKey(): number {
    return this.customCacheKey();
  }

  override setupLightsNode(builder: NodeBuilder): LightingNode[] {
    this.prepareShading(builder);
    return super.setupLightsNode(builder);
  }

  override setupLights(builder: NodeBuilder, lightNodes: LightingNode[]): void {
    if (this.prepareShading(builder).addLights(builder, this, this.#lights))
      this.#updateAgain(builder.scene as Scene, getBuilderInternals(builder).camera);
    super.setupLights(builder, lightNodes);
    this.#textureLimitCheck.trackBuild(builder, this.#lights.unclustered);
  }

  /** Returns the shading for the material being built, creating it on first use, and classifies the lights. */
  prepareShading(builder: NodeBuilder): ClusterShading | FallbackShading {
    const { renderer, context } = getBuilderInternals(builder);
    const shading = this.#getShading(renderer);
    if (context.shadowLight) {
      this.#host.state.contextShadowedLights.add(context.shadowLight);
      this.#isClassified = false;
    }
    this.getBuiltinLights();
    return shading;
  }

  isForScene(scene: Scene): boolean {
    return this.#host.scene === scene;
  }

  /** Adds a `forEachClusteredLight` loop to one of the scene's materials. */
  addReaderLoop(builder: NodeBuilder, loop: ReaderLoop): void {
    const shading = this.prepareShading(builder);
    if (!(shading instanceof ClusterShading))
      throw new Error('forEachClusteredLight: renderer fell back to WebGL; expected the WebGPU backend');
    if (shading.addReaderLoop(builder, this.#lights, loop))
      this.#updateAgain(builder.scene as Scene, getBuilderInternals(builder).camera);
    createExpression('_', 'uint').assign(this.updateWith(createExpression('0u', 'uint')));
  }

  /** Makes `node` trigger this node's update, and returns `node`. An unlit material does not build this node. */
  updateWith<T extends Node>(node: T): T {
    node.updateBeforeType = NodeUpdateType.RENDER;
    node.updateBefore = (frame) => this.updateBefore(frame);
    return node;
  }

  /** The resources of this node's last render, if that culled for `camera`. */
  getResources(camera: Camera): ShaderResources | undefined {
    return camera === this.#culledCamera ? (this.#shading as ClusterShading).getResources(true) : undefined;
  }

  /** Culls `lights` for a shader that is not among the scene's materials. */
  cull(renderer: Renderer, camera: Camera, lights: Light[]): ShaderResources {
    this.#getShading(renderer);
    this.setLights(lights).#update(this.#host.scene, camera);
    return this.getResources(camera) as ShaderResources;
  }

  beginRender(): void {
    this.#culledCamera = undefined;
  }

  /** Lets a material call the WGSL library at `position`. Returns false on the WebGL fallback, which has no library. */
  addLibrary(builder: NodeBuilder, position: Vec3): boolean {
    const shading = this.prepareShading(builder);
    if (shading instanceof ClusterShading) shading.addLibrary(builder, this.#lights, position);
    return shading instanceof ClusterShading;
  }

  addListedLights(builder: NodeBuilder, node: LightsNode, lightList: LightList): void {
    const isNew = this.#lightLists.activate(lightList);
    this.#isClassified &&= !isNew;
    const needsUpdate = (this.prepareShading(builder) as ClusterShading).addLights(
      builder,
      node,
      this.#lights,
      lightList,
    );
    if (isNew || needsUpdate) this.#updateAgain(builder.scene as Scene, getBuilderInternals(builder).camera);
  }

  updateForList(frame: NodeFrame, lightList: LightList): void {
    if (this.#lightLists.activate(lightList)) {
      this.#isClassified = false;
      this.#updateAgain(frame.scene as Scene, frame.camera as Camera);
    }
    this.updateBefore(frame);
  }

  override updateBefore({ scene, camera }: NodeFrame): undefined {
    if (scene && camera) this.#update(scene, camera);
  }

  /**
   * Culls before render bundles are replayed: they precede the render's other objects and update no nodes. A bundle
   * records its pipelines and bind groups, so each of `groups` is re-recorded when the materials or their bindings have
   * changed.
   */
  prepareBundles(scene: Scene, camera: Camera, groups: BundleGroup[]): void {
    this.#update(scene, camera);
    const key = NodeUtils.hash(
      this.customCacheKey(),
      this.#shading instanceof ClusterShading ? this.#shading.bindingVersion : 0,
    );
    for (const group of groups) {
      if (this.#bundleKeys.get(group) !== key) group.needsUpdate = true;
      this.#bundleKeys.set(group, key);
    }
    this.#lastBundles = groups;
  }

  finishRender(): void {
    this.#shading?.finishRender();
    // A replayed bundle does not call `updateForList`, so the lists of its materials would appear idle.
    if (this.#lastBundles.length === 0) this.#lightLists.deactivateIdleLists();
    this.#textureLimitCheck.reportOverflow(this.#host.getAttachment());
  }

  override dispose(): void {
    this.#shading?.destroy();
    this.#shading = this.#culledCamera = undefined;
    this.#lightLists.clear();
    this.#disposeCount++;
    // A disposed `ClusteredLighting` observes no bundles until a material is built, so force them to be re-recorded.
    for (const group of this.#lastBundles.splice(0)) group.needsUpdate = true;
    super.dispose();
  }

  #getShading(renderer: Renderer): ClusterShading | FallbackShading {
    const { state, depth } = this.#host;
    const lights = state.ensureLights(this.#host.attach(renderer));
    this.#shading ??= lights
      ? new ClusterShading(renderer, lights, state.options, depth, this.#lightLists)
      : new FallbackShading(renderer);
    return this.#shading;
  }

  #getClassifyContext(): ClassifyContext {
    const attachment = this.#host.getAttachment();
    const isWebGl = !!attachment && !attachment.device;
    return {
      renderer: attachment?.renderer,
      isWebGl,
      contextShadowedLights: this.#host.state.contextShadowedLights,
    };
  }

  /**
   * Returns a `LightListNode` that reads the lights of `materialNode` from the clusters, or `materialNode` itself if
   * three.js should shade them. A catcher keeps its node, because it needs its lights' shadows outside their range too.
   */
  #createListProxy(builder: NodeBuilder, materialNode: LightsNode): LightsNode {
    if (materialNode.constructor !== LightsNode || isCatcher(builder.material as NodeMaterial)) return materialNode;
    if (!this.#host.attach(getBuilderInternals(builder).renderer).device) return materialNode;
    const lights: RenderLights = new ClassifiedLights();
    classifyLights(lights, materialNode.getLights(), [], this.#getClassifyContext());
    const { basic, extended, withEffects, unclustered } = lights;
    const hasEffects = withEffects.length > 0 || extended.some(({ castShadow }) => castShadow);
    if (!hasEffects && basic.length + extended.length <= MAX_UNCLUSTERED_LIST_LENGTH) return materialNode;
    const builtinLights = unclustered.map(({ light }) => hideAreaShadow(light));
    return new LightListNode(this, new LightList([...basic, ...extended, ...withEffects]), builtinLights);
  }

  /** Repeats the update when a material needs more than was prepared. The render's pass is not yet submitted. */
  #updateAgain(scene: Scene, camera: Camera): void {
    if (!this.#isUpdated) return;
    this.#isUpdated = false;
    this.#update(scene, camera, true);
  }

  #update(scene: Scene, camera: Camera, hasDrawn = false): void {
    if (!this.#shading || this.#isUpdated) return;
    this.#isUpdated = true;
    this.getBuiltinLights();
    this.#shading.update(this.#lights, scene, camera, hasDrawn);
    this.#culledCamera = camera;
  }
}
