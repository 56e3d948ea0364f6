// Places vertices relative to an anchor near the camera. The large part is subtracted in whole numbers.
#include "lib/vertex.wgsl"

@group(0) @binding(0) var<uniform> scene: Scene;

fn from_anchor(vertex: vec4u) -> vec3f {
    let xz = vec2f(vertex_xz(vertex) - scene.anchor * UNIT) * (scene.cell_size / UNIT);
    return vec3f(xz.x, vertex_y(vertex) - scene.anchor_y, xz.y);
}
