// The one vertex format, 16 bytes: x and z in fixed-point cells, y in metres, and an octahedral normal.
// Whole numbers make a border vertex the same from both sides, and as exact far from the origin as near it.

fn pack_normal(direction: vec3f) -> u32 {
    let n = direction / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    let folded = (1.0 - abs(n.zx)) * select(vec2f(1.0), vec2f(-1.0), n.xz < vec2f(0.0));
    return pack2x16snorm(select(n.xz, folded, n.y < 0.0));
}

fn unpack_normal(bits: u32) -> vec3f {
    let flat = unpack2x16snorm(bits);
    let y = 1.0 - abs(flat.x) - abs(flat.y);
    let xz = flat + select(vec2f(1.0), vec2f(-1.0), flat < vec2f(0.0)) * min(y, 0.0);
    return normalize(vec3f(xz.x, y, xz.y));
}

fn make_vertex(xz: vec2i, y: f32, normal: u32) -> vec4u {
    return vec4u(u32(xz.x), bitcast<u32>(y), u32(xz.y), normal);
}

fn vertex_xz(vertex: vec4u) -> vec2i {
    return vec2i(vertex.xz);
}

fn vertex_y(vertex: vec4u) -> f32 {
    return bitcast<f32>(vertex.y);
}
