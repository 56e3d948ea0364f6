// The height, in metres, of points over height columns.
#include "lib/cell.wgsl"
#include "lib/probe.wgsl"

fn answer(probe: Probe) -> f32 {
    return across_cell(cell_corners(probe.address), probe.offset.xz);
}
