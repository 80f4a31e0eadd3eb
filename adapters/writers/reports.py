"""Figures, or comparisons with a model, as events, a table or a picture."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
from orjson import OPT_APPEND_NEWLINE, dumps

from stream_seg.adapters.writers import PICTURES, WriteOptions, choose_format, csv, writer_for
from stream_seg.adapters.writers.files import refuse_to_replace, whole_file
from stream_seg.figures.report import Report
from stream_seg.ink.events import Event
from stream_seg.ink.table import Coded

FORMATS = ("jsonl", "csv", *PICTURES)
_PLAIN = WriteOptions()


def report_format(path: str | os.PathLike[str] | None, format: str | None) -> str:
    """The format asked for, else the one that the path's extension names, else JSON lines."""
    try:
        if (format := choose_format(path, format, _PLAIN)) in FORMATS:
            return format
    except ValueError:
        pass  # it names formats that hold no reports
    raise ValueError(f"{path}: choose an extension or a format from {', '.join(FORMATS)}")


def render(reports: Sequence[Report], format: str) -> Iterator[Any]:
    """Each result can be pickled."""
    if format == "jsonl":
        events = (event for report in reports for event in report.events())
        yield b"".join([dumps(event, option=OPT_APPEND_NEWLINE) for event in events])
    elif format == "csv":
        if rows := [row for report in reports for row in report.rows()]:
            yield csv.lines([_column(rows, name) for name in reports[0].columns])
    else:
        for report in reports:
            yield from writer_for(format).render(report.picture().batch, _PLAIN)


def write(rendered: Iterable[Any], file: IO[bytes], format: str, columns: Sequence[str]) -> None:
    if format in PICTURES:
        writer_for(format).write(rendered, file, _PLAIN)
    else:
        file.write(csv.header(columns) if format == "csv" else b"")
        file.writelines(rendered)


def save_report(report: Report, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write figures or a comparison as events, a table or a picture, by the path's extension."""
    format = report_format(path, format)
    refuse_to_replace(path, report.sources)
    with whole_file(path) as file:
        write(render([report], format), file, format, report.columns)


def _column(rows: list[Event], name: str) -> Coded:
    codes: dict[Any, int] = {}
    cells = np.array([codes.setdefault(row.get(name), len(codes)) for row in rows])
    return Coded(values=[*codes], codes=cells)
