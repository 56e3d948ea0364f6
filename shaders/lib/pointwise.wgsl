// Applies dabs in order while gathering, with the samples in a register. Summing them first would change the
// bits, and live strokes would no longer equal whole ones.
// The including file defines `fn apply(quad: vec4f, at: vec3i, dab: Dab) -> vec4f`.
#include "lib/dab.wgsl"
#include "lib/farthest.wgsl"
#include "lib/gather.wgsl"

// Otherwise every dab is applied to `start`, the samples as the stroke found them.
override ACCUMULATE: bool;

@group(0) @binding(7) var<storage> start: array<vec4f>;

fn transform(quad: vec4f, at: vec3i) -> vec4f {
    var original = quad;
    if !ACCUMULATE {
        original = start[work_index(at) >> 2];
    }
    var value = quad;
    var i = 0;
    loop {
        if ACCUMULATE {
            value = apply(value, at, dabs[i]);
        } else {
            value = farthest(original, value, apply(original, at, dabs[i]));
        }
        continuing {
            i++;
            break if i >= this_pass.count;
        }
    }
    return value;
}
