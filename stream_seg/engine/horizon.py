"""How far ahead the search may look, so that a segment is final within four more.

The *pen* is the furthest probe that the search has looked at, and so the newest that a live
feed has had to wait for. The *escort* is a run of sound lines from the leading chain's end to
the pen. The search can always fall back on it, and so two rules enforce the delay:

- The pen moves only while the leader and its escort have a piece to spare.
- A piece that becomes final fixes what is *due* of the fourth after it: to reach the pen.
"""

from typing import Annotated

from stream_seg.engine.intake import ESCORT_RADIUS, Probes
from stream_seg.engine.records import Index, Record
from stream_seg.engine.wedge import (
    StoredWedge,
    Wedge,
    line_end,
    load_wedge,
    narrowed,
    open_wedge,
    store_wedge,
)
from stream_seg.models.jit import inlined, routine

DELAY = 4
_DUES = 8

SEEN, PAUSED, WAITING = range(3)
"""A probe may be looked at; or the leader must get further first; or it has yet to arrive."""


class Horizon(Record):
    pen: Index
    deepest: int
    """The depth, counted from the stroke's start, of the last piece that may be pending."""
    due: Annotated[list[Index], _DUES]
    escort: StoredWedge
    """Its last line."""
    depth: int
    """That line's."""
    leaders_depth: int


@inlined
def open_horizon(horizon: Horizon, start: complex) -> None:
    horizon.pen = horizon.depth = horizon.leaders_depth = 0
    horizon.deepest = DELAY + 1
    for depth in range(_DUES):
        horizon.due[depth] = 0
    store_wedge(horizon.escort, open_wedge(start, horizon.pen))


@inlined
def due_of(horizon: Horizon, depth: int) -> int:
    """The probe that a piece at this depth must reach."""
    return horizon.due[depth & (_DUES - 1)]


@inlined
def note_final_piece(horizon: Horizon) -> None:
    horizon.due[horizon.deepest & (_DUES - 1)] = horizon.pen
    horizon.deepest += 1


@inlined
def _followed(line: Wedge, probes: Probes) -> Wedge:
    """Cover one more probe, with a new line if need be. A new line always covers one."""
    while True:
        longer = narrowed(line, probes, ESCORT_RADIUS)
        if longer.last > line.last:
            return longer
        line = open_wedge(line_end(line, probes), line.last)


@routine
def escort_from(horizon: Horizon, probes: Probes, end: complex, last: int, depth: int) -> bool:
    """Escort another chain, which ends thus, if it can still keep the delay."""
    line, leaders_depth = open_wedge(end, last), depth
    while line.last < horizon.pen:
        line = _followed(line, probes)
        if line.last == line.first + 1:
            if line.first < due_of(horizon, depth) or depth == horizon.deepest:
                return False
            depth += 1
    store_wedge(horizon.escort, line)
    horizon.depth, horizon.leaders_depth = depth, leaders_depth
    return True


@routine
def _move_pen(horizon: Horizon, probes: Probes, wanted: int) -> int:
    while horizon.pen < wanted:
        if horizon.depth == horizon.deepest:
            return PAUSED
        if horizon.pen + 1 == len(probes):
            return WAITING
        line = _followed(load_wedge(horizon.escort), probes)
        store_wedge(horizon.escort, line)
        horizon.pen, horizon.depth = line.last, horizon.depth + (line.last == line.first + 1)
    return SEEN


@inlined
def look_at(horizon: Horizon, probes: Probes, wanted: int) -> int:
    return SEEN if wanted <= horizon.pen else _move_pen(horizon, probes, wanted)


@inlined
def first_escort_line(probes: Probes, end: complex, last: int, pen: int) -> Wedge:
    """The line that the escort of a chain which ends thus begins with."""
    line = open_wedge(end, last)
    while line.last < pen:
        longer = narrowed(line, probes, ESCORT_RADIUS)
        if longer.last == line.last:
            break
        line = longer
    return line
