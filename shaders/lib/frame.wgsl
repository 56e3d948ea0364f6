// Addresses in a workspace: a dense box of samples in [y][z][x] order, with rows of whole quads.
#include "lib/thread.wgsl"

@group(0) @binding(0) var<uniform> frame: Frame;

const LANES = vec4i(0, 1, 2, 3);

fn work_index(at: vec3i) -> i32 {
    let local = at - frame.origin;
    return (local.y * frame.size.z + local.z) * frame.size.x + local.x;
}

// The nearest line that is in both the world and the workspace.
fn nearest_line(line: vec2i) -> vec2i {
    return clamp(line, max(frame.origin.xz, vec2i(0)), min(frame.origin.xz + frame.size.xz - 1, frame.last));
}

fn line_index(line: vec2i) -> i32 {
    let local = line - frame.origin.xz;
    return local.y * frame.size.x + local.x;
}
