"""G-code for pen plotters: lines and arcs in millimetres, upright, a sheet for each drawing."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np

import stream_seg
from stream_seg.adapters.writers import WriteOptions
from stream_seg.adapters.writers.moves import ANTICLOCKWISE, CLOCKWISE, LINE, moves_of
from stream_seg.adapters.writers.pictures.boxes import stroke_boxes
from stream_seg.adapters.writers.sheet import OUTPUT_SHARE
from stream_seg.engine.settings import Settings
from stream_seg.ink.drawing import Drawing, Style
from stream_seg.ink.runs import bounds_of
from stream_seg.ink.segmented import SegmentedBatch

FEED = 1500.0  # millimetres a minute
PEN_UP, PEN_DOWN, PAUSE, HOME = "G0 Z5", "G1 Z0", "M0", "G0 X0 Y0"
BLACK = "#000000"
DEFAULT_SETTINGS = {"models": ("line", "arc"), "keep": ()}

# Half of the output's share goes to the shape. Rounding an arc's start and centre to a step moves
# it by up to 2.2 steps.
SHAPE_SHARE, STEP_SHARE = OUTPUT_SHARE / 2, OUTPUT_SHARE / 5
# GRBL refuses an arc whose ends differ by 0.005 mm in radius, and a line of 80 characters.
LEAST_DECIMALS = 3
FINEST_TOLERANCE, LONGEST_SIDE = 1e-4, 1e5  # millimetres
LONGEST_COMMENT = 72
# GRBL obeys "!", "?", "~" and bytes above 127 even in a comment, so only plain text is kept.
_UNSAFE = re.compile(r"[^A-Za-z0-9 _.,:/+=#-]")


def settings_for(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those to segment with, given those that the user chose."""
    settings = {**DEFAULT_SETTINGS, **settings}
    chosen = Settings(tolerance=1, **settings)
    if "conic" in chosen.models:
        raise ValueError("G-code has no conics: leave conic out of --models")
    if chosen.keep:
        raise ValueError("G-code has no time, pressure or width: leave out --keep")
    return settings


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[str | ValueError]:
    """The text of each drawing that has ink; or a fault that `write` ends the whole file with."""
    if options.size is None and batch.shared.unit is None and len(batch.chains.rows):
        cause = "the ink has no unit: give the plot's longer side with --size MM"
        yield ValueError(f"{batch.shared.source or batch.ids[0]}: {cause}")
        return
    rows, ink = batch.chains.rows, batch.ink
    moves = moves_of(rows, batch.tolerances[batch.owners[rows["stroke"]]], SHAPE_SHARE)
    firsts = moves["row"].searchsorted(batch.chains.bounds[ink.firsts]).tolist()
    strokes = rows["stroke"][moves["row"]]
    opens = np.diff(strokes, prepend=-1) != 0
    starts = np.where(opens, (rows["start"] @ [1, 1j])[moves["row"]], np.roll(moves["end"], 1))
    points, bounds = ink.points, ink.bounds
    if not batch.sampled:  # the corners of each stroke's box stand in for its samples
        points = stroke_boxes(rows, batch.chains.bounds).reshape(-1, 2)
        bounds = bounds_of(2 * (np.diff(batch.chains.bounds) > 0))
    for drawing, (first, end) in enumerate(pairwise(firsts)):
        if first == end:
            continue
        own, name, label = slice(first, end), ink.ids[drawing], ink.labels[drawing]
        extent = points[slice(*bounds[ink.firsts[drawing : drawing + 2]])]
        try:
            sheet = _Sheet.holding(extent, batch.tolerances[drawing], ink.shared, options.size)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        heading = _comment(f"drawing {name[-60:]}") + (_comment(f"label {label}") if label else "")
        heading += _comment(f"scale {sheet.scale:.9g}, tolerance {sheet.tolerance:.4g} mm")
        yield heading + "".join(
            change + _plot(moves[pen], starts[pen], opens[pen], sheet, options)
            for change, pen in _pens(own, strokes, ink.styles, options)
        )


def write(rendered: Iterable[str | ValueError], file: IO[bytes], options: WriteOptions) -> None:
    pen_up, _, feed = _commands(options)
    heading = _comment(f"stream-seg {stream_seg.__version__}")
    file.write(f"{heading}G21\nG90\nG17\nG94\nG1 {feed}\n{pen_up}\n".encode())
    for number, text in enumerate(rendered):
        if isinstance(text, ValueError):
            raise text
        if number:
            file.write(f"{PAUSE}\n".encode())  # for a new sheet
        file.write(f"{text}{HOME}\n".encode())
    file.write(b"M2\n")


class _Sheet(NamedTuple):
    """How a drawing's points become millimetres."""

    corner: complex
    """The point that goes to the origin, once y runs up."""
    scale: float
    tolerance: float
    y_up: bool

    @classmethod
    def holding(
        cls, points: np.ndarray, tolerance: float, shared: Drawing, size: float | None
    ) -> "_Sheet":
        x, y = points[:, 0], points[:, 1] * (1 if shared.y_up else -1)
        side = max(np.ptp(x), np.ptp(y))
        scale = size / max(side, tolerance) if size else 1.0
        # Curves stray from the samples by up to the tolerance, and must not pass the origin.
        left, bottom = x.min() - tolerance, y.min() - tolerance
        if shared.page and not size:
            left, bottom = min(left, 0), min(bottom, 0 if shared.y_up else -shared.page[1])
        if scale * max(x.max() - left, y.max() - bottom) > LONGEST_SIDE:
            raise ValueError(f"a plot is at most {LONGEST_SIDE / 1000:g} m long: give a --size")
        if scale * tolerance < FINEST_TOLERANCE:
            raise ValueError(f"a plot's tolerance is at least {FINEST_TOLERANCE:g} mm")
        return cls(complex(left, bottom), scale, scale * tolerance, shared.y_up)

    @property
    def decimals(self) -> int:
        return max(LEAST_DECIMALS, math.ceil(-math.log10(STEP_SHARE * self.tolerance)))

    def place(self, points: np.ndarray) -> np.ndarray:
        upright = points if self.y_up else points.conjugate()
        return np.round((upright - self.corner) * self.scale, self.decimals)


def _pens(
    own: slice, strokes: np.ndarray, styles: Sequence[Style | None] | None, options: WriteOptions
) -> Iterator[tuple[str, slice | np.ndarray]]:
    """What calls for each pen, and which moves it makes. `strokes` gives each move's stroke."""
    if options.pen_change is None:
        yield "", own
        return
    command = _command("--pen-change", options.pen_change, PAUSE)
    drawn, sizes = np.unique(strokes[own], return_counts=True)
    numbers: dict[str, int] = {}
    colours = (getattr(styles and styles[stroke], "color", None) or BLACK for stroke in drawn)
    pens = np.repeat([numbers.setdefault(colour, len(numbers)) for colour in colours], sizes)
    groups = np.split(own.start + pens.argsort(kind="stable"), np.bincount(pens).cumsum()[:-1])
    for number, (colour, group) in enumerate(zip(numbers, groups, strict=True)):
        name = _comment(f"pen {number + 1} of {len(numbers)}: {colour}")
        yield f"{HOME}\n{name}{command}\n", group


def _plot(
    moves: np.ndarray, starts: np.ndarray, opens: np.ndarray, sheet: _Sheet, options: WriteOptions
) -> str:
    """Numbers go into one template for all the moves, which is quicker than a line at a time."""
    pen_up, pen_down, feed = (text.replace("%", "%%") for text in _commands(options))
    starts, ends = sheet.place(starts), sheet.place(moves["end"])
    offsets, kinds = sheet.place(moves["center"]) - starts, moves["kind"]
    kinds = np.where((kinds == LINE) | sheet.y_up, kinds, CLOCKWISE + ANTICLOCKWISE - kinds)
    xy, ij = (f"{a}%.{sheet.decimals}f {b}%.{sheet.decimals}f" for a, b in ("XY", "IJ"))
    lines = np.array(["", f"G1 {xy}", f"G2 {xy} {ij}", f"G3 {xy} {ij}"], object)[kinds]
    lines[opens] = f"G0 {xy}\n{pen_down}\n" + lines[opens] + f" {feed}"
    lines[np.roll(opens, -1)] += f"\n{pen_up}"
    wanted = np.column_stack([opens, np.ones_like(opens), kinds != LINE])
    numbers = np.column_stack([starts, ends, offsets])[wanted].view(float)
    return ("\n".join(lines) + "\n") % tuple((numbers + 0.0).tolist())  # without a −0


def _commands(options: WriteOptions) -> tuple[str, str, str]:
    """Those for the pen to rise and to fall, and the word that sets the feed."""
    feed = f"F{np.format_float_positional(float(options.feed or FEED), 6, trim='-')}"
    pen_up = _command("--pen-up", options.pen_up, PEN_UP)
    return pen_up, _command("--pen-down", options.pen_down, PEN_DOWN), feed


def _command(option: str, given: str | None, default: str) -> str:
    if given is None:
        return default
    if not (isinstance(given, str) and given.isascii() and given.strip()):
        raise ValueError(f"{option} must be G-code, such as {default!r} (got {given!r})")
    return given.replace("\\n", "\n").strip()


def _comment(text: str) -> str:
    return f"; {_UNSAFE.sub('_', text[:LONGEST_COMMENT])}\n"
