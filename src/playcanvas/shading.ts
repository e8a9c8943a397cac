/** Adds the library's light loop to PlayCanvas's chunk, which keeps its own loop for shaders without the define. */
import { type GraphicsDevice, SHADERLANGUAGE_WGSL, ShaderChunks } from 'playcanvas';
import type { Restore } from '../common/patch.js';
import { createShadingBindings } from '../culling/layout.js';
import { createShadingFunctions, DEFAULT_HOST, forEachLight } from '../lights/shading.js';
import { API_CHECK } from './base/internals.js';

export const CHUNK_NAME = 'clusteredLightPS';

/** The view's two buffers, and PlayCanvas's data for each light, which its own loop reads from a texture. */
const BUFFERS = { ...createShadingBindings('clustered'), clusteredLightData: ['array<vec4f>'] };
export const BUFFER_NAMES = Object.keys(BUFFERS);

/** PlayCanvas evaluates each light itself, so the library's loop only tests the range and the cone. */
const FLAT_FALLOFF = { distance: 'return 1.0;', cone: 'return 1.0;' };

const PATTERNS = {
  'the load of a light': /return textureLoad\(lightsTexture, vec2<i32>\(index, lightIndex\), 0\);/,
  'the loop over a cell':
    /let cellCoords[\s\S]*(evaluateClusterLight\(\s*)i32\(lightIndex\)([\s\S]*?\n\s*\);)\s*}\s*}(?=\s*}\s*$)/,
};

export const getDefine = (subgroups: boolean): string => `GPU_CLUSTERS${subgroups ? '_WITH_SUBGROUPS' : ''}`;

/** `rowWidth` is the number of records per light in `clusteredLightData`. `isIntact` detects a later change of the chunk. */
export function patchChunk(
  device: GraphicsDevice,
  subgroups: boolean,
  rowWidth: number,
): { isIntact(): boolean; restore: Restore } {
  const chunks = ShaderChunks.get(device, SHADERLANGUAGE_WGSL);
  const original: string = chunks.get(CHUNK_NAME) ?? '';
  for (const [name, pattern] of Object.entries(PATTERNS))
    if (!pattern.test(original)) throw API_CHECK.createError(`the WGSL chunk ${CHUNK_NAME} lacks ${name}`);
  const choose = (ours: string, theirs: string): string =>
    `\n#ifdef ${getDefine(subgroups)}\n${ours}\n#else\n${theirs}\n#endif\n`;
  const declarations = Object.entries(BUFFERS).map(([name, [type]]) => `var<storage, read> ${name}: ${type};\n`);
  const library = declarations.join('') + DEFAULT_HOST + createShadingFunctions(FLAT_FALLOFF, subgroups, false);
  const patched =
    choose(library, '') +
    original
      .replace(PATTERNS['the load of a light'], (load) =>
        choose(`return clusteredLightData[lightIndex * ${rowWidth} + index];`, load),
      )
      .replace(PATTERNS['the loop over a cell'], (loop, call, rest) =>
        choose(forEachLight('vPositionW', `${call}i32(clusteredLight.id)${rest}`, { name: 'clusteredLight' }), loop),
      );
  chunks.set(CHUNK_NAME, patched);
  const isIntact = (): boolean => chunks.get(CHUNK_NAME) === patched;
  return { isIntact, restore: () => isIntact() && chunks.set(CHUNK_NAME, original) };
}
