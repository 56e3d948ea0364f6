// Rays against triangles, from either side. A hit is (normal, distance) with the normal on the air side.

const MISS = vec4f(0.0, 0.0, 0.0, 3e38);
// Triangles are grown by this share, so that rounding lets no ray slip between two.
const SLACK = 2e-5;

// The nearer of `best` and the hit on triangle a, b, c, given relative to the ray's origin.
fn nearer_hit(best: vec4f, direction: vec3f, a: vec3f, b: vec3f, c: vec3f) -> vec4f {
    let normal = cross(b - a, c - a);
    let facing = dot(normal, direction);
    let across = cross(a, direction) / facing;
    let u = dot(c - a, across);
    let v = -dot(b - a, across);
    let distance = dot(a, normal) / facing;
    let is_hit = abs(facing) > 1e-20 && min(u, v) >= -SLACK && u + v <= 1.0 + SLACK && distance >= -SLACK;
    return select(best, vec4f(normal, distance), is_hit && distance < best.w);
}
