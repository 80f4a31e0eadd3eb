"""What the settings come to inside the engine."""

import math
from typing import Annotated, Any

import numpy as np

from stream_seg.engine.records import Record
from stream_seg.engine.settings import MODELS, Settings
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE

# With no weight at all on numbers, even the slightest error would end a piece.
LEAST_TRADEOFF = 1e-3


class Rules(Record):
    natural: bool
    grid: bool
    stored_as: Annotated[list[int], CONIC + 1]
    """For each kind of piece, the simplest kind of segment allowed that can hold it; or DOT."""
    error_weight: float
    """(1 − λ)/λ, for the tradeoff λ."""
    hindmost: float
    """How far behind its start an arc may go, which keeps it to one turn where laps cannot be stored."""  # noqa: E501

    # The effort. Each of these gives smaller chains, more slowly, when it is raised.
    chains: int
    """How many are kept."""
    offers: int
    """How many smooth joints each of them offers."""
    corners: int
    """How many corners enter the race."""
    corner_lanes: int
    """How many arcs leave each of those."""
    look_back: int
    """How many pieces an estimate may replace."""
    t: Annotated[np.ndarray, 48]


EFFORTS = {
    ("natural", "fast"): (1, 9, 1, 5, 0),
    ("natural", "balanced"): (2, 12, 3, 5, 1),
    ("natural", "best"): (6, 24, 8, 9, 2),
    ("free", "fast"): (1, 6, 3, 5, 0),
    ("free", "balanced"): (3, 12, 10, 7, 1),
    ("free", "best"): (6, 20, 20, 9, 2),
    ("grid", "fast"): (2, 12, 3, 3, 0),
    ("grid", "balanced"): (5, 12, 6, 3, 1),
    ("grid", "best"): (8, 12, 12, 5, 2),
}


from stream_seg.engine._tuning import E, T  # noqa: E402

EFFORTS = E


def rules_of(settings: Settings) -> dict[str, Any]:
    allowed = [LINE + MODELS.index(model) for model in settings.models]
    stored_as = [min((k for k in allowed if k >= kind), default=DOT) for kind in range(CONIC + 1)]
    stored_as[DOT] = DOT
    # Lines alone cannot turn smoothly.
    natural = settings.joints == "natural" and stored_as[ARC] != DOT
    tradeoff = max(settings.tradeoff, LEAST_TRADEOFF)
    search = "grid" if settings.grid else "natural" if natural else "free"
    effort = EFFORTS[search, settings.effort]
    return {
        "t": [T.get((search, i), T.get(i, 0)) for i in range(48)],
        "natural": natural,
        "grid": settings.grid,
        "stored_as": stored_as,
        "error_weight": (1 - tradeoff) / tradeoff,
        "hindmost": -math.inf if stored_as[ARC] == ARC and not settings.grid else -1.0,
        **dict(
            zip(("chains", "offers", "corners", "corner_lanes", "look_back"), effort, strict=True)
        ),
    }
