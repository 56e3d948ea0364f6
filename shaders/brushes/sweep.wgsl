// Add, and Carve as adding to the field turned inside out.
#include "lib/pointwise.wgsl"

fn squared_distance(dab: Dab, at: vec3i) -> vec4f {
    let to = offsets(dab, at);
    let axis = dab.end - dab.start;
    let t = saturate((to.x * axis.x + dot(to.yz, axis.yz)) * (1.0 / max(dot(axis, axis), 1e-12)));
    let x = to.x - t * axis.x;
    let y = to.yz.x - t * axis.y;
    let z = to.yz.y - t * axis.z;
    return x * x + y * y + z * z;
}

// A polynomial smooth minimum. The terrain's distance ends at BAND, so for a wider blend it is stretched to
// match and shrunk back after; otherwise the shape would swell in open air, far from any ground.
fn fillet(terrain: vec4f, shape: vec4f, width: f32) -> vec4f {
    let stretch = max(width / BAND, 1.0);
    let share = saturate(0.5 + 0.5 * (terrain * stretch - shape) / width);
    let joined = mix(terrain * stretch, shape, share) - width * share * (1.0 - share);
    return select(terrain, joined / mix(vec4f(stretch), vec4f(1.0), share), share > vec4f(0.0));
}

fn apply(quad: vec4f, at: vec3i, dab: Dab) -> vec4f {
    let squared = squared_distance(dab, at);
    var shape = sqrt(squared) - this_pass.radius;
    if !ACCUMULATE {
        shape = fillet(SIGN * quad, shape, max(brush.blend / frame.cell_size, 1e-6));
    }
    return select(quad, SIGN * min(SIGN * quad, max(shape, vec4f(-BAND))), in_reach(squared));
}
