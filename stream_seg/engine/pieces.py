"""What the search is made of: pieces, the chains of them, and the ways in which those go on."""

from typing import Annotated

from stream_seg.engine.intake import Probes
from stream_seg.engine.records import Index, Record, item
from stream_seg.models.curve import Curve
from stream_seg.models.jit import inlined
from stream_seg.models.plane import left_of

ROOT, PENDING, NEW = range(3)
"""The slots of a chain: its last final piece, the one that may still change, and the next."""


class Piece(Record):
    """A candidate segment. A stroke's start counts as a DOT."""

    kind: int
    start: complex
    heading: complex
    curvature: float
    stretch: complex
    """Zero, but for a conic; see `Curve`."""
    end: complex
    exit: complex
    """Its direction at the end."""
    first: Index
    last: Index
    past: float
    """On the grid, its end may stand for a point of the ink this far past that probe."""
    smooth: bool
    clean: bool
    """Whether it lies on noise-free ink, from sample to sample."""
    toll: float
    """What it paid for a kink at its start."""
    chain: int
    slot: int
    """Where it is offered: in that slot of that chain."""
    home: complex
    """With `cost`, this is of the chain up to here: where it starts, and its message length."""
    cost: float


class Way(Record):
    """How a chain goes on from its last piece: by a line, or by a lane of arcs."""

    kind: int
    smooth: bool
    clean: bool
    """Whether it is a clean edge."""
    toll: float
    aim: Index
    """A probe that its arcs must pass."""
    heading: complex
    """This and `reach`, the last probe that it gets to, are known after the race."""
    reach: Index


class Offer(Record):
    """A piece that keeps the guarantee, with a way on from it. Its lanes may differ in detail."""

    piece: Piece
    way: Way


class Chain(Record):
    pieces: Annotated[list[Piece], NEW + 1]
    newest: int
    """The last slot that is filled."""
    way: Way


@inlined
def curve_of(piece: Piece) -> Curve:
    return Curve(piece.start, 0.0, left_of(piece.heading), -piece.curvature / 2, piece.stretch)


@inlined
def along_of(piece: Piece, probes: Probes) -> float:
    """The length of the ink up to its end."""
    return item(probes, piece.last).along + piece.past
