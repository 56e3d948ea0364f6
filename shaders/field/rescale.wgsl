// Gathers heights, moved and stretched.
#include "lib/gather.wgsl"

@group(0) @binding(4) var<uniform> rescale: Rescale;

fn transform(quad: vec4f, index: i32) -> vec4f {
    return (quad - rescale.zero) * rescale.factor;
}
