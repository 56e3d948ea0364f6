// An entry point that visits every quad of some tiles' or chunks' parts. One job a part.
// The including file defines `fn visit(at: vec3i, quad: i32)`: the quad's first sample and its index in `store`.
#include "lib/frame.wgsl"

@group(0) @binding(1) var<uniform> parts: PartList;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let part = parts[thread.id.z];
    let row = part.size.x >> 2;
    let quads = row * part.size.y * part.size.z;
    var i = thread_index(thread);
    if i >= quads {
        return;
    }
    // Tested at the bottom: a SIMD driver runs the body of a loop tested at the top once more, masked.
    loop {
        let step = unflatten(i, row, part.size.z) * vec3i(4, 1, 1);
        visit(part.first + step, (part.address + (step.y * STORED + step.z) * STORED + step.x) >> 2);
        continuing {
            i += thread_count(thread);
            break if i >= quads;
        }
    }
}
