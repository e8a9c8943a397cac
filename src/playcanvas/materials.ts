import type { Material, ShaderMaterial } from 'playcanvas';
import { CHUNK_NAME } from './shading.js';

/** A material that is lit through PlayCanvas's own grid, which is then built on the CPU for its layer. */
export interface UnclusteredMaterial {
  material: Material;
  reason: string;
}

const reasonsByDescription = new WeakMap<object, string | undefined>();

/** Returns why `material` cannot read the library's clusters, or undefined if it can or reads no lights. */
export function getUnclusteredReason(material: Material): string | undefined {
  if (material.hasShaderChunks && (material as { useLighting?: boolean }).useLighting !== false) {
    if (!material.shaderChunks.useWGSL) return 'it overrides only GLSL chunks, so it is compiled as GLSL';
    if (material.shaderChunks.wgsl.has(CHUNK_NAME)) return `it overrides the chunk ${CHUNK_NAME}`;
  }
  const description = (material as ShaderMaterial).shaderDesc;
  if (!description) return undefined;
  if (!reasonsByDescription.has(description)) {
    const { fragmentWGSL, fragmentGLSL = '' } = description;
    const readsGrid = fragmentWGSL
      ? /clusterWorldTexture/.test(fragmentWGSL)
      : /clusterWorldTexture|clusteredLight/.test(fragmentGLSL);
    reasonsByDescription.set(description, readsGrid ? "its shader reads PlayCanvas's grid" : undefined);
  }
  return reasonsByDescription.get(description);
}
