"""Follow straight ink at constant cost a probe, by narrowing the directions that pass it.

Every line in a wedge keeps the guarantee up to the wedge's last probe, with no further check.
"""

import math
from typing import NamedTuple

from stream_seg.engine.intake import Probes
from stream_seg.engine.records import Index, Record, item
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, scaled, unit


class Wedge(NamedTuple):
    apex: complex
    right: complex
    """With `left`, its edges as unit vectors; zero while the ink is still near the apex."""
    left: complex
    behind: float
    """At least how far the pen has slipped back from the furthest that it has been."""
    first: int
    last: int


class StoredWedge(Record):
    apex: complex
    right: complex
    left: complex
    behind: float
    first: Index
    last: Index


@inlined
def load_wedge(w: StoredWedge) -> Wedge:
    return Wedge(w.apex, w.right, w.left, w.behind, w.first, w.last)


@inlined
def store_wedge(w: StoredWedge, wedge: Wedge) -> None:
    w.apex, w.right, w.left, w.behind, w.first, w.last = wedge


@inlined
def open_wedge(apex: complex, first: int) -> Wedge:
    return Wedge(apex, 0j, 0j, 0.0, first, first)


@routine
def followed(wedge: Wedge, probes: Probes, limit: int, radius: float) -> Wedge:
    """The wedge of lines that pass as many more probes as any line can, up to `limit`."""
    apex, right, left, behind, first, last = wedge
    while last < min(limit, first + LONGEST_SPAN):
        probe, slip = item(probes, last + 1), 0.0
        offset, is_open = probe.at - apex, right != 0
        if is_open:
            # Along each line the pen goes at least so far ahead; it may go straight back along one.
            is_against = cross(right, probe.heading) < 0 and cross(probe.heading, left) < 0
            ahead = -1.0 if is_against else min(dot(probe.heading, right), dot(probe.heading, left))
            slip = max(0.0, behind - probe.step * ahead)
        # A probe that has slipped back is matched further on, and so has less room to the side.
        room, distance = radius * radius - slip * slip, dot(offset, offset)
        if room <= 0:
            break
        if distance > room:
            if is_open and dot(offset, right + left) <= 0:
                break
            turn = scaled(complex(math.sqrt(distance - room), math.sqrt(room)), 1 / distance)
            rightmost, leftmost = offset * turn.conjugate(), offset * turn
            rightmost = rightmost if cross(right, rightmost) >= 0 else right
            leftmost = leftmost if cross(leftmost, left) >= 0 else left
            if cross(rightmost, leftmost) < 0:
                break
            right, left = rightmost, leftmost
        behind, last = slip, last + 1
    return Wedge(apex, right, left, behind, first, last)


@inlined
def middle_of(wedge: Wedge) -> complex:
    """Its middle direction; +x if it is not open."""
    both = wedge.right + wedge.left
    return unit(both) if both != 0 else 1 + 0j


@inlined
def admits(wedge: Wedge, point: complex) -> bool:
    """Whether the line to a point is one of the wedge's."""
    offset = point - wedge.apex
    return cross(wedge.right, offset) >= 0 and cross(offset, wedge.left) >= 0
