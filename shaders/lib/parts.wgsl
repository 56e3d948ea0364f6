// The parts of tiles or chunks that one dispatch works on. Each has a range of the invocations.
#include "lib/frame.wgsl"

@group(0) @binding(1) var<uniform> parts: PartList;
@group(0) @binding(8) var<uniform> transfer: Transfer;

fn part_of(thread: i32) -> Part {
    var found = 0;
    var step = 1 << firstLeadingBit(u32(max(transfer.parts - 1, 1)));
    loop {
        let other = min(found + step, transfer.parts - 1);
        found = select(found, other, parts[other].first_thread <= thread);
        continuing {
            step >>= 1u;
            break if step == 0;
        }
    }
    return parts[found];
}
