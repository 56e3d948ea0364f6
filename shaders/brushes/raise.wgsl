// Raise and Lower.
#include "lib/height_brush.wgsl"

fn lift(heights: vec4f, at: vec3i) -> vec4f {
    return vec4f(SIGN * brush.amount);
}
