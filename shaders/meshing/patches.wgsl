// Makes the normals of height patches, laid out as the heights are. Reads: store. Writes: normals.
// One invocation walks a quad southward through its part, so that it loads each row once.
// Normals in the overlap come from whatever lies beside them, and no triangle uses them.
#include "lib/ground_normal.wgsl"
#include "lib/parts.wgsl"

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> normals: array<vec4u>;

const ROW = STORED / 4;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i >= transfer.threads {
        return;
    }
    let part = part_of(i);
    let world = frame;
    let local = part.low.xz + vec2i(4 * (i - part.first_thread), 0);
    var line = part.origin.xz + local;
    var quad = (part.address + local.y * STORED + local.x) >> 2;
    let end = quad + part.size.z * ROW;
    var north = store[quad - ROW];
    var h = store[quad];
    loop {
        let south = store[quad + ROW];
        normals[quad] = vec4u(
            ground_normal(world, line, h.x, vec2f(store[quad - 1].w, north.x), vec2f(h.y, south.x)),
            ground_normal(world, line + vec2i(1, 0), h.y, vec2f(h.x, north.y), vec2f(h.z, south.y)),
            ground_normal(world, line + vec2i(2, 0), h.z, vec2f(h.y, north.z), vec2f(h.w, south.z)),
            ground_normal(world, line + vec2i(3, 0), h.w, vec2f(h.z, north.w), vec2f(store[quad + 1].x, south.w)),
        );
        north = h;
        h = south;
        continuing {
            quad += ROW;
            line.y++;
            break if quad >= end;
        }
    }
}
