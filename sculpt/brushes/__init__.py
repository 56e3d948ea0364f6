"""Brushes and the strokes that apply them to the field."""
