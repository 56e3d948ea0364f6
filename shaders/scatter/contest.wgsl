// Half a round. Finds the undecided candidates that clash with a threat of higher rank. In the first half the threats
// are the undecided, and the unbeaten win. In the second they are those winners, and the beaten are rejected.
// One invocation per tile. Reads: candidates, threats. Writes: its own state, next_threats.
//
// A tile keeps its own sixteen in registers and tests each threat against them all, so a threat is loaded once a tile
// instead of once a pair, and decided candidates cost nothing.
#include "scatter/tile.wgsl"

// 0, 1 or 2: the larger, mean or smaller of the two radii.
override CLASH: u32;
// Whether it is the first half. A winner outranks all that it clashes with, so the second needs no ranks.
override IS_WINNING: bool;
// Whether radii can differ.
override VARIES: bool;

@group(0) @binding(3) var<uniform> step: Step;
@group(0) @binding(4) var<storage> threats: array<u32>;
@group(0) @binding(5) var<storage, read_write> next_threats: array<u32>;

// Four candidates, in units from the tile's corner. They are whole numbers, but floats multiply faster.
struct Row { x: vec4f, z: vec4f, radius: vec4f, limit: vec4f, rank: vec4i, meadow: u32 }
struct Rival { place: vec2f, radius: f32, rank: i32 }

// Of two that clash, the higher goes first. With its cell's place in it, no two within reach have the same rank.
// It is quicker to hash it again than to load it.
fn rank(tile: Tile, from_corner: vec2i) -> i32 {
    let cell = vec2u(tile.piece.low + tile.at * TILE + from_corner);
    let bits = mixed(mixed(cell.y ^ mixed(~step.seed)) + cell.x * 0x9e3779b9u);
    return i32((bits & 0x7fffc000u) | ((cell.y & 127u) << 7u) | (cell.x & 127u));
}

fn own_row(tile: Tile, row: u32) -> Row {
    let words = candidates[u32(tile.index) * 4u + row];
    let a = unpacked(words.x);
    let b = unpacked(words.y);
    let c = unpacked(words.z);
    let d = unpacked(words.w);
    let z = i32(row);
    let radius = vec4f(vec4i(a.radius, b.radius, c.radius, d.radius));
    return Row(
        vec4f(vec4i(a.offset.x, b.offset.x, c.offset.x, d.offset.x) + vec4i(0, 1, 2, 3) * UNITS),
        vec4f(vec4i(a.offset.y, b.offset.y, c.offset.y, d.offset.y) + z * UNITS),
        radius,
        limit(radius),
        vec4i(rank(tile, vec2i(0, z)), rank(tile, vec2i(1, z)), rank(tile, vec2i(2, z)), rank(tile, vec2i(3, z))),
        as_set(vec4u(a.region, b.region, c.region, d.region) == vec4u(MEADOW), row),
    );
}

fn as_set(flags: vec4<bool>, row: u32) -> u32 {
    let bits = select(vec4u(0u), vec4u(1u, 2u, 4u, 8u) << vec4u(4u * row), flags);
    return bits.x | bits.y | bits.z | bits.w;
}

// Squared distances up to this are under the radius and half a unit, which leaves room to round positions in metres.
fn limit(radius: vec4f) -> vec4f {
    return radius * (radius + 1.0);
}

fn beaten_in(own: Row, row: u32, other: Rival) -> u32 {
    let theirs = vec4f(other.radius);
    var most = max(own.limit, limit(theirs));
    if CLASH == 1u { most = limit(0.5 * (own.radius + theirs)); }
    if CLASH == 2u { most = min(own.limit, limit(theirs)); }
    if !VARIES { most = limit(vec4f(NARROWEST)); }
    let x = own.x - other.place.x;
    let z = own.z - other.place.y;
    return as_set((x * x + z * z <= most) & ((own.rank < vec4i(other.rank)) | vec4(!IS_WINNING)), row);
}

// The cells of the tile that is `apart` from this one which are within `reach` cells of it.
fn in_reach(apart: vec2i, reach: i32) -> u32 {
    let unreached = vec2u(clamp(abs(apart) * TILE - reach, vec2i(0), vec2i(TILE)));
    let columns = select(15u >> unreached.x, (15u << unreached.x) & 15u, apart.x < 0);
    return (columns * 0x1111u) & select(0xffffu >> (4u * unreached.y), 0xffffu << (4u * unreached.y), apart.y < 0);
}

fn beaten_by_any(tile: Tile, reach: u32) -> u32 {
    let own = array(own_row(tile, 0u), own_row(tile, 1u), own_row(tile, 2u), own_row(tile, 3u));
    let meadow = own[0].meadow | own[1].meadow | own[2].meadow | own[3].meadow;
    let low = max(vec2i(-step.reach), -tile.at);
    let high = min(vec2i(step.reach), tile.piece.tiles - 1 - tile.at);
    var beaten = 0u;
    var apart = low;
    // Both loops test at the end: Mesa runs the rest of a body even after every lane has left it.
    loop {
        let index = tile.index + apart.y * tile.piece.tiles.x + apart.x;
        let word = threats[index];
        var left = word & in_reach(apart, i32(max(reach, word >> 16u)));
        loop {
            let i = firstTrailingBit(left) & 15u;
            let it = candidate(index, i);
            let cell = apart * TILE + in_tile(i);
            let other = Rival(vec2f(cell * UNITS + it.offset), f32(it.radius), rank(tile, cell));
            let hit = beaten_in(own[0], 0u, other) | beaten_in(own[1], 1u, other)
                | beaten_in(own[2], 2u, other) | beaten_in(own[3], 3u, other);
            beaten |= select(0u, hit & ~select(0u, meadow, it.region == MEADOW), left != 0u);
            left &= left - 1u;
            if left == 0u { break; }
        }
        apart = select(apart + vec2i(1, 0), vec2i(low.x, apart.y + 1), apart.x == high.x);
        if apart.y > high.y { break; }
    }
    return beaten;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let tile = tile_of(thread);
    if !tile.exists { return; }
    let state = states[tile.index];
    let reach = threats[tile.index] >> 16u;
    var beaten = 0u;
    if (state & 0xffffu) != 0u { beaten = state & beaten_by_any(tile, reach); }
    let unbeaten = state & 0xffffu & ~beaten;
    states[tile.index] = state ^ select(beaten, unbeaten * 0x10001u, IS_WINNING);
    next_threats[tile.index] = threat(unbeaten, reach);
}
