"""Ink and segments as pandas data frames. pandas is imported only by those who ask for one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stream_seg.adapters.extras import needs
from stream_seg.adapters.segment_table import COLUMNS, columns
from stream_seg.ink.chains import KIND_NAMES
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.results import SegmentedDrawing, in_batches
from stream_seg.ink.runs import run_of_each
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.table import Coded

with needs(package="pandas"):
    import pandas as pd


def to_frame(
    results: np.ndarray | Drawing | SegmentedDrawing | Iterable[Drawing | SegmentedDrawing],
) -> pd.DataFrame:
    """A data frame with a row for each segment, or for each sample of ink not yet segmented.

    Segmented drawings give the columns of the CSV output, and the array of `segment_many` its own.
    """
    if isinstance(results, np.ndarray):
        return _of_rows(results)
    given: list[Any] = [results] if isinstance(results, Drawing | SegmentedDrawing) else [*results]
    if not given:
        return pd.DataFrame(columns=COLUMNS)
    if all(isinstance(one, SegmentedDrawing) for one in given):
        frames = [*map(_of_segments, in_batches(given))]
    elif all(isinstance(one, Drawing) for one in given):
        frames = [_of_samples(InkBatch.of(*given))]
    else:
        raise ValueError("give drawings, segmented drawings, or the array of segment_many")
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def _of_rows(rows: np.ndarray) -> pd.DataFrame:
    if "kind" not in (names := rows.dtype.names or ()):
        raise ValueError("this array is not one of segment_many")
    table = {}
    for name in names or ():
        if rows[name].ndim == 1:
            table[name] = rows[name]
        elif name in ("time", "pressure"):
            table[f"start_{name}"], table[f"end_{name}"] = rows[name].T
        else:
            table[f"{name}_x"], table[f"{name}_y"] = rows[name].T
    return pd.DataFrame(table | {"kind": np.array(KIND_NAMES)[rows["kind"]]})


def _of_segments(batch: SegmentedBatch) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Series(column.values).array[column.codes]
            if isinstance(column, Coded)
            else column
            for name, column in columns(batch).items()
        }
    )


def _of_samples(ink: InkBatch) -> pd.DataFrame:
    stroke = run_of_each(ink.bounds)
    table = {
        "drawing": pd.Series(ink.ids).array[ink.owners[stroke]],
        "stroke": ink.stroke_numbers[stroke],
        "x": ink.points[:, 0],
        "y": ink.points[:, 1],
        "time": ink.time,
        "pressure": ink.pressure,
        "width": ink.width,
    }
    return pd.DataFrame({name: values for name, values in table.items() if values is not None})
