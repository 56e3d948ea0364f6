// Writes the vertices and triangles that `count` numbered. One invocation an entry.
// Reads: entries, owners, starts (each run's first vertex and triangle), samples. Writes: vertices, indices.
#include "lib/edge_vertex.wgsl"
#include "lib/runs.wgsl"

// Two triangles in each of x, y and z, as three 4-bit edge numbers each; and their count in w.
@group(0) @binding(2) var<uniform> cases: array<vec4u, 256>;
@group(0) @binding(3) var<storage> entries: array<vec2u>;
@group(0) @binding(4) var<storage> owners: array<u32>;
@group(0) @binding(5) var<storage> starts: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> vertices: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> indices: array<u32>;

// The vertex numbers of the x, y and z edges that start at a sample of run `number`, or of the next run.
// Those of edges that are not crossed mean nothing.
fn edges_from(number: i32, run: Run, sample: vec2i) -> vec3u {
    let beyond = vec2i((sample == vec2i(RUN)) & !run.is_last & vec2(TILED));
    let owner = number + beyond.x + beyond.y * run_grid().x;
    let local = sample - beyond * RUN;
    let bits = owners[(owner * SPAN + local.y) * SPAN + local.x];
    return starts[owner].x + (bits >> 3u) + vec3u(0u, bits & 1u, countOneBits(bits & 3u));
}

fn pick(options: vec4u, which: u32) -> u32 {
    let pair = select(options.xy, options.zw, (which & 2u) != 0u);
    return select(pair.x, pair.y, (which & 1u) != 0u);
}

fn pick_edge(x: vec4u, y: vec4u, z: vec4u, edge: u32) -> u32 {
    return pick(select(select(x, y, (edge & 4u) != 0u), z, (edge & 8u) != 0u), edge);
}

fn emit_vertices(run: Run, entry: Entry, first: u32) {
    let local = run.corner + vec3i(vec2i(vec2u(entry.x, entry.y)), 0);
    let corner = corner_at(run.block.origin + local, run.block.address + dot(local, volume.strides));
    var edges = entry.edges;
    var vertex = runs.first_vertex + first;
    loop {
        vertices[vertex] = edge_vertex(corner, vec3i(vec3u(edges & (0u - edges)) == vec3u(1u, 2u, 4u)));
        continuing {
            vertex++;
            edges &= edges - 1u;
            break if edges == 0u;
        }
    }
}

fn emit_triangles(number: i32, run: Run, entry: Entry, c000: vec3u) {
    let at = vec2i(vec2u(entry.x, entry.y));
    let next = number + run_grid().x * run_grid().y;
    let c100 = edges_from(number, run, at + vec2i(1, 0));
    let c010 = edges_from(number, run, at + vec2i(0, 1));
    let c110 = edges_from(number, run, at + vec2i(1, 1));
    let c001 = edges_from(next, run, at);
    let c101 = edges_from(next, run, at + vec2i(1, 0));
    let c011 = edges_from(next, run, at + vec2i(0, 1));
    // Indices count from the block's first vertex, so that a block can be moved.
    let shift = runs.first_index - starts[run.first].x;
    let x = vec4u(c000.x, c010.x, c001.x, c011.x) + shift;
    let y = vec4u(c000.y, c100.y, c001.y, c101.y) + shift;
    let z = vec4u(c000.z, c100.z, c010.z, c110.z) + shift;

    let table = cases[entry.corners];
    let first = runs.first_triangle + starts[number].y + entry.triangles_before;
    var i = 0u;
    loop {
        let edges = pick(table, i >> 1u) >> (12u * (i & 1u));
        let index = 3u * (first + i);
        indices[index] = pick_edge(x, y, z, edges);
        indices[index + 1u] = pick_edge(x, y, z, edges >> 4u);
        indices[index + 2u] = pick_edge(x, y, z, edges >> 8u);
        continuing {
            i++;
            break if i >= table.w;
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i >= runs.count {
        return;
    }
    let listed = entries[runs.first * SPAN * SPAN + i];
    let number = i32(listed.x);
    let run = find_run(number);
    let entry = unpack_entry(listed.y);
    let own = edges_from(number, run, vec2i(vec2u(entry.x, entry.y)));
    if entry.edges != 0u {
        emit_vertices(run, entry, own.x);
    }
    if entry.corners != 0u {
        emit_triangles(number, run, entry, own);
    }
}
