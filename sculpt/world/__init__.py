"""The public World and Mesh: short methods that delegate."""
