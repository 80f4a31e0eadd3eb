"""Everything the engine remembers about a stroke, as NumPy records with named fields.

Geometry is in working units: tolerances, measured from the stroke's first sample. `first`,
`last`, `reach` and the like are indices of probes.
"""

from typing import Any

import numpy as np

from stream_seg.engine.efforts import WIDEST, Search
from stream_seg.models.curve import Curve
from stream_seg.models.filters import STATES
from stream_seg.models.jit import routine

Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""

# How far ink and segments may lie apart. The rest of the tolerance is kept for rounding,
# here and in the writers.
LIMIT = 0.998
# The most samples, not counting exact repeats, that a segment spans. It bounds memory.
LONGEST_SPAN = 8192

NUMBERS = (2, 3, 5)
"""What a line, an arc and a conic cost to store."""
DEAREST = max(NUMBERS)
MODELS = len(NUMBERS)
POINT = -1
"""The model of a piece that is only a place: a dot, or a stroke's start."""
NOBODY = -1

# Levels are reused in a ring, which must outlast three conics and the level being built.
RING = 16
UNKNOWNS = STATES + 1


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


PROBE = _record(
    at=complex,
    along=float,  # length of ink from the stroke's start
    sample=int,  # its index in the stroke, or NOBODY for a point put on a long edge
    distinct=int,  # samples so far, not counting repeats
    bends=int,  # corners so far of the scout, a polyline that follows the ink
    knot=bool,  # whether the filters observe it
    given=complex,  # in the user's units
    time=float,
    pressure=float,
)

WEDGE = _record(apex=complex, axis=complex, low=float, high=float, furthest=float)
CURVE = _record(**Curve.__annotations__)

PIECE = _record(
    curve=CURVE,  # starts at its origin
    end=complex,
    model=int,
    first=int,
    last=int,
    half_turns=int,  # of its direction, to the nearest
    error=float,  # squared distance from the ink, integrated along it
)

NODE = _record(
    piece=PIECE,  # the last of a chain
    # The piece can swing between these two curves, which pass its last sample at the
    # offsets `low` and `high`. The next piece picks the joint, and so settles it.
    rightmost=CURVE,
    leftmost=CURVE,
    low=float,
    high=float,
    before=PIECE,  # the parent's piece, settled to end where this one starts
    earlier_error=float,  # of the chain before this piece
    parent=int,
    numbers=int,  # the chain's cost, which is the node's level
    alive=bool,
    fixed=bool,  # its end may not move
    clean=bool,  # it follows noise-free straight ink up to a corner
)

FILTER = _record(
    x=(float, (STATES,)),
    P=(float, (STATES, STATES)),
    running=bool,
    reach=int,  # the last probe it accepts, once it has stopped
    squares=float,  # of its residuals
    error=float,  # the same, integrated along the ink
    least_rate=float,  # the lowest message length per unit of ink so far
    backtrack=float,  # how far the pen is behind the furthest it has been
)

BANK = _record(
    filters=(FILTER, (MODELS,)),
    first=int,
    cursor=int,  # the next probe to look at
    previous=int,  # the knot observed last
    knots=int,
    heading=complex,  # zero until the pen has moved far enough to show one
)

SIMPLEX = _record(
    solution=(float, (UNKNOWNS,)),  # a filter's state, then the excess
    edges=(float, (UNKNOWNS, UNKNOWNS)),  # how it moves as each active constraint is eased
    effects=(float, (UNKNOWNS,)),  # of each edge on the constraint that is entering
    bound=(np.uint8, (UNKNOWNS,)),  # whether that edge has a constraint yet
    origin=complex,
    heading=complex,
    start_left=complex,
    start_right=complex,
    start_give=float,
    target=complex,
    target_give=float,  # negative if there is no target
)

STROKE = _record(
    # Settings
    tolerance=float,
    tradeoff=float,
    costs=(int, (MODELS,)),  # numbers for each model's curve; 0 where it is not used
    search=_record(**Search.__annotations__),
    # Intake
    taken=int,  # of the samples in this call
    samples=int,
    count=int,  # of probes held
    anchor=complex,  # the first sample, in the user's units
    last_knot=float,
    scout=WEDGE,
    bends=int,
    low_corner=complex,  # of the bounding box, until the search starts
    high_corner=complex,
    rest=complex,  # its middle
    rested=bool,  # the stroke opens with jitter about `rest`, and its first piece starts there
    # Search
    started=bool,
    level=int,  # the last complete one
    furthest=int,  # the furthest probe that any chain reaches
    pen=int,  # the furthest probe that any filter has looked at
    turn=int,  # the model that is competing for the next level
    winner=NODE,  # of that competition so far
    leader=int,  # the first node of the last level that has any
    root=int,  # the node at the last final joint
    nodes=(NODE, (RING * WIDEST,)),
    filled=(int, (RING,)),
    banks=(BANK, (RING,)),
    # Output
    strokes=int,  # finished in this call
    emitted=int,  # in this stroke
    waiting=int,  # rows for the caller to collect
    joint=PROBE,  # the last final joint; `given` is its position
    # Scratch
    simplex=SIMPLEX,
    feasible=SIMPLEX,
    trial=NODE,
    spare=PIECE,
    wedge=WEDGE,
)


@routine
def load(record: Record) -> Curve:
    return Curve(record.origin, record.constant, record.slope, record.bend, record.stretch)


@routine
def store(record: Record, curve: Curve) -> None:
    record.origin, record.constant, record.slope, record.bend, record.stretch = curve
