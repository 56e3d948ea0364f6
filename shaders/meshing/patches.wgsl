// Makes the vertices of height tiles, which are laid out as the heights are. Reads: store. Writes: vertices.
#include "lib/ground_vertex.wgsl"
#include "lib/parts.wgsl"

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> vertices: array<vec4u>;

// Vertices in the overlap are made too, from whatever lies beside them, and no triangle uses them.
fn visit(at: vec3i, quad: i32) {
    let h = store[quad];
    let north = store[quad - STORED / 4];
    let south = store[quad + STORED / 4];
    let west = store[quad - 1].w;
    let east = store[quad + 1].x;
    vertices[4 * quad] = ground_vertex(at.xz, h.x, vec2f(west, north.x), vec2f(h.y, south.x));
    vertices[4 * quad + 1] = ground_vertex(at.xz + vec2i(1, 0), h.y, vec2f(h.x, north.y), vec2f(h.z, south.y));
    vertices[4 * quad + 2] = ground_vertex(at.xz + vec2i(2, 0), h.z, vec2f(h.y, north.z), vec2f(h.w, south.z));
    vertices[4 * quad + 3] = ground_vertex(at.xz + vec2i(3, 0), h.w, vec2f(h.z, north.w), vec2f(east, south.w));
}
