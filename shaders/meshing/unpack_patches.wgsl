// Unpacks a page of height patches. Reads: heights, packed_normals.
#include "lib/patch_vertex.wgsl"
#include "lib/unpack.wgsl"

@group(0) @binding(1) var<storage> heights: array<f32>;
@group(0) @binding(4) var<storage> packed_normals: array<u32>;
@group(0) @binding(5) var<uniform> page: vec2i;

fn vertex_at(index: i32) -> vec4u {
    return patch_vertex(index, page, heights[index], packed_normals[index]);
}
