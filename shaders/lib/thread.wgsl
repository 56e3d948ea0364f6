// Which invocation this is. `Gpu.run` folds a long dispatch into x and y, and numbers the jobs along z.

struct Thread {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

fn thread_index(thread: Thread) -> i32 {
    return i32(thread.id.x + thread.id.y * thread.groups.x * GROUP);
}

// (i % n, i / n) for quotients below 2^21. Integer division has no vector instruction, on a GPU or a CPU.
fn split(i: i32, n: i32) -> vec2i {
    let guess = i32((f32(i) + 0.5) / f32(n));
    let rest = i - guess * n;
    let error = i32(rest >= n) - i32(rest < 0);
    return vec2i(rest - error * n, guess + error);
}

// Item i of a grid in memory order: x fastest, then z, then y.
fn unflatten(i: i32, nx: i32, nz: i32) -> vec3i {
    let row = split(i, nx);
    let layer = split(row.y, nz);
    return vec3i(row.x, layer.y, layer.x);
}
