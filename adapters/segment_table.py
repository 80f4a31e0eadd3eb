"""A table for handwriting research: a row a segment, with its geometry and kinematics."""

from typing import Any

import numpy as np

from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.ink.distances import lengths_and_turnings
from stream_seg.ink.rows import NO_SAMPLE
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.table import Coded, Column, geometry_fields, name_columns

SETTINGS = [name for name in Settings.model_fields if name != "tolerance"]
COLUMNS = [
    *("drawing", "label", "source", "unit", "tolerance", "y_up"),
    *("stroke", "index", "kind", "first", "last", "start_x", "start_y", "end_x", "end_y"),
    *("center_x", "center_y", "radius", "sweep", "shoulder_x", "shoulder_y", "weight"),
    *("conic_type", "length", "curvature", "max_error", "rms_error"),
    *("start_time", "duration", "mean_speed", "mean_pressure", "smooth", "release", *SETTINGS),
]


def columns(batch: SegmentedBatch) -> dict[str, Column]:
    rows, heading = batch.chains.rows, batch.heading(0)
    stroke = rows["stroke"].copy()
    drawing = batch.owners[stroke]
    table = name_columns(batch.ink, drawing) | {
        "tolerance": Coded(batch.tolerances.tolist(), drawing),
        "stroke": batch.stroke_numbers[stroke],
        "smooth": Coded([False, True], rows["smooth"].astype(np.int64)),
    }
    table |= {"y_up": heading.y_up, "release": heading.release}
    table |= {name: _as_given((batch.settings or {}).get(name)) for name in SETTINGS}
    for name, values, where in geometry_fields(rows):
        if isinstance(values, Coded):
            table[name] = Coded([*values.values, None], _spread(values.codes, where, len(rows), -1))
        elif (values := _spread(values, where, len(rows), np.nan)).ndim == 1:
            table[name] = values
        else:
            table[f"{name}_x"], table[f"{name}_y"] = values.T
    if not (numbered := rows["first"] != NO_SAMPLE).all():
        table |= {name: np.where(numbered, rows[name], np.nan) for name in ("first", "last")}
    table |= _measures(batch)
    return {name: table[name] for name in COLUMNS}


def _spread(values: np.ndarray, where: np.ndarray | None, count: int, absent: float) -> np.ndarray:
    if where is None:
        return values
    column = np.full((count, *values.shape[1:]), absent)
    column[where] = values
    return column


def _as_given(setting: Any) -> Any:
    """As the command line takes it."""
    return ",".join(setting) or "none" if isinstance(setting, tuple | list) else setting


def _measures(batch: SegmentedBatch) -> dict[str, Column]:
    length, turning = lengths_and_turnings(batch.chains.rows).T
    time = _reading(batch, "time")
    began, ended = (batch.chains.rows["time"] if time is None else time[_samples(batch)]).T
    duration = ended - began
    return {
        "length": length,
        "curvature": _ratio(turning, length),
        "max_error": batch.errors[:, 0],
        "rms_error": batch.errors[:, 1],
        "start_time": began,
        "duration": duration,
        "mean_speed": _ratio(length, duration),
        "mean_pressure": _mean_pressures(batch),
    }


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)


def _reading(batch: SegmentedBatch, name: str) -> np.ndarray | None:
    """The samples' values, unless the user chose not to keep them."""
    kept = (batch.settings or {}).get("keep", TRACKS)
    return getattr(batch.ink, name) if batch.sampled and name in kept else None


def _samples(batch: SegmentedBatch) -> np.ndarray:
    """Each segment's first and last, among all those of the batch."""
    rows = batch.chains.rows
    return batch.ink.bounds[rows["stroke"], None] + np.column_stack([rows["first"], rows["last"]])


def _mean_pressures(batch: SegmentedBatch) -> np.ndarray:
    """For each segment, over those of its samples that have one."""
    pressure, count = _reading(batch, "pressure"), len(batch.chains.rows)
    if pressure is None or not count:
        return np.full(count, np.nan)
    edges = np.add(_samples(batch), (0, 1)).ravel()
    pressure = np.append(pressure, 0)
    known = np.isfinite(pressure)
    sums = np.add.reduceat(np.where(known, pressure, 0), edges)[::2]
    return _ratio(sums, np.add.reduceat(known, edges, dtype=np.int64)[::2])
