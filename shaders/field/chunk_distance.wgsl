// The field, in cells, at points in volume columns.
#include "lib/probe.wgsl"

fn answer(probe: Probe) -> f32 {
    return trilinear(cell_corners(probe.address), cell_corners(probe.address + LAYER), probe.offset);
}
