"""Plain values: boxes, cameras, triangle arrays and case tables."""
