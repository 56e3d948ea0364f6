"""Draws the resident meshes to any texture."""
