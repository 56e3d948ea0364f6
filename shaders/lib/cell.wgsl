// A height cell is two triangles, split from (row + 1, col) to (row, col + 1).

// Interpolates corner values, ordered (0, 0), (1, 0), (0, 1), (1, 1) in (x, z), over those triangles.
fn across_cell(corners: vec4f, at: vec2f) -> f32 {
    let near = corners.x + at.x * (corners.y - corners.x) + at.y * (corners.z - corners.x);
    let far = corners.w + (1.0 - at.x) * (corners.z - corners.w) + (1.0 - at.y) * (corners.y - corners.w);
    return select(near, far, at.x + at.y > 1.0);
}
