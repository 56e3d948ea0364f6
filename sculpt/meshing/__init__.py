"""Turns the field into triangles."""
