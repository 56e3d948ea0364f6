// Turns vertices into the float positions and unit normals that leave the device. One invocation a vertex.
// The including file defines `fn vertex_at(index: i32) -> vec4u`.
#include "lib/thread.wgsl"
#include "lib/vertex.wgsl"

// Swaps x and z, for arrays whose first axis is the slowest in memory.
override MIRRORED: bool = false;

@group(0) @binding(0) var<uniform> job: Unpack;
@group(0) @binding(2) var<storage, read_write> positions: array<f32>;
@group(0) @binding(3) var<storage, read_write> normals: array<f32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i >= job.count {
        return;
    }
    let vertex = vertex_at(job.first + i);
    let xz = vec2f(vertex_xz(vertex));
    var position = vec3f(xz.x, vertex_y(vertex), xz.y) * job.scale;
    var normal = normalize(unpack_normal(vertex.w) * job.normal_scale);
    if MIRRORED {
        position = position.zyx;
        normal = normal.zyx;
    }
    positions[3 * i] = position.x;
    positions[3 * i + 1] = position.y;
    positions[3 * i + 2] = position.z;
    normals[3 * i] = normal.x;
    normals[3 * i + 1] = normal.y;
    normals[3 * i + 2] = normal.z;
}
