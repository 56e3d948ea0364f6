// Sign words: bit i of word k says whether sample WORD_STEP * k + i is solid. The words overlap by half, so
// any WORD_STEP + 1 samples in a row can be had from a single one.
#include "lib/solid.wgsl"

fn sign_bits(quad: vec4f) -> u32 {
    return u32(is_solid(quad.x)) | (u32(is_solid(quad.y)) << 1u) | (u32(is_solid(quad.z)) << 2u) | (u32(is_solid(quad.w)) << 3u);
}
