"""A path's pieces as polylines."""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from stream_seg.adapters.readers.svg.path_data import ARC, CLOSE, CUBIC, MOVE
from stream_seg.adapters.readers.svg.values import Affine
from stream_seg.models.jit import kernel, routine

ACCURACY = 1e-4
"""The share of a curve's own size by which its polyline may miss it."""
MOST_STEPS = 2000  # for one curve
MOST_SAMPLES = 20_000_000
TOO_MANY_SAMPLES = f"SVG comes to over {MOST_SAMPLES:,} samples"


class TooLarge(Exception):
    """A few lines of SVG can ask for work without end."""


class Lines(NamedTuple):
    points: np.ndarray
    """Complex."""
    bounds: np.ndarray
    """Line k has the points from `bounds[k]` up to `bounds[k + 1]`."""

    @classmethod
    def of(cls, lines: Sequence[np.ndarray]) -> "Lines":
        return cls(np.concatenate([np.empty(0, complex), *lines]), np.cumsum([0, *map(len, lines)]))

    def each(self) -> list[np.ndarray]:
        if len(self.bounds) == 2:
            return [self.points]
        return [self.points[first:end] for first, end in pairwise(self.bounds.tolist())]


def flattened(pieces: np.ndarray, matrix: Affine, accuracy: float, closed: bool) -> Lines:
    """A line for each subpath that is more than a move; a single point if it has no length."""
    points, bounds, fits = _flatten(pieces, *matrix, accuracy, closed)
    if not fits:
        raise TooLarge(TOO_MANY_SAMPLES)
    return Lines(points, bounds)


@routine
def _mapped(step: complex, x: complex, y: complex) -> complex:
    return step.real * x + step.imag * y


@routine
def _steps(piece: Any, start: complex, x: complex, y: complex, accuracy: float) -> int:
    """A chord across 1/n of a curve is within a/8n² of it, if its acceleration is at most a."""
    if piece["verb"] == ARC:
        u, v = _mapped(piece["first"], x, y), _mapped(piece["second"], x, y)
        radius, sweep = (abs(u + 1j * v) + abs(u - 1j * v)) / 2, piece["sweep"]
        size, acceleration = radius * min(sweep, 2), radius * sweep * sweep
    elif piece["verb"] == CUBIC:
        a = _mapped(piece["first"] - start, x, y)
        b = _mapped(piece["second"] - piece["first"], x, y)
        c = _mapped(piece["end"] - piece["second"], x, y)
        size, acceleration = abs(a) + abs(b) + abs(c), 6 * max(abs(b - a), abs(c - b))
    else:
        return 1
    steps = math.sqrt(acceleration / (8 * min(accuracy, ACCURACY * size)))
    return math.ceil(min(steps, MOST_STEPS)) if steps > 1 else 1


@routine
def _point_at(piece: Any, start: complex, t: float) -> complex:
    if piece["verb"] == ARC:
        sine, cosine = math.sin(t * piece["sweep"] / 2), math.cos(t * piece["sweep"] / 2)
        return start + (piece["second"] * cosine - piece["first"] * sine) * (2 * sine)
    s = 1 - t
    inner = (piece["first"] * s + piece["second"] * t) * (3 * s * t)
    return start * (s * s * s) + inner + piece["end"] * (t * t * t)


@kernel(nogil=True)
def _flatten(
    pieces: np.ndarray, x: complex, y: complex, shift: complex, accuracy: float, closed: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    room = 0
    for k in range(1, len(pieces)):
        room += 2 + _steps(pieces[k], pieces[k - 1]["end"], x, y, accuracy)
    fits = room <= MOST_SAMPLES + 2 * len(pieces)
    points = np.empty(room if fits else 0, np.complex128)
    bounds = np.empty(len(pieces) + 1, np.int64)
    at = lines = bounds[0] = 0
    for k in range(1, len(pieces) if fits else 0):
        piece, start = pieces[k], pieces[k - 1]["end"]
        if piece["verb"] == MOVE:
            continue
        if at == bounds[lines]:
            points[at] = _mapped(start, x, y) + shift
            at += 1
        steps = _steps(piece, start, x, y, accuracy)
        for step in range(1, steps + 1):
            point = piece["end"] if step == steps else _point_at(piece, start, step / steps)
            points[at] = _mapped(point, x, y) + shift
            at += points[at] != points[at - 1]
        if piece["verb"] == CLOSE or k + 1 == len(pieces) or pieces[k + 1]["verb"] == MOVE:
            home = points[bounds[lines]]
            if closed and points[at - 1] != home:
                points[at] = home
                at += 1
            # Relative commands add up to a hair's breadth from the start, and the close crosses it.
            if at - bounds[lines] > 3 and points[at - 1] == home:
                at -= abs(points[at - 2] - home) < 1e-9 * abs(points[at - 3] - home)
                points[at - 1] = home
            lines += 1
            bounds[lines] = at
    return points[:at], bounds[: lines + 1], fits


@kernel(nogil=True, _nrt=False)
def extent(points: np.ndarray) -> tuple[float, float, float, float]:
    """Their least x and y, and their greatest."""
    left = top = math.inf
    right = bottom = -math.inf
    for point in points:
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
    return left, top, right, bottom


def dashed(lines: Lines, measure: Affine, dashes: list[float], offset: float) -> Lines:
    """`dashes` are drawn and skipped in turn, along the lines as `measure` maps them."""
    pattern = np.cumsum([0, *dashes * (1 + len(dashes) % 2)])
    period, found = pattern[-1], list[np.ndarray]()
    for line in lines.each():
        along = np.r_[0, abs(np.diff(measure(line))).cumsum()]
        if len(found) + along[-1] / period * len(pattern) > MOST_SAMPLES / 10:
            raise TooLarge(f"a path has over {MOST_SAMPLES // 20:,} dashes")
        rounds = np.arange(-(offset % period), along[-1] + period / 1e9, period)
        spans = (rounds[:, None] + pattern[:-1]).reshape(-1, 2)
        is_dot = (spans[:, 0] == spans[:, 1]) & (spans[:, 0] >= 0)
        spans = spans[(spans[:, 0] < along[-1]) & (is_dot | (spans[:, 1] > 0))].clip(0, along[-1])
        ends = np.interp(spans, along, line).tolist()
        firsts, lasts = along.searchsorted(spans[:, 0], "right"), along.searchsorted(spans[:, 1])
        for (start, end), first, last in zip(ends, firsts.tolist(), lasts.tolist(), strict=True):
            inner = line[first:last].tolist()
            found.append(np.array([start, *inner, end] if inner or start != end else [start]))
    return Lines.of(found)


def vertices(pieces: np.ndarray) -> Iterator[tuple[complex, complex]]:
    """Where each piece ends, and the direction there: midway between arriving and leaving."""
    rows, home = pieces.tolist(), 0
    ways = [(0j, 0j)] + [_directions(before[1], *piece) for before, piece in pairwise(rows)]
    ins = [0j if row[0] == MOVE else way[1] for row, way in zip(rows, ways, strict=True)]
    outs = [0j if row[0] == MOVE else way[0] for row, way in zip(rows, ways, strict=True)]
    outs = [*outs[1:], 0j]
    for k, (verb, *_) in enumerate(rows):
        if verb == CLOSE:
            ins[home] = ins[k] = ins[k] or ins[k - 1]
            outs[k] = outs[k] or outs[home]
        home = k if verb == MOVE else home
    for (_, end, *_), arriving, leaving in zip(rows, ins, outs, strict=False):
        a, b = cmath.phase(arriving or leaving), cmath.phase(leaving or arriving)
        yield end, cmath.rect(1, (a + b) / 2 + (math.pi if abs(a - b) > math.pi else 0))


def _directions(
    start: complex, verb: int, end: complex, first: complex, second: complex, sweep: float
) -> tuple[complex, complex]:
    if verb == ARC:
        return second, second * math.cos(sweep) - first * math.sin(sweep)
    if verb == CUBIC:
        return (
            first - start or second - start or end - start,
            end - second or end - first or end - start,
        )
    return end - start, end - start
