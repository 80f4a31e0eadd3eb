"""The packed format, .sseg: segments on a grid, entropy-coded. See docs/sseg-format.md.

    rows, knots ── encoder ──▶ whole numbers ◀── strokes ──▶ coded bytes ◀── frames ──▶ a file
    rows, knots ◀─ decoder ───┘

What the format fixes, each stated once for reading and writing:

    frames, heads, values     the container, and what a frame says besides its strokes
    strokes, pieces           the whole numbers, and the order in which they are coded
    coder, contexts           the arithmetic coder and its model
    curves                    the curve that a piece stands for; `ink.lattices` does that for knots
    wire                      the same in messages, while the pen moves

What is free to change:

    grids, knots              the whole numbers, found again from rows and knots
    whole, choices            the rows that are best stored for a stroke's samples
    packing, unpacking        between batches of drawings and files
"""
