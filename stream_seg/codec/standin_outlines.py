"""The curve that a piece's numbers stand for. Packing checks it, and unpacking returns it."""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.codec.standin_pieces import ARC, BULGE, CONIC, LINE, ROUND, TANGENT, Piece, ring_of
from stream_seg.ink.rows import ARC_ROW, CONIC_ROW
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, unit

STRAIGHT = 1e-9
"""A TANGENT whose chord is within this angle of its heading is a line."""


class Outline(NamedTuple):
    """A line, an arc or a conic that starts at zero."""

    kind: int
    """LINE, ARC or CONIC."""
    end: complex
    control: complex
    """An arc's centre or a conic's shoulder."""
    amount: float
    """An arc's sweep or a conic's weight."""


@inlined
def _arc(chord: complex, cosine: float, sine: float) -> Outline:
    """Its sweep is twice the angle of (cosine, sine)."""
    if abs(sine) <= STRAIGHT * abs(cosine):
        return Outline(LINE, chord, 0j, 0.0)
    center = scaled(chord + scaled(left_of(chord), cosine / sine), 0.5)
    return Outline(ARC, chord, center, 2 * math.atan2(sine, cosine))


@routine
def outline_of(piece: Piece, heading: complex) -> Outline:
    """In steps of the grid. `heading` is where the piece before was going."""
    chord, ring = complex(piece.dx, piece.dy), ring_of(piece.dx, piece.dy)
    if piece.kind == TANGENT:
        return _arc(chord, dot(heading, chord), cross(heading, chord))
    if piece.kind == ARC:
        rise = BULGE * piece.a / ring
        return _arc(chord, 1 - rise * rise, 2 * rise)
    if piece.kind == ROUND:
        if ring:
            center, rest = _arc(chord, 2.0 * piece.a / ring, 1.0)[2:]
        else:
            center, rest = complex(piece.a, piece.b), 0.0
        sweep = rest + 2 * math.pi * piece.c
        if center != 0 and sweep != 0:
            return Outline(ARC, chord, center, sweep)
    size = max(ring, ring_of(piece.a, piece.b))
    if piece.kind == CONIC and size and piece.c:
        shoulder = scaled(chord + complex(piece.a, piece.b), 0.5)
        root = piece.c / size
        return Outline(CONIC, chord, shoulder, root * root - 1)
    return Outline(LINE, chord, 0j, 0.0)


@routine
def point_of(field: np.ndarray) -> complex:
    return complex(field[0], field[1])


@routine
def outline_in(row: Any, unit: float) -> Outline:
    start = point_of(row.start)
    end, control = point_of(row.end) - start, point_of(row.control) - start
    end = complex(end.real / unit, end.imag / unit)
    control = complex(control.real / unit, control.imag / unit)
    if row.kind == ARC_ROW:
        return Outline(ARC, end, control, row.sweep)
    return (
        Outline(CONIC, end, control, row.weight)
        if row.kind == CONIC_ROW
        else Outline(LINE, end, 0j, 0.0)
    )


@routine
def resized(outline: Outline, factor: float) -> Outline:
    kind, end, control, amount = outline
    return Outline(kind, scaled(end, factor), scaled(control, factor), amount)


@routine
def headings(outline: Outline) -> tuple[complex, complex]:
    """Its directions as it starts and ends. Where it has none, +x."""
    kind, end, control, amount = outline
    first = last = end
    if kind == ARC:
        side = math.copysign(1.0, amount)
        first, last = scaled(left_of(control), -side), scaled(left_of(end - control), side)
    elif kind == CONIC:
        along, across = scaled(end, amount / 2), scaled(control - scaled(end, 0.5), 1 + amount)
        first, last = along + across, along - across
    return unit(first) if first else 1 + 0j, unit(last) if last else 1 + 0j


@routine
def span(outline: Outline) -> float:
    """Its length; but for a conic, that of the two chords which meet at its shoulder."""
    kind, end, control, amount = outline
    if kind == CONIC:
        return norm(control) + norm(end - control)
    return norm(control) * abs(amount) if kind == ARC else norm(end)
