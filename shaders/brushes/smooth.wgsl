// Smooth: a box blur along rows, then (LAST) along columns and blended in by the dab's weight.
// One invocation slides the box over SEGMENT samples, so the cost hardly grows with its width.
// Reads: source, heights. Writes: work. Beyond the world's edge the last height repeats.
#include "lib/falloff.wgsl"

override LAST: bool;

@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage> heights: array<f32>;
@group(0) @binding(3) var<storage, read_write> work: array<f32>;

fn tap(line: vec2i) -> f32 {
    return source[line_index(nearest_line(line))];
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let along = select(vec2i(1, 0), vec2i(0, 1), LAST);
    let which = split(thread_index(thread), dot(frame.size.xz, along.yx));
    let count = min(SEGMENT, dot(frame.size.xz, along) - which.y * SEGMENT);
    var line = frame.origin.xz + which.x * along.yx + which.y * SEGMENT * along;
    let half = this_pass.half_width;

    // Summing differences keeps level ground exactly level.
    let datum = tap(line);
    var sum = 0.0;
    for (var i = -half; i < half; i++) {
        sum += tap(line + i * along) - datum;
    }
    for (var i = 0; i < count; i++) {
        sum += tap(line + half * along) - datum;
        var value = datum + sum / f32(2 * half + 1);
        if LAST {
            let height = heights[line_index(line)];
            let w = weight(dabs[0], vec3i(line.x, 0, line.y)).x;
            value = select(height, height + brush.strength * w * (value - height), w > 0.0);
        }
        work[line_index(line)] = value;
        sum -= tap(line - half * along) - datum;
        line += along;
    }
}
