"""Calling the search and the tracks' fitter until they have the room that they need.

Samples come as a table of x, y, time, pressure and width, with NaN for a missing reading.
"""

from contextlib import suppress
from itertools import combinations, product
from typing import get_args

import numpy as np

from stream_seg.engine.feed import DONE, NEEDS_ROOM, Engine, feed
from stream_seg.engine.intake import Probe
from stream_seg.engine.records import copy, dtype_of, records
from stream_seg.engine.rules import Rules, error_weight_of, rules_of
from stream_seg.engine.settings import MODELS, Effort, Joints, Settings
from stream_seg.engine.tracks import fitter
from stream_seg.engine.tracks.fitter import NO_ROOM, NO_ROOM_FOR_KNOTS, fit
from stream_seg.ink.rows import KNOT, SEGMENT
from web.arena import allocating, at, compiled, copied, empty, zeros

ENGINE, PROBE, RULES = map(dtype_of, (Engine, Probe, Rules))
_scratch = allocating(fitter.scratch)


def _searches() -> tuple[dict[str, int], np.ndarray]:
    """Each search that settings allow, by a name that JavaScript can spell; and their rules."""
    some_models = [some for size in (1, 2, 3) for some in combinations(MODELS, size)]
    numbers: dict[str, int] = {}
    distinct: dict[bytes, int] = {}
    for models, joints, effort, grid in product(
        some_models, get_args(Joints), get_args(Effort), (0, 1)
    ):
        with suppress(ValueError):
            settings = Settings(tolerance=1, models=models, joints=joints, effort=effort, grid=grid)
            rules = records(Rules, 1)
            for name, value in rules_of(settings).items():
                rules[name] = value
            number = distinct.setdefault(rules.view(np.uint8).tobytes(), len(distinct))
            numbers[f"{','.join(models)} {joints} {effort} {grid}"] = number
    return numbers, np.array([[*rules] for rules in distinct], np.uint8)


SEARCHES, _RULES = _searches()


@compiled
def new_engine(search: int, tradeoff: float) -> np.ndarray:
    """`search` is a number in SEARCHES."""
    engine = zeros(1, ENGINE)
    copy(engine[0].search.rules, at(_RULES[search].ctypes.data, 1, RULES)[0])
    engine[0].search.rules.error_weight = error_weight_of(tradeoff)
    return engine


@compiled
def points_of(table: np.ndarray) -> np.ndarray:
    points = empty((len(table), 2))
    for k in range(len(table)):
        points[k, 0], points[k, 1] = table[k, 0], table[k, 1]
    return points


@compiled
def searched(
    engine: np.ndarray, probes: np.ndarray, points: np.ndarray, tolerance: float, lift: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that became final, and the probes, which may have moved. No sample may be bad."""
    rows, count, no_batch = empty(len(probes), SEGMENT), 0, points[:0]
    while True:
        status, made = feed(engine, probes, rows[count:], points, tolerance, lift, no_batch)
        count += made
        if status == DONE:
            return rows[:count], probes
        if status == NEEDS_ROOM:
            probes = copied(probes, empty(2 * len(probes), PROBE))
        if count + len(probes) > len(rows):
            rows = copied(rows[:count], empty(2 * count + len(probes), SEGMENT))


@compiled
def knots_along(
    mode: int,
    rows: np.ndarray,
    table: np.ndarray,
    tracks: int,
    tolerance: float,
    grids: np.ndarray,
    numbers: np.ndarray,
    first: int,
    past: fitter.Past,
) -> tuple[np.ndarray, int, fitter.Past]:
    """As `Fitter.fit`, for one stroke. `tracks` has a bit for each that is to be fitted."""
    size, bounds, tolerances = len(table), zeros(1, np.int64), empty(1)
    tolerances[0] = tolerance
    time, pressure = table[: size * (tracks & 1), 2], table[: size * (tracks >> 1 & 1), 3]
    samples = table[:, :2], time, pressure, table[: size * (tracks >> 2), 4]
    room = min(size - first, rows[-1].last - rows[0].first) + 4 * len(rows) + 64
    work, knots = _scratch(room), empty(room, KNOT)
    while True:
        count, last, later = fit(
            mode, rows, *samples, bounds, tolerances, grids, numbers, first, past, *work, knots
        )
        if count == NO_ROOM:
            work = _scratch(4 * len(work[0]))
        elif count == NO_ROOM_FOR_KNOTS:
            knots = empty(4 * len(knots), KNOT)
        else:
            return knots[:count], last, later
