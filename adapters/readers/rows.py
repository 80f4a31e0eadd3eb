"""The one way from named columns to strokes and drawings. Tables, JSON and data frames feed it.

Rows come in blocks. Each block's cells are read into plain arrays, and once the last row of a
drawing has come, all whole drawings are cut into strokes together.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from stream_seg.adapters.readers import cells, lifts
from stream_seg.adapters.readers.cells import Cells
from stream_seg.adapters.readers.channels import (
    MILLIMETRES,
    SECONDS,
    forward,
    infer_tick,
    not_negative,
    stroke_bounds,
)
from stream_seg.adapters.readers.colors import parse_color
from stream_seg.adapters.readers.columns import Column
from stream_seg.adapters.readers.source import Source
from stream_seg.ink import Drawing, Style
from stream_seg.ink_batch import InkBatch

# Omniglot writes these between strokes, in place of a position.
_MARKERS = ("start", "break")
_WHOLE = re.compile(r"(-?\d+)[.,]0*")
_Arrays = dict[str, np.ndarray]


@dataclass
class Rows:
    cells: dict[Column, Cells]
    lines: np.ndarray
    """The line that each row is on, or 0."""
    items: np.ndarray | None = None
    """Each row's number as a sample, counted from 1, where its line says too little."""
    after_blank: np.ndarray | None = None
    starts: np.ndarray | None = None
    """Rows that begin a stroke, whatever the columns say."""
    losses: dict[int, str] = field(default_factory=dict)
    """Rows at which an unknown amount of ink is lost, with the cause. Each costs its drawing."""


def batches(
    source: Source, blocks: Iterable[Rows], like: Drawing, *, whole_strokes: bool = False
) -> Iterator[InkBatch]:
    """The ink in the rows. `like` has what the source says of it besides.

    With `whole_strokes`, the rows' `starts` are the source's own, so no other lift is sought.
    """
    cutter = _Cutter(source, like, whole_strokes)
    held: list[_Arrays] = []
    for rows in blocks:
        if not len(rows.lines):
            continue
        arrays = cutter.arrays(rows)
        if len(opens := np.flatnonzero(arrays["opens"])) and (held or opens[-1]):
            held.append({name: values[: opens[-1]] for name, values in arrays.items()})
            yield from cutter.cut(_joined(held))
            arrays = {name: values[opens[-1] :] for name, values in arrays.items()}
        held.append(arrays)
    yield from cutter.cut(_joined(held)) if held else [InkBatch.of(like)]


def _joined(held: list[_Arrays]) -> _Arrays:
    """Empties `held`. A column that only some blocks have is empty in the rest."""
    sizes, joined = [len(part["line"]) for part in held], {}
    for name, kind in {name: v.dtype for part in held for name, v in part.items()}.items():
        empty = np.nan if kind.kind == "f" else 0
        parts = [
            part.pop(name) if name in part else np.full(size, empty, kind)
            for part, size in zip(held, sizes, strict=True)
        ]
        joined[name] = np.concatenate(parts) if len(parts) > 1 else parts[0]
    held.clear()
    return joined


class _Cutter:
    def __init__(self, source: Source, like: Drawing, whole_strokes: bool) -> None:
        self._source, self._like, self._whole_strokes = source, like, whole_strokes
        self._columns: dict[str, Column] = {}
        self._texts, self._codes = [""], {"": 0}
        self._latest: dict[str, Any] = {}
        self._ids: Counter[str] = Counter()
        self._tick: float | None = None
        self._follows_loss = False
        self._has_clock = False

    def _code(self, text: str) -> int:
        if (code := self._codes.setdefault(text, len(self._texts))) == len(self._texts):
            self._texts.append(text)
        return code

    def _name_code(self, word: str) -> int:
        whole = _WHOLE.fullmatch(word)  # pandas writes 12 as 12.0 in a column with gaps
        return self._code(whole[1] if whole else word)

    def arrays(self, rows: Rows) -> _Arrays:
        """An array for each column, by role. Words become codes, which are places in `_texts`."""
        count = len(rows.lines)
        given = {"item": rows.items, "blank": rows.after_blank, "starts": rows.starts}
        arrays = {name: values for name, values in given.items() if values is not None}
        arrays |= {"line": rows.lines, "opens": np.zeros(count, bool)}
        arrays |= {axis: np.broadcast_to(np.nan, count) for axis in "xy"}
        for column, values in rows.cells.items():
            several = column.role in ("drawing", "state")
            name = f"{column.role} {column.position:04}" if several else column.role
            self._columns[name] = column
            arrays[name] = self._read(column, values, arrays)
        placed = (arrays["x"] == arrays["x"]) | (arrays["y"] == arrays["y"])
        if rows.losses or self._follows_loss:
            placed[[*rows.losses]] = False
            # Nothing says which drawing a ruined row was in, so the next row's is lost as well.
            lost = np.zeros(count + 1, np.int32)
            lost[[row + 1 for row in rows.losses]], lost[0] = -1, -self._follows_loss
            lost[[*rows.losses]] = [*map(self._code, rows.losses.values())]
            arrays["lost"], self._follows_loss = lost[:-1], bool(lost[-1])
        for name in [name for name in arrays if name.startswith("drawing")]:
            arrays[name], changes = self._carried(name, arrays[name], placed & (arrays[name] != 0))
            arrays["opens"] |= changes
        if (numbers := arrays.pop("stroke", None)) is not None:
            arrays["stroke"] = self._carried("stroke", numbers, numbers == numbers)[1]
        return arrays

    def _read(self, column: Column, values: Cells, arrays: _Arrays) -> np.ndarray:
        role, name = column.role, column.name

        def blame(bad: np.ndarray, cause: Any) -> None:
            if bad.any():
                codes = arrays.setdefault("fault", np.zeros(len(bad), np.int32))
                codes[bad & (codes == 0)] = self._code(
                    f"{name} {cause(values.text(int(bad.argmax())))}"
                )

        if role == "stroke":
            return values.read(cells.identity, values.numbers)
        if role in cells.MEASURED:
            numbers = values.read(cells.moment if role == "time" else cells.number, values.numbers)
            if role in ("x", "y") and values.codes is not None:
                no_position = {*cells.MISSING, *_MARKERS, name.lower()}  # or the header again
                wordy = values.read(lambda w: w.lower() not in no_position, np.zeros(1, bool))
                blame(wordy & np.isnan(numbers), cells.why_no_number)
            if role == "time":
                self._has_clock |= any(w.lower() not in cells.MISSING for w in values.words)
                self._tick = 1 if any(":" in word for word in values.words) else self._tick
            return numbers
        if cells.largest_number(column) < 0:
            return values.read(self._name_code, np.zeros(len(values.numbers), np.int32))
        states = lifts.states(values)
        if values.codes is not None:
            states[values.read(name.__eq__, np.zeros(1, bool))] = lifts.AS_BEFORE
        if role in ("down", "up"):
            unknown = lifts.FLAG[states] == lifts.UNKNOWN
            blame(unknown, lambda word: f"is {word[:40]!r}, which is neither down (1) nor up (0)")
        return states if role == "state" else lifts.FLAG[states]

    def _carried(
        self, name: str, values: np.ndarray, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values with gaps filled from above, as merged cells are saved, and their changes."""
        if name not in self._latest:
            if not given.any():
                return np.zeros_like(values), given
            self._latest[name] = values[given.argmax()]
        values = lifts.filled(np.r_[self._latest[name], values], np.r_[True, given])
        self._latest[name] = values[-1]
        return values[1:], values[1:] != values[:-1]

    def cut(self, rows: _Arrays) -> Iterator[InkBatch]:
        """Whole drawings' rows as one batch, or none if all are lost."""
        with np.errstate(all="ignore"):
            batch = self._batch(rows)
        return iter([batch] if batch.ids else [])

    def _batch(self, rows: _Arrays) -> InkBatch:
        count = len(rows["line"])
        firsts = np.r_[0, np.flatnonzero(rows["opens"][1:]) + 1]
        drawings = lifts.Drawings(firsts, np.diff(firsts, append=count))
        notes = self._like.notes
        unit = self._to_millimetres(rows)
        if "time" in rows:
            rows["time"] = self._seconds(rows["time"], drawings)
            if self._has_clock and np.isnan(rows["time"]).all():
                notes += (f"{self._columns['time'].name} holds no times that can be read",)
        ink, starts = self._pen(rows, drawings)
        kept = self._pass_over_damage(rows, ink, drawings)
        taken = slice(None) if ink.all() else np.flatnonzero(ink)
        bounds, heads = stroke_bounds(ink, starts)
        points = np.empty((bounds[-1], 2))
        points[:, 0], points[:, 1] = rows["x"][taken], rows["y"][taken]
        time, pressure, width = (
            rows[role][taken] if role in rows else None for role in ("time", "pressure", "width")
        )
        colors = np.unique(rows["color"][heads]).tolist() if "color" in rows else []
        unknown = [self._texts[code] for code in colors if not parse_color(self._texts[code])]
        notes += tuple(f"the colour {name[:40]!r} is not known" for name in unknown[:2] if name)
        styles, width = self._styles(rows, heads, not_negative(width), bounds)
        return InkBatch(
            replace(self._like, unit=unit, notes=notes),
            self._names(rows, firsts[kept] + drawings.sizes[kept] - 1),
            self._labels(rows, ink, drawings, kept),
            np.searchsorted(heads, np.r_[firsts[kept], count]),
            bounds,
            points,
            forward(time, bounds),
            not_negative(pressure),
            width,
            styles,
        )

    def _to_millimetres(self, rows: _Arrays) -> Any:
        units = {role: MILLIMETRES.get(str(c.unit)) for role, c in self._columns.items()}
        if not (units.get("x") and units.get("y")):
            return self._like.unit
        for role in {"x", "y", "width"} & rows.keys():
            rows[role] = rows[role] * (units[role] or units["x"])
        return "mm"

    def _seconds(self, clock: np.ndarray, drawings: lifts.Drawings) -> np.ndarray:
        """The first drawing whose clock moves settles the unit for the rest."""
        tick = SECONDS.get(str(self._columns["time"].unit)) or self._tick
        if tick is None:
            moves = np.r_[False, clock[1:] > clock[:-1]]
            moves[drawings.firsts] = False
            first = np.searchsorted(drawings.firsts, moves.argmax(), "right") - 1
            tick = infer_tick(clock[drawings.firsts[first] :][: drawings.sizes[first]])
            self._tick = tick if moves.any() else None
        return clock * tick

    def _pen(self, rows: _Arrays, drawings: lifts.Drawings) -> tuple[np.ndarray, np.ndarray]:
        """Which rows are ink, and which begin a stroke though the row before is ink."""
        starts = rows["opens"] | rows.get("stroke", False) | rows.get("starts", False)
        if "first" in rows:
            starts |= (rows["first"] > lifts.OFF) & (rows["first"] < lifts.MOVE)
        if "last" in rows:
            starts[1:] |= rows["last"][:-1] == lifts.ON
        numbered = self._whole_strokes or bool({"stroke", "first", "last"} & rows.keys())
        states, stated = self._states(rows, drawings)
        ink = np.ones(len(starts), bool)
        if "pressure" in rows and not self._whole_strokes and not stated.all():
            ink = lifts.by_pressure(rows["pressure"], starts if numbered else None, drawings)
        if stated.any():
            down, opens = lifts.by_state(states, drawings)
            ink, starts = np.where(stated, down, ink), starts | (opens & stated)
        ink &= (rows["x"] == rows["x"]) | (rows["y"] == rows["y"])
        if not (numbered or stated.all()):
            lands = np.r_[False, ink[1:] & ~ink[:-1]]
            lands[drawings.firsts] = ink[drawings.firsts]
            has_lifts = np.repeat(np.add.reduceat(lands, drawings.firsts) > 1, drawings.sizes)
            suspects = self._suspects(rows, drawings) & ~stated & ~has_lifts
            starts[lifts.jumps(rows["x"], rows["y"], suspects, drawings)] = True
        if "eraser" in rows:
            ink &= rows["eraser"] != lifts.ON
        if "tool" in rows:
            tools = [code for code in np.unique(rows["tool"]) if self._has(code, "eraser")]
            ink &= ~np.isin(rows["tool"], tools)
        return ink, starts

    def _has(self, code: int, word: str) -> bool:
        return word in self._texts[code].lower()

    def _states(self, rows: _Arrays, drawings: lifts.Drawings) -> tuple[np.ndarray, np.ndarray]:
        """The pen's state in each row, and the rows in whose drawing a column gives it."""
        count = len(rows["line"])
        if "down" in rows:
            return rows["down"], drawings.any(rows["down"] != lifts.AS_BEFORE)
        if "up" in rows:
            given = rows["up"] != lifts.AS_BEFORE
            flipped = np.where(rows["up"] == lifts.ON, lifts.OFF, lifts.ON)
            return np.where(given, flipped, lifts.AS_BEFORE), drawings.any(given)
        states, stated = np.zeros(count, np.int8), np.zeros(count, bool)
        for name in [name for name in rows if name.startswith("state")]:
            found, sound = lifts.vouched_for(rows[name], drawings)
            states, stated = np.where(stated, states, found), stated | sound
        return states, stated

    def _suspects(self, rows: _Arrays, drawings: lifts.Drawings) -> np.ndarray:
        """The rows before which something happened that may have been a lift."""
        suspects = rows.get("blank", np.zeros(len(rows["line"]), bool))
        if "time" in rows:
            suspects = suspects | lifts.interruptions(rows["time"], drawings)
        if "color" in rows:
            suspects = suspects | (np.diff(rows["color"], prepend=0) != 0)
        return suspects

    def _pass_over_damage(
        self, rows: _Arrays, ink: np.ndarray, drawings: lifts.Drawings
    ) -> np.ndarray:
        """Report damage, take it out of `ink`, and return which drawings are left."""

        def report(row: int, cause: str) -> None:
            item = f"sample {rows['item'][row]}: " if "item" in rows and rows["item"][row] else ""
            self._source.damaged(int(rows["line"][row]), item + cause)

        bad = ink & ~(np.isfinite(rows["x"]) & np.isfinite(rows["y"]))
        if "fault" in rows:
            bad |= rows["fault"] != 0
        kept = np.ones(len(drawings.firsts), bool)
        if "lost" in rows:
            lost = drawings.any(rows["lost"] != 0)
            places = np.flatnonzero(rows["lost"] > 0)
            owners = np.searchsorted(drawings.firsts, places, "right")
            for row in places[np.unique(owners, return_index=True)[1]]:
                report(row, self._texts[rows["lost"][row]])
            ink &= ~lost
            bad, kept = bad & ~lost, ~lost[drawings.firsts]
        if count := np.count_nonzero(bad):
            row = int(bad.argmax())
            axis = "y" if math.isfinite(rows["x"][row]) else "x"
            name = self._columns[axis].name if axis in self._columns else axis
            cause = self._texts[rows["fault"][row]] if "fault" in rows else ""
            more = f" (the first of {count:,} bad samples)" if count > 1 else ""
            report(row, (cause or f"{name} is missing or not finite") + more)
            ink &= ~bad
            kept &= (
                np.logical_or.reduceat(ink, drawings.firsts) | ~drawings.any(bad)[drawings.firsts]
            )
        return kept

    def _styles(
        self, rows: _Arrays, heads: np.ndarray, width: np.ndarray | None, bounds: np.ndarray
    ) -> tuple[list[Style | None] | None, np.ndarray | None]:
        """A style from each stroke's first row, and the widths of those in which it varies."""
        if not len(heads) or (width is None and not {"color", "opacity", "tool"} & rows.keys()):
            return None, width
        widest: Any = [None] * len(heads)
        if width is not None:
            first, widest = width[bounds[:-1]], np.fmax.reduceat(width, bounds[:-1])
            varies = np.fmin.reduceat(width, bounds[:-1]) < widest
            width = not_negative(np.where(np.repeat(varies, np.diff(bounds)), width, np.nan))
            widest = np.where(first > 0, first, widest)
            widest = np.where(widest > 0, widest, None).tolist()
        colors, tools, opacities = (
            rows[role][heads].tolist() if role in rows else [empty] * len(heads)
            for role, empty in (("color", 0), ("tool", 0), ("opacity", 1))
        )
        styles: list[Style | None] = []
        for color, tool, opacity, thickness in zip(colors, tools, opacities, widest, strict=True):
            rgb, alpha = (color and parse_color(self._texts[color])) or (None, 1)
            alpha *= opacity if 0 <= opacity <= 1 else opacity / 100 if opacity <= 100 else 1
            marker: Any = "highlighter" if self._has(tool, "highlight") else None
            style = Style(rgb, alpha if 0 <= alpha < 1 else None, thickness, marker)
            styles.append(None if style == Style() else style)
        return styles if any(styles) else None, width

    def _names(self, rows: _Arrays, lasts: np.ndarray) -> list[str]:
        keys = [rows[name][lasts].tolist() for name in sorted(rows) if name.startswith("drawing")]
        ids = []
        for _, *codes in zip(lasts.tolist(), *keys, strict=True):
            id = ":".join([self._like.id, *map(self._texts.__getitem__, codes)])
            self._ids[id] = times = self._ids.get(id, 0) + 1
            ids.append(id if times == 1 else f"{id}#{times}")
        return ids

    def _labels(
        self, rows: _Arrays, ink: np.ndarray, drawings: lifts.Drawings, kept: np.ndarray
    ) -> list[str | None]:
        """The label that all of a drawing's ink has, if there is one."""
        if "label" not in rows:
            return [self._like.label] * np.count_nonzero(kept)
        given = ink & (rows["label"] != 0)
        most = np.maximum.reduceat(np.where(given, rows["label"], 0), drawings.firsts)
        mixed = drawings.any(given & (rows["label"] != np.repeat(most, drawings.sizes)))
        codes = np.where(mixed[drawings.firsts], 0, most)[kept]
        return [self._texts[code] or self._like.label for code in codes.tolist()]
