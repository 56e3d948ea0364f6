// Describes the ground on each line of a box. One invocation a line.
// Reads: heights, a workspace in `frame` that is at least a line wider all round. Writes: lines.
#include "lib/ground_line.wgsl"

@group(0) @binding(1) var<uniform> area: Frame;
@group(0) @binding(2) var<storage> heights: array<f32>;
@group(0) @binding(3) var<storage, read_write> lines: array<Line>;

fn ground(line: vec2i) -> f32 {
    return heights[line_index(line)];
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i < area.size.x * area.size.z {
        lines[i] = ground_line(clamp(area.origin.xz + split(i, area.size.x), vec2i(0), frame.last));
    }
}
