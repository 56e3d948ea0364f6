// What every brush shader is given. A `Brush` holds the brush's fields, in metres; all else is in cells.
#include "lib/frame.wgsl"

@group(0) @binding(5) var<uniform> this_pass: Pass;
@group(0) @binding(6) var<uniform> dabs: DabList;

// How many dabs there are. Where uniforms alone decide a loop or a branch, Mesa 22.3 may compile the shader again at
// every dispatch, and leak the result. So this seems to depend on a sample's place, which is never that far out.
fn dab_count(at: vec3i) -> i32 {
    return this_pass.count + i32(at.z < -0x40000000);
}

// From a dab's start to the four samples of a quad, which differ only in x.
struct Offsets {
    x: vec4f,
    yz: vec2f,
}

// Whether samples at these squared distances are strictly inside the dab's own box. A batch visits samples
// beyond it, and a square root that is a little low must not change them.
fn in_reach(squared: vec4f, reach: f32) -> vec4<bool> {
    return squared < vec4f(reach * reach * 0.999999);
}

fn offsets(dab: Dab, at: vec3i) -> Offsets {
    let whole = at - dab.anchor;
    return Offsets(vec4f(whole.x + LANES) - dab.start.x, vec2f(whole.yz) - dab.start.yz);
}
