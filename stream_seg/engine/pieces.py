"""A piece is a candidate segment, in working units. A link joins one to a chain."""

import math
from typing import NamedTuple

from stream_seg.engine.records import Index, Record
from stream_seg.models.curve import LINE, Curve, line_through
from stream_seg.models.jit import inlined

POINT = -1
"""The model of a piece that is only a place: a dot, or a stroke's start."""
UNKNOWN = complex(math.nan, math.nan)


class Piece(NamedTuple):
    curve: Curve
    """The piece starts at its origin."""
    model: int
    smooth: bool
    first: int
    last: int
    end: complex
    """UNKNOWN unless the piece has passed the check, which fills in this and the rest."""
    half_turns: int
    """Of its direction, to the nearest."""
    error: float
    """Its squared distance from the ink, integrated along the ink."""


class Link(NamedTuple):
    parent: int
    """The node that the piece follows."""
    before: Piece
    """That node's piece, settled to end where this one starts."""
    piece: Piece


class StoredCurve(Record):
    origin: complex
    slope: complex
    bend: float
    stretch: complex


class StoredPiece(Record):
    curve: StoredCurve
    model: int
    smooth: bool
    first: Index
    last: Index
    end: complex
    half_turns: int
    error: float


@inlined
def is_sound(piece: Piece) -> bool:
    return not math.isnan(piece.end.real)


@inlined
def redrawn(piece: Piece, curve: Curve, last: int) -> Piece:
    """An unchecked piece that starts as this one does."""
    return Piece(curve, piece.model, piece.smooth, piece.first, last, UNKNOWN, 0, 0.0)


@inlined
def line_piece(start: complex, end: complex, first: int, last: int) -> Piece:
    """A line after a corner, which the caller knows to be sound."""
    return Piece(line_through(start, end), LINE, False, first, last, end, 0, 0.0)


@inlined
def load_curve(stored: StoredCurve) -> Curve:
    return Curve(stored.origin, 0.0, stored.slope, stored.bend, stored.stretch)


@inlined
def store_curve(stored: StoredCurve, curve: Curve) -> None:
    stored.origin, _, stored.slope, stored.bend, stored.stretch = curve


@inlined
def load_piece(p: StoredPiece) -> Piece:
    return Piece(
        load_curve(p.curve), p.model, p.smooth, p.first, p.last, p.end, p.half_turns, p.error
    )


@inlined
def store_piece(p: StoredPiece, piece: Piece) -> None:
    curve, p.model, p.smooth, p.first, p.last, p.end, p.half_turns, p.error = piece
    store_curve(p.curve, curve)
