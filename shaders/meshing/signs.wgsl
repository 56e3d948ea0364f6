// Packs the sign words of a caller's array, taken as one long row. Chunks keep their own.
// One invocation for WORDS words. Reads: samples. Writes: signs, and broken on NaN or infinity.
#include "lib/signs.wgsl"
#include "lib/thread.wgsl"

@group(0) @binding(0) var<uniform> job: Pack;
@group(0) @binding(1) var<storage> samples: array<mat4x4f>;
@group(0) @binding(2) var<storage, read_write> signs: array<u32>;
@group(0) @binding(3) var<storage, read_write> broken: u32;

// A bit for each sample whose exponent is all ones.
fn broken_bits(quad: vec4f) -> u32 {
    return dot(vec4u((bitcast<vec4u>(quad) & vec4u(0x7f800000u)) == vec4u(0x7f800000u)), vec4u(1u, 2u, 4u, 8u));
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let first = thread_index(thread) * WORDS;
    let level = job.level;
    let count = job.samples;
    if first * WORD_STEP >= count {
        return;
    }
    var word = 0u;
    var found = 0u;
    var i = first + WORDS;
    loop {
        let s = samples[i];
        let bits = vec4u(sign_bits(s[0] - level), sign_bits(s[1] - level), sign_bits(s[2] - level), sign_bits(s[3] - level));
        let bad = vec4u(broken_bits(s[0]), broken_bits(s[1]), broken_bits(s[2]), broken_bits(s[3]));
        let nibbles = vec4u(1u, 0x10u, 0x100u, 0x1000u);
        found |= dot(bad, nibbles) & ((1u << u32(clamp(count - i * WORD_STEP, 0, WORD_STEP))) - 1u);
        word = (word << u32(WORD_STEP)) | dot(bits, nibbles);
        if i < first + WORDS {
            signs[i] = word;
        }
        continuing {
            i--;
            break if i < first;
        }
    }
    if found != 0u {
        broken = 1u;
    }
}
