"""The packed format, .sseg: segments on a grid, entropy-coded. See docs/sseg-format.md.

    rounding   segments and samples → whole numbers   gridding, search, successors, polygons,
                                                      copying, knots, ink_check
    frames     whole numbers ↔ bytes                  strokes, pieces, coder, values, priors
    rebuilding whole numbers → segments               outlines

`batches` joins these to the rest of stream-seg.
"""
