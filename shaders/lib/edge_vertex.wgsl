// The vertex where the surface crosses a lattice edge. Marching cubes and the seams both make theirs here.
#include "lib/solid.wgsl"
#include "lib/vertex.wgsl"

@group(0) @binding(8) var<uniform> volume: Volume;
@group(0) @binding(9) var<storage> samples: array<f32>;

// About 0.01 cell. Staying this far from both ends means that exact zeros give no zero-area triangles.
const END_GAP = 41;

struct Corner {
    at: vec3i,
    address: i32,
    value: f32,
    gradient: vec3f,
}

// Central differences, and one-sided ones at the volume's edge.
fn corner_at(at: vec3i, address: i32) -> Corner {
    let has_before = at > volume.first;
    let has_after = at < volume.last;
    let before = address - select(vec3i(0), volume.strides, has_before);
    let after = address + select(vec3i(0), volume.strides, has_after);
    let rise = vec3f(samples[after.x], samples[after.y], samples[after.z])
        - vec3f(samples[before.x], samples[before.y], samples[before.z]);
    let gradient = rise * select(vec3f(1.0), vec3f(0.5), has_before & has_after);
    return Corner(at, address, samples[address] - volume.level, gradient);
}

// On the edge from `a` one step along `axis`, a unit vector.
fn edge_vertex(a: Corner, axis: vec3i) -> vec4u {
    let b = corner_at(a.at + axis, a.address + dot(axis, volume.strides));
    let steps = clamp(i32(round(crossing(a.value, b.value) * UNIT)), END_GAP, UNIT - END_GAP);
    let place = a.at * UNIT + axis * steps;
    let gradient = a.gradient * f32(UNIT - steps) + b.gradient * f32(steps);
    // Round a lone sample the gradient vanishes, and the edge itself says where the air is.
    let size = abs(gradient.x) + abs(gradient.y) + abs(gradient.z);
    let outward = vec3f(select(-axis, axis, is_solid(a.value)));
    let normal = select(outward, gradient, size > 1e-30 && size < 1e37);
    return make_vertex(place.xz, f32(place.y) * (volume.cell_size / UNIT), normal);
}
