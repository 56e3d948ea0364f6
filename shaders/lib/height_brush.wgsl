// A pointwise height brush. The including file defines `fn lift(heights: vec4f, at: vec3i) -> vec4f`:
// the change, in metres, that a dab at full weight makes to the quad whose first sample is `at`.
#include "lib/falloff.wgsl"
#include "lib/pointwise.wgsl"

fn apply(heights: vec4f, at: vec3i, dab: Dab) -> vec4f {
    let w = weight(dab, at);
    return select(heights, heights + w * lift(heights, at), w > vec4f(0.0));
}
