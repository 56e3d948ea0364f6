// Applies dabs in order, in place, with the samples in a register. Summing them first would change the bits,
// and live strokes would no longer equal whole ones. Only a sample's owner computes it; those that the
// previous tile or chunk keeps copies of also go to `work`.
// The including file defines `fn apply(quad: vec4f, at: vec3i, dab: Dab) -> vec4f`.
#include "lib/dab.wgsl"
#include "lib/farthest.wgsl"
#include "lib/rewrite.wgsl"

// Otherwise every dab is applied to `start`, the samples as the stroke found them.
override ACCUMULATE: bool;

@group(0) @binding(3) var<storage, read_write> work: array<vec4f>;
@group(0) @binding(7) var<storage> start: array<vec4f>;

const OVERLAP = STORED - CELLS;

fn is_shared(row: Row) -> bool {
    return row.local.z < OVERLAP || (IS_VOLUME && row.local.y < OVERLAP);
}

fn rewrite_quad(row: Row, quad: i32) -> vec4f {
    let at = row.at + vec3i(4 * quad, 0, 0);
    let old = bitcast<vec4f>(store[row.store + quad]);
    var original = old;
    if !ACCUMULATE {
        original = start[row.work + quad];
    }
    var value = old;
    var i = 0;
    loop {
        if ACCUMULATE {
            value = apply(value, at, dabs[i]);
        } else {
            value = farthest(original, value, apply(original, at, dabs[i]));
        }
        continuing {
            i++;
            break if i >= this_pass.count;
        }
    }
    if any(value != old) {
        store_quad(row, quad, value);
    }
    if quad == 0 || is_shared(row) {
        work[row.work + quad] = value;
    }
    return value;
}

// The quads of a row that some dab may reach. Half of a sphere's box, and more of a path's, is out of reach.
fn reached(row: Row) -> vec2i {
    var span = vec2f(STORED, 0.0);
    var i = 0;
    loop {
        let dab = dabs[i];
        let to = offsets(dab, row.at);
        let axis = dab.end - dab.start;
        let miss = to.yz - axis.yz * saturate(dot(to.yz, axis.yz) / max(dot(axis.yz, axis.yz), 1e-12));
        let chord = this_pass.reach * this_pass.reach * 1.0001 - dot(miss, miss);
        let half = sqrt(max(chord, 0.0)) + 0.5;
        let wider = vec2f(min(span.x, min(axis.x, 0.0) - to.x.x - half), max(span.y, max(axis.x, 0.0) - to.x.x + half));
        span = select(span, wider, chord > 0.0);
        continuing {
            i++;
            break if i >= this_pass.count;
        }
    }
    return vec2i(clamp(span, vec2f(0.0), vec2f(STORED))) / 4 + vec2i(0, 1);
}

fn visit(row: Row) {
    let next = has_next(row);
    let span = select(reached(row), vec2i(0, STORED), is_shared(row));
    let owned = select(STORED, CELLS, next.x) / 4;
    let is_copy = any(next.yz & (row.local.yz >= vec2i(CELLS)));
    if row.first == 0 && span.x > 0 && !is_copy {
        work[row.work] = bitcast<vec4f>(store[row.store]); // Out of reach, but its copies are still written.
    }
    rewrite(row, max(span.x, row.first), select(min(min(span.y, row.last), owned), 0, is_copy));
}
