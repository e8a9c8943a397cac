// For a shader that has no engine code to shade the engine's rectangles with.

import package::culling::lookup::toWorldUnits;
import package::culling::records::getItemRecordIndex;
import package::lights::host::clusteredLoadRecord;
import package::lights::layout::{ENGINE_RECT, LightTag, RECT};
import package::lights::light::{clusteredAddColor, evaluateArea};
import package::lights::types::ClusteredLight;

// If `light` is an engine's rectangle, whose attenuation is only its window, evaluates it as the core's rectangle.
fn clusteredIntegrateEngineRect(light: ptr<function, ClusteredLight>, position: vec3f, normal: vec3f) {
  if ((*light).lightType == ENGINE_RECT) {
    let toLight = bitcast<vec3f>(clusteredLoadRecord(getItemRecordIndex((*light).id)).xyz) - toWorldUnits(position);
    (*light).lightType = RECT;
    evaluateArea(LightTag(RECT, false, false, false), toLight, normal, light);
    clusteredAddColor(light);
  }
}
