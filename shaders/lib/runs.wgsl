// How marching cubes divides its work. A block is any box of samples. Each of its z planes is cut into runs of
// RUN x RUN cells, and one invocation walks a run row by row, so that counts within it need no scan.
//
// A sample owns the cell and the three edges that start at it. A run spans SPAN samples each way, and owns
// the last of them only where no other run follows.
#include "lib/thread.wgsl"

// Whether a plane has more than one run.
override TILED: bool;

@group(0) @binding(0) var<uniform> runs: Runs;
@group(0) @binding(1) var<uniform> blocks: BlockList;

const SPAN = RUN + 1;
const NOT_FINITE = 0x80000000u;

struct Run {
    block: Block,
    first: i32, // The block's first run.
    corner: vec3i, // The run's first sample, in its block.
    is_last: vec2<bool>,
}

// Runs in a block, on each axis.
fn run_grid() -> vec3i {
    return select(vec3i(1, 1, SPAN), runs.grid, TILED);
}

fn find_run(number: i32) -> Run {
    let grid = run_grid();
    let which = split(number, grid.x * grid.y * grid.z);
    let tile = select(vec3i(0, 0, which.x), unflatten(which.x, grid.x, grid.y).xzy, TILED);
    return Run(blocks[which.y], number - which.x, tile * vec3i(RUN, RUN, 1), tile.xy == grid.xy - 1);
}

// What `count` hands to `emit` for each sample that owns a crossed edge or a cell with a surface.
struct Entry {
    x: u32,
    y: u32,
    edges: u32, // A bit for each axis.
    corners: u32, // The cell's case.
    triangles_before: u32, // In its run.
}

fn pack_entry(e: Entry) -> u32 {
    return e.x | (e.y << 5u) | (e.edges << 10u) | (e.corners << 13u) | (e.triangles_before << 21u);
}

fn unpack_entry(bits: u32) -> Entry {
    return Entry(bits & 31u, (bits >> 5u) & 31u, (bits >> 10u) & 7u, (bits >> 13u) & 255u, bits >> 21u);
}
