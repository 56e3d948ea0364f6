// Gathers the stored samples, or a dab's where that has moved them farther from the start of the stroke.
#include "lib/farthest.wgsl"
#include "lib/gather.wgsl"

@group(0) @binding(4) var<storage> start: array<vec4f>;
@group(0) @binding(5) var<storage> offered: array<vec4f>;

fn transform(quad: vec4f, at: vec3i) -> vec4f {
    let i = work_index(at) >> 2;
    return farthest(start[i], quad, offered[i]);
}
