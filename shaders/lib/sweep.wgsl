// Add, and Carve as adding to the field turned inside out.
// The including file defines `fn shape_distance(dab: Dab, at: vec3i, from_path: vec4f) -> vec4f`, and
// `fn is_touched(dab: Dab, at: vec3i) -> vec4<bool>`, which is false for any sample in reach but outside the dab's box.
#include "lib/pointwise.wgsl"
#include "lib/rewrite.wgsl"

@group(0) @binding(4) var<uniform> brush: Brush;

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
    var shape = shape_distance(dab, at, sqrt(squared));
    if !ACCUMULATE {
        shape = fillet(SIGN * quad, shape, max(brush.blend / frame.cell_size, 1e-6));
    }
    let joined = SIGN * min(SIGN * quad, max(shape, vec4f(-BAND)));
    return select(quad, joined, in_reach(squared, this_pass.reach) & is_touched(dab, at));
}

fn rewrite_quad(row: Row, quad: i32) -> vec4f {
    let at = row.at + vec3i(4 * quad, 0, 0);
    let found = as_found(row, quad);
    var value = found[0];
    var i = 0;
    loop {
        if ACCUMULATE {
            value = apply(value, at, dabs[i]);
        } else {
            value = farthest(found[1], value, apply(found[1], at, dabs[i]));
        }
        continuing {
            i++;
            break if i >= dab_count(at);
        }
    }
    put_back(row, quad, found[0], value);
    return value;
}

fn reach_of(dab: i32) -> f32 {
    return this_pass.reach;
}

fn apply_dabs(row: Row, first: i32, last: i32) {
    rewrite(row, first, last);
}
