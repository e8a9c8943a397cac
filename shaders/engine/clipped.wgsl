// Draws batched casters, clipped to their tiles by clip distances. The host adds `enable clip_distances`.

import package::engine::caster::{SkinnedVertex, applySkinning, toAtlasClip, toFaceClip};
import package::engine::host::ClusteredPosition;
import package::engine::layout::Pair;

struct VertexOutput {
  @builtin(position) position: vec4f,
  @builtin(clip_distances) distances: array<f32, 4>,
}

fn transform(point: vec4f, pair: Pair) -> VertexOutput {
  let clip = toFaceClip(point, pair);
  return VertexOutput(toAtlasClip(clip, pair), array(clip.w + clip.x, clip.w - clip.x, clip.w + clip.y, clip.w - clip.y));
}

@vertex
fn transformRigid(@location(0) position: ClusteredPosition, pair: Pair) -> VertexOutput {
  return transform(vec4f(vec3f(position), 1.0), pair);
}

@vertex
fn transformSkinned(vertex: SkinnedVertex, pair: Pair) -> VertexOutput {
  return transform(applySkinning(vertex, pair), pair);
}
