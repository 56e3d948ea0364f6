// Fills a volume workspace with plain ground. One invocation for four lines. Reads: lines. Writes: work.
#include "lib/frame.wgsl"
#include "lib/line.wgsl"

@group(0) @binding(1) var<storage> lines: array<Line>;
@group(0) @binding(2) var<storage, read_write> work: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let quad = thread_index(thread);
    let layer = (frame.size.x * frame.size.z) >> 2;
    if quad >= layer {
        return;
    }
    let a = lines[4 * quad];
    let b = lines[4 * quad + 1];
    let c = lines[4 * quad + 2];
    let d = lines[4 * quad + 3];
    for (var i = 0; i < frame.size.y; i++) {
        let y = frame.origin.y + i;
        work[i * layer + quad] =
            vec4f(ground_distance(a, y), ground_distance(b, y), ground_distance(c, y), ground_distance(d, y));
    }
}
