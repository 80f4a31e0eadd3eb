"""What the search is made of: pieces, the chains of them, and the ways in which those go on."""

from typing import Annotated

from stream_seg.engine.intake import Probes
from stream_seg.engine.records import Index, Record, item
from stream_seg.models.curve import Curve
from stream_seg.models.jit import inlined
from stream_seg.models.plane import left_of

PENDING = 1
"""How many pieces of a chain may still change. One more makes the first of them final."""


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
    """What it paid for bending where the ink is blunt."""

    chain: int
    slot: int
    """Where it is offered: as that piece of that chain."""
    cornered: bool
    """Whether it is offered for a corner to follow it."""
    home: complex
    """With `cost`, this is of the chain up to here: where it starts, and its message length."""
    cost: float


class Way(Record):
    """A way on from an offer's end: a lane of arcs, or a line."""

    offer: int
    kind: int
    smooth: bool
    exact: bool
    heading: complex
    toll: float
    aim: Index
    """A probe that its arcs must pass."""
    reach: Index
    """The last probe that it gets to. Before the race, the last that is known."""


class Chain(Record):
    pieces: Annotated[list[Piece], PENDING + 2]
    """The first is the *root*: the last that is final."""
    depth: int
    """How many come after the root."""
    way: Way


class StoredCurve(Record):
    origin: complex
    constant: float
    slope: complex
    bend: float
    stretch: complex


@inlined
def load_curve(c: StoredCurve) -> Curve:
    return Curve(c.origin, c.constant, c.slope, c.bend, c.stretch)


@inlined
def store_curve(c: StoredCurve, curve: Curve) -> None:
    c.origin, c.constant, c.slope, c.bend, c.stretch = curve


@inlined
def curve_of(piece: Piece) -> Curve:
    return Curve(piece.start, 0.0, left_of(piece.heading), -piece.curvature / 2, piece.stretch)


@inlined
def along_of(piece: Piece, probes: Probes) -> float:
    """The length of the ink up to its end."""
    return item(probes, piece.last).along + piece.past
