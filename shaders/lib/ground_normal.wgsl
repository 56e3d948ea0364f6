// The packed normal on one line of a height column.
#include "lib/frame.wgsl"
#include "lib/vertex.wgsl"

// `before` and `after` are the neighbouring heights in x and z. Those beyond the world's edge are ignored.
fn ground_normal(world: Frame, line: vec2i, height: f32, before: vec2f, after: vec2f) -> u32 {
    let is_first = line <= vec2i(0);
    let is_last = line >= world.last;
    let fall = select(before, vec2f(height), is_first) - select(after, vec2f(height), is_last);
    let lean = fall * select(vec2f(0.5), vec2f(1.0), is_first | is_last);
    return pack_upward_normal(vec3f(lean.x, world.cell_size, lean.y));
}
