// The signed distances, in cells, that stand for plain ground on one vertical line.
// A Line holds: level, the ground in fixed point; scale, the cosine of the slope; and the range from lower to
// upper, outside which no ground is near.

// Distance from the tangent plane, but no less than the distance from the nearby range of heights. Without
// the cosine, cliffs terrace once clamped; without the range, their band would be hundreds of cells tall.
// The two samples beside the ground are exact multiples of scale, so a mesher finds `level` again.
fn ground_distance(line: Line, y: i32) -> f32 {
    let above = f32(y * UNIT - line.level) / UNIT;
    let size = max(abs(above) * line.scale, max(f32(y) - line.upper, line.lower - f32(y)) - 1.0);
    return sign(above) * min(size, BAND);
}
