// Transforms a batched caster's vertex into a face's tile of the shadow atlas.

import package::engine::host::{CLUSTERED_INFLUENCE_COUNT, ClusteredBoneIndices, ClusteredBoneWeights, ClusteredPosition};
import package::engine::layout::{BONES_PER_ROW, Pair};

struct SkinnedVertex {
  @location(0) position: ClusteredPosition,
  @location(1) boneIndices: ClusteredBoneIndices,
  @location(2) boneWeights: ClusteredBoneWeights,
}

// See src/engine/casters/bone-texture.ts.
@group(0) @binding(0) var boneTexture: texture_2d<f32>;

// Linear blend skinning, in object space. As in the engines, the result's w is the sum of the weights.
fn applySkinning(vertex: SkinnedVertex, pair: Pair) -> vec4f {
  let point = vec4f(vec3f(vertex.position), 1.0);
  var sum = vec4f();
  for (var influence = 0u; influence < CLUSTERED_INFLUENCE_COUNT; influence++) {
    let bone = u32(pair.firstBone) + u32(vertex.boneIndices[influence]);
    for (var column = 0u; column < 4u; column++) {
      let texel = vec2u(4u * (bone % BONES_PER_ROW) + column, bone / BONES_PER_ROW);
      sum += textureLoad(boneTexture, texel, 0) * (point[column] * f32(vertex.boneWeights[influence]));
    }
  }
  return sum;
}

// Transforms a homogeneous, object-space `point` to the face's clip space.
fn toFaceClip(point: vec4f, pair: Pair) -> vec4f {
  return vec4f(dot(pair.rowX, point), dot(pair.rowY, point), pair.near * point.w, dot(pair.rowW, point));
}

fn toAtlasClip(clip: vec4f, pair: Pair) -> vec4f {
  return vec4f(clip.xy * pair.halfSize + pair.tileCenter * clip.w, clip.zw);
}
