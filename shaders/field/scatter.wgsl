// Copies a workspace to every tile or chunk that stores its samples. Reads: work. Writes: store.
#include "lib/rewrite.wgsl"

// Only to the overlap, from owners that have just changed in place and put their shared samples in `work`.
override OVERLAP_ONLY: bool;

@group(0) @binding(3) var<storage> work: array<vec4f>;

fn rewrite_quad(row: Row, quad: i32) -> vec4f {
    let value = work[row.work + quad];
    store_quad(row, quad, value);
    return value;
}

fn visit(row: Row) {
    var first = row.first;
    var last = row.last;
    if OVERLAP_ONLY {
        // Bit dx + 2 dy + 4 dz of `owners` says that the neighbour at that offset took part.
        let next = has_next(row);
        let owner = dot(vec2u(next.yz & (row.local.yz >= vec2i(CELLS))), vec2u(2u, 4u));
        let owners = row.part.owners & ~1u;
        first = select(max(first, CELLS / 4), first, ((owners >> owner) & 1u) != 0u);
        last = select(min(last, CELLS / 4), last, ((owners >> (owner + u32(next.x))) & 1u) != 0u);
    }
    rewrite(row, first, last);
}
