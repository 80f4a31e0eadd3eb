"""What the settings come to inside the engine."""

import math
from typing import Annotated, Any

from stream_seg.engine.records import Record
from stream_seg.engine.settings import MODELS, Settings
from stream_seg.models.jit import routine
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE

# With no weight at all on numbers, even the slightest error would end a piece.
LEAST_TRADEOFF = 1e-3
KINK = 20.0
"""The toll, in numbers, for a corner where the ink is blunt: it is the last resort."""
FREE_KINK, FREE_KINK_ON_GRID = 0.3, 4.0
"""With free joints it only offsets the race, which flatters a corner's many lanes."""


class Rules(Record):
    curves: bool
    """Whether there are arcs or conics, and so smooth joints."""
    natural: bool
    """Whether corners are kept for where the ink is sharp."""
    grid: bool
    stored_as: Annotated[list[int], CONIC + 1]
    """For each kind of piece, the simplest kind of segment allowed that can hold it; or DOT."""
    error_weight: float
    kink: float
    hindmost: float
    """How far behind its start a lane may go. This keeps an arc to one turn, where it must be."""

    # The effort. Each gives smaller chains, more slowly, when it is raised; but for the last.
    chains: int
    """How many are kept."""
    places: int
    """At how many probes each offers smooth joints, off the grid."""
    lanes: int
    """How many such joints it offers in all."""
    across: int
    """How many joints it offers across a corner."""
    corners: int
    """How many corners all the chains may offer together."""
    corner_lanes: int
    """How many lanes of arcs leave each."""
    fewest_probes: int
    """The filters try to replace the leader's last piece only over at least so many."""


EFFORT_FIELDS = ("chains", "places", "lanes", "across", "corners", "corner_lanes", "fewest_probes")
EFFORTS = {
    ("natural", "fast"): (1, 3, 9, 1, 1, 3, 200),
    ("natural", "balanced"): (1, 5, 15, 3, 3, 4, 6),
    ("natural", "best"): (6, 8, 32, 5, 15, 5, 0),
    ("free", "fast"): (1, 3, 6, 1, 2, 3, 64),
    ("free", "balanced"): (3, 5, 15, 3, 12, 4, 0),
    ("free", "best"): (7, 6, 18, 4, 24, 4, 0),
    ("grid", "fast"): (2, 0, 0, 0, 3, 3, 64),
    ("grid", "balanced"): (5, 0, 0, 0, 8, 3, 0),
    ("grid", "best"): (7, 0, 0, 0, 14, 5, 0),
}


@routine
def error_weight_of(tradeoff: float) -> float:
    """(1 − λ)/λ"""
    return (1 - tradeoff) / max(tradeoff, LEAST_TRADEOFF)


def rules_of(settings: Settings) -> dict[str, Any]:
    allowed = [LINE + MODELS.index(model) for model in settings.models]
    stored_as = [min((k for k in allowed if k >= kind), default=DOT) for kind in range(CONIC + 1)]
    curves = stored_as[ARC] != DOT
    natural = settings.joints == "natural" and curves
    free_kink = FREE_KINK_ON_GRID if settings.grid else FREE_KINK
    effort = EFFORTS["grid" if settings.grid else "natural" if natural else "free", settings.effort]
    return {
        "curves": curves,
        "natural": natural,
        "grid": settings.grid,
        "stored_as": [DOT, *stored_as[LINE:]],
        "error_weight": error_weight_of(settings.tradeoff),
        "kink": KINK if natural else free_kink * curves,
        "hindmost": -math.inf if stored_as[ARC] == ARC and not settings.grid else -1.0,
        **dict(zip(EFFORT_FIELDS, effort, strict=True)),
    }
