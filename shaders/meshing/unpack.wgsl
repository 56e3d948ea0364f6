// Unpacks whole vertices. Reads: vertices.
#include "lib/unpack.wgsl"

@group(0) @binding(1) var<storage> vertices: array<vec4u>;

fn vertex_at(index: i32) -> vec4u {
    return vertices[index];
}
