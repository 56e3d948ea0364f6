// Heights in fixed point. One multiplication, so that every shader gets the same whole number.
fn level_of(metres: f32, units_per_metre: f32) -> i32 {
    return i32(round(metres * units_per_metre));
}

// The highest solid sample under ground at `level`. A sample exactly on the ground is air.
fn top_solid(level: i32) -> i32 {
    return (level - 1) >> countTrailingZeros(u32(UNIT));
}
