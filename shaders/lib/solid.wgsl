// Negative is solid. Zero is air, and so is -0.0.
fn is_solid(distance: f32) -> bool {
    return distance < 0.0;
}

// How far along an edge from a to b the surface lies. The two must be on opposite sides of it.
fn crossing(a: f32, b: f32) -> f32 {
    return a / (a - b);
}
