// Pointwise dabs on heights. Each has its own settings, so that a replay can batch many strokes.
// The including file defines `fn reach_of(dab: i32) -> f32`. For the quad whose first sample is `at`, it defines
// `fn weight_of(brush: Brush, dab: Dab, at: vec3i) -> vec4f`, and the metres that it moves at full weight:
// `fn change(brush: Brush, dab: Dab, heights: vec4f, at: vec3i) -> vec4f`.
#include "lib/ground_mask.wgsl"
#include "lib/image.wgsl"
#include "lib/pointwise.wgsl"

@group(0) @binding(4) var<uniform> brushes: BrushList;

fn dab_on(heights: vec4f, original: vec4f, at: vec3i, dab: Dab, brush: Brush) -> vec4f {
    let w = weight_of(brush, dab, at) * ground_mask(at);
    let before = select(original, heights, ACCUMULATE);
    let after = select(before, before + w * change(brush, dab, before, at), w > vec4f(0.0));
    return select(farthest(original, heights, after), after, ACCUMULATE);
}

fn load(row: Row, quad: i32, last: i32) -> mat2x4f {
    var found = mat2x4f();
    if quad < last {
        found = as_found(row, quad);
    }
    return found;
}

fn save(row: Row, quad: i32, last: i32, old: vec4f, value: vec4f) {
    if quad < last {
        put_back(row, quad, old, value);
    }
}

// A bit for each of the 32 dabs from `first` on that may reach the 16 samples from `at` on. Dabs that come
// together are points.
fn dabs_near(at: vec3i, first: i32) -> u32 {
    let count = min(dab_count(at) - first, 32);
    var near = 0u;
    var i = 0;
    loop {
        let to = vec2f(at.xz - dabs[first + i].anchor.xz) - dabs[first + i].start.xz;
        let gap = vec2f(max(abs(to.x + 7.5) - 7.5, 0.0), to.y);
        let reach = reach_of(first + i);
        near |= u32((dot(gap, gap) <= reach * reach * 1.0001) | (this_pass.count == 1)) << u32(i);
        continuing {
            i++;
            break if i >= count;
        }
    }
    return near;
}

// The quads that some dab may reach. A replay's many dabs are sure to reach them all.
fn reached_by_any(row: Row) -> vec2i {
    var span = vec2i(STORED, 0);
    var i = 0;
    loop {
        let own = reached(row, dabs[i], reach_of(i));
        span = vec2i(min(span.x, own.x), max(span.y, own.y));
        continuing {
            i++;
            break if i >= dab_count(row.at) || this_pass.count > MOST_IN_BATCH;
        }
    }
    return select(span, vec2i(0, STORED), this_pass.count > MOST_IN_BATCH);
}

// Four quads at a time, held in registers, since reading a dab costs more than applying it to one.
fn apply_dabs(row: Row, first: i32, end: i32) {
    let span = reached_by_any(row);
    let last = min(span.y, end);
    var quad = max(span.x, first);
    loop {
        let at = row.at + vec3i(4 * quad, 0, 0);
        let a = load(row, quad, last);
        let b = load(row, quad + 1, last);
        let c = load(row, quad + 2, last);
        let d = load(row, quad + 3, last);
        var values = mat4x4f(a[0], b[0], c[0], d[0]);
        var lot = 0;
        loop {
            var near = dabs_near(at, lot);
            if near != 0u {
                loop {
                    let i = lot + i32(countTrailingZeros(near));
                    let dab = dabs[i];
                    let brush = brushes[i];
                    values = mat4x4f(
                        dab_on(values[0], a[1], at, dab, brush),
                        dab_on(values[1], b[1], at + vec3i(4, 0, 0), dab, brush),
                        dab_on(values[2], c[1], at + vec3i(8, 0, 0), dab, brush),
                        dab_on(values[3], d[1], at + vec3i(12, 0, 0), dab, brush),
                    );
                    continuing {
                        near &= near - 1u;
                        break if near == 0u;
                    }
                }
            }
            continuing {
                lot += 32;
                break if lot >= this_pass.count || quad >= last;
            }
        }
        save(row, quad, last, a[0], values[0]);
        save(row, quad + 1, last, b[0], values[1]);
        save(row, quad + 2, last, c[0], values[2]);
        save(row, quad + 3, last, d[0], values[3]);
        continuing {
            quad += 4;
            break if quad >= last;
        }
    }
}
