"""Figures: lines, arcs and closed shapes drawn in any strokes, and their relations."""
