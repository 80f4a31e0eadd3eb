"""UNIPEN 1.0: numbered components of ink, and segments that name and label runs of them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.channels import MILLIMETRES, SECONDS, numbers
from stream_seg.adapters.readers.columns import named
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.unipen_text import Statement, statements
from stream_seg.ink.samples import InkBatch

_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")
_LABEL = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t"}
# Segments may share ink, as neighbouring letters do, but not this many times over.
MAX_REUSE = 100

_Piece = tuple[int, slice]  # a component's number, and the points taken from it


class _Component(NamedTuple):
    samples: np.ndarray
    """Rows of x, y, seconds and pressure."""
    down: bool
    in_mm: bool
    included: bool

    def part(self, points: slice) -> "_Component":
        return self._replace(samples=self.samples[points])


class _Segment(NamedTuple):
    statement: Statement
    level: str
    ranges: str
    label: str | None
    components_before: int


@dataclass(slots=True)
class _Set:
    """What lies between one .START_SET and the next. Component numbers start again in each."""

    components: list[_Component] = field(default_factory=list)
    segments: list[_Segment] = field(default_factory=list)
    pieces_taken: int = 0


def read(source: Source) -> Iterator[InkBatch]:
    recording = _Recording(source)
    for statement in statements(source):
        recording.take(statement)
    drawings = [
        (label, [ink.components[index].part(points) for index, points in pieces])
        for ink in recording.sets
        for label, pieces in recording.drawings(ink)
    ]
    number = 0
    for in_mm, alike in groupby(drawings, lambda drawing: all(part.in_mm for part in drawing[1])):
        labels, parts = zip(*alike, strict=True)
        like = source.drawing([], unit="mm" if in_mm else None, y_up=recording.y_up)
        (batch,) = rows.batches(source, [_rows(parts)], like, whole_strokes=True)
        ids = [f"{source.name}:{number + at}" for at in range(len(labels))]
        yield replace(batch, ids=ids, labels=[*labels])
        number += len(labels)


def _rows(drawings: Sequence[list[_Component]]) -> Rows:
    """A row with no position comes before each stroke, and another opens each drawing."""
    lift, blocks, firsts = np.full((1, 4), np.nan), list[np.ndarray](), []
    for parts in drawings:
        firsts.append(len(blocks))
        blocks.append(lift)
        blocks += [block for part in parts if part.down for block in (lift, part.samples)]
    table = dict(zip(("x", "y", "time_s", "pressure"), np.concatenate(blocks).T, strict=True))
    opens = np.zeros(len(table["x"]), bool)
    opens[np.cumsum([0, *map(len, blocks)])[firsts]] = True
    return Rows({**named(table)}, np.zeros(len(opens), int), opens=opens)


class _Recording:
    def __init__(self, source: Source) -> None:
        self.sets = [_Set()]
        self.y_up = True
        self._source = source
        self._coordinates = ["X", "Y"]
        self._hierarchy: list[str] = []
        self._per_mm = {"X": 0.0, "Y": 0.0}
        self._rate = self._clock = 0.0
        self._missing: list[str] = []

    def take(self, statement: Statement) -> None:
        keyword, body = statement.keyword, statement.body
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if body.strip():
                self.sets[-1].components.append(self._component(statement))
        elif keyword == "SEGMENT":
            level, ranges, *_ = *body.partition('"')[0].split(), "?", "?"
            before = len(self.sets[-1].components)
            self.sets[-1].segments.append(_Segment(statement, level, ranges, _label(body), before))
        elif keyword == "START_SET":
            self.sets.append(_Set())
        elif keyword == "COORD":
            self._coordinates = body.split()
            if not {"X", "Y"} <= set(self._coordinates):
                raise statement.error(".COORD must name X and Y")
        elif keyword == "HIERARCHY":
            self._hierarchy = body.split()
        elif keyword in ("X_POINTS_PER_MM", "Y_POINTS_PER_MM"):
            self._per_mm[keyword[0]] = statement.amount
        elif keyword in ("X_POINTS_PER_INCH", "Y_POINTS_PER_INCH"):
            self._per_mm[keyword[0]] = statement.amount / MILLIMETRES["in"]
        elif keyword == "POINTS_PER_SECOND":
            self._rate = statement.amount
        elif keyword == "DT":
            self._clock += statement.amount * SECONDS["ms"]
        elif keyword == "WRITER_INFO" and "WriterTrailNo" in body:
            self.y_up = False  # LipiTk's collection tool, which keeps the screen's direction
        elif keyword == "INCLUDE":
            self._missing += body.split()[:1]

    def _component(self, statement: Statement) -> _Component:
        included, in_mm = statement.source is not self._source, all(self._per_mm.values())
        try:
            values = _values(statement, self._coordinates)
        except ValueError as damage:
            self._source.on_damage(damage)
            return _Component(np.empty((0, 4)), False, in_mm, included)
        samples = np.full((len(values), 4), np.nan)
        for at, name in enumerate("XYTP"):
            if name in self._coordinates:
                samples[:, at] = values[:, self._coordinates.index(name)]
        if "T" in self._coordinates:
            samples[:, 2] *= SECONDS["ms"]
        elif self._rate:
            samples[:, 2] = self._clock + np.arange(len(values)) / self._rate
            self._clock += len(values) / self._rate
        if in_mm:
            samples[:, :2] /= self._per_mm["X"], self._per_mm["Y"]
        return _Component(samples, statement.keyword == "PEN_DOWN", in_mm, included)

    def drawings(self, ink: _Set) -> Iterator[tuple[str | None, list[_Piece]]]:
        """The widest segments, so that no ink is read as a word and again as its letters."""
        levels: dict[str, list[_Segment]] = {level: [] for level in self._hierarchy}
        for segment in ink.segments:
            levels.setdefault(segment.level, []).append(segment)
        found = [list(self._delineate(segments, ink)) for segments in levels.values()]
        if not self._hierarchy:
            found.sort(key=lambda level: -sum(len(p) for _, p in level) / max(len(level), 1))
        left = {index for index, component in enumerate(ink.components) if component.down}
        for level in found:
            fresh = [(label, p) for label, p in level if any(index in left for index, _ in p)]
            left -= {index for _, pieces in fresh for index, _ in pieces}
            yield from fresh
        # Included ink is shared by many files, each of which picks out its own.
        rest = [i for i in sorted(left) if not (ink.segments and ink.components[i].included)]
        if rest:
            yield None, [(index, slice(None)) for index in rest]

    def _delineate(
        self, segments: list[_Segment], ink: _Set
    ) -> Iterator[tuple[str | None, list[_Piece]]]:
        count = len(ink.components)
        # A segment with no range has the ink up to the next, or since the last if none follows.
        marks = [segment.components_before for segment in segments]
        marks = [0, *marks] if marks[-1:] == [count] else [*marks, count]
        for segment, first, end in zip(segments, marks, marks[1:], strict=False):
            pieces = [(index, slice(None)) for index in range(first, end) if segment.ranges == "?"]
            for part in [] if segment.ranges == "?" else segment.ranges.strip(",").split(","):
                try:
                    pieces += self._pieces(part, segment.statement, count)
                except ValueError as damage:
                    self._source.on_damage(damage)
                    break
                if ink.pieces_taken + len(pieces) > MAX_REUSE * count:
                    raise segment.statement.error(f"segments use the ink over {MAX_REUSE} times")
            else:
                yield segment.label, pieces
            ink.pieces_taken += len(pieces)

    def _pieces(self, part: str, statement: Statement, count: int) -> list[_Piece]:
        """A[:M][-B[:N]] is components A to B, from point M of the first to point N of the last."""
        if not (match := _RANGE.fullmatch(part)) or int(match[3] or match[1]) < int(match[1]):
            raise statement.error(f"{part!r} is not a range of components")
        first, last = int(match[1]), int(match[3] or match[1])
        if last >= count:
            lost = f"; not found: {', '.join(self._missing)}" if self._missing else ""
            raise statement.error(f"segment needs component {last}, but there are {count}{lost}")
        start, stop = int(match[2] or 0), int(match[4]) + 1 if match[4] else None
        return [
            (index, slice(start if index == first else 0, stop if index == last else None))
            for index in range(first, last + 1)
        ]


def _values(statement: Statement, names: list[str]) -> np.ndarray:
    lines = statement.body.split("\n")
    with suppress(ValueError):
        values = np.loadtxt(lines, comments=None, ndmin=2)
        if values.shape[1] == len(names) and np.isfinite(values).all():
            return values
    found = []  # a line may hold several points, or be broken
    for at, line in enumerate(lines):
        try:
            found.append(numbers(line).reshape(-1, len(names)))
        except ValueError:
            cause = f"expected numbers for {' '.join(names)}, not {line.strip()[:40]!r}"
            raise statement.error(cause, at) from None
    return np.concatenate(found)


def _label(body: str) -> str | None:
    quoted = _LABEL.match(body, max(body.find('"'), 0))
    if quoted is None:
        return None
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), quoted[1])
