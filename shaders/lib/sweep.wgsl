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

// One dab is taken along the whole row before the next, since reading it costs as much as applying it to a quad.
var<private> current: Dab;

fn rewrite_quad(row: Row, quad: i32) -> vec4f {
    let found = as_found(row, quad);
    let offered = apply(found[1], row.at + vec3i(4 * quad, 0, 0), current);
    let value = select(farthest(found[1], found[0], offered), offered, ACCUMULATE);
    put_back(row, quad, found[0], value);
    return value;
}

fn apply_dabs(row: Row, first: i32, last: i32) {
    var i = 0;
    loop {
        current = dabs[i];
        let span = reached(row, current, this_pass.reach);
        rewrite(row, max(span.x, first), min(span.y, last));
        continuing {
            i++;
            break if i >= dab_count(row.at);
        }
    }
}
