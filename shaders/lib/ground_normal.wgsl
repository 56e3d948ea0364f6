// Packed normals of height columns, four lines at a time.
#include "lib/vertex.wgsl"

// How far the ground falls in one cell along an axis: a central difference, or one-sided at the world's edge.
fn ground_lean(at: vec4i, last: i32, before: vec4f, height: vec4f, after: vec4f) -> vec4f {
    let is_first = at <= vec4i(0);
    let is_last = at >= vec4i(last);
    let fall = select(before, height, is_first) - select(after, height, is_last);
    return fall * select(vec4f(0.5), vec4f(1.0), is_first | is_last);
}

// As `pack_normal`, for (x, cell_size, z): these never point down, and never need clamping.
fn ground_normals(x: vec4f, z: vec4f, cell_size: f32) -> vec4u {
    let scale = 32767.0 / (abs(x) + abs(z) + cell_size);
    return vec4u((vec4i(round(x * scale)) & vec4i(0xffff)) | (vec4i(round(z * scale)) << vec4u(16u)));
}
