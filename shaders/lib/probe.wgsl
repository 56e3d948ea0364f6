// What the point queries share: each item is a Probe into one page of tiles or chunks, and its result a float.
#include "lib/batch.wgsl"

alias Item = Probe;
alias Result = f32;

@group(0) @binding(2) var<storage> store: array<f32>;

fn cell_corners(address: i32) -> vec4f {
    return vec4f(store[address], store[address + 1], store[address + STORED], store[address + STORED + 1]);
}

fn trilinear(lower: vec4f, upper: vec4f, at: vec3f) -> f32 {
    let layer = mix(lower, upper, at.y);
    let row = mix(layer.xy, layer.zw, at.z);
    return mix(row.x, row.y, at.x);
}
