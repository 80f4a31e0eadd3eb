"""What the search remembers about a stroke: one record for each of its jobs."""

from typing import Annotated

from stream_seg.engine.bank import Bank
from stream_seg.engine.frontier import LEVELS, Frontier, Node
from stream_seg.engine.horizon import SEEN, Horizon
from stream_seg.engine.lanes import Lanes
from stream_seg.engine.records import Index, Record
from stream_seg.engine.rules import Rules
from stream_seg.engine.simplex import Program
from stream_seg.engine.turns import Turns
from stream_seg.engine.wedge import StoredWedge
from stream_seg.models.jit import inlined


class Contest(Record):
    """The competition for the next level, which may have to wait for ink at any move."""

    move: int
    begun: bool
    reach: Index
    """The furthest that any move has got."""
    winner: Node
    """The best of the fits, if it is alive."""
    source: Node
    """The joint that the smooth conic starts from."""
    source_slot: int
    edge: StoredWedge
    """The clean edge, which follows the node in `edge_parent` as far as `edge_end`."""
    edge_parent: int
    edge_end: Index
    line: StoredWedge
    """The lines from the furthest corner of the level two before."""


class Search(Record):
    lanes: Lanes
    rules: Rules
    final: Index
    """The stroke's last probe once the pen has lifted, and until then NOBODY."""
    closed: bool
    """Whether the stroke's last sample is its first."""
    must_land: bool
    """Whether the chain must end on that sample or, if the stroke is closed, at its own start."""
    opens_noisily: bool
    """If so the line's filter runs from the start, since no wedge gets far enough to lead."""
    horizon: Horizon
    turns: Turns
    contest: Contest
    program: Program
    banks: Annotated[list[Bank], LEVELS + 1]
    """One for each level's corner, and a last for a conic that is tried on its own."""
    tree: Frontier


@inlined
def unless_finished(search: Search, sight: int, last: int) -> int:
    """What `look_at` said, but that a move which has come to the stroke's end is not held up."""
    return SEEN if last == search.final else sight
