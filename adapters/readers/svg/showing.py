"""Which of the marks' lines can be seen: within their clips and the page, and under no fill."""

from collections import Counter
from operator import is_not
from typing import Any

import numpy as np
import shapely

from stream_seg.adapters.readers.svg.areas import Area
from stream_seg.adapters.readers.svg.cutting import INSIDE, OUTSIDE
from stream_seg.adapters.readers.svg.lines import TooLarge, extent
from stream_seg.adapters.readers.svg.marks import NO_LINES, Mark
from stream_seg.adapters.readers.svg.values import Box

MOST_OVERLAPS = 3_000_000
_MARGIN = 1e-3  # the share of the page by which a background may fall short of its edge


def show(
    marks: list[Mark], page: complex | None, paper: str, slack: float, left_out: Counter[str]
) -> str:
    """Cut each mark's lines down to what shows, and return the colour of the paper."""
    for mark in marks:
        _clip(mark, slack)
    if page:
        paper = _take_backgrounds(marks, page, paper)
        _cut_at_edge(marks, page, slack, left_out)
    if fills := [mark for mark in marks if mark.area]:
        _drop_blanks(marks, paper, slack)
        before = [mark.lines for mark in marks]
        _hide_covered(marks, slack)
        left_out["covered part"] += sum(map(is_not, before, (mark.lines for mark in marks)))
        left_out["fill"] += sum(mark.style.color != paper for mark in fills if mark.area)
    return paper


def _clip(mark: Mark, slack: float) -> None:
    if mark.area is None:
        for clip in mark.clips:
            mark.lines = clip.cut(mark.lines, INSIDE, slack)
    elif mark.clips:
        area = mark.clipped_area(slack)
        mark.lines = mark.lines if mark.lines is NO_LINES or area is mark.area else area.outline
        mark.area = area if len(area.outline.points) else None


def _take_backgrounds(marks: list[Mark], page: complex, paper: str) -> str:
    """A fill of the whole page has no edge to draw. If it is opaque, it is the paper."""
    inner, first = Area.of_square(Box(page * _MARGIN, page * (1 - 2 * _MARGIN)).frame), 0
    for number, mark in enumerate(marks):
        if mark.area and _encloses(mark.area, inner) and mark.area.surrounds(inner, 0.0):
            mark.lines, mark.area = NO_LINES, None
            if mark.opaque:
                first, paper = number, mark.style.color or paper
    del marks[:first]
    return paper


def _cut_at_edge(marks: list[Mark], page: complex, slack: float, left_out: Counter[str]) -> None:
    sheet = Area.of_square(Box(0j, page).frame)
    for mark in marks:
        left, top, right, bottom = extent(mark.lines.points)
        if left < 0 or top < 0 or right > page.real or bottom > page.imag:
            lines = sheet.cut(mark.lines, INSIDE, slack)
            left_out["off-page part"] += lines is not mark.lines
            x, y = lines.points.real.clip(0, page.real), lines.points.imag.clip(0, page.imag)
            mark.lines = lines._replace(points=x + 1j * y)


def _drop_blanks(marks: list[Mark], paper: str, slack: float) -> None:
    """A fill in the paper's colour has an edge only against an earlier fill of another.

    If the picture is all in that colour, it was made for other paper.
    """
    if all(mark.style.color == paper for mark in marks):
        return
    coloured = _Extents(marks, [mark.style.color != paper for mark in marks])
    for number, mark in enumerate(marks):
        if mark.area and mark.style.color == paper and mark.lines is not NO_LINES:
            near = coloured.near(mark.area.extent)
            under: list[Any] = [marks[other].area for other in near[near < number]]
            if not any(area.surrounds(mark.area, slack) for area in under):
                mark.lines = (
                    Area.joining(under).cut(mark.lines, INSIDE, slack) if under else NO_LINES
                )


def _hide_covered(marks: list[Mark], slack: float) -> None:
    """From the top down, so that a cover which lies within a lower one can be forgotten."""
    covers, overlaps = _Extents(marks, [mark.opaque for mark in marks]), 0
    forgotten = np.zeros(len(marks), bool)
    for number in reversed(range(covers.last)):
        mark = marks[number]
        if mark.lines is NO_LINES and not mark.opaque:
            continue
        near = covers.near(mark.area.extent if mark.area else extent(mark.lines.points))
        for other in np.sort(near[(near > number) & ~forgotten[near]]).tolist():
            cover: Any = marks[other].area
            if mark.opaque and mark.area and _encloses(mark.area, cover):
                forgotten[other] = mark.area.surrounds(cover, slack)
            if mark.lines is NO_LINES:
                continue
            if (overlaps := overlaps + 1) > MOST_OVERLAPS:
                raise TooLarge(f"SVG has over {MOST_OVERLAPS:,} overlaps of fills and lines")
            mark.lines = cover.cut(mark.lines, OUTSIDE, slack)
            if not len(mark.lines.points):
                break


def _encloses(outer: Area, inner: Area) -> bool:
    """By their extents alone."""
    a, b = outer.extent, inner.extent
    return a[0] <= b[0] and a[1] <= b[1] and a[2] >= b[2] and a[3] >= b[3]


class _Extents:
    """Finds those of the chosen fills that are near a place."""

    def __init__(self, marks: list[Mark], chosen: list[bool]) -> None:
        found = {k: mark.area.extent for k, mark in enumerate(marks) if chosen[k] and mark.area}
        self._numbers, self.last = np.array([*found], int), max(found, default=0)
        self._tree = shapely.STRtree(shapely.box(*np.reshape([*found.values()], (-1, 4)).T))

    def near(self, sides: tuple[float, float, float, float]) -> np.ndarray:
        """Their places among the marks."""
        return self._numbers[self._tree.query(shapely.box(*sides))]
