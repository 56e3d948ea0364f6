// Faults, roads and rivers: what they make of four heights on one row. See `layers/courses.py`.
// A segment out of reach adds exact zeros, so the result does not depend on which others a tile is given.
#include "lib/frame.wgsl"

@group(0) @binding(20) var<storage> segments: array<Segment>;
@group(0) @binding(21) var<storage> order: array<i32>;

// Sums over one feature's segments, weighted steeply toward the nearest. Taking only that one would leave a step
// down the inside of every bend.
struct Near {
    distance: vec4f,
    weight: vec4f,
    level: vec4f,
    open: vec4f,
    side: vec4f,
}

// Rivers are carved together, so that none dams another.
struct Carving {
    heights: vec4f,
    paved: vec4f, // How many times the earlier roads outweigh the ground. It keeps a later shoulder off them.
    cut: vec4f,
    fill: vec4f,
    brim: vec4f,
}

const FAR = vec4f(1e30);

fn with_segment(near: Near, segment: Segment, x: vec4f, z: f32) -> Near {
    let axis = segment.end - segment.start;
    let dx = x - segment.start.x;
    let dz = z - segment.start.y;
    let t = saturate((dx * axis.x + dz * axis.y) / max(dot(axis, axis), 1e-9));
    let squared = (dx - t * axis.x) * (dx - t * axis.x) + (dz - t * axis.y) * (dz - t * axis.y);
    let inside = max(1.0 - squared / (segment.reach * segment.reach), vec4f(0.0));
    let closeness = inside * segment.half / (squared + 0.25);
    let w = closeness * closeness * closeness;
    return Near(
        min(near.distance, select(FAR, sqrt(squared), inside > vec4f(0.0))),
        near.weight + w,
        near.level + w * (segment.levels.x + t * (segment.levels.y - segment.levels.x)),
        near.open + w * (segment.opens.x + t * (segment.opens.y - segment.opens.x)),
        near.side + w * sign(dx * axis.y - dz * axis.x),
    );
}

fn with_feature(before: Carving, near: Near, segment: Segment) -> Carving {
    let is_near = near.weight > vec4f(1e-30);
    let share = select(vec4f(0.0), 1.0 / near.weight, is_near);
    let distance = min(near.distance, vec4f(segment.reach));
    let level = near.level * share;
    let w = smoothstep(vec4f(0.0), vec4f(segment.reach - segment.half), segment.reach - distance) * smoothstep(vec4f(0.5), vec4f(0.99), near.open * share);
    var after = before;
    let heights = before.heights;
    if (segment.feature & 3) == FAULT {
        after.heights += 0.5 * w * level * near.side * share * saturate(distance / segment.half);
    } else if (segment.feature & 3) == ROAD {
        after.heights += w / (1.0 + before.paved * (1.0 - w)) * (level - heights);
        after.paved += w / max(1.0 - w, vec4f(0.02));
    } else {
        let across = saturate(distance / segment.half);
        let goal = level - segment.depth * (1.0 - across * across);
        after.cut = min(before.cut, w * (goal - heights));
        after.fill = max(before.fill, w * (goal - heights));
        let bank = max(distance - segment.half, vec4f(0.0)) * frame.cell_size / max(w, vec4f(1e-9));
        after.brim = min(before.brim, select(FAR, goal + bank, w > vec4f(0.0)));
    }
    return after;
}

fn carved(heights: vec4f, x: vec4f, z: f32, first: i32, count: i32) -> vec4f {
    var carving = Carving(heights, vec4f(0.0), vec4f(0.0), vec4f(0.0), FAR);
    var near = Near(FAR, vec4f(), vec4f(), vec4f(), vec4f());
    for (var i = 0; i < count; i++) {
        let segment = segments[order[first + i]];
        near = with_segment(near, segment, x, z);
        if i == count - 1 || segments[order[first + min(i + 1, count - 1)]].feature != segment.feature {
            carving = with_feature(carving, near, segment);
            near = Near(FAR, vec4f(), vec4f(), vec4f(), vec4f());
        }
    }
    return min(carving.heights + carving.fill, max(carving.brim, carving.heights)) + carving.cut;
}
