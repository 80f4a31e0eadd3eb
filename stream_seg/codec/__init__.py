"""The packed format, .sseg: segments on a grid, entropy-coded. See docs/sseg-format.md.

    segments, samples ── rounding ──▶ whole numbers ◀── frames ──▶ bytes
             segments ◀─ rebuilding ──┘

The format, which version 1 fixes:

    frames, values, leaves    the container, and the heads of its frames
    strokes, pieces           the whole numbers, and the order in which they are coded
    coder, contexts, priors   the arithmetic coder and its model
    outlines, lattices        the curves and knots that the numbers stand for

Rounding, which is free to change:

    tracing                   a new chain for the samples, from `search` or `polygons`
    copying                   or else the engine's own chain
    ink_check                 the guarantee, by the engine's check
    fitted_knots              time, pressure and width from samples; `copied_knots` without them

`batches` joins all this to the rest of stream-seg.
"""
