// Finds each part's lowest and highest sample. One job a part, which need not be whole quads.
// Reads: store. Raises: found, which starts at zero.
#include "lib/thread.wgsl"

// Only asks whether the two are equal, and so stops at the first sign that they are not.
override UNTIL_UNEQUAL: bool = false;

@group(0) @binding(1) var<uniform> parts: PartList;
@group(0) @binding(2) var<storage> store: array<f32>;
@group(0) @binding(3) var<storage, read_write> found: array<atomic<u32>>;

// Integers that sort as the floats do. Inverting the bits reverses the order.
fn ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let part = parts[thread.id.z];
    let lowest = &found[2 * part.number];
    let highest = &found[2 * part.number + 1];
    if UNTIL_UNEQUAL && ~atomicLoad(lowest) < atomicLoad(highest) {
        return;
    }
    let row = thread_index(thread);
    var low = store[part.address];
    var high = low;
    for (var i = row; i < part.size.y * part.size.z; i += thread_count(thread)) {
        let zy = split(i, part.size.z);
        let first = part.address + (zy.y * STORED + zy.x) * STORED;
        for (var x = 0; x < part.size.x; x++) {
            let value = store[first + x];
            low = min(low, value);
            high = max(high, value);
        }
    }
    atomicMax(lowest, ~ordered(low));
    atomicMax(highest, ordered(high));
}
