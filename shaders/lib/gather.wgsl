// Copies parts into a workspace through `fn transform(quad: vec4f, at: vec3i) -> vec4f`, which the including
// file defines. Where parts overlap they hold equal samples, and so write equal ones.
#include "lib/parts.wgsl"

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> work: array<vec4f>;

fn visit(at: vec3i, quad: i32) {
    work[work_index(at) >> 2] = transform(store[quad], at);
}
