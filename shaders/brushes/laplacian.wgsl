// SmoothVolume. Pulling values toward zero instead would collapse the field and crease the surface.
#include "lib/stencil.wgsl"

fn advance(around: Stencil, weight: vec4f) -> vec4f {
    // Summing differences leaves open air and deep rock exactly as they are.
    let here = mat3x4f(around.centre, around.centre, around.centre);
    let excess = ((around.before - here) + (around.after - here)) * vec3f(1.0);
    return around.centre + brush.strength * weight * excess / 6.0;
}
