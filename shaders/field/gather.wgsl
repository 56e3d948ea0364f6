// Copies parts of tiles or chunks into a workspace. Reads: store. Writes: work.
#include "lib/gather.wgsl"

fn transform(quad: vec4f, at: vec3i) -> vec4f {
    return quad;
}
