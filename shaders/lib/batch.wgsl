// The entry point of `map_items`: one invocation an item.
// The including file defines the types Item and Result, and `fn answer(item: Item) -> Result`.
#include "lib/thread.wgsl"

@group(0) @binding(10) var<uniform> batch: Batch;
@group(0) @binding(11) var<storage> items: array<Item>;
@group(0) @binding(12) var<storage, read_write> results: array<Result>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let i = thread_index(thread);
    if i < batch.count {
        results[i] = answer(items[i]);
    }
}
