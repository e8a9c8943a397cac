/** The methods of three.js that the adapter patches. */
import {
  type BundleGroup,
  type Camera,
  type Lighting,
  type LightsNode,
  type NodeBuilder,
  NodeMaterial,
  type Renderer,
  type Scene,
  type Texture,
} from 'three/webgpu';
import {
  type CallOriginal,
  combineRestores,
  interceptCalls,
  observeCalls,
  type Restore,
  runWithProperties,
} from '../../common/patch.js';
import { getInternals, getRenderContext } from './internals.js';

/** Calls `listener` with the destination of each copy into a texture. */
export function observeTextureCopies(renderer: Renderer, listener: (destination: Texture) => void): Restore {
  const { backend } = getInternals(renderer);
  return combineRestores(
    observeCalls(backend, 'copyTextureToTexture', (_: Texture, destination: Texture) => listener(destination)),
    observeCalls(backend, 'copyFramebufferToTexture', listener),
  );
}

/** Keyed by render context. */
const submitListeners = new WeakMap<object, () => void>();

/** Calls `listener` once, just before the current render is submitted. It requires `observeSubmits`. */
export function runBeforeSubmit(renderer: Renderer, listener: () => void): void {
  submitListeners.set(getRenderContext(renderer), listener);
}

export function observeSubmits(renderer: Renderer): Restore {
  return observeCalls(getInternals(renderer).backend, 'finishRender', (context: object) => {
    const listener = submitListeners.get(context);
    submitListeners.delete(context);
    listener?.();
  });
}

/** Calls `listener` before a render draws its bundles, which precede its other objects. */
export function observeBundles(
  renderer: Renderer,
  listener: (node: LightsNode, scene: Scene, camera: Camera, groups: BundleGroup[]) => void,
): Restore {
  type Bundle = { bundleGroup: BundleGroup; camera: Camera };
  return observeCalls(renderer, '_renderBundles', (bundles: Bundle[], scene: Scene, node: LightsNode) => {
    const groups = bundles.map(({ bundleGroup }) => bundleGroup);
    listener(node, scene, bundles[0].camera, groups);
  });
}

/**
 * Calls `lighting.getNode` in every render. three.js calls it only for a camera's first render, but the nesting depth,
 * which selects the node, may differ in later ones. Also calls `onRender`.
 */
export function refreshLightsNodes(
  renderer: Renderer,
  lighting: Lighting,
  onRender: (scene: Scene, camera: Camera) => void,
): Restore {
  type RenderList = { lightsNode: LightsNode };
  const getList = (
    callOriginal: CallOriginal<RenderList>,
    scene: Scene,
    camera: Camera,
    owner: Lighting,
  ): RenderList => {
    const list = callOriginal();
    if (owner !== lighting) return list;
    list.lightsNode = lighting.getNode(scene);
    onRender(scene, camera);
    return list;
  };
  return interceptCalls(getInternals(renderer)._renderLists, 'get', getList);
}

/**
 * Replaces each `material.lightsNode` with the result of `getProxy` while its material is built. three.js never calls
 * its `Lighting` for such a material, so the patch is on the prototype. Call it once.
 */
export function interceptMaterialLights(
  getProxy: (builder: NodeBuilder, node: LightsNode | null) => LightsNode | null,
): void {
  function setupLighting(this: NodeMaterial, callOriginal: CallOriginal<unknown>, builder: NodeBuilder): unknown {
    return runWithProperties(this, { lightsNode: getProxy(builder, this.lightsNode) }, callOriginal);
  }
  interceptCalls(NodeMaterial.prototype, 'setupLighting', setupLighting);
}

/** Makes `compileAsync` also wait for the promises that `getPromises` returns after each object. */
export function awaitWhileCompiling(renderer: Renderer, getPromises: () => Promise<unknown>[]): Restore {
  return observeCalls(getInternals(renderer)._pipelines, 'getForRender', (_: object, promises?: Promise<unknown>[]) =>
    promises?.push(...getPromises()),
  );
}
