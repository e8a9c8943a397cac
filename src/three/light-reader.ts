import { type Camera, type NodeBuilder, NodeUpdateType, type Renderer, type Scene } from 'three/webgpu';
import { EFFECT_FEATURES, FEATURES } from '../engine/features.js';
import { getBuilderInternals } from './base/builder.js';
import { createExpression } from './base/wgsl-nodes.js';
import type { ClusteredLighting } from './lighting.js';
import { ResourceProxies } from './resource-proxies.js';
import { type ReaderLoop, ShaderNodes } from './shader-nodes.js';

/** three.js cannot rebuild such a shader in the frame in which a scene gains an effect, so it has every feature. */
const READER_FEATURES = EFFECT_FEATURES | FEATURES.areas;

/** Binds a scene's clusters in one shader that is not among the scene's materials, such as a compute function. */
export class LightReader {
  readonly scene: Scene;
  readonly #lighting: ClusteredLighting;
  readonly #renderer: Renderer;
  readonly #nodes: ShaderNodes;
  readonly #proxies: ResourceProxies;
  readonly #isCompute: boolean;
  #camera: Camera | undefined;
  #readsOutsideView = false;

  constructor(lighting: ClusteredLighting, scene: Scene, builder: NodeBuilder) {
    const { renderer, shaderStage } = getBuilderInternals(builder);
    const { set, effects } = lighting.getSceneLights(renderer, scene, 'forEachClusteredLight');
    this.scene = scene;
    this.#lighting = lighting;
    this.#renderer = renderer;
    this.#isCompute = shaderStage === 'compute';
    this.#nodes = new ShaderNodes(renderer, set.device, lighting.options.subgroups ?? true, false);
    this.#proxies = new ResourceProxies(renderer, this.#nodes);
    // three.js reads the textures' formats while it builds the shader.
    this.#proxies.wrap({ buffers: [], textures: [effects.core.cookies.texture, effects.core.shadowTexture] });
  }

  /** Adds `loop` to the TSL function being built. */
  addLoop(builder: NodeBuilder, loop: ReaderLoop, camera: Camera | undefined): void {
    this.#camera ??= camera;
    this.#readsOutsideView ||= loop.outsideView;
    this.#nodes.addReaderLoop(builder, READER_FEATURES, loop);
    const trigger = createExpression('0u', 'uint');
    // `update` runs after every `updateBefore`, and so after a pass has rendered the scene.
    trigger.updateType = trigger.updateAfterType = NodeUpdateType.RENDER;
    trigger.update = () => this.#update();
    trigger.updateAfter = () => void this.#proxies.removeFromStats();
    createExpression('_', 'uint').assign(trigger);
  }

  #update(): undefined {
    const sceneLights = this.#lighting.getSceneLights(this.#renderer, this.scene, 'forEachClusteredLight');
    const isNewlyEnabled = this.#readsOutsideView && sceneLights.enableOutsideView();
    // A compute pass may run at any time relative to the scene's renders, so it never reuses their clusters.
    const mayReuse = !this.#isCompute && !isNewlyEnabled;
    this.#proxies.wrap(this.#lighting.cullForReader(this.#renderer, this.scene, this.#camera, mayReuse));
  }
}
