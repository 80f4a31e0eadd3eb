"""How a table is laid out: its separator, its columns, and where its rows begin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stream_seg.adapters.readers.columns import (
    Column,
    as_given,
    choose,
    column_named,
    unit_named,
    y_runs_up,
)
from stream_seg.adapters.readers.source import Source

# A title and export details may stand above the header, but not pages of them.
MAX_PREAMBLE = 200
MAX_COLUMNS = 1000
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"[-+]?(?:\d++[.,]?\d*+|[.,]\d++)(?:e[-+]?\d++)?|nan", re.IGNORECASE)
# These stand for separators and line ends once quotes, which may hold both, are gone.
CELL, ROW, _QUOTED = "\x01\x02\x03"
_OMNIGLOT = re.compile(r"START\s*\n[-.\d]+,[-.\d]+,[.\d]+\s*$")


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    """A space stands for any run of white space."""
    width: int
    columns: list[Column]
    skip: int
    """The lines above the first row of samples."""
    y_up: bool = False
    ragged: bool = True
    """Whether a row may leave off its last cells."""

    def cells(self, line: str) -> list[str]:
        return cells(line, self.separator)


def cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in marked(line, separator).split(CELL)]


def marked(text: str, separator: str, width: int = MAX_COLUMNS) -> str:
    """The text without its quotes, and with marks for the separators and line ends outside them.

    A quote that is not closed at a cell's end, or that would swallow whole rows of this width, is
    a ditto or an inch mark, and stays.
    """
    parts = [text.replace(_QUOTED, "?")]
    if '"' in text:
        ends, pad = (r" \t\n", "") if separator == " " else (re.escape(separator) + r"\n", " *+")
        parts = re.split(
            rf'(?<![^{ends}]){pad}"([^"]*+(?:""[^"]*+)*+)"{pad}(?![^{ends}])', parts[0]
        )
    inside = [cell.replace('""', '"') for cell in parts[1::2]]
    for at, cell in enumerate(inside):
        if "\n" in cell and cell.count("\n") * (width - 1) <= cell.count(separator):
            parts[2 * at], inside[at] = f'{parts[2 * at]}"{cell}"', ""
    outside = _QUOTED.join(parts[::2])
    if separator == " ":
        outside = "\n".join([" ".join(line.split()) for line in outside.split("\n")])
    outside = outside.replace(separator, CELL).replace("\n", ROW)
    parts[::2], parts[1::2] = outside.split(_QUOTED), inside
    return "".join(parts)


def find_layout(source: Source, lines: list[str]) -> Layout:
    if source.options.columns is not None:
        return _as_given(source, lines, source.options.columns.split(","))
    if _OMNIGLOT.match("\n".join(lines[:2])):
        return Layout(",", 3, choose(["x", "y", "time_ms"]), 0, y_up=True)
    if header := named_header(lines):
        at, separator, names = header
        return _named(source, lines, at, separator, names)
    first = _first_row(lines)
    if first is None:
        line = next(at for at, line in enumerate(lines, 1) if line.strip() or at == len(lines))
        start = lines[line - 1].strip()[:40]
        raise source.error(line, f"{start!r} begins no known format, nor a table with x and y")
    at, separator, row = first
    titled = at > 0 and len(_trimmed(cells(lines[at - 1], separator))) == len(row)
    if len(row) == 2 and not titled:
        return Layout(separator, 2, choose(["x", "y"]), at)
    why = "no columns are named x and y" if titled else f"{len(row)} columns have no names"
    raise source.error(
        at + 1 - titled,
        f"{why}, so they could be in any order; name them, as in --columns "
        f"{_guess(lines[at:], separator, len(row))} (also: pressure, down, stroke, drawing)",
    )


def looks_like_samples(lines: list[str]) -> bool:
    """Prose may name x and y too, but has no row of numbers under them."""
    if header := named_header(lines):
        below = [line for line in lines[header[0] + 1 :] if line.strip()][:2]
        return not below or any(share_of_numbers(cells(line, header[1])) for line in below)
    at, separator, row = _first_row(lines) or (0, ",", [])
    below = [line for line in lines[at:] if line.strip()][:20]
    numeric = [share_of_numbers(cells(line, separator)) == 1 for line in below]
    return share_of_numbers(row) == 1 and sum(numeric) > len(below) / 2


def named_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The last line to name x and y before a row that has them, for a title may do so too."""
    header: tuple[int, str, list[str]] | None = None
    axes: list[int] = []
    for at, line in enumerate(lines[:MAX_PREAMBLE]):
        row = cells(line, header[1]) if header else []
        if axes and all(axis < len(row) and _NUMBER.fullmatch(row[axis]) for axis in axes):
            break
        for separator, names in splittings(line.lstrip("#% ")):
            if separator == " ":
                names = re.findall(r"\S+(?: [(\[]\S*)?", " ".join(line.lstrip("#% ").split()))
            columns = filter(None, map(column_named, range(len(names)), names))
            roles = {column.role: column.position for column in columns}
            if "x" in roles and "y" in roles:
                header, axes = (at, separator, names), [roles["x"], roles["y"]]
                break
    return header


def splittings(line: str) -> Iterator[tuple[str, list[str]]]:
    for separator in _SEPARATORS:
        if separator in line and 1 < len(row := cells(line, separator)) <= MAX_COLUMNS:
            yield separator, row


def _named(source: Source, lines: list[str], at: int, separator: str, names: list[str]) -> Layout:
    try:
        columns = choose(names)
    except ValueError as error:
        shape = ",".join(["x", "y", *["-"] * (len(names) - 2)])
        raise source.error(at + 1, f"{error}; say which, in the form --columns {shape}") from None
    below = cells(lines[at + 1], separator) if at + 1 < len(lines) else []
    units = dict(enumerate(map(unit_named, below)))
    has_units = any(units.values()) or any(cell.startswith(("-", "(", "[")) for cell in below)
    if has_units and not any(map(_NUMBER.fullmatch, below)):
        columns = [c._replace(unit=c.unit or units.get(c.position)) for c in columns]
        at += 1
    return Layout(separator, len(names), columns, at + 1, y_runs_up(names))


def _as_given(source: Source, lines: list[str], names: list[str]) -> Layout:
    with source.blamed():
        columns = as_given(names)
    axes = [column.position for column in columns if column.role in ("x", "y")]
    if (first := _first_row(lines, axes) or _first_row(lines)) is None:
        raise source.error(None, "no row has numbers where --columns puts x and y")
    at, separator, row = first
    # A row may leave off its empty cells, so the widest counts.
    widest = max(len(cells(line, separator)) for line in lines[max(at - 1, 0) :])
    if not len(row) <= len(names) <= widest:
        width = len(row) if len(row) > len(names) else widest
        raise source.error(at + 1, f"has {width} columns, but --columns names {len(names)}")
    return Layout(separator, len(names), columns, at, y_runs_up(names))


def _first_row(
    lines: list[str], axes: list[int] | None = None
) -> tuple[int, str, list[str]] | None:
    """The first line of samples, and the separator that makes the most of it numbers."""
    for at, line in enumerate(lines[:MAX_PREAMBLE]):
        ways = [(separator, _trimmed(row)) for separator, row in splittings(line)]
        if not ways or line.lstrip().startswith("#"):
            continue
        separator, row = max(ways, key=lambda way: share_of_numbers(way[1]))
        if axes is None:
            found = len(row) > 1 and share_of_numbers(row) > 0.5
        else:
            # One bad value in the first row must be reported, not taken for a title.
            numbers = [bool(_NUMBER.fullmatch(row[axis])) for axis in axes if axis < len(row)]
            found = numbers == [True, True] or (len(numbers) == 2 and share_of_numbers(row) > 0.5)
        if found:
            return at, separator, row
    return None


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)]


def share_of_numbers(row: list[str]) -> float:
    filled = [cell for cell in row if cell]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) / max(len(filled), 1)


def _guess(lines: list[str], separator: str, width: int) -> str:
    """A likely --columns, for the user to check."""
    rows = [row for line in lines if len(row := cells(line, separator)) >= width]
    names: list[str] = []
    for column in list(zip(*rows, strict=False))[:width]:
        values = np.array([c.replace(",", ".") for c in column if _NUMBER.fullmatch(c)], float)
        steps = np.diff(values)
        changes = np.count_nonzero(steps) / max(len(steps), 1)
        spare = names.count("time") + names.count("stroke") + names.count("-") < width - 2
        if spare and len(steps) and np.mean(steps > 0) > 0.95:
            name = "time"
        elif spare and 0 < changes < 0.1 and (steps >= 0).all():
            name = "stroke"
        else:
            name = "-" if spare and not len(values) else "y" if "x" in names else "x"
        names.append("-" if name in names else name)
    return ",".join(names)
