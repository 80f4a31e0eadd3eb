"""What SVG, PDF and PNG share. Ink becomes a picture in three stages, each on whole arrays:

1. `scene` chooses the paths and their paints.
2. `centre_lines` and `outlines` turn each path into steps: moves, lines and curves.
3. `svg_text` or `pdf_text` writes the steps out. A PNG is a PDF that has been painted.
"""
