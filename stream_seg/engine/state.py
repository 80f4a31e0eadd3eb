"""All that the search holds."""

from typing import Annotated

import numpy as np

from stream_seg.engine.pieces import Chain, Offer, Piece, Way
from stream_seg.engine.race import MOST_LANES, Race
from stream_seg.engine.records import Index, Record
from stream_seg.engine.rules import Rules
from stream_seg.engine.wedge import StoredWedge
from stream_seg.models.filters import BANK

MOST_CHAINS, MOST_OFFERS = 8, 160
DELAY = 4


class Entrant(Record):
    """A lane of the race: its offer, and the details in which that offer's lanes differ."""

    offer: int
    curvature: float
    cost: float
    score: float


class Search(Record):
    rules: Rules
    kept: int
    pace: float
    """The length of recent pieces."""
    racing: bool
    finished: bool
    """Whether the leader covers the whole stroke."""
    forgot: bool
    """Whether the stroke's first probes are gone, so that it must start where the pen rested."""
    opening: complex
    """Where it is best started: on its first sample, or amid the jitter that it opens with."""
    judged: Index
    """The last probe whose turn is settled."""

    # Waiting and the delay; see `delay`.
    seen: Index
    """The furthest probe that has been looked at. A live pen is there."""
    lifted: bool
    """Whether the probes held are the stroke's last."""
    ended: bool
    """Whether the search has found that out."""
    closed: bool
    """Whether the last of them is the stroke's first sample again."""
    dues: Annotated[list[Index], DELAY]
    """For each piece after the root, the probe that it must reach."""
    witness: Piece
    escort: StoredWedge
    second_line: StoredWedge
    escort_radius: float
    escort_end: complex

    # One generation.
    draft: Piece
    """The piece that is being made, to be offered."""
    joint: Piece
    """The one that it follows."""
    rounding: Way
    """How an estimate leaves that, on the grid."""
    offered: int
    corners: int
    """How many more may be offered."""
    bank: Annotated[np.ndarray, *BANK]
    solved: Annotated[np.ndarray, 2, *BANK]

    chains: Annotated[list[Chain], 2 * MOST_CHAINS]
    """The first is the *leader*. The next generation is put together after those that are kept."""
    race: Race
    entrants: Annotated[list[Entrant], MOST_LANES]
    offers: Annotated[list[Offer], MOST_OFFERS]
