"""The segments of many strokes as arrays, and the way to and from `Segment` objects."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream_seg.engine.rows import (
    ARC_ROW,
    CONIC_ROW,
    KNOT,
    NO_SAMPLE,
    SEGMENT,
)
from stream_seg.ink import Style
from stream_seg.segment_kinds import Arc, Conic, Dot, Ends, Line, Segment

KINDS = (Dot, Line, Arc, Conic)
"""By a row's `kind`."""
_NUMBERS = np.array([0, 2, 3, 5])
_NEITHER = (math.nan, math.nan)


@dataclass(frozen=True, slots=True, eq=False)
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
        rows = [_row(number, piece) for number, chain in enumerate(strokes) for piece in chain]
        knots = [
            (row, track, *knot)
            for row, piece in enumerate(piece for chain in strokes for piece in chain)
            for track, along in enumerate((piece.times, piece.pressures, piece.widths))
            for knot in along
        ]
        bounds = np.cumsum([0, *map(len, strokes)], dtype=np.int64)
        return cls(np.array(rows, SEGMENT), np.array(knots, KNOT), bounds)

    @classmethod
    def join(cls, parts: Iterable["Chains"]) -> "Chains":
        """The strokes of each part in turn."""
        rows, knots, bounds = [np.empty(0, SEGMENT)], [np.empty(0, KNOT)], [np.zeros(1, np.int64)]
        stroke = row = 0
        for part in parts:
            rows.append(_moved(part.rows, "stroke", stroke))
            knots.append(_moved(part.knots, "row", row))
            bounds.append(part.bounds[1:] + row)
            stroke, row = stroke + len(part), row + len(part.rows)
        return cls(joined(rows), joined(knots), np.concatenate(bounds))

    def between(self, first: int, end: int) -> "Chains":
        """The strokes from `first` up to `end`, numbered from 0."""
        bounds = self.bounds[first : end + 1]
        low, high = self.knots["row"].searchsorted((bounds[0], bounds[-1]))
        rows = _moved(self.rows[bounds[0] : bounds[-1]], "stroke", -first)
        return Chains(rows, _moved(self.knots[low:high], "row", -bounds[0]), bounds - bounds[0])

    def segments(self, styles: Iterable[Style | None] | None = None) -> list[list[Segment]]:
        """Each stroke's segments. `styles` has one for each stroke."""
        pieces = as_segments(self.rows.tobytes(), self.knots.tobytes())
        if len(pieces) and self.rows["first"].min() == NO_SAMPLE:
            pieces = [
                replace(piece, first=None, last=None) if piece.first == NO_SAMPLE else piece
                for piece in pieces
            ]
        strokes = [pieces[first:end] for first, end in pairwise(self.bounds.tolist())]
        for chain, style in zip(strokes, styles or (), strict=False):
            if chain and style is not None:
                chain[0] = replace(chain[0], style=style)
        return strokes

    @property
    def numbers(self) -> np.ndarray:
        """How many numbers each row takes to store. A stroke's first point takes two more."""
        return _NUMBERS[self.rows["kind"]] - self.rows["smooth"]


def joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Structured arrays end to end. As bytes, NumPy copies them several times as fast."""
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)


def _moved(table: np.ndarray, field: str, by: int) -> np.ndarray:
    table = joined([table])
    table[field] += by
    return table


def _row(stroke: int, piece: Segment) -> tuple[Any, ...]:
    shape: tuple[Any, ...] = (_NEITHER, math.nan, math.nan, math.nan)
    if isinstance(piece, Arc):
        shape = (piece.center, piece.radius, piece.sweep, math.nan)
    elif isinstance(piece, Conic):
        shape = (piece.shoulder, math.nan, math.nan, piece.weight)
    samples = (NO_SAMPLE, NO_SAMPLE) if piece.first is None else (piece.first, piece.last)
    place = (KINDS.index(type(piece)), stroke, piece.index, *samples, piece.start, piece.end)
    return (*place, *shape, piece.time or _NEITHER, piece.pressure or _NEITHER, piece.smooth)


# Several times as fast as NumPy's `tolist`.
_geometries = struct.Struct("q8x3q9d32x?7x").iter_unpack
_readings = struct.Struct("112x4d8x").iter_unpack
_knots = struct.Struct("2q2d").iter_unpack


def _ends(first: float, last: float) -> Ends | None:
    if first == first:
        return first, last if last == last else None
    return (None, last) if last == last else None


def as_segments(rows: bytes, knots: bytes) -> list[Segment]:
    """The segments that these bytes of SEGMENT and KNOT records describe."""
    readings = [(_ends(t0, t1), _ends(p0, p1)) for t0, t1, p0, p1 in _readings(rows)]
    segments: list[Segment] = []
    for row, (time, pressure) in zip(_geometries(rows), readings, strict=True):
        kind, index, first, last, x0, y0, x1, y1, x, y, radius, sweep, weight, smooth = row
        common = index, first, last, (x0, y0), (x1, y1), time, pressure
        shape = (
            ((x, y), radius, sweep) if kind == ARC_ROW else ((x, y), weight) * (kind == CONIC_ROW)
        )
        segments.append(KINDS[kind](*common, *shape, smooth=smooth))
    for row, track, u, value in _knots(knots):
        name = ("times", "pressures", "widths")[track]
        segments[row] = replace(
            segments[row], **{name: (*getattr(segments[row], name), (u, value))}
        )
    return segments
