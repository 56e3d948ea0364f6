// The terrain's depth from the sun, or from straight above.
#include "lib/scene.wgsl"

@vertex
fn sun(@location(0) vertex: vec4u) -> @builtin(position) vec4f {
    return scene.to_sun * vec4f(from_anchor(vertex), 1.0);
}

@vertex
fn overhead(@location(0) vertex: vec4u) -> @builtin(position) vec4f {
    return scene.to_overhead * vec4f(from_anchor(vertex), 1.0);
}
