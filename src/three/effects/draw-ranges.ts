import {
  BackSide,
  type BufferGeometry,
  DoubleSide,
  type Material,
  type Mesh,
  type Renderer,
  VSMShadowMap,
} from 'three/webgpu';
import type { DrawRange } from '../../engine/casters/draw-range.js';
import type { DrawRangeCache } from '../../engine/casters/draw-range-cache.js';
import { forEachMaterial, getSlopeBias, SLOPE_BIAS } from './caster-properties.js';

/** The draw ranges of a rigid mesh, one for each material, within `range` of its indices or vertices. */
export function getDrawRanges(
  renderer: Renderer,
  cache: DrawRangeCache<BufferGeometry>,
  mesh: Mesh,
  range: { start: number; count: number },
): DrawRange[] {
  const { geometry } = mesh;
  const { count: total } = geometry.index ?? geometry.attributes.position;
  const drawRanges: DrawRange[] = [];
  forEachMaterial(mesh, (material, group) => {
    const first = Math.max(range.start, group?.start ?? 0, 0);
    const count = Math.min(range.start + range.count, group ? group.start + group.count : total, total) - first;
    const [cullMode, slopeBias] = [getCullMode(renderer, mesh, material), getSlopeBias(renderer, material)];
    if (count > 0)
      drawRanges.push(
        cache.get(geometry, !!geometry.index, { first, count, cullMode, slopeBias, twoSidedSlopeBias: SLOPE_BIAS }),
      );
  });
  return drawRanges;
}

/** three.js draws shadows with the side opposite to `side`, unless `shadowSide` is set or the type is VSM. */
function getCullMode(renderer: Renderer, mesh: Mesh, { side, shadowSide }: Material): GPUCullMode {
  if ((shadowSide ?? side) === DoubleSide) return 'none';
  const isFlipped = shadowSide === null && renderer.shadowMap.type !== VSMShadowMap;
  const drawsBackFaces = ((shadowSide ?? side) === BackSide) !== isFlipped;
  return drawsBackFaces !== mesh.matrixWorld.determinant() < 0 ? 'front' : 'back';
}
