// Walks a ray over the cells of one height patch. The ray's x and z are relative to the tile. In cells.
#include "lib/batch.wgsl"
#include "lib/frame.wgsl"
#include "lib/ray.wgsl"
#include "lib/seam.wgsl"

alias Item = TileRay;
alias Result = vec4f;

@group(0) @binding(1) var<storage> store: array<f32>;

fn corner(ray: TileRay, line: vec2i) -> vec3f {
    let y = (store[ray.address + line.y * STORED + line.x] - ray.origin.y) / frame.cell_size;
    let xz = vec2f(line) - ray.origin.xz;
    return vec3f(xz.x, y - ray.above, xz.y);
}

fn answer(ray: TileRay) -> vec4f {
    let heading = ray.direction.xz;
    let step = vec2i(sign(heading));
    var cell = clamp(vec2i(floor(ray.origin.xz)), vec2i(0), ray.cells - 1);
    var hit = MISS;
    loop {
        let east = cell + vec2i(1, 0);
        let south = cell + vec2i(0, 1);
        let b = corner(ray, south);
        let c = corner(ray, east);
        let first = nearer_hit(MISS, ray.direction, corner(ray, cell), b, c);
        let found = nearer_hit(first, ray.direction, c, b, corner(ray, cell + 1));
        let in_strip = on_seam(cell, ray.mask) || on_seam(east, ray.mask)
            || on_seam(south, ray.mask) || on_seam(cell + 1, ray.mask);
        hit = select(found, MISS, in_strip);

        let to_wall = vec2f(cell + max(step, vec2i(0))) - ray.origin.xz;
        let leaves = select(to_wall / heading, vec2f(MISS.w), step == vec2i(0));
        cell += select(vec2i(0, step.y), vec2i(step.x, 0), leaves.x < leaves.y);
        let beyond = min(leaves.x, leaves.y) > ray.length || any(cell < vec2i(0)) || any(cell >= ray.cells);
        continuing {
            break if beyond || hit.w < MISS.w;
        }
    }
    return hit;
}
