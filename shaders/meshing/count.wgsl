// Finds the crossed edges and surface cells of a whole row at once, and numbers them within their run.
// One invocation a run. Reads: signs. Writes: owners, totals (vertices | triangles << 16). Appends to: entries.
// The entries' order depends on timing, but where each one's output goes does not.
#include "lib/runs.wgsl"

@group(0) @binding(2) var<uniform> cases: array<vec4u, 256>;
@group(0) @binding(3) var<storage> signs: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> entries: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> owners: array<u32>;

fn low_bits(count: i32) -> u32 {
    return (1u << u32(count)) - 1u;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i >= runs.count {
        return;
    }
    let number = runs.first + i;
    let run = find_run(number);
    let cells = min(run.block.size - 1 - run.corner, vec3i(RUN, RUN, 1));
    let owned = cells.xy + vec2i(run.is_last);
    let own_bits = select(0u, low_bits(owned.x), cells.z >= 0);
    let cell_bits = low_bits(cells.x) & own_bits;

    // Where there is no next row or plane, the same one stands in and nothing crosses.
    let near_rows = number * SPAN;
    let far_rows = near_rows + select(0, run_grid().x * run_grid().y * SPAN, cells.z > 0);
    var near = signs[near_rows];
    var far = signs[far_rows];
    var flags = 0u;
    var vertices = 0u;
    var triangles = 0u;
    var y = 0;
    loop {
        let near_above = signs[near_rows + min(y + 1, cells.y)];
        let far_above = signs[far_rows + min(y + 1, cells.y)];
        let along_x = (near ^ (near >> 1u)) & cell_bits;
        let along_y = (near ^ near_above) & own_bits;
        let along_z = (near ^ far) & own_bits;
        let mixed = (near ^ near_above) | (near ^ far) | (near ^ far_above);
        let surface = select(0u, (along_x | mixed | (mixed >> 1u)) & cell_bits, y < cells.y && cells.z > 0);

        var todo = along_x | along_y | along_z | surface;
        if todo != 0u {
            var slot = u32(runs.first * SPAN * SPAN) + atomicAdd(&totals[runs.counter], countOneBits(todo));
            loop {
                let x = countTrailingZeros(todo);
                let edges = dot((vec3u(along_x, along_y, along_z) >> vec3u(x)) & vec3u(1u), vec3u(1u, 2u, 4u));
                let pairs = (vec4u(near, near_above, far, far_above) >> vec4u(x)) & vec4u(3u);
                let corners = dot(pairs, vec4u(1u, 4u, 16u, 64u)) * ((surface >> x) & 1u);
                entries[slot] = vec2u(u32(number), pack_entry(Entry(x, u32(y), edges, corners, triangles)));
                owners[(number * SPAN + y) * SPAN + i32(x)] = (vertices << 3u) | edges;
                vertices += countOneBits(edges);
                triangles += cases[corners].w;
                continuing {
                    slot++;
                    todo &= todo - 1u;
                    break if todo == 0u;
                }
            }
        }
        flags |= near;
        near = near_above;
        far = far_above;
        continuing {
            y++;
            break if y >= owned.y;
        }
    }
    atomicStore(&totals[number], vertices | (triangles << 16u) | select(0u, flags & NOT_FINITE, TILED));
}
