// Paint: the depth that a batch of dabs lays on each sample of some tiles or chunks. See `field/coat.py`.
// One invocation a quad, and one job a part. Reads: store. Writes: depths.
#include "lib/falloff.wgsl"
#include "lib/image.wgsl"

override IS_VOLUME: bool;
// Whether a line's distance from a dab is measured on the map, and not from its topmost surface.
override IS_FLAT: bool;

@group(0) @binding(1) var<uniform> parts: CoatedList;
@group(0) @binding(2) var<storage> store: array<f32>;
@group(0) @binding(3) var<storage, read_write> depths: array<vec4i>;
@group(0) @binding(4) var<uniform> brush: Brush;

// In cells, from -1 to 66 on each axis.
fn sample(part: Coated, at: vec3i) -> f32 {
    let local = min(vec3i(clamp(at.xz, vec2i(0), frame.last), at.y).xzy - part.origin, vec3i(STORED - 1));
    return store[part.address + local.y * LAYER + local.z * STORED + local.x] * select(1.0 / frame.cell_size, 1.0, IS_VOLUME);
}

// An overhang counts as upright.
fn slope_at(part: Coated, at: vec3i) -> f32 {
    let run = vec2f(max(min(at.xz + 1, frame.last) - max(at.xz - 1, vec2i(0)), vec2i(1)));
    let x = sample(part, at + vec3i(1, 0, 0)) - sample(part, at - vec3i(1, 0, 0));
    let z = sample(part, at + vec3i(0, 0, 1)) - sample(part, at - vec3i(0, 0, 1));
    var y = 1.0;
    if IS_VOLUME {
        y = 0.5 * (sample(part, at + vec3i(0, 1, 0)) - sample(part, at - vec3i(0, 1, 0)));
    }
    return select(90.0, clamp(degrees(atan(length(vec2f(x, z) / run) / max(y, 1e-6))), 0.0, 90.0), y > 0.0);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let part = parts[thread.id.z];
    let i = thread_index(thread);
    if i >= part.quads.x * part.quads.y * part.quads.z {
        return;
    }
    let at = part.low + unflatten(i, part.quads.x, part.quads.z) * vec3i(4, 1, 1);
    var values = vec4f();
    var slopes = vec4f();
    for (var lane = 0; lane < 4; lane++) {
        values[lane] = sample(part, at + vec3i(lane, 0, 0));
        if HAS_MASK {
            slopes[lane] = slope_at(part, at + vec3i(lane, 0, 0));
        }
    }
    // Far from the surface nothing could show.
    var allowed = select(vec4f(brush.strength), vec4f(0.0), vec4(IS_VOLUME) & (abs(values) >= vec4f(BAND)));
    if HAS_MASK {
        allowed *= mask_weight(select(values, vec4f(f32(at.y)), IS_VOLUME) * frame.cell_size, slopes);
    }

    var depth = vec4i(0);
    for (var number = 0; number < dab_count(at); number++) {
        let dab = dabs[number];
        let to = offsets(dab, at);
        let rise = select(select(values - f32(dab.anchor.y) - dab.start.y, vec4f(0.0), IS_FLAT), vec4f(to.yz.x), IS_VOLUME);
        let w = allowed * alpha_weight(to) * falloff(Offsets(sqrt(to.x * to.x + rise * rise), vec2f(0.0, to.yz.y)), this_pass.radius, this_pass.reach, brush.hardness);
        let laid = vec4i(round(-DEPTH_STEPS * log2(max(1.0 - w, vec4f(1e-6)))));
        depth = select(max(depth, laid), depth + laid, brush.accumulate != 0u);
    }
    depths[part.first + i] = depth;
}
