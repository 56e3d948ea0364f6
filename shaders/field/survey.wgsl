// Writes the topmost surface of one chunk into a height workspace, on the lines that have one.
// One invocation a line. Reads: store. Writes: work.
#include "lib/floor.wgsl"
#include "lib/frame.wgsl"
#include "lib/level.wgsl"
#include "lib/seam.wgsl"

// Instead the topmost ceiling, roughly, in cells above CEILING_DATUM.
override CEILINGS: bool;

@group(0) @binding(1) var<uniform> chunk: Surveyed;
@group(0) @binding(2) var<storage> store: array<f32>;
@group(0) @binding(3) var<storage, read_write> work: array<f32>;

var<private> foot: i32;

fn line_value(y: i32) -> f32 {
    let value = store[foot + y * LAYER];
    return select(value, select(-1.0, 1.0, is_solid(value)), CEILINGS);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    let line = chunk.first + split(i, chunk.size.x);
    let local = line - chunk.origin.xz;
    // A line shared with a height column is that column's: there the volume follows the height.
    if i >= chunk.size.x * chunk.size.y || on_seam(local, chunk.mask) {
        return;
    }
    foot = chunk.address + local.y * STORED + local.x;
    let found = floor_under(CELLS);
    if found != NO_FLOOR {
        let height = height_of_level(chunk.origin.y * UNIT + i32(round(found * UNIT)), frame.units_per_metre);
        work[line_index(line)] = select(height, f32(chunk.origin.y - CEILING_DATUM) + found, CEILINGS);
    }
}
