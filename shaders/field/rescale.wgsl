// Gathers heights, moved and stretched.
#include "lib/gather.wgsl"

@group(0) @binding(4) var<uniform> rescale: Rescale;

fn transform(quad: vec4f, at: vec3i) -> vec4f {
    return (quad - rescale.zero) * rescale.factor;
}
