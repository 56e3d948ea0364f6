// The vertex where the surface crosses a lattice edge. Marching cubes and the seams both make theirs here.
#include "lib/solid.wgsl"
#include "lib/vertex.wgsl"

@group(0) @binding(8) var<uniform> volume: Volume;
@group(0) @binding(9) var<storage> samples: array<f32>;

// About 0.01 cell. Staying this far from both ends means that exact zeros give no zero-area triangles.
const END_GAP = 41;

fn sample_three(addresses: vec3i) -> vec3f {
    return vec3f(samples[addresses.x], samples[addresses.y], samples[addresses.z]);
}

fn turn(v: vec3i, axis: vec3i) -> vec3i {
    return select(select(v, v.yzx, axis.y == 1), v.zxy, axis.z == 1);
}

// On the edge from the sample `at`, which is at `address`, one step along `axis`, a unit vector.
fn edge_vertex(at: vec3i, address: i32, axis: vec3i) -> vec4u {
    // Turned so that the edge comes first, the two gradients' twelve samples include the edge's own two.
    let v = volume;
    let strides = turn(v.strides, axis);
    let room_before = turn(at - v.first, axis);
    let room_after = turn(v.last - at, axis);
    let back = select(vec3i(0), strides, room_before > vec3i(0));
    let on = select(vec3i(0), strides, room_after > vec3i(1, 0, 0));
    let end = address + strides.x;
    let before_a = sample_three(address - back);
    let after_a = sample_three(address + vec3i(strides.x, on.yz));
    let before_b = sample_three(end - vec3i(strides.x, back.yz));
    let after_b = sample_three(end + on);

    // Central differences, and one-sided ones at the volume's edge.
    let sideways = select(vec2f(1.0), vec2f(0.5), (back.yz != vec2i(0)) & (on.yz != vec2i(0)));
    let gradient_a = (after_a - before_a) * vec3f(select(1.0, 0.5, back.x != 0), sideways);
    let gradient_b = (after_b - before_b) * vec3f(select(1.0, 0.5, on.x != 0), sideways);
    let a = before_b.x - v.level;
    let steps = clamp(i32(round(crossing(a, after_a.x - v.level) * UNIT)), END_GAP, UNIT - END_GAP);
    let place = at * UNIT + axis * steps;
    let turned = gradient_a * f32(UNIT - steps) + gradient_b * f32(steps);
    let gradient = select(select(turned, turned.zxy, axis.y == 1), turned.yzx, axis.z == 1);
    // Round a lone sample the gradient vanishes, and the edge itself says where the air is.
    let size = abs(gradient.x) + abs(gradient.y) + abs(gradient.z);
    let outward = vec3f(select(-axis, axis, is_solid(a)));
    let normal = select(outward, gradient, size > 1e-30 && size < 1e37);
    return make_vertex(place.xz, f32(place.y) * (v.cell_size / UNIT), pack_normal(normal));
}
