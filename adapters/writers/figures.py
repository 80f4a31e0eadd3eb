"""Figures and their relations as events, a table or a picture."""

import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from orjson import OPT_APPEND_NEWLINE, dumps

from stream_seg.adapters.writers import PICTURES, WriteOptions, choose_format, csv, writer_for
from stream_seg.adapters.writers.files import refuse_to_replace, whole_file
from stream_seg.figures.found import Figures
from stream_seg.ink.events import Event
from stream_seg.ink.table import Coded

FORMATS = ("jsonl", "csv", *PICTURES)
_PLAIN = WriteOptions()


def _places(*names: str) -> list[str]:
    return [f"{name}_{axis}" for name in names for axis in "xy"]


# The table's columns: those of words and counts, then the measures that each field fills.
_WORDS = (
    *("drawing", "label", "source", "unit", "y_up", "event"),
    *("index", "strokes", "shape", "nearly", "relation", "first", "second"),
)
_MEASURES = {
    **{name: _places(name) for name in ("start", "end", "center")},
    **{name: [name] for name in ("radius", "sweep")},
    "axes": ["semi_major", "semi_minor"],
    "four": _places(*(f"corner{n}" for n in range(1, 5))),
    "squared": _places(*(f"squared{n}" for n in range(1, 5))),
    "at": _places("at"),
    **{name: [name] for name in ("angle", "gap", "overshoot")},
}
_ACCOUNTS = "rms_error", "samples", "corners", "writing", "unexplained"
COLUMNS = (*_WORDS, *(name for names in _MEASURES.values() for name in names), *_ACCOUNTS)


def figures_format(path: str | os.PathLike[str] | None, format: str | None) -> str:
    """The format asked for, else the one that the path's extension names, else JSON lines."""
    try:
        if (format := choose_format(path, format, _PLAIN)) in FORMATS:
            return format
    except ValueError:
        pass  # it names formats that hold no figures
    raise ValueError(f"{path}: choose an extension or a format from {', '.join(FORMATS)}")


def render(drawings: Iterable[Figures], format: str) -> Iterator[Any]:
    """Each result can be pickled."""
    if format == "jsonl":
        events = (event for figures in drawings for event in figures.events())
        yield b"".join([dumps(event, option=OPT_APPEND_NEWLINE) for event in events])
    elif format == "csv":
        if rows := [row for figures in drawings for row in _rows(figures)]:
            yield _table(rows)
    else:
        for figures in drawings:
            yield from writer_for(format).render(figures.picture().batch, _PLAIN)


def write(rendered: Iterable[Any], file: IO[bytes], format: str) -> None:
    if format in PICTURES:
        writer_for(format).write(rendered, file, _PLAIN)
    else:
        file.write(csv.header(COLUMNS) if format == "csv" else b"")
        file.writelines(rendered)


def save(figures: Figures, path: str | os.PathLike[str], format: str | None) -> None:
    format = figures_format(path, format)
    refuse_to_replace(path, [figures.drawing.source])
    with whole_file(path) as file:
        write(render([figures], format), file, format)


def _rows(figures: Figures) -> Iterator[Event]:
    """A drawing with no figure has a row of its own, which says what became of its ink."""
    heading, *events = figures.events()
    for event in events or [heading]:
        if "between" in event:
            event["first"], event["second"] = event["between"]
        elif "strokes" in event:
            event["strokes"] = " ".join(map(str, event["strokes"]))
            event["samples"] = " ".join("{}[{}-{}]".format(*run) for run in event["samples"])
        if corners := event.get("corners"):
            event["corners"] = " ".join(f"({x} {y})" for x, y in corners)
            if len(corners) <= 4:
                event["four"] = [*corners, [np.nan] * 2][:4]
        yield heading | event


def _table(rows: list[Event]) -> bytes:
    columns: list[Any] = [_coded(rows, name) for name in _WORDS]
    for field, names in _MEASURES.items():
        cells = np.full((len(rows), len(names)), np.nan)
        if given := [at for at, row in enumerate(rows) if field in row]:
            cells[given] = np.reshape([rows[at][field] for at in given], (len(given), -1))
        columns += [*cells.T]
    return csv.lines([*columns, *(_coded(rows, name) for name in _ACCOUNTS)])


def _coded(rows: list[Event], name: str) -> Coded:
    codes: dict[Any, int] = {}
    cells = np.array([codes.setdefault(row.get(name), len(codes)) for row in rows])
    return Coded(values=[*codes], codes=cells)
