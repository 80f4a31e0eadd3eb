"""Figures: lines, arcs and closed shapes drawn in any strokes, and their relations.

    strokes → skeleton → corners → pieces → closed figures → writing → lines and arcs → relations
              skeleton   sharpness  pieces   rings, closed    writing   joining          contacts

The second line names the modules; `finding` takes the steps in turn. Each works on the arrays of
many drawings at once, and asks `nearby` which things are close enough to matter.
"""
