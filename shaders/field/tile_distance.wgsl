// The field, in cells, that a height column would have at each point if it were promoted.
#include "lib/ground_line.wgsl"
#include "lib/line.wgsl"
#include "lib/probe.wgsl"

var<private> probed: Probe;

fn ground(line: vec2i) -> f32 {
    let step = line - probed.cell.xz;
    return store[probed.address + step.y * STORED + step.x];
}

fn answer(probe: Probe) -> f32 {
    probed = probe;
    var lower: vec4f;
    var upper: vec4f;
    for (var corner = 0; corner < 4; corner++) {
        let line = ground_line(min(probe.cell.xz + vec2i(corner & 1, corner >> 1), frame.last));
        lower[corner] = ground_distance(line, probe.cell.y);
        upper[corner] = ground_distance(line, probe.cell.y + 1);
    }
    return trilinear(lower, upper, probe.offset);
}
