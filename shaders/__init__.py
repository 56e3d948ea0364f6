"""WGSL sources, shipped as package data."""
