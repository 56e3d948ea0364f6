// Which lines of a column it shares with a column of the other kind.
// Bit (dx + 1) + 3 * (dz + 1) of `mask` is set where the neighbour at (dx, dz) is of the other kind.

fn neighbour_bit(offset: vec2i) -> i32 {
    return 1 << u32(offset.x + 3 * offset.y + 4);
}

// The side that a line lies on, from -1 to 1 on each axis.
fn side_of(line: vec2i) -> vec2i {
    return vec2i(line == vec2i(CELLS)) - vec2i(line == vec2i(0));
}

fn on_seam(line: vec2i, mask: i32) -> bool {
    let side = side_of(line);
    return (mask & (neighbour_bit(side) | neighbour_bit(vec2i(side.x, 0)) | neighbour_bit(vec2i(0, side.y)))) != 0;
}
