// Counts the ring of each border cell. One job a strip. Reads: heights. Writes: rings.
#include "lib/strip.wgsl"

@group(0) @binding(3) var<storage, read_write> rings: array<i32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let strip = strips[thread.id.z];
    let i = thread_index(thread);
    rings[strip.first_cell + i] = ring_size(strip, i);
}
