"""The one step from rows to strokes and drawings, which every format that has rows takes.

Rows come in blocks, which `cells` reads into arrays. Each time that one comes, the whole drawings
before it are cut together: `lifts` finds their strokes, and the rest is worked out here.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from stream_seg.adapters.readers import lifts
from stream_seg.adapters.readers.cells import Arrays, CellReader, Rows
from stream_seg.adapters.readers.channels import (
    MILLIMETRES,
    SECONDS,
    clock_unit,
    forward,
    not_negative,
    shifted,
)
from stream_seg.adapters.readers.erasing import erased_batch
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Style
from stream_seg.ink.notation import parse_color
from stream_seg.ink.samples import InkBatch

CLOCK_NOTES = {
    unit: f"the clock has no unit, and was taken to count {prefix}seconds"
    for unit, prefix in zip(SECONDS, ("", "milli", "micro", "nano"), strict=True)
}
_NO_PRESSURE = "pressure is zero throughout a drawing, so it was taken for ink and not for hover"


def batches(
    source: Source, blocks: Iterable[Rows], like: Drawing, *, whole_strokes: bool = False
) -> Iterator[InkBatch]:
    """The ink in the rows. `like` has what the source says of it besides.

    With `whole_strokes`, the rows' `starts` are the source's own, so no other lift is sought.
    """
    reader = CellReader()
    cutter = _Cutter(source, reader, like, whole_strokes)
    held: list[Arrays] = []
    for arrays in (reader.arrays(rows) for rows in blocks if len(rows.line)):
        if held and len(opens := np.flatnonzero(held[-1]["opens"])) and (held[1:] or opens[-1]):
            rest = {name: values[opens[-1] :] for name, values in held[-1].items()}
            held[-1] = {name: values[: opens[-1]] for name, values in held[-1].items()}
            yield from cutter.cut(_joined(held))
            held.append(rest)
        held.append(arrays)
    yield from cutter.cut(_joined(held)) if held else [InkBatch.of(like)]


def _joined(held: list[Arrays]) -> Arrays:
    """Empties `held`. A column that only some blocks have is empty in the rest."""
    sizes, whole = [len(part["line"]) for part in held], {}
    for name, kind in {name: v.dtype for part in held for name, v in part.items()}.items():
        empty = np.nan if kind.kind == "f" else 0
        parts = [
            part.pop(name) if name in part else np.full(size, empty, kind)
            for part, size in zip(held, sizes, strict=True)
        ]
        whole[name] = np.concatenate(parts) if len(parts) > 1 else parts[0]
    held.clear()
    return whole


class _Cutter:
    """Cuts the arrays of whole drawings into strokes."""

    def __init__(
        self, source: Source, reader: CellReader, like: Drawing, whole_strokes: bool
    ) -> None:
        self._source, self._like, self._whole_strokes = source, like, whole_strokes
        self._reader, self._columns, self._texts = reader, reader.columns, reader.texts
        self._ids: Counter[str] = Counter()
        self._clock_unit: str | None = None

    @np.errstate(all="ignore")
    def cut(self, rows: Arrays) -> list[InkBatch]:
        """Whole drawings' rows as one batch, or none if all are lost."""
        count, notes = len(rows["line"]), [*self._like.notes]
        rows["opens"][0] = True
        firsts = np.flatnonzero(rows["opens"])
        drawings = lifts.Drawings(firsts, np.append(firsts[1:], count) - firsts)
        unit = "mm" if self._to_millimetres(rows) else self._like.unit
        if "time" in rows:
            notes += self._to_seconds(rows, drawings)
        ink, starts, unpressed = lifts.ink_and_starts(rows, drawings, self._whole_strokes)
        notes += [_NO_PRESSURE] * unpressed
        if (erasing := self._erasing(rows)) is not None:
            starts |= erasing != shifted(erasing)
        kept = self._pass_over_damage(rows, ink, drawings)
        if not kept.any():
            return []

        heads, skipped = np.flatnonzero(ink & (starts | ~shifted(ink))), np.flatnonzero(~ink)
        bounds = np.append(heads - skipped.searchsorted(heads), count - len(skipped))
        taken = np.flatnonzero(ink) if len(skipped) else slice(None)
        points = np.empty((bounds[-1], 2))
        del rows["line"]  # like the columns popped below, so that a huge drawing is held only once
        for at, axis in enumerate("xy"):
            points[:, at] = rows.pop(axis)[taken]
        time, pressure, width = (
            rows.pop(role)[taken] if role in rows else None
            for role in ("time", "pressure", "width")
        )
        widths, width = _widths(not_negative(width), bounds)
        styles = self._styles(rows, heads, widths, notes)
        batch = InkBatch(
            replace(self._like, unit=unit, notes=tuple(notes)),
            self._names(rows, firsts[kept] + drawings.sizes[kept] - 1),
            self._labels(rows, ink, drawings, kept),
            heads.searchsorted(np.append(firsts[kept], count)),
            bounds,
            points,
            forward(time, bounds),
            not_negative(pressure),
            width,
            styles,
        )
        return [batch if erasing is None else erased_batch(batch, erasing[heads])]

    def _to_millimetres(self, rows: Arrays) -> bool:
        units = {role: MILLIMETRES.get(str(c.unit)) for role, c in self._columns.items()}
        if not (units.get("x") and units.get("y")):
            return False
        for role in {"x", "y", "width"} & rows.keys():
            rows[role] = rows[role] * (units[role] or units["x"])
        return True

    def _to_seconds(self, rows: Arrays, drawings: lifts.Drawings) -> list[str]:
        """Returns notes. The first drawing whose clock moves settles its unit for the rest."""
        clock, column = rows["time"], self._columns["time"]
        if (untimed := np.isnan(clock)).all():
            return [f"{column.name} holds no times that can be read"] * self._reader.clock_has_words
        if untimed.any():
            # A row that only lifts the pen, as jsPsych's do, has the time of the stroke's end.
            lifted = np.isnan(rows["x"]) & np.isnan(rows["y"]) & ~rows["opens"]
            ends = np.flatnonzero(untimed[:-1] & lifted[1:] & ~untimed[1:])
            clock[ends] = clock[ends + 1]
        if self._reader.clock_is_seconds or column.unit in SECONDS:
            clock *= 1 if self._reader.clock_is_seconds else SECONDS[str(column.unit)]
            return []
        unit = self._clock_unit
        if unit is None:
            moves = np.fmin.reduceat(clock, drawings.firsts) < np.fmax.reduceat(
                clock, drawings.firsts
            )
            first = moves.argmax()
            unit = clock_unit(clock[drawings.firsts[first] :][: drawings.sizes[first]])
            self._clock_unit = unit if moves.any() else None
        clock *= SECONDS[unit]
        return [CLOCK_NOTES[unit]]

    def _erasing(self, rows: Arrays) -> np.ndarray | None:
        """Which rows are an eraser's, if any are."""
        if not {"tool", "eraser"} & rows.keys():
            return None
        tools = np.unique(rows.get("tool", 0)).tolist()
        erasers = [code for code in tools if "eraser" in self._texts[code].lower()]
        erasing = np.isin(rows.get("tool", 0), erasers) | (rows.get("eraser", 0) == lifts.ON)
        return erasing if erasing.any() else None

    def _pass_over_damage(
        self, rows: Arrays, ink: np.ndarray, drawings: lifts.Drawings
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

    def _names(self, rows: Arrays, lasts: np.ndarray) -> list[str]:
        keys = [rows[name][lasts].tolist() for name in sorted(rows) if name.startswith("drawing")]
        ids = []
        for _, *codes in zip(lasts.tolist(), *keys, strict=True):
            id = ":".join([self._like.id, *map(self._texts.__getitem__, codes)])
            self._ids[id] = times = self._ids.get(id, 0) + 1
            ids.append(id if times == 1 else f"{id}#{times}")
        return ids

    def _labels(
        self, rows: Arrays, ink: np.ndarray, drawings: lifts.Drawings, kept: np.ndarray
    ) -> list[str | None]:
        """The label that all of a drawing's ink has, if there is one."""
        if "label" not in rows:
            return [self._like.label] * np.count_nonzero(kept)
        given = ink & (rows["label"] != 0)
        most = np.maximum.reduceat(np.where(given, rows["label"], 0), drawings.firsts)
        mixed = drawings.any(given & (rows["label"] != np.repeat(most, drawings.sizes)))
        codes = np.where(mixed[drawings.firsts], 0, most)[kept]
        return [self._texts[code] or self._like.label for code in codes.tolist()]

    def _styles(
        self, rows: Arrays, heads: np.ndarray, widths: np.ndarray | None, notes: list[str]
    ) -> list[Style | None] | None:
        """Each stroke's brush, which is that of its first row."""
        if widths is None and not {"color", "opacity", "tool"} & rows.keys():
            return None

        def first(role: str, default: int) -> list:
            return rows[role][heads].tolist() if role in rows else [default] * len(heads)

        colors, tools = ([self._texts[code] for code in first(r, 0)] for r in ("color", "tool"))
        unknown = [color for color in dict.fromkeys(colors) if color and not parse_color(color)]
        notes += [f"the colour {color[:40]!r} is not known" for color in unknown[:2]]
        sizes = [0] * len(heads) if widths is None else widths.tolist()
        styles = [*map(_style, colors, first("opacity", 1), sizes, tools)]
        return styles if any(styles) else None


def _widths(
    width: np.ndarray | None, bounds: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Each stroke's width or 0, and each sample's in the strokes where it varies."""
    if width is None:
        return None, None
    first, widest = width[bounds[:-1]], np.fmax.reduceat(width, bounds[:-1])
    varies = np.repeat(np.fmin.reduceat(width, bounds[:-1]) < widest, np.diff(bounds))
    widths = np.nan_to_num(np.where(first > 0, first, widest))
    return widths, not_negative(np.where(varies, width, np.nan))


def _style(color: str, opacity: float, width: float, tool: str) -> Style | None:
    rgb, alpha = (parse_color(color) if color else None) or (None, 1)
    if 0 <= opacity <= 100:
        alpha *= opacity if opacity <= 1 else opacity / 100
    is_marker = "highlight" in tool.lower()
    style = Style(
        rgb, alpha if alpha < 1 else None, width or None, "highlighter" if is_marker else None
    )
    return None if style == Style() else style
