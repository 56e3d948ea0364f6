// Writes to tiles and chunks. Every write to a chunk goes through here, which keeps its sign bits true.
// The including file defines `fn rewrite_quad(row: Row, quad: i32) -> vec4f`, which stores a quad with
// `store_quad` unless it is unchanged, and returns it.
#include "lib/rows.wgsl"
#include "lib/signs.wgsl"

override IS_VOLUME: bool;

// Bits rather than floats, because sign words lie among the samples.
@group(0) @binding(2) var<storage, read_write> store: array<vec4u>;

fn store_quad(row: Row, quad: i32, value: vec4f) {
    store[row.store + quad] = bitcast<vec4u>(value);
}

fn rewrite(row: Row, first: i32, last: i32) {
    if first >= last {
        return;
    }
    var written = vec4u(0u);
    var solid = vec4u(0u);
    var quad = first;
    loop {
        let bits = sign_bits(rewrite_quad(row, quad));
        let place = vec4u(4 * quad - LANES * WORD_STEP);
        let in_word = select(vec4u(0u), vec4u(1u) << place, place < vec4u(32u));
        written |= in_word * 15u;
        solid |= in_word * bits;
        continuing {
            quad++;
            break if quad >= last;
        }
    }
    if IS_VOLUME {
        let words = ((row.part.address + row.local.y * LAYER + STORED * STORED) >> 2) + row.local.z;
        store[words] = (store[words] & ~written) | solid;
    }
}

// On which axes a row's last four samples are copies, owned by the next tile or chunk.
fn has_next(row: Row) -> vec3<bool> {
    let next = row.part.origin.xz + 1 + CELLS;
    return vec3(next.x < frame.last.x, true, next.y < frame.last.y);
}
