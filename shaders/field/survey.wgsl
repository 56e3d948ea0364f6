// Writes the topmost surface of one chunk into a height workspace, on the lines that have one.
// One invocation a line. Reads: store. Writes: work.
#include "lib/floor.wgsl"
#include "lib/frame.wgsl"
#include "lib/seam.wgsl"

@group(0) @binding(1) var<uniform> chunk: Surveyed;
@group(0) @binding(2) var<storage> store: array<f32>;
@group(0) @binding(3) var<storage, read_write> work: array<f32>;

var<private> foot: i32;

fn line_value(y: i32) -> f32 {
    return store[foot + y * LAYER];
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    let line = frame.origin.xz + split(i, frame.size.x) - chunk.origin.xz;
    // A line shared with a height column is that column's: there the volume follows the height.
    if i >= frame.size.x * frame.size.z || any(line < vec2i(0)) || any(line > vec2i(CELLS)) || on_seam(line, chunk.mask) {
        return;
    }
    foot = chunk.address + line.y * STORED + line.x;
    let found = floor_under(CELLS);
    if found != NO_FLOOR {
        work[i] = f32(chunk.origin.y * UNIT + i32(round(found * UNIT))) * (frame.cell_size / UNIT);
    }
}
