// Copies parts of tiles or chunks into a workspace. Reads: store. Writes: work.
#include "lib/gather.wgsl"

fn transform(quad: vec4f, index: i32) -> vec4f {
    return quad;
}
