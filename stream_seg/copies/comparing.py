"""From a model and its copies to their comparisons."""

import cmath
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from stream_seg.copies.comparison import Comparison, Part, Placed
from stream_seg.copies.matching import DIRECTED, Spread, match
from stream_seg.copies.placing import Framed, bits_of, nearest_bits, place
from stream_seg.copies.tracing import Tracing, tracings_of
from stream_seg.figures.accounts import ranges_of
from stream_seg.figures.drawings import AnyDrawing, ink_of
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch

# A part is misplaced if its middle is further off than this, in diagonals of the placed model.
MISPLACED = 0.05
# The time grows with the model's edges times the copy's.
MOST_EDGES = 20_000
DIGITS = 6


def compare(
    model: AnyDrawing | str | os.PathLike[str], copy: AnyDrawing | str | os.PathLike[str]
) -> Comparison:
    """Place a model on a copy, score the copy, and match the model's parts to its ink.

    Each is a drawing, a list of strokes of shape (n, 2), or a file, whose first drawing is taken.
    """
    return comparisons_of(Model.of(ink_in(model)), ink_in(copy))[0]


def ink_in(given: AnyDrawing | str | os.PathLike[str], **reading: Any) -> InkBatch:
    """Of a file, its first drawing. The options for `reading` are for a pen's recordings only."""
    import stream_seg

    if not isinstance(given, str | os.PathLike):
        return ink_of(given)
    kind = os.path.splitext(given)[1].lower()
    read = stream_seg.load if kind == ".sseg" else stream_seg.read
    drawings = read(given, **({} if kind in (".sseg", ".svg") else reading))
    return ink_of(drawings[0] if drawings else Drawing("", [], os.fspath(given)))


class Model(NamedTuple):
    source: str
    y_up: bool
    tracing: Tracing

    @classmethod
    def of(cls, ink: InkBatch) -> "Model":
        (tracing,) = tracings_of(ink)
        name = ink.shared.source and f"{ink.shared.source}: "
        if not len(tracing.edges):
            raise ValueError(f"{name}the model has no line to copy")
        if len(tracing.edges) > MOST_EDGES:
            raise ValueError(
                f"{name}the model is too intricate, with {len(tracing.shapes):,} parts"
            )
        return cls(ink.shared.source, ink.shared.y_up, tracing)


def comparisons_of(model: Model, ink: InkBatch) -> list[Comparison]:
    """`compare` for each drawing."""
    if model.y_up != ink.shared.y_up:
        edges, chords = (_moved(rows, np.array([0, 1, 0])) for rows in model.tracing[:2])
        model = model._replace(tracing=model.tracing._replace(edges=edges, chords=chords))
    framed = Framed.of(model.tracing)
    return [_compare(model, framed, copy, ink, n) for n, copy in enumerate(tracings_of(ink))]


def _compare(model: Model, framed: Framed, copy: Tracing, ink: InkBatch, number: int) -> Comparison:
    shapes = model.tracing.shapes
    if not len(copy.edges):
        matches = [Part("missing", shape) for shape in shapes if shape]
        unplaced = Placed(model.source, model.tracing.edges, shapes)
        return Comparison(ink, number, 0.0, None, None, None, None, matches, [], unplaced)

    placement = place(framed, model.tracing.size, Framed.of(copy))
    edges, size = _moved(model.tracing.edges, placement.pose), model.tracing.size * placement.scale
    draws, missing, extra = match(edges, copy.edges, size)
    offsets, *others = _errors(edges, copy.edges, draws)
    statuses = np.select([missing, offsets > MISPLACED * size], ["missing", "misplaced"], "drawn")
    inks = _ink_of_each(copy.edges, draws, len(shapes), ink, number)
    errors = zip(*(map(_rounded, each.tolist()) for each in (offsets, *others)), strict=True)
    rows = zip(statuses.tolist(), shapes, inks, errors, strict=True)
    theirs, owners = np.unique(copy.edges["part"][extra], return_inverse=True)
    extras = zip(
        theirs, _ink_of_each(copy.edges[extra], owners, len(theirs), ink, number), strict=True
    )
    return Comparison(
        ink,
        number,
        score=round(placement.likeness, 4),
        scale=_rounded(placement.scale),
        rotation=round(cmath.phase(placement.pose[0]), DIGITS) + 0.0,
        stretch=_rounded(placement.stretch),
        distance=_rounded(_distance(copy.edges, edges, size)),
        matches=[Part(status, shape, *own, *off) for status, shape, own, off in rows if shape],
        extras=[Part("extra", copy.shapes[part], *own) for part, own in extras],
        _model=Placed(model.source, edges, shapes),
    )


def _errors(model: np.ndarray, copy: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, ...]:
    """How far off each part of the placed model is in place, length and angle."""
    count = model["part"][-1] + 1
    wanted, drawn = Spread.of(model, model["part"], count), Spread.of(copy, draws, count)
    has_angle = (np.abs(wanted.headings) > DIRECTED) & np.isfinite(drawn.lengths)
    angles = np.where(has_angle, np.angle(drawn.headings * wanted.headings.conj()) / 2, np.nan)
    return np.abs(drawn.middles - wanted.middles), drawn.lengths / wanted.lengths, angles


def _moved(edges: np.ndarray, pose: np.ndarray) -> np.ndarray:
    a, b, c = pose
    moved = edges.copy()
    for name, shift in ("start", c), ("end", c), ("direction", 0):
        moved[name] = a * edges[name] + b * edges[name].conj() + shift
    moved["length"] *= (growth := np.abs(moved["direction"]))
    moved["direction"] /= growth
    return moved


def _distance(copy: np.ndarray, model: np.ndarray, size: float) -> float:
    misses, _ = nearest_bits(bits_of(copy), bits_of(model), size, math.inf)
    return size * math.sqrt(misses @ copy["length"] / copy["length"].sum())


def _ink_of_each(
    edges: np.ndarray, owners: np.ndarray, count: int, ink: InkBatch, number: int
) -> Iterator[tuple[Any, float | None, float | None]]:
    """Each owner's ranges of samples, and the times of the earliest and the latest."""
    ranges: list[list[tuple[int, int, int]]] = [[] for _ in range(count)]
    times = np.full((2, count), np.nan)
    if (owned := owners >= 0).any():
        edges = edges[owned]
        rows = ranges_of(owners[owned], edges["stroke"], edges["first"], edges["last"])
        if ink.time is not None:
            np.fmin.at(times[0], rows[:, 0], ink.time[rows[:, 2]])
            np.fmax.at(times[1], rows[:, 0], ink.time[rows[:, 3]])
        rows[:, 2:] -= ink.bounds[rows[:, 1], None]
        rows[:, 1] -= ink.firsts[number]
        for owner, stroke, first, last in rows.tolist():
            ranges[owner].append((stroke, first, last))
    for own, start, end in zip(ranges, *times.tolist(), strict=True):
        yield tuple(own), None if math.isnan(start) else start, None if math.isnan(end) else end


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.{DIGITS}g}")
