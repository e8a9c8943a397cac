// The declarations that the host provides. They only document the interface: the build omits them.

// The types of a caster's attributes, which may be integer vectors.
alias ClusteredPosition = vec3f;
alias ClusteredBoneIndices = vec4f;
alias ClusteredBoneWeights = vec4f;
// The number of bones that deform each vertex.
const CLUSTERED_INFLUENCE_COUNT = 4u;

// Loads a word of the light list buffer. See src/engine/light-lists.ts.
fn clusteredLoadListWord(index: u32) -> u32 {}

// Fine derivatives if the device supports them, and otherwise coarse ones.
fn clusteredDpdx(value: vec4f) -> vec4f {}
fn clusteredDpdy(value: vec4f) -> vec4f {}
