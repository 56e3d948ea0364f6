"""Device, WGSL loading, struct layouts, buffer pools and phase timings. Knows nothing of terrain."""
