"""All that the search holds."""

from typing import Annotated

import numpy as np

from stream_seg.engine.pieces import Chain, Piece, StoredCurve
from stream_seg.engine.race import BLOCKS, WIDTH, Race
from stream_seg.engine.records import Index, Record
from stream_seg.engine.rules import Rules
from stream_seg.engine.wedge import StoredWedge
from stream_seg.models.filters import BANK

MOST_CHAINS, MOST_OFFERS = 8, 256
DELAY = 4


class Search(Record):
    rules: Rules
    kept: int
    chains: Annotated[list[Chain], 2 * MOST_CHAINS]
    """The first is the *leader*. The second half is where the next generation is put together."""
    pace: float
    """The length of recent pieces."""
    racing: bool
    finished: bool
    """Whether the leader covers the whole stroke."""

    # Waiting and the delay; see `delay`.
    pen: Index
    """The furthest probe that has been looked at."""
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
    escort_radius: float
    escort_end: complex

    judged: Index
    rested: bool
    restless: bool
    is_rough: bool
    draft: Piece
    """The start of the pieces that are being offered."""
    joint: Piece
    """The piece that those follow."""
    offered: int
    offers: Annotated[list[Piece], MOST_OFFERS]
    race: Race
    scores: Annotated[np.ndarray, WIDTH * BLOCKS]
    bank: Annotated[np.ndarray, *BANK]
    estimates: Annotated[list[StoredCurve], 4]
    reaches: Annotated[list[int], 4]
    solved: Annotated[np.ndarray, *BANK]
