import { Fn, positionView, vec3 } from 'three/tsl';
import type { Node, NodeBuilder } from 'three/webgpu';
import { throwInvalidArgument } from '../common/errors.js';
import { createExpression } from './base/wgsl-nodes.js';
import { ClusteredLightsNode } from './lights-node.js';

function createDebugNode(code: string): Node<'vec3'> {
  return Fn((builder: NodeBuilder) => {
    const { lightsNode } = builder as NodeBuilder & { lightsNode?: unknown };
    if (!(lightsNode instanceof ClusteredLightsNode)) return vec3(0);
    if (!lightsNode.addLibrary(builder, positionView)) return vec3(0);
    return lightsNode.updateWith(createExpression(code, 'vec3')).toVar();
  })();
}

/** The number of lights that each pixel tests: black for 0, through blue and green, to red at `hottest`. */
export function clusteredHeatMap(hottest = 32): Node<'vec3'> {
  if (!(Number.isFinite(hottest) && hottest > 0))
    throwInvalidArgument('clusteredHeatMap', 'hottest', hottest, 'expected a finite number above 0');
  return createDebugNode(`clusteredHeatMap(clusteredPosition, f32(${hottest}))`);
}

/** A distinct color for each cell of the grid, striped by depth slice. */
export function clusteredSliceView(): Node<'vec3'> {
  return createDebugNode('clusteredSliceView(clusteredPosition)');
}
