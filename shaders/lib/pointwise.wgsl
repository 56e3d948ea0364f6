// Applies dabs in order, in place, with the samples in a register. Summing them first would change the bits,
// and live strokes would no longer equal whole ones. Only a sample's owner computes it; those that the
// previous tile or chunk keeps copies of also go to `work`.
// The including file defines `fn reach_of(dab: i32) -> f32`, and `fn apply_dabs(row: Row, first: i32, last: i32)`
// for a range of quads, which may be empty.
#include "lib/dab.wgsl"
#include "lib/farthest.wgsl"
#include "lib/store.wgsl"

// Otherwise every dab is applied to `start`, the samples as the stroke found them.
override ACCUMULATE: bool;

@group(0) @binding(3) var<storage, read_write> work: array<vec4f>;
@group(0) @binding(7) var<storage> start: array<vec4f>;

const OVERLAP = STORED - CELLS;

fn is_shared(row: Row) -> bool {
    return row.local.z < OVERLAP || (IS_VOLUME && row.local.y < OVERLAP);
}

// A quad as it is stored, and as the stroke found it.
fn as_found(row: Row, quad: i32) -> mat2x4f {
    let old = bitcast<vec4f>(store[row.store + quad]);
    if ACCUMULATE {
        return mat2x4f(old, old);
    }
    return mat2x4f(old, start[row.work + quad]);
}

fn put_back(row: Row, quad: i32, old: vec4f, value: vec4f) {
    if any(value != old) {
        store_quad(row, quad, value);
    }
    if quad == 0 || is_shared(row) {
        work[row.work + quad] = value;
    }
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
        let chord = reach_of(i) * reach_of(i) * 1.0001 - dot(miss, miss);
        let half = sqrt(max(chord, 0.0)) + 0.5;
        let wider = vec2f(min(span.x, min(axis.x, 0.0) - to.x.x - half), max(span.y, max(axis.x, 0.0) - to.x.x + half));
        span = select(span, wider, chord > 0.0);
        continuing {
            i++;
            break if i >= dab_count(row.at) || this_pass.count > MOST_IN_BATCH;
        }
    }
    return vec2i(clamp(span, vec2f(0.0), vec2f(STORED))) / 4 + vec2i(0, 1);
}

fn visit(row: Row) {
    let next = has_next(row);
    let span = select(reached(row), vec2i(0, STORED), is_shared(row) || this_pass.count > MOST_IN_BATCH);
    let owned = select(STORED, CELLS, next.x) / 4;
    let is_copy = any(next.yz & (row.local.yz >= vec2i(CELLS)));
    if row.first == 0 && span.x > 0 && !is_copy {
        work[row.work] = bitcast<vec4f>(store[row.store]); // Out of reach, but its copies are still written.
    }
    apply_dabs(row, max(span.x, row.first), select(min(min(span.y, row.last), owned), 0, is_copy));
}
