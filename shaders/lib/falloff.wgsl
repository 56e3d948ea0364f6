// A soft brush's weight on the four samples of a quad.
#include "lib/dab.wgsl"

fn weight(dab: Dab, at: vec3i) -> vec4f {
    let to = offsets(dab, at);
    let squared = to.x * to.x + dot(to.yz, to.yz);
    let inside = select(vec4f(0.0), this_pass.radius - sqrt(squared), in_reach(squared));
    let t = saturate(inside * (1.0 / (this_pass.radius * max(1.0 - brush.hardness, 1e-6))));
    return t * t * (3.0 - 2.0 * t);
}
