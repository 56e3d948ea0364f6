// A height patch's vertex is stored as a height and a normal. Its place in the page gives x and z.
#include "lib/thread.wgsl"
#include "lib/vertex.wgsl"

// `page` is the number of the page's first tile, and the number of tiles in a row of the world.
fn patch_vertex(index: i32, page: vec2i, height: f32, normal: u32) -> vec4u {
    let tile = split(index, STORED * STORED);
    let line = split(page.x + tile.y, page.y) * CELLS + split(tile.x, STORED) - 1;
    return make_vertex(line * UNIT, height, normal);
}
