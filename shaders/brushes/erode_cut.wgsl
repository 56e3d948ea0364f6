// Erosion: rain runs one cell downhill and cuts by its stream power, and ground steeper than the talus slides.
// What is cut becomes the cell's load, so the sum of heights and loads stays the same. Streams end at `turn.sea`.
#include "lib/erosion.wgsl"
#include "lib/noise.wgsl"

// Each cell favours a direction of its own by this much, or streams would follow the grid. Under the root of a half.
const LEAN = 0.7;
// By how much the hardness of the rock varies.
const GRAIN = 0.3;
// Streams cut by the root of the cells that they drain: not at all up to the first, and fully from the second.
const TRICKLE = 2.0;
const TORRENT = 16.0;
// Below about this slope streams cut less than their share, which leaves plains smooth.
const GENTLE = 0.1;
const NONE = vec4f(0.0);

// What slides and creeps to four neighbours. Creep is the rain's work, so none starts under the sea.
fn shed(near: Ring, distance: f32, above_sea: f32) -> f32 {
    let standing = vec4f(turn.talus * distance);
    let steep = near.drop - clamp(near.drop, -standing, standing);
    let dry = clamp(near.drop, min(near.drop - above_sea, NONE), vec4f(max(above_sea, 0.0)));
    return dot(turn.slide * steep + turn.creep * dry, near.allowed) / (distance * distance);
}

// Water, unlike rock, runs off the edge, as if the slope went on. Otherwise it would cut a ditch along it.
fn downhill(near: Ring) -> vec4f {
    return max(select(-near.drop.yxwz, near.drop, near.allowed > NONE), NONE);
}

// From 0 to 15, and nearly all for the steepest ways down.
fn shares(pull: vec4f) -> vec4f {
    let squared = pull * pull;
    return floor(15.0 * squared * squared * pull + 0.5);
}

fn packed(four: vec4f, first_bit: u32) -> u32 {
    return dot(vec4u(vec4i(four)) << (ROUTE_SHIFTS + first_bit), vec4u(1u));
}

fn advance(own: Cell, sides: Ring, corners: Ring, at: vec2i) -> Cell {
    let lean = LEAN * random2(at, turn.seed).xxyy * vec4f(1.0, -1.0, 1.0, -1.0);
    let straight = downhill(sides) * (1.0 + lean);
    let slanting = downhill(corners) * ROOT_HALF * (1.0 + ROOT_HALF * (lean.xyyx + lean.zwzw));
    let best = max(straight, slanting);
    let scale = 1.0 / max(max(max(best.x, best.y), max(best.z, best.w)), 1e-12);
    let p = shares(straight * scale);
    let q = shares(slanting * scale);
    let share = 1.0 / max(dot(p + q, ONES), 1.0);

    let water = 1.0 + dot(sides.inflow + corners.inflow, ONES);
    // Water falls to the sea's surface, and not to its bed.
    let above_sea = own.height - turn.sea;
    let dry = vec4f(max(above_sea, 0.0));
    let slope = share * (dot(p, clamp(sides.drop, NONE, dry)) + ROOT_HALF * dot(q, clamp(corners.drop, NONE, dry)));
    let power = saturate((sqrt(water) - TRICKLE) / (TORRENT - TRICKLE)) * (1.0 + GRAIN * random2(at, ~turn.seed).x);
    // At most half way down to where the water goes, so that it digs no pit.
    var cut = min(turn.cut * own.allowed * power, 0.5) * slope * (slope + 0.4 * GENTLE) / (slope + GENTLE);
    // An outlet has no slope to cut by. It sinks with the ground upstream, or it would be left as a dam.
    let upstream = dot(sides.inflow * sides.load + corners.inflow * corners.load, ONES) / water;
    cut = max(cut, select(0.0, min((upstream - own.load) * own.allowed, dry.x), any(sides.allowed == NONE)));

    let height = own.height - (cut + shed(sides, 1.0, above_sea) + shed(corners, 1.0 / ROOT_HALF, above_sea));
    return Cell(height, own.load + cut, water * share, own.allowed, packed(p, 0u) | packed(q, 16u));
}
