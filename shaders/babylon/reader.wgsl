// For a compute shader or a post-process, which shades a point that belongs to no mesh.

import package::babylon::layout::unpackMaskWord;
import package::engine::lists::loadMasks;

// Whether light `id` has `includedOnlyMeshes`.
fn clusteredIsMeshOnly(id: u32) -> bool {
  return unpackMaskWord(loadMasks(id).w).isIncludeOnly;
}
