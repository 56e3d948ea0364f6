// An entry point with one invocation for each row of some tiles' or chunks' parts.
// The including file defines `fn visit(row: Row)`.
//
// Hot loops here and elsewhere test at the bottom: a SIMD driver runs the body of a loop that tests at the top
// once more, masked.
#include "lib/frame.wgsl"

@group(0) @binding(1) var<uniform> parts: PartList;
@group(0) @binding(8) var<uniform> transfer: Transfer;

struct Row {
    part: Part,
    local: vec3i, // Stored coordinates, with x at zero.
    at: vec3i, // The same place on the lattice.
    first: i32, // The part's quads on this row, up to but not including `last`.
    last: i32,
    store: i32, // Quad 0 of the row, as an index into the page and into the workspace.
    work: i32,
}

fn part_with_row(row: i32) -> Part {
    var found = 0;
    var step = 1 << firstLeadingBit(u32(max(transfer.parts - 1, 1)));
    loop {
        let other = min(found + step, transfer.parts - 1);
        found = select(found, other, parts[other].first_row <= row);
        continuing {
            step >>= 1u;
            break if step == 0;
        }
    }
    return parts[found];
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i >= transfer.rows {
        return;
    }
    let part = part_with_row(i);
    let zy = split(i - part.first_row, part.size.z);
    let local = vec3i(0, part.low.yz + zy.yx);
    let at = part.origin + local;
    let address = part.address + local.y * LAYER + local.z * STORED;
    visit(Row(part, local, at, part.low.x >> 2, (part.low.x + part.size.x) >> 2, address >> 2, work_index(at) >> 2));
}
