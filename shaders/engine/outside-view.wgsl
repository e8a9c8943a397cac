// Iterates over the lights at a point that may be outside the view, such as a vertex of a visible triangle. Clusters
// cover only the view, so such a point tests every light. `SceneLights.enableOutsideView` marks all ids as unculled.

import package::culling::lookup::loadOptionalRecord;
import package::engine::unculled::getUnculledId;
import package::lights::fields::RECORD_ENTRY;
import package::lights::iterator::{ClusteredLights, clusteredNext};
import package::lights::layout::headerUnculledIdCount;
import package::lights::light::{clusteredAddColor, clusteredEvaluate};
import package::lights::types::ClusteredLight;

// Like `clusteredNext`. If `isInView` is false, `unculledIndex` is the index of the next unculled light to test.
fn clusteredNextAnywhere(
  lights: ptr<function, ClusteredLights>, isInView: bool, unculledIndex: ptr<function, u32>, light: ptr<function, ClusteredLight>
) -> bool {
  if (isInView) {
    return clusteredNext(lights, light);
  }
  while (*unculledIndex < headerUnculledIdCount()) {
    let entryAndEnabled = loadOptionalRecord(RECORD_ENTRY, getUnculledId(*unculledIndex), vec4u()).xy;
    *unculledIndex += 1u;
    if (entryAndEnabled.y != 0u) {
      clusteredEvaluate(entryAndEnabled.x, (*lights).point, light);
      if ((*light).attenuation != 0.0) {
        clusteredAddColor(light);
        return true;
      }
    }
  }
  return false;
}
