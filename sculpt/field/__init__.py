"""The sampled data, its copy-on-first-write patches, generation and queries."""
