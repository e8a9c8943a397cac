import { Fn, getCurrentStack } from 'three/tsl';
import type { Camera, Node, NodeBuilder, Scene } from 'three/webgpu';
import { requireBoolean, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { getBuilderInternals } from './base/builder.js';
import { createExpression } from './base/wgsl-nodes.js';
import { LightReader } from './light-reader.js';
import { ClusteredLighting } from './lighting.js';
import { ClusteredLightsNode } from './lights-node.js';

/** One light at the shaded point. */
export interface TslLight {
  /** The unit vector toward the light, in view space. */
  direction: Node<'vec3'>;
  /** Linear RGB on a surface that faces the light, with its falloff, cone, cookie, profile and shadow applied. */
  illuminance: Node<'vec3'>;
  /** The distance to the light, or to an area light's nearest point. */
  distance: Node<'float'>;
  /** The light's id in the scene's `LightSet`. */
  id: Node<'uint'>;
}

export interface ForEachClusteredLightOptions {
  /** The camera of `viewPosition`. Default: that of the scene's last render. A material of the scene ignores it. */
  camera?: Camera;
  /** The view-space normal of a surface. Lights behind it are skipped, and shadows are biased for it. Default: none. */
  normal?: Node<'vec3'>;
  /**
   * Whether a point outside the view gets its lights, by testing every light. If false, it may miss some. Default: false
   * in the fragment stage, and true in the others.
   */
  outsideView?: boolean;
}

const CALL = 'forEachClusteredLight';
const checkOptionNames = createNameValidator({ camera: '', normal: 'viewNormal', outsideView: '' });

/** A shader declares the library once, so all of its loops share one reader. */
const readers = new WeakMap<NodeBuilder, LightReader>();

/**
 * Runs the TSL statements of `callback` for each clustered light of `scene` that reaches `viewPosition`. Call it inside
 * `Fn`, in any shader stage.
 */
export function forEachClusteredLight(
  lighting: ClusteredLighting,
  scene: Scene,
  viewPosition: Node<'vec3'>,
  callback: (light: TslLight) => void,
  options: ForEachClusteredLightOptions = {},
): void {
  if (!(lighting instanceof ClusteredLighting))
    throwInvalidArgument(CALL, 'lighting', lighting, 'expected a ClusteredLighting');
  if (!scene?.isScene) throwInvalidArgument(CALL, 'scene', scene, 'expected a Scene');
  if (!viewPosition?.isNode) throwInvalidArgument(CALL, 'viewPosition', viewPosition, 'expected a vec3 node');
  if (typeof callback !== 'function') throwInvalidArgument(CALL, 'callback', callback, 'expected a function');
  checkOptionNames(CALL, 'options', options);
  const { camera, normal, outsideView } = options;
  if (camera && !camera.isCamera) throwInvalidArgument(CALL, 'camera', camera, 'expected a Camera');
  if (normal && !normal.isNode) throwInvalidArgument(CALL, 'normal', normal, 'expected a vec3 node');
  requireBoolean(CALL, 'outsideView', outsideView ?? false);
  if (!getCurrentStack()) throw new Error(`${CALL}: called outside a TSL function; wrap the call in Fn`);

  // TSL would make the callback's result a return statement, so it is discarded.
  const addBody = (): void =>
    void callback({
      direction: createExpression('clusteredLight.direction', 'vec3'),
      illuminance: createExpression('clusteredLight.illuminance', 'vec3'),
      distance: createExpression('clusteredLight.distance', 'float'),
      id: createExpression('clusteredLight.id', 'uint'),
    });
  Fn((builder: NodeBuilder) => {
    const { lightsNode, shaderStage } = getBuilderInternals(builder);
    const loop = { position: viewPosition, normal, outsideView: outsideView ?? shaderStage !== 'fragment', addBody };
    if (lightsNode instanceof ClusteredLightsNode && lightsNode.isForScene(scene)) {
      lightsNode.addReaderLoop(builder, loop);
      return;
    }
    const reader = readers.get(builder) ?? new LightReader(lighting, scene, builder);
    readers.set(builder, reader);
    const isLit = lightsNode instanceof ClusteredLightsNode && (builder.material as { lights?: boolean }).lights;
    if (reader.scene !== scene || isLit)
      throwInvalidArgument(CALL, 'scene', scene.name, 'expected the scene whose lights the shader already reads');
    reader.addLoop(builder, loop, camera);
  }, 'void')();
}
