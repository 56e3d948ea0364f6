// Copies parts into a workspace through `fn transform(quad: vec4f, index: i32) -> vec4f`, which the including
// file defines; `index` is the quad's in the workspace. Parts that overlap hold, and so write, equal samples.
#include "lib/rows.wgsl"

@group(0) @binding(2) var<storage> store: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> work: array<vec4f>;

fn visit(row: Row) {
    var quad = row.first;
    loop {
        work[row.work + quad] = transform(store[row.store + quad], row.work + quad);
        continuing {
            quad++;
            break if quad >= row.last;
        }
    }
}
