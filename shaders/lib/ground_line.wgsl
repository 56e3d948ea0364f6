// Makes a Line from 3 x 3 heights. The including file defines `fn ground(line: vec2i) -> f32`, in metres.
#include "lib/frame.wgsl"
#include "lib/level.wgsl"

fn ground_line(at: vec2i) -> Line {
    let low = max(at - 1, vec2i(0));
    let high = min(at + 1, frame.last);
    let north = vec3f(ground(low), ground(vec2i(at.x, low.y)), ground(vec2i(high.x, low.y)));
    let middle = vec3f(ground(vec2i(low.x, at.y)), ground(at), ground(vec2i(high.x, at.y)));
    let south = vec3f(ground(vec2i(low.x, high.y)), ground(vec2i(at.x, high.y)), ground(high));

    let slope = vec2f(middle.z - middle.x, south.y - north.y) / (vec2f(high - low) * frame.cell_size);
    let least = min(north, min(middle, south));
    let most = max(north, max(middle, south));
    let lower = min(least.x, min(least.y, least.z));
    let upper = max(most.x, max(most.y, most.z));
    // Normals read two lines away. On an even slope this widens the range to theirs; at a cliff's lip it is zero.
    let onward = min(upper - middle.y, middle.y - lower);
    return Line(
        level_of(middle.y, frame.units_per_metre),
        inverseSqrt(1.0 + dot(slope, slope)),
        (lower - onward) / frame.cell_size,
        (upper + onward) / frame.cell_size,
    );
}
