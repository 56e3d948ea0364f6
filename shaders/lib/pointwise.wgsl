// Applies dabs in order, in place. Summing them first would change the bits, and live strokes would no longer equal
// whole ones. Only a sample's owner computes it; those that the previous tile or chunk keeps copies of also go to `work`.
// The including file defines `fn apply_dabs(row: Row, first: i32, last: i32)` for a range of quads, which may be empty.
#include "lib/dab.wgsl"
#include "lib/farthest.wgsl"
#include "lib/store.wgsl"

// Otherwise every dab is applied to `start`, the samples as the stroke found them.
override ACCUMULATE: bool;

@group(0) @binding(3) var<storage, read_write> work: array<vec4f>;
@group(0) @binding(7) var<storage> start: array<vec4f>;

const OVERLAP = STORED - CELLS;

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
}

// The quads of a row that a dab may reach. Half of a sphere's box, and more of a path's, is out of reach.
fn reached(row: Row, dab: Dab, reach: f32) -> vec2i {
    let to = offsets(dab, row.at);
    let axis = dab.end - dab.start;
    let miss = to.yz - axis.yz * saturate(dot(to.yz, axis.yz) / max(dot(axis.yz, axis.yz), 1e-12));
    let chord = reach * reach * 1.0001 - dot(miss, miss);
    let half = sqrt(max(chord, 0.0)) + 0.5;
    let span = vec2f(min(axis.x, 0.0) - half, max(axis.x, 0.0) + half) - to.x.x;
    return select(vec2i(STORED, 0), vec2i(clamp(span, vec2f(0.0), vec2f(STORED))) / 4 + vec2i(0, 1), chord > 0.0);
}

fn visit(row: Row) {
    let next = has_next(row);
    let is_copy = any(next.yz & (row.local.yz >= vec2i(CELLS)));
    let last = select(min(row.last, select(STORED, CELLS, next.x) / 4), 0, is_copy);
    apply_dabs(row, row.first, last);

    let is_shared = row.local.z < OVERLAP || (IS_VOLUME && row.local.y < OVERLAP);
    let end = select(min(last, OVERLAP / 4), last, is_shared);
    var quad = row.first;
    if quad < end {
        loop {
            work[row.work + quad] = bitcast<vec4f>(store[row.store + quad]);
            continuing {
                quad++;
                break if quad >= end;
            }
        }
    }
}
