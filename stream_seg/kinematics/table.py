"""The table of measures: a row for each stroke, or for each drawing."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.figures.corners import corners_in
from stream_seg.ink.chains import KINDS
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch, batched
from stream_seg.ink.table import Coded, Column, name_columns
from stream_seg.ink.tolerance import Tolerance
from stream_seg.kinematics.movement import movement
from stream_seg.kinematics.pacing import FEWEST_SAMPLES, pace, reduced, steps_of, sums
from stream_seg.kinematics.tolerances import shared_tolerances
from stream_seg.kinematics.tremor import Spectra, spectra, tremor

Per = Literal["stroke", "drawing"]
_Numbers = dict[str, np.ndarray]

_KINDS = [f"{kind.kind}s" for kind in KINDS]
_NAMES = ("drawing", "label", "source", "unit")
_MEASURES = (
    *("samples", "start_time", "duration", "time_on_paper", "time_in_air"),
    *("length", "width", "height", "mean_speed", "peak_speed", "speed_peaks", "normalised_jerk"),
    *("pauses", "pause_time", "mean_pressure", "pressure_sd", "peak_pressure"),
    *("tremor_frequency", "tremor_power", "corners", "segments", *_KINDS, "covered"),
)
COLUMNS = {
    "stroke": [*_NAMES, "tolerance", "stroke", *(m for m in _MEASURES if m != "time_on_paper")],
    "drawing": [*_NAMES, "tolerance", "strokes", *_MEASURES],
}
_ADDED_UP = ("speed_peaks", "pauses", "pause_time")
_COUNTS = ("samples", "corners", "segments", *_KINDS)


def measures(
    drawings: Drawing | SegmentedDrawing | Iterable[Drawing | SegmentedDrawing],
    per: Per = "stroke",
    tolerance: float | str | None = None,
    **settings: Any,
) -> dict[str, np.ndarray]:
    """The columns of `stream-seg measure`, with NaN for an empty cell. `pandas.DataFrame` takes it.

    One tolerance serves all the drawings that have the same unit. `settings` are the engine's.
    """
    if per not in get_args(Per):
        raise ValueError(f'per must be "stroke" or "drawing" (got {per!r})')
    given = Tolerance.parse(tolerance)
    listed = [drawings] if isinstance(drawings, Drawing | SegmentedDrawing) else drawings
    batches = [*batched(map(_samples_of, listed))]
    tolerances = shared_tolerances(given, batches)
    parts: dict[str, list[np.ndarray]] = {name: [] for name in COLUMNS[per]}
    for batch in batches:
        unit = batch.shared.unit
        table = columns(batch, per, tolerances.get(unit) or given.for_feed(unit), settings)
        rows = len(batch.ids) if per == "drawing" else len(batch.bounds) - 1
        for name, column in table.items():
            if isinstance(column, Coded):
                column = np.array(column.values, object)[column.codes]
            values = np.array(column, object if name in _NAMES else None)
            parts[name].append(np.broadcast_to(values, rows))
    return {name: np.concatenate(found or [np.empty(0)]) for name, found in parts.items()}


def _samples_of(drawing: Drawing | SegmentedDrawing) -> Drawing:
    if isinstance(drawing, Drawing):
        return drawing
    if isinstance(drawing, SegmentedDrawing) and drawing.batch.sampled:
        return drawing.drawing
    raise ValueError("measures are taken from samples: give the drawings that `read` returns")


def columns(
    ink: InkBatch, per: Per, tolerance: float, settings: dict[str, Any]
) -> dict[str, Column]:
    ink = replace(ink, tolerances=np.full(len(ink.ids), tolerance))
    counts = _counts(ink, settings)  # first, since the engine names a sample that is not finite
    with np.errstate(all="ignore"):
        found, wobbles = _of_strokes(ink)
        found |= counts
        owners, bounds, rows = ink.owners, ink.bounds, wobbles.strokes
        if per == "drawing":
            found, rows = _of_drawings(found, ink), owners[rows]
            owners, bounds = np.arange(len(ink.ids)), ink.bounds[ink.firsts]
        found["tremor_frequency"], found["tremor_power"] = tremor(wobbles, rows, len(owners))
        found |= _of_samples(ink, bounds)
    table = name_columns(ink, owners)
    table["tolerance"], table["stroke"] = tolerance, ink.stroke_numbers
    for name, values in found.items():
        table[name] = (
            np.where(np.isinf(values), np.nan, values) if values.dtype == float else values
        )
    return {name: table[name] for name in COLUMNS[per]}


def _counts(ink: InkBatch, settings: dict[str, Any]) -> _Numbers:
    sizes = np.diff(ink.bounds)
    rows = segment_ink(ink, tracks=(), **settings).chains.rows
    kinds = np.bincount(
        rows["stroke"] * len(KINDS) + rows["kind"], minlength=len(sizes) * len(KINDS)
    )
    kinds = kinds.reshape(-1, len(KINDS))
    corners = np.diff(corners_in(ink.points, ink.bounds)[1])
    counts = {"samples": sizes, "corners": corners}
    return counts | {"segments": kinds.sum(1)} | dict(zip(_KINDS, kinds.T, strict=True))


def _of_strokes(ink: InkBatch) -> tuple[_Numbers, Spectra]:
    bounds, points = ink.bounds, np.ascontiguousarray(ink.points).view(complex)[:, 0]
    time = np.full(len(points), np.nan) if ink.time is None else ink.time
    length, sizes = sums(abs(steps_of(points, bounds)), bounds), np.diff(bounds)

    drawn = np.flatnonzero(sizes)
    start, end, in_air = np.full((3, len(sizes)), np.nan)
    start[drawn], end[drawn] = time[bounds[drawn]], time[bounds[drawn + 1] - 1]
    known = np.flatnonzero(time == time)
    known_bounds = np.searchsorted(known, bounds)
    runs_back = sums(steps_of(time[known], known_bounds) < 0, known_bounds) > 0
    stuck = (start == end) & (length > 0) & (sizes >= FEWEST_SAMPLES)
    end[runs_back | stuck] = np.nan
    in_air[drawn[1:]] = start[drawn[1:]] - end[drawn[:-1]]
    in_air[in_air < 0] = np.nan
    in_air[drawn[_leaders(drawn, ink.firsts)]] = np.nan

    duration = end - start
    mean_speed = np.where(duration > 0, length / duration, np.nan)
    paced, brief = pace(points, time, bounds, mean_speed)
    found = movement(paced, duration, length)._asdict()
    for name, value in (dict.fromkeys(_ADDED_UP, 0) | {"covered": 1}).items():
        found[name][brief & (duration >= 0)] = value
    found |= {"start_time": start, "duration": duration}
    found |= {"time_in_air": in_air, "length": length, "mean_speed": mean_speed}
    return found, spectra(paced)


def _leaders(drawn: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The places in `drawn` of the strokes that are the first of their drawings."""
    places = np.searchsorted(drawn, firsts)
    return places[:-1][places[1:] > places[:-1]]


def _of_drawings(strokes: _Numbers, ink: InkBatch) -> _Numbers:
    """A sum of times is unknown if any term is. Strokes with no samples do not count."""
    drawn = np.flatnonzero(strokes["samples"])
    strokes = {name: values[drawn] for name, values in strokes.items()}
    firsts, leaders = np.searchsorted(drawn, ink.firsts), _leaders(drawn, ink.firsts)
    found = {"time_on_paper": reduced(np.add, strokes["duration"], firsts, np.nan)}
    found |= {name: sums(strokes[name], firsts).astype(np.int64) for name in _COUNTS}
    found["length"], found["strokes"] = sums(strokes["length"], firsts), np.diff(firsts)

    strokes["time_in_air"][leaders] = 0
    found["start_time"] = np.full(len(ink.ids), np.nan)
    found["start_time"][found["strokes"] > 0] = strokes["start_time"][leaders]
    in_air = sums(strokes["time_in_air"], firsts)
    found["duration"] = found["time_on_paper"] + in_air
    found["time_in_air"] = np.where(found["duration"] >= 0, in_air, np.nan)
    found["mean_speed"] = found["length"] / found["time_on_paper"]

    # These are of what could be measured, and `covered` says how much of the drawing that is.
    seen = sums(strokes["covered"] * strokes["duration"], firsts)
    found["covered"] = np.where(found["time_on_paper"] == 0, 1, seen / found["time_on_paper"])
    hidden = np.where(found["covered"] > 0, 0, np.nan)
    found |= {name: sums(np.nan_to_num(strokes[name]), firsts) + hidden for name in _ADDED_UP}
    found["peak_speed"] = reduced(np.fmax, strokes["peak_speed"], firsts, np.nan) + hidden
    found["normalised_jerk"] = _means(strokes["normalised_jerk"], firsts) + hidden
    return found


def _means(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Of those that are known."""
    known = values == values
    return sums(np.where(known, values, 0), bounds) / sums(known, bounds)


def _of_samples(ink: InkBatch, bounds: np.ndarray) -> _Numbers:
    """What needs no order, for each run of samples."""
    found = {
        name: reduced(np.maximum, axis, bounds, np.nan) - reduced(np.minimum, axis, bounds, np.nan)
        for name, axis in zip(("width", "height"), ink.points.T, strict=True)
    }
    mean = spread = peak = np.full(len(bounds) - 1, np.nan)
    if (pressure := ink.pressure) is not None:
        mean, peak = _means(pressure, bounds), reduced(np.fmax, pressure, bounds, np.nan)
        spread = np.sqrt(_means((pressure - np.repeat(mean, np.diff(bounds))) ** 2, bounds))
    return found | {"mean_pressure": mean, "pressure_sd": spread, "peak_pressure": peak}
