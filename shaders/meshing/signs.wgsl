// Packs which samples are solid, a row of a run to a word. One invocation a run.
// Reads: samples. Writes: signs. Clears this group's entry count in totals.
#include "lib/runs.wgsl"
#include "lib/solid.wgsl"

@group(0) @binding(2) var<uniform> volume: Volume;
@group(0) @binding(3) var<storage> samples: array<f32>;
@group(0) @binding(4) var<storage, read_write> signs: array<u32>;
@group(0) @binding(5) var<storage, read_write> totals: array<u32>;

// Bit x says solid. A caller's own array is also checked for NaN and infinity.
fn sign_bit(row: i32, x: i32, last: i32) -> u32 {
    let value = samples[row + select(x, min(x, last), TILED)];
    let broken = TILED && (bitcast<u32>(value) & 0x7f800000u) == 0x7f800000u;
    return (u32(is_solid(value - volume.level)) << u32(x)) | select(0u, NOT_FINITE, broken);
}

fn sign_bits(row: i32, x: i32, last: i32) -> u32 {
    return sign_bit(row, x, last) | sign_bit(row, x + 1, last) | sign_bit(row, x + 2, last) | sign_bit(row, x + 3, last);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i == 0 {
        totals[runs.counter] = 0u;
    }
    let number = runs.first + i;
    let run = find_run(number);
    let last = run.block.size - 1 - run.corner;
    if i >= runs.count || last.z < 0 {
        return;
    }
    var row = run.block.address + dot(run.corner, volume.strides);
    var y = 0;
    loop {
        signs[number * SPAN + y] = sign_bits(row, 0, last.x) | sign_bits(row, 4, last.x)
            | sign_bits(row, 8, last.x) | sign_bits(row, 12, last.x) | sign_bit(row, RUN, last.x);
        continuing {
            y++;
            row += volume.strides.y;
            break if y > min(last.y, RUN);
        }
    }
}
