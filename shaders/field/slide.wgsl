// Carries a change of heights into volume columns, moving the topmost surface and leaving caves alone.
// One invocation a line. Reads: start, before (both as the stroke found them), after. Writes: work,
// which starts as a copy of start.
//
//     air     . . . . .   the cap: from the most solid sample under the top crossing, upward.
//     ground  ~~~~~~~~~   Going up, it slides and the gap fills. Going down, it cuts what is below.
//     base    #########
//     cave    (       )
#include "lib/frame.wgsl"
#include "lib/level.wgsl"
#include "lib/line.wgsl"
#include "lib/solid.wgsl"

@group(0) @binding(1) var<storage> before: array<Line>;
@group(0) @binding(2) var<storage> after: array<Line>;
@group(0) @binding(3) var<storage> start: array<f32>;
@group(0) @binding(4) var<storage, read_write> work: array<f32>;

// A cap this close to plain ground counts as untouched by volume brushes.
const PLAIN = 0.01;

struct Cap {
    line: i32,
    base: i32,
    base_value: f32,
    top: i32,
    shift: i32, // Fixed point.
    plain: bool,
}

fn index(line: i32, y: i32) -> i32 {
    return clamp(y - frame.origin.y, 0, frame.size.y - 1) * frame.size.x * frame.size.z + line;
}

fn find_cap(line: i32, was: Line, now: Line) -> Cap {
    let top = i32(ceil(was.upper)) + CAP_MARGIN;
    let bottom = i32(floor(was.lower)) - CAP_MARGIN;
    let surface = top_solid(was.level);
    var y = top;
    var value = start[index(line, y)];
    var plain = true;
    loop {
        let below = start[index(line, y - 1)];
        if y <= bottom || (y <= surface && below >= value) {
            break;
        }
        plain = plain && abs(value - ground_distance(was, y)) < PLAIN;
        value = below;
        y--;
    }
    return Cap(line, y, value, top, now.level - was.level, plain);
}

// The cap alone, with air above it and solid below.
fn cap_sample(cap: Cap, y: i32) -> f32 {
    let beneath = max(cap.base_value - f32(cap.base - y), -BAND);
    return select(select(start[index(cap.line, y)], beneath, y < cap.base), BAND, y > cap.top);
}

// Catmull-Rom, since linear blurs; held between its two neighbours, since overshoot leaves specks on walls.
fn resample(p: vec4f, t: f32) -> f32 {
    let cubic = 3.0 * (p.y - p.z) + p.w - p.x;
    let square = 2.0 * p.x - 5.0 * p.y + 4.0 * p.z - p.w;
    return clamp(p.y + 0.5 * t * (p.z - p.x + t * (square + t * cubic)), min(p.y, p.z), max(p.y, p.z));
}

// Puts the moved cap's value at y together with what lay there at the start.
fn join(cap: Cap, y: i32, old: f32, moved: f32) -> f32 {
    if y <= cap.base {
        return select(max(old, moved), old, cap.shift > 0 && !cap.plain);
    }
    if y > cap.top {
        return min(old, moved);
    }
    // Above a thin roof the cave beneath is still the nearest air.
    return max(moved, cap.base_value - f32(y - cap.base));
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let line = thread_index(thread);
    if line >= frame.size.x * frame.size.z {
        return;
    }
    let was = before[line];
    let now = after[line];
    if was.level == now.level && was.scale == now.scale && was.lower == now.lower && was.upper == now.upper {
        return;
    }
    let cap = find_cap(line, was, now);
    if cap.shift == 0 && !cap.plain {
        return;
    }
    // Nothing changes outside where the cap was and where it goes.
    let moves = f32(cap.shift) / UNIT;
    let first = max(i32(floor(min(now.lower, was.lower + min(moves, 0.0)))) - CAP_MARGIN - 1, frame.origin.y);
    let last = min(i32(ceil(max(now.upper, was.upper + max(moves, 0.0)))) + CAP_MARGIN + 1, frame.origin.y + frame.size.y - 1);

    // Sample y of the moved cap lies t of the way from sample y + offset of the old one to the next.
    let offset = top_solid(1 - cap.shift);
    let t = f32(-cap.shift - offset * UNIT) / UNIT;
    let source = first + offset;
    var window = vec4f(0.0, cap_sample(cap, source - 1), cap_sample(cap, source), cap_sample(cap, source + 1));

    // The two samples beside the new ground are set to cross exactly at it, so that no error builds up.
    let under = top_solid(now.level);
    let fraction = f32(now.level - under * UNIT) / UNIT;
    let old_under = top_solid(was.level);
    let rise = clamp(cap_sample(cap, old_under + 1) - cap_sample(cap, old_under), 1e-6, BAND);

    var below = -BAND;
    for (var y = first; y <= last; y++) {
        window = vec4f(window.yzw, cap_sample(cap, y + offset + 2));
        let slid = select(resample(window, t), (f32(y - under) - fraction) * rise, y == under || y == under + 1);
        let old = start[index(line, y)];
        var value = join(cap, y, old, select(slid, ground_distance(now, y), cap.plain));
        if y == under + 1 && y > cap.base && is_solid(below) {
            value = min(-below * (1.0 - fraction) / fraction, BAND);
        }
        below = value;
        work[index(line, y)] = value;
    }
}
