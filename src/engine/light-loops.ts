/** The light loops for application code that reads an engine's clusters outside its materials' lighting. */
import anywhereTemplate from '../../shaders/engine/each-light-anywhere.wgsl?template';
import outsideViewFunctions from '../../shaders/engine/outside-view.wgsl?linked';
import rectFunctions from '../../shaders/engine/rect-integral.wgsl?linked';
import { splitTemplateAtBody } from '../gpu/wgsl.js';
import { createLightLoop } from '../lights/shading.js';

/** The WGSL functions that these loops call, besides the shading functions. */
export const LOOP_FUNCTIONS = outsideViewFunctions + rectFunctions;

/** WGSL expressions for the shaded point, and the name of the loop's `ClusteredLight` variable. */
export interface LoopNames {
  position: string;
  normal: string;
  name: string;
}

/**
 * Returns the code before and after the body of a loop that is exact outside the view too. It requires
 * `SceneLights.enableOutsideView`.
 */
export function createAnywhereLoop({ position, normal, name }: LoopNames): [start: string, end: string] {
  return splitTemplateAtBody(anywhereTemplate, { POSITION: position, NORMAL: normal, LIGHT: name });
}

/** Returns the code before and after the body of a loop in which every light has its illuminance, rectangles too. */
export function createReaderLoop(names: LoopNames, outsideView: boolean): [start: string, end: string] {
  const { position, normal, name } = names;
  const [start, end] = outsideView ? createAnywhereLoop(names) : createLightLoop(position, { normal, name }, true);
  return [`${start}clusteredIntegrateEngineRect(&${name}, ${position}, ${normal});\n`, `\n${end}`];
}
