"""Segments as columns, and the way to and from `Segment` objects."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

import numpy as np
from msgspec.structs import force_setattr, replace

from stream_seg.ink import runs
from stream_seg.ink.drawing import Style
from stream_seg.ink.rows import KNOT, NO_SAMPLE, SEGMENT
from stream_seg.ink.segment_kinds import Arc, Conic, Dot, Line, Segment
from stream_seg.models.kinds import ARC, CONIC, LINE, NUMBERS

KINDS: tuple[type[Segment], ...] = (Dot, Line, Arc, Conic)
"""By a row's `kind`."""
KIND_NAMES = [kind.kind for kind in KINDS]
ROW_NAMES = {"center": "control", "shoulder": "control"}
"""Where a row names a field otherwise than a segment does."""
KNOT_FIELDS = ("times", "pressures", "widths")
"""By a knot's `track`."""
_KIND_OF = {kind: number for number, kind in enumerate(KINDS)}
_knots_of = attrgetter(*KNOT_FIELDS)
_NEITHER = (math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class Chains:
    """A chain of segments for each of many strokes."""

    rows: np.ndarray
    """Of type SEGMENT, in order."""
    knots: np.ndarray
    """Of type KNOT, in order of row, track and u: a segment's `times`, `pressures` and `widths`."""
    bounds: np.ndarray
    """Stroke s has the rows from `bounds[s]` up to `bounds[s + 1]`, which may be none."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @classmethod
    def of(cls, strokes: Sequence[Sequence[Segment]]) -> "Chains":
        """From each stroke's segments. Styles are left behind."""
        rows, knots, bounds, row = bytearray(), bytearray(), [0], 0
        for stroke, chain in enumerate(strokes):
            for piece in chain:
                rows += _row(stroke, piece)
                for track, along in enumerate(_knots_of(piece)):
                    for u, value in along:
                        knots += _KNOT.pack(row, track, u, value)
                row += 1
            bounds.append(row)
        return cls(np.frombuffer(rows, SEGMENT), np.frombuffer(knots, KNOT), np.array(bounds))

    @classmethod
    def join(cls, parts: Sequence["Chains"]) -> "Chains":
        """The strokes of each part in turn."""
        rows, knots = joined([part.rows for part in parts]), joined([part.knots for part in parts])
        bounds = runs.joined_bounds(part.bounds for part in parts)
        rows["stroke"] = runs.run_of_each(bounds)
        first_rows = runs.bounds_of([len(part.rows) for part in parts])[:-1]
        knots["row"] += first_rows.repeat([len(part.knots) for part in parts])
        return cls(rows, knots, bounds)

    def between(self, first: int, end: int) -> "Chains":
        """The strokes from `first` up to `end`, numbered from 0."""
        bounds = self.bounds[first : end + 1]
        low, high = self._knot_bounds[[bounds[0], bounds[-1]]]
        rows, knots = joined([self.rows[bounds[0] : bounds[-1]]]), joined([self.knots[low:high]])
        rows["stroke"] -= first
        knots["row"] -= bounds[0]
        return Chains(rows, knots, bounds - bounds[0])

    def take(self, strokes: np.ndarray) -> "Chains":
        """These strokes in turn, numbered from 0."""
        chosen, bounds = runs.taken(self.bounds, strokes)
        along, knot_bounds = runs.taken(self._knot_bounds, chosen)
        rows, knots = self.rows.take(chosen), self.knots.take(along)
        rows["stroke"], knots["row"] = runs.run_of_each(bounds), runs.run_of_each(knot_bounds)
        return Chains(rows, knots, bounds)

    @cached_property
    def _knot_bounds(self) -> np.ndarray:
        return runs.bounds_of(np.bincount(self.knots["row"], minlength=len(self.rows)))

    def segments(self, styles: Iterable[Style | None] | None = None) -> list[list[Segment]]:
        """Each stroke's segments. `styles` has one for each stroke."""
        pieces = as_segments(self.rows.view(np.uint8).data, len(self.rows), self.knots)
        if len(pieces) and self.rows["first"].min() == NO_SAMPLE:
            pieces = [
                replace(piece, first=None, last=None) if piece.first == NO_SAMPLE else piece
                for piece in pieces
            ]
        strokes = [pieces[first:end] for first, end in pairwise(self.bounds.tolist())]
        for chain, style in zip(strokes, styles or (), strict=False):
            if style is not None:
                styled(chain, style)
        return strokes

    @property
    def numbers(self) -> np.ndarray:
        """How many numbers each row takes to store. A stroke's first point takes two more."""
        return np.array(NUMBERS)[self.rows["kind"]] - self.rows["smooth"]


def joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Structured arrays end to end. As bytes, NumPy copies them several times as fast."""
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)


def _row(stroke: int, piece: Segment) -> bytes:
    kind, nan = _KIND_OF[type(piece)], math.nan
    shape: tuple[float, ...] = (nan, nan, nan, nan, nan)
    if isinstance(piece, Arc):
        shape = (*piece.center, piece.radius, piece.sweep, nan)
    elif isinstance(piece, Conic):
        shape = (*piece.shoulder, nan, nan, piece.weight)
    first, last = (NO_SAMPLE, NO_SAMPLE) if piece.first is None else (piece.first, piece.last)
    ends: tuple[float | None, ...] = (*(piece.time or _NEITHER), *(piece.pressure or _NEITHER))
    if None in ends:
        ends = tuple([nan if value is None else value for value in ends])
    return _ROW.pack(
        kind,
        stroke,
        piece.index,
        first,
        last,
        *piece.start,
        *piece.end,
        *shape,
        *ends,
        piece.smooth,
    )


# Several times as fast as NumPy's `array` and `tolist`.
_ROW, _KNOT = struct.Struct("5q13d?7x"), struct.Struct("2q2d")
_geometries = struct.Struct("q8x3q9d32x?7x").iter_unpack
_readings = struct.Struct("112x4d8x").iter_unpack
_ROW_SIZE = SEGMENT.itemsize


def as_segments(rows: memoryview, count: int, knots: np.ndarray | None) -> list[Segment]:
    """The first segments in these bytes of SEGMENT rows. Without `knots`, they have no tracks."""
    rows = rows[: count * _ROW_SIZE]
    segments: list[Segment] = [
        Arc(
            index, first, last, (x0, y0), (x1, y1), None, None, (x, y), radius, sweep, smooth=smooth
        )
        if kind == ARC
        else Line(index, first, last, (x0, y0), (x1, y1), None, None, smooth=smooth)
        if kind == LINE
        else Conic(index, first, last, (x0, y0), (x1, y1), None, None, (x, y), w, smooth=smooth)
        if kind == CONIC
        else Dot(index, first, last, (x0, y0), (x1, y1), None, None)
        for kind, index, first, last, x0, y0, x1, y1, x, y, radius, sweep, w, smooth in _geometries(
            rows
        )
    ]
    if knots is not None:
        _add_tracks(segments, rows, knots)
    return segments


def _add_tracks(segments: list[Segment], rows: memoryview, knots: np.ndarray) -> None:
    """To segments that nobody has seen yet. A value that differs from itself is NaN."""
    for piece, (t0, t1, p0, p1) in zip(segments, _readings(rows)):  # noqa: B905 (it costs 0.1 µs)
        if t0 == t0 or t1 == t1:
            force_setattr(piece, "time", (t0 if t0 == t0 else None, t1 if t1 == t1 else None))
        if p0 == p0 or p1 == p1:
            force_setattr(piece, "pressure", (p0 if p0 == p0 else None, p1 if p1 == p1 else None))
    if len(knots):
        tracks: dict[tuple[int, int], list[tuple[float, float]]] = {}
        for knot in _KNOT.iter_unpack(knots.tobytes()):
            tracks.setdefault(knot[:2], []).append(knot[2:])
        for (row, track), pairs in tracks.items():
            force_setattr(segments[row], KNOT_FIELDS[track], tuple(pairs))


def styled(chain: list[Segment], style: Style) -> None:
    """Put a stroke's style on its first segment."""
    if not isinstance(style, Style):
        raise ValueError(f"style must be a Style, not {style!r:.60}")
    chain[:1] = [replace(piece, style=style) for piece in chain[:1]]
