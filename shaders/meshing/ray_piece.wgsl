// Tries a ray against a short range of resident triangles. In cells.
#include "lib/batch.wgsl"
#include "lib/frame.wgsl"
#include "lib/ray.wgsl"
#include "lib/vertex.wgsl"

alias Item = PieceRay;
alias Result = vec4f;

@group(0) @binding(1) var<storage> vertices: array<vec4u>;
@group(0) @binding(2) var<storage> indices: array<i32>;

fn corner(ray: PieceRay, index: i32) -> vec3f {
    let vertex = vertices[ray.first_vertex + indices[index]];
    let xz = vec2f(vertex_xz(vertex) - ray.anchor * UNIT) / UNIT - ray.origin.xz;
    return vec3f(xz.x, (vertex_y(vertex) - ray.origin.y) / frame.cell_size - ray.above, xz.y);
}

fn answer(ray: PieceRay) -> vec4f {
    var hit = MISS;
    for (var i = 3 * ray.first_triangle; i < 3 * (ray.first_triangle + ray.triangles); i += 3) {
        hit = nearer_hit(hit, ray.direction, corner(ray, i), corner(ray, i + 1), corner(ray, i + 2));
    }
    return hit;
}
