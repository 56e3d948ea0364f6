// Copies a workspace to every tile or chunk that stores its samples, overlap included.
// Reads: work. Writes: store.
#include "lib/parts.wgsl"

@group(0) @binding(2) var<storage, read_write> store: array<vec4f>;
@group(0) @binding(3) var<storage> work: array<vec4f>;

fn visit(at: vec3i, quad: i32) {
    store[quad] = work[work_index(at) >> 2];
}
