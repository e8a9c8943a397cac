// Draws batched casters that lie entirely within their tiles, or that a scissor rectangle clips to them.

import package::engine::caster::{SkinnedVertex, applySkinning, toAtlasClip, toFaceClip};
import package::engine::host::ClusteredPosition;
import package::engine::layout::Pair;

@vertex
fn transformRigid(@location(0) position: ClusteredPosition, pair: Pair) -> @builtin(position) vec4f {
  return toAtlasClip(toFaceClip(vec4f(vec3f(position), 1.0), pair), pair);
}

@vertex
fn transformSkinned(vertex: SkinnedVertex, pair: Pair) -> @builtin(position) vec4f {
  return toAtlasClip(toFaceClip(applySkinning(vertex, pair), pair), pair);
}
