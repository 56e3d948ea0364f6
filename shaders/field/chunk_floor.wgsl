// The highest floor in one chunk under each point, in cells from the chunk's bottom, or NO_FLOOR.
// Lines are blended as a height cell's corners are, so that promotion keeps the ground between samples too.
#include "lib/cell.wgsl"
#include "lib/floor.wgsl"
#include "lib/probe.wgsl"

var<private> probed: Probe;

fn line_value(y: i32) -> f32 {
    return across_cell(cell_corners(probed.address + y * LAYER), probed.offset.xz);
}

fn answer(probe: Probe) -> f32 {
    probed = probe;
    return floor_under(probe.offset.y);
}
