// Gathers the stored samples, or a dab's where that has moved them farther from the start of the stroke.
#include "lib/farthest.wgsl"
#include "lib/gather.wgsl"

@group(0) @binding(4) var<storage> start: array<vec4f>;
@group(0) @binding(5) var<storage> offered: array<vec4f>;

fn transform(quad: vec4f, index: i32) -> vec4f {
    return farthest(start[index], quad, offered[index]);
}
