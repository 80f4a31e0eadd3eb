"""CSV, TSV and the like: a sample a row. A table of many drawings is read a block at a time."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain

import numpy as np

from stream_seg.adapters.readers import rows, scanning
from stream_seg.adapters.readers.cells import MEASURED, Cells, largest_number
from stream_seg.adapters.readers.columns import Column
from stream_seg.adapters.readers.lifts import JUMP_STEPS, NEIGHBOURS
from stream_seg.adapters.readers.row_arrays import Rows
from stream_seg.adapters.readers.source import NULS, Source, decoded
from stream_seg.adapters.readers.table_layout import MAX_PREAMBLE, Layout, find_layout
from stream_seg.ink.samples import InkBatch

MAX_LINE = 2**20
BLOCK_BYTES = 2**20
_TOTAL = re.compile(rb'(?i)[\s,;|"]*(?:(?:grand )?totals?|sum|mean|average):?["\s,;|]')
_NEVER = 2**30


def read(source: Source) -> Iterator[InkBatch]:
    lines, text = opening(source)
    layout = find_layout(source, lines)
    like = source.drawing([], y_up=layout.y_up)
    return rows.batches(source, blocks(source, layout, text), like)


def opening(source: Source) -> tuple[list[str], Iterator[bytes]]:
    """A table's first lines, and all of its text in blocks with line feeds for line ends."""

    def text() -> Iterator[bytes]:
        while block := source.stream.read(BLOCK_BYTES):
            while block.endswith(b"\r") and len(block) < 2 * MAX_LINE:
                if not (more := source.stream.read(1)):
                    break
                block += more
            yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block

    rest, first = text(), b""
    while len(first) < MAX_LINE and (block := next(rest, None)):
        first += block
    first = first.removeprefix(BOM_UTF8)
    lines = first.split(b"\n", 2 * MAX_PREAMBLE)[: 2 * MAX_PREAMBLE]
    return decoded(b"\n".join(lines)).split("\n"), chain([first], rest)


def blocks(source: Source, layout: Layout, text: Iterator[bytes]) -> Iterator[Rows]:
    parser = _Parser(source, layout)
    pending = b""
    while pending.count(b"\n", 0, MAX_LINE) <= layout.skip and (block := next(text, None)):
        pending += block
    pending = b"".join(pending.split(b"\n", layout.skip)[layout.skip :])
    for block in text:
        found, pending = parser.parse(pending, final=False)
        if len(pending) > MAX_LINE:
            raise source.error(parser.line, f"is longer than the limit of {MAX_LINE:,} characters")
        pending += block
        yield found
    yield parser.parse(_without_total(pending), final=True)[0]


def _without_total(text: bytes) -> bytes:
    """A spreadsheet's last row may sum the others, and its sums are no position."""
    above, _, last = text.rstrip(b'\n\t ,;"').rpartition(b"\n")
    return (
        above + b"\n"
        if _TOTAL.match(last) and not _TOTAL.match(above.rpartition(b"\n")[2])
        else text
    )


class _Parser:
    def __init__(self, source: Source, layout: Layout) -> None:
        self.line = layout.skip + 1
        self._source, self._layout = source, layout
        columns = layout.columns
        self._slots = np.full(layout.width, -1)
        self._slots[[column.position for column in columns]] = range(len(columns))
        self._largest = np.array([*map(largest_number, columns)], float)
        self._axes = [slot for slot, column in enumerate(columns) if column.role in ("x", "y")]
        self._forms = np.full((len(columns), len(scanning.FORMS)), _NEVER)
        self._fewest = _NEVER  # cells in a row
        self._recent = np.empty((2, 0))  # positions
        self._after_blank = False

    def parse(self, text: bytes, final: bool) -> tuple[Rows, bytes]:
        """The whole rows in some text, and what is left of it."""
        unended = final and not text.endswith(b"\n")
        text += b"\n" * unended
        whole = np.frombuffer(text, np.uint8, text.rfind(b"\n") + 1)
        slots, most = len(self._largest), np.count_nonzero(whole == ord("\n"))
        numbers, codes = np.full((slots, most), np.nan), np.zeros((slots, most), np.int32)
        words, word_counts = np.zeros((slots, most + 1, 2), np.int32), np.zeros(slots, np.int64)
        forms, places = np.full_like(self._forms, _NEVER), np.empty((4, most), np.int32)
        count, taken, lines = scanning.split_cells(
            *(whole, final, ord(self._layout.separator), self._slots, self._largest),
            *(numbers, codes, words, word_counts, forms, places),
        )
        offsets, line, cell_counts, filled = places[:, :count]
        self._refuse_doubtful_marks(forms, text)
        losses = self._losses(text[:taken], offsets, filled)
        recent = np.c_[self._recent, numbers[self._axes, max(count - NEIGHBOURS - 2, 0) : count]]
        self._recent = recent[:, -NEIGHBOURS - 2 :]
        ended = slice(count - unended)
        self._fewest = cell_counts[ended].min(where=filled[ended] > 0, initial=self._fewest)
        if unended and filled[-1] > 0 and self._is_cut(cell_counts[-1]):
            losses.setdefault(count - 1, "the last row is cut short")

        kept: np.ndarray | slice = slice(count)
        after_blank = np.r_[self._after_blank, filled == 0]
        self._after_blank = after_blank[-1]
        if not (is_row := filled > 0).all():
            is_row[[*losses]] = True
            kept = np.flatnonzero(is_row)
            losses = {int(np.searchsorted(kept, row)): cause for row, cause in losses.items()}
        cells = {
            column: _cells(text, numbers[slot], codes[slot], words[slot, : word_counts[slot] + 1])
            for slot, column in enumerate(self._layout.columns)
        }
        found = Rows(
            {column: values.taken(kept) for column, values in cells.items()},
            line[kept].astype(np.uint32) + self.line,
            after_blank=after_blank[kept],
            losses=losses,
        )
        self.line += lines
        return found, text[taken:]

    def _losses(self, text: bytes, offsets: np.ndarray, filled: np.ndarray) -> dict[int, str]:
        width, losses = self._layout.width, {}
        hint = "quote a value that holds the separator, or name all with --columns"
        for row in np.flatnonzero(filled > width).tolist():
            losses[row] = f"has {filled[row]} values for {width} columns; {hint}"
        is_short = (filled > 0) & (filled < width) & (not self._layout.ragged)
        for row in np.flatnonzero(is_short).tolist():
            losses[row] = f"has {filled[row]} values for {width} columns"
        if b"\0" in text:
            ruined = np.logical_or.reduceat(np.frombuffer(text, np.uint8) == 0, offsets)
            losses |= dict.fromkeys(np.flatnonzero(ruined).tolist(), NULS)
        return losses

    def _is_cut(self, cells: int) -> bool:
        """Whether a last row with no line end lacks cells, or digits of its last coordinate."""
        recent, width = self._recent, self._layout.width
        if np.isnan(recent[:, -1]).all() or self._fewest == _NEVER:
            return False
        if cells < min(self._fewest, width):
            return True
        slot = self._slots[min(cells, width) - 1]
        if slot not in self._axes or recent.shape[1] < 3 or not (np.abs(recent) < 1e15).all():
            return False
        reach = JUMP_STEPS * float(np.abs(np.diff(recent[:, :-1])).max())
        before, last = np.abs(recent[self._axes.index(slot), -2:]).tolist()
        # With more digits after it, the value would lie beside the one before.
        ranges = ((last * 10**more, (last + 1) * 10**more) for more in range(1, 7))
        fits = any(low - reach <= before <= high + reach for low, high in ranges)
        return fits and last.is_integer() and 0 < last < before - reach and reach > 0

    def _refuse_doubtful_marks(self, forms: np.ndarray, text: bytes) -> None:
        """Refuse a value such as 1,002 whose mark no other value shows to be decimal, while some
        speak against that: a bare 987, or 2.5 with the other mark."""
        self._forms = np.minimum(self._forms, forms + self.line)
        columns = self._layout.columns
        others = [[slot] for slot, column in enumerate(columns) if column.role in MEASURED[2:]]
        for slots in self._axes, *others:
            first = self._forms[slots].min(0).tolist()
            for mark, other in (scanning.COMMA, scanning.POINT), (scanning.POINT, scanning.COMMA):
                groups = mark == scanning.COMMA or self._layout.separator == ";"
                against = [other, other + 1, *[scanning.THREE_DIGITS] * groups]
                if (
                    first[mark + 1] < _NEVER <= first[mark]
                    and min(first[f] for f in against) < _NEVER
                ):
                    column = columns[min(slots, key=lambda slot: self._forms[slot, mark + 1])]
                    raise self._doubt(first[mark + 1], column, text)

    def _doubt(self, line: int, column: Column, text: bytes) -> ValueError:
        value = column.name
        if line >= self.line:
            row = decoded(text.split(b"\n")[line - self.line])
            value = "".join(map(repr, self._layout.cells(row)[column.position :][:1])) or value
        cause = "could have a decimal mark or a thousands separator; save without the separators"
        return self._source.error(line, f"{value} {cause}")


def _cells(text: bytes, numbers: np.ndarray, codes: np.ndarray, spans: np.ndarray) -> Cells:
    if len(spans) == 1:
        return Cells(numbers)
    words = [decoded(text[start:end]).strip().replace('""', '"') for start, end in spans.tolist()]
    return Cells(numbers, codes, words)
