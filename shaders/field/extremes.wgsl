// Finds each part's lowest and highest sample. Parts need not be whole quads.
// Reads: store. Raises: found, which starts at zero.
#include "lib/rows.wgsl"

// Only asks whether the two are equal, and so stops at the first sign that they are not.
override UNTIL_UNEQUAL: bool = false;

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> found: array<atomic<u32>>;

// Integers that sort as the floats do. Inverting the bits reverses the order.
fn ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

fn visit(row: Row) {
    let lowest = &found[2 * row.part.number];
    let highest = &found[2 * row.part.number + 1];
    let known = vec2u(atomicLoad(lowest), atomicLoad(highest));
    if UNTIL_UNEQUAL && ~known.x < known.y {
        return;
    }
    let end = row.part.low.x + row.part.size.x;
    var low = vec4f(3e38);
    var high = -low;
    var quad = row.first;
    loop {
        let x = 4 * quad + LANES;
        let inside = (x >= vec4i(row.part.low.x)) & (x < vec4i(end));
        let value = store[row.store + quad];
        low = select(low, min(low, value), inside);
        high = select(high, max(high, value), inside);
        continuing {
            quad++;
            break if 4 * quad >= end;
        }
    }
    let mine = vec2u(~ordered(min(min(low.x, low.y), min(low.z, low.w))), ordered(max(max(high.x, high.y), max(high.z, high.w))));
    if any(mine > known) {
        atomicMax(lowest, mine.x);
        atomicMax(highest, mine.y);
    }
}
