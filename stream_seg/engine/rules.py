"""What the settings come to inside the engine. `efforts` has the values."""

from typing import Annotated

from stream_seg.engine.records import Record

NUMBERS = (2, 3, 5)
"""What a line, an arc and a conic cost to store. After a smooth joint each costs one less."""
DEAREST = max(NUMBERS)
MODELS = len(NUMBERS)


class Rules(Record):
    natural: bool
    tradeoff: float
    prices: Annotated[list[int], MODELS]
    """Each model's numbers; 0 where it is not used."""

    # The search. Each of these gives smaller chains, more slowly, when it is raised.
    depth: int
    """How many pending pieces the leader has when its first becomes final."""
    width: int
    """How many of a level's chains offer joints."""
    ends: int
    """How many joints the best of them offers."""
    later_ends: int
    """And each of the others."""
    swing: bool
    """Whether a corner may move for the next piece's sake."""
    full_swing: bool
    """Whether linear programs find how far, where otherwise only the piece's curvature changes."""

    # The filters and fits.
    filters: Annotated[list[int], MODELS]
    """Which run from every corner. If the conic's does not, it is started where it may repay."""
    mean_square: float
    """A filter stops when its mean squared residual passes this. Higher wastes more fits."""
    lookahead: int
    """Filters pause this many lines of the escort past the leader. Lower takes more fits; higher
    leaves too little of the delay for chains of many short pieces."""
    least_gain: float
    """A curve is fitted only if this share of its filter's reach is past every other chain."""
    gate_spacing: float
    """A curve can bulge away from a long edge, so it gets a gate this often, in tolerances."""
    most_gates: int
    """But no edge gets more than this many."""
    resolution: float
    """The share of a piece's length to which its furthest end is found."""
    room: float
    """A fit stops improving once every gate has this much to spare."""

    # The rest are for natural joints alone.
    first_step: float
    """How far back from a piece's reach its last smooth joint stands, as a share of its length."""
    joint_step: float
    """And each of the others from the next."""
    slack: int
    """Joints are kept only past the chains that are this many numbers cheaper."""
    lanes: int
    """The most arcs that are tried across one joint's swing."""
    line_lanes: int
    lane_density: float
    """Lanes for each tolerance of swing."""
    lane_spread: float
    """At 1 they share it evenly. Above that, the outer ones are nearer its limits."""
    most_lanes: int
    """For all of a level's joints."""
    corner_lanes: int
    corner_spread: float
    """The ends of a corner's arcs fan out by this many tolerances to each side."""
    reach_worth: float
    """The numbers that a chain is charged for falling a whole piece short of the furthest."""
    shortest_conic: float
    roughest_conic: float
    """A conic is tried only on ink at least so long, and at most so rough."""
    rough: float
    """Ink this rough is returned as a polygon. Lower has fewer kinks, and more numbers."""
    still_rough: float
    """It stays one until the roughness falls to this."""
