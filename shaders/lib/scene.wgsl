// Vertex entry points for both ways that meshes are stored. Vertices are placed relative to an anchor near the
// camera, with the large part subtracted in whole numbers.
// The including file defines the type Surface and `fn surface_at(place: vec3f, normal: u32) -> Surface`.
#include "lib/patch_vertex.wgsl"

@group(0) @binding(0) var<uniform> scene: Scene;

fn place_vertex(vertex: vec4u) -> Surface {
    let xz = vec2f(vertex_xz(vertex) - scene.anchor * UNIT) * (scene.cell_size / UNIT);
    return surface_at(vec3f(xz.x, vertex_y(vertex) - scene.anchor_y, xz.y), vertex.w);
}

@vertex
fn piece_main(@location(0) vertex: vec4u) -> Surface {
    return place_vertex(vertex);
}

@vertex
fn patch_main(
    @builtin(vertex_index) index: u32,
    @location(0) height: f32,
    @location(1) normal: u32,
    @location(2) page: vec2i,
) -> Surface {
    return place_vertex(patch_vertex(i32(index), page, height, normal));
}
