"""Follow straight ink at constant cost a probe, by narrowing the directions that pass it.

Every line in a wedge keeps the guarantee up to the wedge's last probe, with no further check.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.engine.intake import Probes
from stream_seg.engine.records import Index, Record
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, scaled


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
def narrowed(wedge: Wedge, probes: Probes, radius: float) -> Wedge:
    """The wedge of lines that also pass the next probe, or the same wedge if there are none."""
    apex, right, left, behind, first, last = wedge
    probe = probes[np.uint64(last + 1)]
    offset, is_open = probe.at - apex, right != 0
    if is_open:
        a, b = dot(probe.heading, right), dot(probe.heading, left)
        behind = max(0.0, behind - probe.step * (min(a, b) if max(a, b) > 0 else -1.0))
    # A probe that has slipped back is matched further on, and so has less room to the side.
    room, distance = radius * radius - behind * behind, dot(offset, offset)
    if room <= 0 or last - first >= LONGEST_SPAN:
        return wedge
    if distance > room:
        if is_open and dot(offset, right + left) <= 0:
            return wedge
        turn = scaled(complex(math.sqrt(distance - room), math.sqrt(room)), 1 / distance)
        rightmost, leftmost = offset * turn.conjugate(), offset * turn
        right = rightmost if cross(right, rightmost) >= 0 else right
        left = leftmost if cross(leftmost, left) >= 0 else left
        if cross(right, left) < 0:
            return wedge
    return Wedge(apex, right, left, behind, first, last + 1)


@inlined
def ends_on_its_probe(wedge: Wedge, probes: Probes) -> bool:
    offset = probes[np.uint64(wedge.last)].at - wedge.apex
    return wedge.behind == 0 and cross(wedge.right, offset) >= 0 and cross(offset, wedge.left) >= 0


@routine
def line_end(wedge: Wedge, probes: Probes) -> complex:
    """Where the line that passes nearest to the wedge's last probe ends."""
    at = probes[np.uint64(wedge.last)].at
    if ends_on_its_probe(wedge, probes):
        return at
    offset = at - wedge.apex
    direction = wedge.right if dot(offset, wedge.right) > dot(offset, wedge.left) else wedge.left
    return wedge.apex + scaled(direction, dot(offset, direction) + wedge.behind)
