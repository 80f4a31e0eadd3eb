"""The curve that a piece's numbers stand for, as a row."""

import math
from typing import Any

from stream_seg.codec.pieces import ARC, BULGE, CONIC, ROUND, TANGENT, Piece, ring_of
from stream_seg.models import kinds
from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, unit

STRAIGHT = 1e-9
"""An arc whose chord is within this angle of its heading is a line."""


@routine
def put_curve(
    row: Any, piece: Piece, start: complex, grid: float, heading: complex
) -> tuple[complex, complex, float]:
    """Fill in a row's geometry. `start` is in steps of the grid, and `heading` is 0 if none.

    Returns the curve's directions as it starts and ends, and its span in steps: its length, but
    for a conic that of the two chords which meet at its shoulder.
    """
    chord, ring, ahead = complex(piece.dx, piece.dy), ring_of(piece.dx, piece.dy), heading or 1 + 0j
    # An arc's sweep is twice the angle of `half`.
    half, control, sweep, weight = 1 + 0j, 0j, 0.0, math.nan
    if piece.kind == TANGENT:
        half = complex(dot(ahead, chord), cross(ahead, chord))
    elif piece.kind == ARC:
        rise = BULGE * piece.a / ring
        half = complex(1 - rise * rise, 2 * rise)
    elif piece.kind == ROUND and ring:
        half = complex(2.0 * piece.a / ring, 1.0)
    if abs(half.imag) > STRAIGHT * abs(half.real):
        control = scaled(chord + scaled(left_of(chord), half.real / half.imag), 0.5)
        sweep = 2 * math.atan2(half.imag, half.real)
    if piece.kind == ROUND:
        control = control if ring else complex(piece.a, piece.b)
        sweep = sweep + 2 * math.pi * piece.c if control else 0.0

    size = max(ring, ring_of(piece.a, piece.b))
    if sweep:
        side, row["kind"], span = math.copysign(1.0, sweep), kinds.ARC, norm(control) * abs(sweep)
        first, last = scaled(left_of(control), -side), scaled(left_of(chord - control), side)
    elif piece.kind == CONIC and size and piece.c:
        control, root = scaled(chord + complex(piece.a, piece.b), 0.5), piece.c / size
        row["kind"], weight, span = (
            kinds.CONIC,
            root * root - 1,
            norm(control) + norm(chord - control),
        )
        along, across = scaled(chord, weight / 2), scaled(control - scaled(chord, 0.5), 1 + weight)
        first, last = along + across, along - across
    else:
        row["kind"], control = kinds.LINE if ring else kinds.DOT, complex(math.nan, math.nan)
        first, last, span = chord, chord, norm(chord)

    via, end = start + control, start + chord
    row["start"][0], row["start"][1] = start.real * grid, start.imag * grid
    row["end"][0], row["end"][1] = end.real * grid, end.imag * grid
    row["control"][0], row["control"][1], row["weight"] = via.real * grid, via.imag * grid, weight
    row["radius"], row["sweep"] = (norm(control) * grid, sweep) if sweep else (math.nan, math.nan)
    follows = piece.kind == TANGENT and (sweep != 0 or half.real > 0)
    row["smooth"] = heading != 0 and (follows or piece.smooth != 0)
    return unit(first) if first else 1 + 0j, unit(last) if last else 1 + 0j, span
