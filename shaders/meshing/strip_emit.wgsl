// Writes the fans of a seam strip. One job for each pair of a strip and a chunk beside it: the job makes the
// volume vertices that this chunk holds, and all the rest (alike in every job).
// Reads: heights, samples, fans. Writes: vertices, indices.
#include "lib/edge_vertex.wgsl"
#include "lib/ground_normal.wgsl"
#include "lib/strip.wgsl"

@group(0) @binding(3) var<storage> fans: array<Fan>;
@group(0) @binding(4) var<storage, read_write> vertices: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> indices: array<i32>;

fn line_vertex(strip: Strip, line: vec2i) -> vec4u {
    let before = vec2f(height_of(strip, line - vec2i(1, 0)), height_of(strip, line - vec2i(0, 1)));
    let after = vec2f(height_of(strip, line + vec2i(1, 0)), height_of(strip, line + vec2i(0, 1)));
    let height = height_of(strip, line);
    let at = strip.origin + line;
    let x = ground_lean(at.xxxx, frame.last.x, before.xxxx, vec4f(height), after.xxxx);
    let z = ground_lean(at.yyyy, frame.last.y, before.yyyy, vec4f(height), after.yyyy);
    return make_vertex(at * UNIT, height, ground_normals(x, z, frame.cell_size).x);
}

// Its normal is from the cell's own corners: heights inside the volume column are only a record.
fn centre_vertex(strip: Strip, cell: vec2i) -> vec4u {
    let east = height_of(strip, cell + vec2i(1, 0));
    let south = height_of(strip, cell + vec2i(0, 1));
    let fall = height_of(strip, cell) - height_of(strip, cell + 1);
    let normal = pack_normal(vec3f(fall + south - east, 2.0 * frame.cell_size, fall + east - south));
    return make_vertex((strip.origin + cell) * UNIT + UNIT / 2, 0.5 * (east + south), normal);
}

fn write_volume_vertex(strip: Strip, vertex: i32, line: vec2i, y: i32, axis: vec3i) {
    let at = vec3i(strip.origin.x + line.x, y, strip.origin.y + line.y);
    let local = at - strip.chunk_origin;
    if all(local >= vec3i(0)) && all(local + axis <= vec3i(CELLS)) {
        vertices[vertex] = edge_vertex(at, strip.chunk + dot(local, volume.strides), axis);
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let strip = strips[thread.id.z];
    let fan = fans[strip.first_cell + thread_index(thread)];
    let cell = border_cell(thread_index(thread));
    if fan.size == 0 {
        return;
    }
    vertices[fan.vertex] = centre_vertex(strip, cell);

    var corner = 0;
    var crossed = 0; // Levels crossed since that corner.
    for (var i = 0; i < fan.size; i++) {
        let a = ring_corner(cell, corner);
        let b = ring_corner(cell, corner + 1);
        let levels = climb(strip, a, b);
        if on_seam(a, strip.mask) {
            let y = top_of(strip, a) + select(crossed, 1 - crossed, levels < 0 && crossed > 0);
            let axis = select(vec3i(abs(b.x - a.x), 0, abs(b.y - a.y)), vec3i(0, 1, 0), crossed == 0);
            write_volume_vertex(strip, fan.vertex + 1 + i, select(min(a, b), a, crossed == 0), y, axis);
        } else {
            vertices[fan.vertex + 1 + i] = line_vertex(strip, a);
        }
        let index = 3 * (fan.triangle + i);
        indices[index] = fan.index;
        indices[index + 1] = fan.index + 1 + i;
        indices[index + 2] = fan.index + 1 + select(i + 1, 0, i + 1 == fan.size);

        let done = crossed == abs(levels);
        corner += i32(done);
        crossed = select(crossed + 1, 0, done);
    }
}
