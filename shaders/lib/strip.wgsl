// The seam strip of a height column: the cells that touch a volume column. One invocation a border cell.
//
//     volume |  height      Each such cell is a fan from the middle of its diagonal, which is the same
//            o-------o      surface as its two triangles. Along the shared face the fan's ring takes the
//            o-.     |      volume's own vertices: one on each line, and one for every level that the
//            o---*   |      ground crosses between the two.
//            o-------o
#include "lib/frame.wgsl"
#include "lib/level.wgsl"
#include "lib/seam.wgsl"

@group(0) @binding(1) var<uniform> strips: StripList;
@group(0) @binding(2) var<storage> heights: array<f32>;

// The north and south rows of cells, then the west and east columns.
fn border_cell(i: i32) -> vec2i {
    let along = i % CELLS;
    let side = select(0, CELLS - 1, (i / CELLS) % 2 == 1);
    return select(vec2i(along, side), vec2i(side, along), i >= 2 * CELLS);
}

// Counter-clockwise from above.
fn ring_corner(cell: vec2i, corner: i32) -> vec2i {
    return cell + vec2i((corner >> 1) & 1, ((corner + 1) >> 1) & 1);
}

fn height_of(strip: Strip, line: vec2i) -> f32 {
    return heights[strip.tile + line.y * STORED + line.x];
}

fn top_of(strip: Strip, line: vec2i) -> i32 {
    return top_solid(level_of(height_of(strip, line), frame.units_per_metre));
}

// The levels climbed between two neighbouring lines on a shared face, and otherwise zero.
fn climb(strip: Strip, a: vec2i, b: vec2i) -> i32 {
    return select(0, top_of(strip, b) - top_of(strip, a), on_seam(a, strip.mask) && on_seam(b, strip.mask));
}

// Zero for a cell that is not in the strip, or that a row has already listed.
fn ring_size(strip: Strip, i: i32) -> i32 {
    let cell = border_cell(i);
    var size = 0;
    var touches = false;
    for (var corner = 0; corner < 4; corner++) {
        let line = ring_corner(cell, corner);
        touches = touches || on_seam(line, strip.mask);
        size += 1 + abs(climb(strip, line, ring_corner(cell, corner + 1)));
    }
    let repeated = i >= 2 * CELLS && (cell.y == 0 || cell.y == CELLS - 1);
    return select(0, size, touches && !repeated && all(strip.origin + cell < frame.last));
}
