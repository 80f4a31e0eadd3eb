"""A table for handwriting research: a row a segment, with its geometry and kinematics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.ink.chains import KIND_NAMES
from stream_seg.ink.distances import lengths_and_turnings
from stream_seg.ink.drawing import legible
from stream_seg.ink.rows import ARC_ROW, CONIC_ROW, NO_SAMPLE
from stream_seg.ink.segment_kinds import CONIC_TYPES, conic_types
from stream_seg.ink.segmented import SegmentedBatch

SETTINGS = [name for name in Settings.model_fields if name != "tolerance"]
COLUMNS = [
    *("drawing", "label", "source", "unit", "tolerance", "y_up"),
    *("stroke", "index", "kind", "first", "last", "start_x", "start_y", "end_x", "end_y"),
    *("center_x", "center_y", "radius", "sweep", "shoulder_x", "shoulder_y", "weight"),
    *("conic_type", "length", "curvature", "max_error", "rms_error"),
    *("start_time", "duration", "mean_speed", "mean_pressure", "smooth", "release", *SETTINGS),
]


class Coded(NamedTuple):
    """A column of few values: row i holds `values[codes[i]]`."""

    values: Sequence[Any]
    codes: np.ndarray


Column = np.ndarray | Coded | str | float | bool | None
"""Numbers with NaN for what is unknown, coded values, or one value for every row."""


def columns(batch: SegmentedBatch) -> dict[str, Column]:
    rows, heading = batch.chains.rows, batch.heading(0)
    stroke, kind = rows["stroke"].copy(), rows["kind"].copy()
    drawing, conic = batch.owners[stroke], kind == CONIC_ROW
    table: dict[str, Column] = {
        "drawing": Coded([*map(legible, batch.ids)], drawing),
        "label": Coded([label and legible(label) for label in batch.ink.labels], drawing),
        "tolerance": Coded(batch.tolerances.tolist(), drawing),
        "stroke": batch.stroke_numbers[stroke],
        "kind": Coded(KIND_NAMES, kind),
        "conic_type": Coded([*CONIC_TYPES, None], np.where(conic, conic_types(rows["weight"]), -1)),
        "smooth": Coded([False, True], rows["smooth"].astype(np.int64)),
    }
    table |= {name: getattr(heading, name) for name in ("source", "unit", "y_up", "release")}
    if batch.ink.sources:
        table["source"] = Coded([*map(legible, batch.ink.sources)], drawing)
    table |= {name: _as_given((batch.settings or {}).get(name)) for name in SETTINGS}
    table |= {name: rows[name] for name in ("index", "radius", "sweep", "weight")}
    numbered = rows["first"] != NO_SAMPLE
    for name in ("first", "last"):
        table[name] = rows[name] if numbered.all() else np.where(numbered, rows[name], np.nan)
    for at, axis in enumerate("xy"):
        table |= {f"{name}_{axis}": rows[name][:, at] for name in ("start", "end")}
        table[f"center_{axis}"] = np.where(kind == ARC_ROW, rows["control"][:, at], np.nan)
        table[f"shoulder_{axis}"] = np.where(conic, rows["control"][:, at], np.nan)
    table |= _measures(batch)
    return {name: table[name] for name in COLUMNS}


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
