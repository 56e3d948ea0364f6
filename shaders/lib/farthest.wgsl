// Whichever has moved farther from the start of the stroke: how dabs combine when they do not add up.
fn farthest(start: vec4f, kept: vec4f, offered: vec4f) -> vec4f {
    return select(kept, offered, abs(offered - start) > abs(kept - start));
}
