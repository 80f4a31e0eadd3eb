"""CSV, TSV and the like: a sample a row. A table of many drawings is read a block at a time.

NumPy reads a block in which every line is a whole row or empty. Any other block, with its comments,
doubtful numbers or damage, is split into cells here.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, compress, islice, repeat

import numpy as np

from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Cells, Rows
from stream_seg.adapters.readers.channels import number
from stream_seg.adapters.readers.columns import MEASURED, NAMED, Column
from stream_seg.adapters.readers.lifts import JUMP_STEPS, NEIGHBOURS
from stream_seg.adapters.readers.source import NULS, Source
from stream_seg.adapters.readers.table_layout import (
    CELL,
    MAX_PREAMBLE,
    ROW,
    Layout,
    find_layout,
    marked,
)
from stream_seg.ink.samples import InkBatch

MAX_LINE = 2**20
MAX_QUOTED = 2**16
BLOCK = 2**19
_OPENING = 2**18
_EXACT_DIGITS = 15
_SAMPLED_LINES = 3
_GAP = "+nan"  # an empty cell, as NumPy can read it and as nobody writes it
_TOO_MANY = "; quote a value that holds the separator, or name all with --columns"
_DOUBT = "could have a decimal mark or a thousands separator; save without the separators"
_TOTAL = re.compile(r'(?i)[\s,;|"]*(?:(?:grand )?totals?|sum|mean|average):?["\s,;|]')
# How a number is written, in a text of a cell a line. In 1,002 the mark could group thousands.
_GROUPS = r"[1-9]\d{{0,2}}\{0}\d{{3}} *$"
_DOUBTFUL, _DECIMAL = rf"(?m)^ *[-+]?{_GROUPS}", rf"(?m)^ *[-+]?+(?!{_GROUPS})\d*\{{0}}\d"
_THREE_DIGITS = r"^ *[-+]?\d{3} *$"


def read(source: Source) -> Iterator[InkBatch]:
    lines, text = opening(source)
    layout = find_layout(source, lines)
    return rows.batches(source, blocks(source, layout, text), source.drawing([], y_up=layout.y_up))


def opening(source: Source) -> tuple[list[str], Iterator[str]]:
    """A table's first lines, and all of its text in blocks of whole rows."""
    text = _text(source)
    first = [*islice(text, 1 + _OPENING // BLOCK)]
    return "".join(first).split("\n", 2 * MAX_PREAMBLE)[: 2 * MAX_PREAMBLE], chain(first, text)


def _text(source: Source) -> Iterator[str]:
    """The last block is never short, so the last row is judged beside those above it."""
    stream = io.TextIOWrapper(source.stream, "utf-8-sig", "backslashreplace")

    def take() -> str:
        block = stream.read(BLOCK) + stream.readline(MAX_LINE)
        if _has_open_quote(block):  # a quoted cell may run on over lines
            more = ""
            while more.count('"') % 2 == 0 and len(more) < MAX_QUOTED:
                if not (line := stream.readline(MAX_LINE)):
                    break
                more += line
            block += more
        if len(block) - block.rfind("\n") > MAX_LINE:
            raise source.error(None, f"has a line over the limit of {MAX_LINE:,} characters")
        return block

    try:
        block = take()
        while len(following := take()) >= BLOCK:
            yield block
            block = following
        yield block + following
    finally:
        with suppress(ValueError):  # the stream is its opener's to close, who may have done so
            stream.detach()


def _has_open_quote(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1  # looking is far quicker than counting


def blocks(source: Source, layout: Layout, text: Iterator[str]) -> Iterator[Rows]:
    parser = _Parser(source, layout)
    block = next(text)
    while block.count("\n", 0, MAX_LINE) <= layout.skip and (following := next(text, "")):
        block += following
    block = "".join(block.split("\n", layout.skip)[layout.skip :])
    for following in text:
        yield parser.parse(block)
        block = following
    block = _without_total(block)
    found = parser.parse(block)
    if len(found.line) and not block.endswith("\n") and _is_cut(block.split("\n"), layout):
        found.losses.setdefault(len(found.line) - 1, "the last row is cut short")
    yield found


def _without_total(text: str) -> str:
    """A spreadsheet's last row may sum the others, and its sums are no position."""
    above, _, last = text.rstrip('\n\t ,;"').rpartition("\n")
    is_total = _TOTAL.match(last) and not _TOTAL.match(above.rpartition("\n")[2])
    return above + "\n" if is_total else text


def _is_cut(lines: list[str], layout: Layout) -> bool:
    """Whether a last row with no line end lacks cells, or digits of its last coordinate."""
    axes = [column.position for column in layout.columns if column.role in ("x", "y")]
    tail = [layout.cells(line) for line in lines[-NEIGHBOURS - 2 :]]
    recent = np.array([[number("".join(row[at : at + 1])) for row in tail] for at in axes])
    count = min(len(tail[-1]), layout.width)
    if np.isnan(recent[:, -1]).all() or len(lines) == 1:
        return False
    above = (layout.cells(line) for line in lines[:-1] if not line.startswith("# "))
    if count < layout.width and not any(any(row) and len(row) <= count for row in above):
        return True
    if count - 1 not in axes or len(tail) < 3 or not (np.abs(recent) < 1e15).all():
        return False
    reach = JUMP_STEPS * float(np.abs(np.diff(recent[:, :-1])).max())
    before, last = np.abs(recent[axes.index(count - 1), -2:]).tolist()
    # With more digits after it, the value would lie beside the one before.
    ranges = ((last * 10**more, (last + 1) * 10**more) for more in range(1, 7))
    fits = any(low - reach <= before <= high + reach for low, high in ranges)
    return fits and last.is_integer() and 0 < last < before - reach and reach > 0


def _loaded(lines: list[str], kinds: list[str], separator: str) -> np.ndarray | None:
    """A row for every line, or else None."""
    if lines and all(lines) and lines[0].strip():
        with suppress(ValueError):
            delimiter = separator.strip(" ") or None
            table = np.loadtxt(lines, ",".join(kinds), None, delimiter, ndmin=1, quotechar='"')
            return table if len(table) == len(lines) else None
    return None


def _are_empty(lines: list[str], separator: str) -> np.ndarray:
    return ~np.fromiter(map(str.strip, lines, repeat(f"{separator} \t")), bool, len(lines))


def _with_gaps_filled(lines: list[str], separator: str) -> list[str]:
    if separator == " ":
        return lines
    text = "\n".join(["", *lines, ""])
    for gap in 2 * separator, 2 * separator, f"\n{separator}", f"{separator}\n":  # two may overlap
        text = text.replace(gap, _GAP.join(gap))
    return text[1:-1].split("\n")


class _Parser:
    def __init__(self, source: Source, layout: Layout) -> None:
        self._source, self._layout = source, layout
        self._line, self._after_blank = layout.skip + 1, False
        self._comment = re.compile(f"#(?: |{CELL}*$)" + f"|#{CELL}" * (layout.separator == " "))
        self._decimal_marks: set[tuple[Column, str]] = set()

    def parse(self, text: str) -> Rows:
        text = text.removesuffix("\n")
        return self._plain(text) or self._split(text)

    def _plain(self, text: str) -> Rows | None:
        """None unless NumPy would read the block as `_split` does."""
        separator = self._layout.separator
        text = text.replace("#N/A", _GAP) if "#" in text else text
        signs = ["\0", "\n#", f'{separator} "']
        is_odd = text.startswith("#") or any(sign[-1] in text and sign in text for sign in signs)
        if is_odd or _has_open_quote(text):
            return None
        has_commas = separator != "," and "," in text and "." not in text
        lines = (text.replace(",", ".") if has_commas else text).split("\n")
        mark = "," if has_commas else "." if separator == ";" and "." in text else ""
        kinds, empty = self._kinds(lines, mark), np.zeros(len(lines), bool)
        if (table := _loaded(lines, kinds, separator)) is None:
            empty = _are_empty(lines, separator)
            full = _with_gaps_filled([*compress(lines, (~empty).tolist())], separator)
            if (table := _loaded(full, kinds, separator)) is None:
                return None
        cells: dict[Column, Cells] = {c: table[f"f{c.position}"] for c in self._layout.columns}
        for column in (column for column in cells if kinds[column.position] == "O"):
            words = "".join(cells[column])  # which must not have been changed above
            if (mark and "." in words) or (_GAP in words and column.role not in MEASURED):
                return None
        numbers = np.arange(len(lines), dtype=np.uint32) + self._line
        return self._rows(cells, numbers, empty, np.flatnonzero(~empty))

    def _kinds(self, lines: list[str], mark: str) -> list[str]:
        """Each column's type, by a few lines. Where a `mark` could group thousands, a column is
        taken for numbers only once it has shown that to be decimal."""
        layout, stride = self._layout, len(lines) // _SAMPLED_LINES + 1
        sample = [layout.cells(line) for line in lines[::stride]]
        kinds = ["U1"] * layout.width
        for column in layout.columns:
            cells = [cell for row in sample for cell in row[column.position :][:1] if cell]
            if column.role not in MEASURED:
                exact = (len(cell) <= _EXACT_DIGITS and np.isfinite(number(cell)) for cell in cells)
                is_number = column.role not in NAMED and bool(cells) and all(exact)
            elif mark:
                if re.search(_DECIMAL.format("."), "\n".join(cells)):
                    self._decimal_marks.add((column, mark))
                is_number = (column, mark) in self._decimal_marks
            else:
                is_number = ":" not in "".join(cells)
            kinds[column.position] = "f8" if is_number else "O"
        return kinds

    def _rows(
        self, cells: dict[Column, Cells], numbers: np.ndarray, empty: np.ndarray, kept: np.ndarray
    ) -> Rows:
        """Given the number of each of the block's lines, which are empty, and which are rows."""
        blank, self._after_blank = np.append(self._after_blank, empty)[kept], empty[-1]
        self._line = int(numbers[-1]) + 1
        return Rows(cells, numbers[kept], blank=blank)

    def _split(self, text: str) -> Rows:
        width, text = self._layout.width, marked(text, self._layout.separator, self._layout.width)
        lines, losses = text.split(ROW), {}
        numbers = np.arange(len(lines), dtype=np.uint32) + self._line
        if "\n" in text:
            numbers[1:] += np.cumsum([line.count("\n") for line in lines[:-1]], dtype=np.uint32)
        if "\0" in text:
            losses = {at: NULS for at, line in enumerate(lines) if "\0" in line}
        counts = np.fromiter(map(str.count, lines, repeat(CELL)), int, len(lines)) + 1
        empty = _are_empty(lines, CELL)
        is_row = ~empty
        if f"{ROW}#" in ROW + text:
            is_row &= [line[:1] != "#" or not self._comment.match(line) for line in lines]
        is_row[[*losses]] = True
        odd = is_row & (counts != width)
        ragged = [lines[at].rstrip(f"{CELL} \t").split(CELL) for at in np.flatnonzero(odd).tolist()]
        for at, row in zip(np.flatnonzero(odd).tolist(), ragged, strict=True):
            if len(row) > width or (len(row) < width and not self._layout.ragged):
                cause = f"has {len(row)} values for {width} columns"
                losses.setdefault(at, cause + _TOO_MANY * (len(row) > width))
        whole = [*compress(lines, (is_row & ~odd).tolist())]
        values, kept = CELL.join(whole).split(CELL) if whole else [], np.flatnonzero(is_row)
        cells = {column: values[column.position :: width] for column in self._layout.columns}
        for column in cells if ragged else ():
            merged = np.empty(len(kept), object)
            merged[~odd[kept]] = cells[column]
            merged[odd[kept]] = ["".join(row[column.position :][:1]) for row in ragged]
            cells[column] = merged.tolist()
        self._settle_marks(cells, numbers[kept])
        found = self._rows({**cells}, numbers, empty, kept)
        found.losses = {int(kept.searchsorted(at)): cause for at, cause in losses.items()}
        self._line += lines[-1].count("\n")
        return found

    def _settle_marks(self, cells: dict[Column, list[str]], lines: np.ndarray) -> None:
        """Make decimal commas points. Refuse a value such as 1,002 whose mark no other value shows
        to be decimal, while some speak against that: a bare 987, or 2.5 with the other mark."""
        texts = {column: "\n".join(cells[column]) for column in cells if column.role in MEASURED}
        axes = "\n".join(text for column, text in texts.items() if column.role in ("x", "y"))
        for column, text in texts.items():
            peers = axes if column.role in ("x", "y") else text
            for mark, other in ",.", ".,":
                if mark not in text or (column, mark) in self._decimal_marks:
                    continue
                if re.search(_DECIMAL.format(mark), peers):
                    self._decimal_marks.add((column, mark))
                    continue
                groups = mark == "," or self._layout.separator == ";"
                against = rf"(?m)\{other}\d" + f"|{_THREE_DIGITS}" * groups
                if (doubt := re.search(_DOUBTFUL.format(mark), text)) and re.search(against, peers):
                    row = min(text.count("\n", 0, doubt.start()), len(lines) - 1)
                    raise self._source.error(int(lines[row]), f"{doubt[0].strip()!r} {_DOUBT}")
            if "," in text and "." not in text and text.count("\n") < len(lines):
                cells[column] = text.replace(",", ".").split("\n")
