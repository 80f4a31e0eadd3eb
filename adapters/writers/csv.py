"""The table of segments, as spreadsheets read it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from stream_seg.adapters.segment_table import COLUMNS, columns
from stream_seg.adapters.writers import WriteOptions
from stream_seg.adapters.writers.weave import Part, Texts, weave
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.table import Coded, Column

# A name that has the guarding apostrophe already gets another, so that the two still differ.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEEDS_QUOTES = re.compile('[,"\r\n]')


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[bytes]:
    if len(batch.chains.rows):
        yield lines(columns(batch).values())


def lines(table: Iterable[Column]) -> bytes:
    """The rows of these columns, of which at least one is not a single value."""
    parts: list[Part] = [part for column in table for part in (_cells(column), b",")]
    return bytes(weave([*parts[:-1], b"\r\n"]).data)


def _cells(column: Column) -> Part:
    if isinstance(column, Coded):
        return Texts.of([*map(_cell, column.values)]).take(column.codes)
    if not isinstance(column, np.ndarray):
        return _cell(column)
    if (known := np.isfinite(column)).all():
        return Texts.of_numbers(column)
    rows = np.flatnonzero(known)
    return Texts.of_numbers(column[rows]).spread(rows, len(column))


def _cell(value: Any) -> bytes:
    if not isinstance(value, str):
        return b"" if value is None else repr(value).encode()
    text = f"'{value}" if _FORMULA.match(value) else value  # so a spreadsheet does not run it
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


def header(names: Iterable[str]) -> bytes:
    # Without the byte-order mark Excel reads UTF-8 labels in the local code page.
    return codecs.BOM_UTF8 + ",".join(names).encode() + b"\r\n"


def write(rendered: Iterable[bytes], file: IO[bytes], options: WriteOptions) -> None:
    file.write(header(COLUMNS))
    file.writelines(rendered)
