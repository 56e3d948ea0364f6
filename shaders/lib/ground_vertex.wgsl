// The vertex on one line of a height column.
#include "lib/frame.wgsl"
#include "lib/vertex.wgsl"

// `before` and `after` are the neighbouring heights in x and z. Those beyond the world's edge are ignored.
fn ground_vertex(line: vec2i, height: f32, before: vec2f, after: vec2f) -> vec4u {
    let is_first = line <= vec2i(0);
    let is_last = line >= frame.last;
    let fall = select(before, vec2f(height), is_first) - select(after, vec2f(height), is_last);
    let lean = fall * select(vec2f(0.5), vec2f(1.0), is_first | is_last);
    return make_vertex(line * UNIT, height, vec3f(lean.x, frame.cell_size, lean.y));
}
