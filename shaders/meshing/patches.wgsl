// Makes the normals of height patches, laid out as the heights are. Reads: store. Writes: normals.
// Those in the overlap come from whatever lies beside them, and no triangle uses them.
#include "lib/ground_normal.wgsl"
#include "lib/parts.wgsl"

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> normals: array<vec4u>;

fn visit(row: Row) {
    let world = frame;
    var quad = row.store + row.first;
    var line = row.at.xz + vec2i(4 * row.first, 0);
    var west = store[quad - 1].w;
    var h = store[quad];
    loop {
        let north = store[quad - STORED / 4];
        let south = store[quad + STORED / 4];
        let east = store[quad + 1];
        normals[quad] = vec4u(
            ground_normal(world, line, h.x, vec2f(west, north.x), vec2f(h.y, south.x)),
            ground_normal(world, line + vec2i(1, 0), h.y, vec2f(h.x, north.y), vec2f(h.z, south.y)),
            ground_normal(world, line + vec2i(2, 0), h.z, vec2f(h.y, north.z), vec2f(h.w, south.z)),
            ground_normal(world, line + vec2i(3, 0), h.w, vec2f(h.z, north.w), vec2f(east.x, south.w)),
        );
        west = h.w;
        h = east;
        continuing {
            quad++;
            line.x += 4;
            break if quad >= row.store + row.last;
        }
    }
}
