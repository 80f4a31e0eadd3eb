"""Figures: lines, arcs and closed shapes drawn in any strokes, and their relations.

    strokes → skeleton → corners   → pieces → closed figures → writing → lines and arcs → relations
              tremor     sharpness   pieces   rings, polygons   writing   joining          contacts
              skeleton   blunt                closed

The lines below name the modules; `finding` takes the steps in turn. Each works on the arrays of
many drawings at once, and asks `nearby` which things are close enough to matter.
"""
