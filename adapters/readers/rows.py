"""The one way from named columns to strokes and drawings. Tables, JSON and data frames feed it.

Rows come in blocks, which `row_arrays` reads. Once the last row of a drawing has come, all whole
drawings are cut together: `lifts` finds their strokes, and `row_styles` their brushes.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from stream_seg.adapters.readers import lifts
from stream_seg.adapters.readers.channels import (
    MILLIMETRES,
    SECONDS,
    forward,
    infer_tick,
    not_negative,
    shifted,
    stroke_bounds,
)
from stream_seg.adapters.readers.erasing import erased_batch
from stream_seg.adapters.readers.row_arrays import ArrayReader, Arrays, Rows, joined
from stream_seg.adapters.readers.row_styles import brushes
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch


def batches(
    source: Source, blocks: Iterable[Rows], like: Drawing, *, whole_strokes: bool = False
) -> Iterator[InkBatch]:
    """The ink in the rows. `like` has what the source says of it besides.

    With `whole_strokes`, the rows' `starts` are the source's own, so no other lift is sought.
    """
    reader = ArrayReader()
    cutter = _Cutter(source, reader, like, whole_strokes)
    held: list[Arrays] = []
    for rows in blocks:
        if not len(rows.lines):
            continue
        arrays = reader.arrays(rows)
        if len(opens := np.flatnonzero(arrays["opens"])) and (held or opens[-1]):
            held.append({name: values[: opens[-1]] for name, values in arrays.items()})
            yield from cutter.cut(joined(held))
            arrays = {name: values[opens[-1] :] for name, values in arrays.items()}
        held.append(arrays)
    yield from cutter.cut(joined(held)) if held else [InkBatch.of(like)]


class _Cutter:
    """Cuts the arrays of whole drawings into strokes."""

    def __init__(
        self, source: Source, reader: ArrayReader, like: Drawing, whole_strokes: bool
    ) -> None:
        self._source, self._like, self._whole_strokes = source, like, whole_strokes
        self._reader, self._columns, self._texts = reader, reader.columns, reader.texts
        self._ids: Counter[str] = Counter()
        self._tick: float | None = None

    def cut(self, rows: Arrays) -> Iterator[InkBatch]:
        """Whole drawings' rows as one batch, or none if all are lost."""
        with np.errstate(all="ignore"):
            batch = self._batch(rows)
        return iter([batch] if batch.ids else [])

    def _batch(self, rows: Arrays) -> InkBatch:
        count = len(rows["line"])
        rows["opens"][0] = True
        firsts = np.flatnonzero(rows["opens"])
        drawings = lifts.Drawings(firsts, np.append(firsts[1:], count) - firsts)
        notes = self._like.notes
        unit = self._to_millimetres(rows)
        if "time" in rows:
            rows["time"] = self._seconds(rows["time"], drawings)
            if self._reader.clock_words and np.isnan(rows["time"]).all():
                notes += (f"{self._columns['time'].name} holds no times that can be read",)
        ink, starts = lifts.ink_and_starts(rows, drawings, self._whole_strokes)
        if (erasing := self._erasing(rows)) is not None:
            starts |= erasing != shifted(erasing)
        kept = self._pass_over_damage(rows, ink, drawings)
        taken = slice(None) if ink.all() else np.flatnonzero(ink)
        bounds, heads = stroke_bounds(ink, starts)
        points = np.empty((bounds[-1], 2))
        del rows["line"]  # like the columns popped below, so that a huge drawing is held only once
        for at, axis in enumerate("xy"):
            points[:, at] = rows.pop(axis)[taken]
        time, pressure, width = (
            rows.pop(role)[taken] if role in rows else None
            for role in ("time", "pressure", "width")
        )
        drawn = brushes(rows, self._texts, heads, not_negative(width), bounds)
        batch = InkBatch(
            replace(self._like, unit=unit, notes=notes + drawn.notes),
            self._names(rows, firsts[kept] + drawings.sizes[kept] - 1),
            self._labels(rows, ink, drawings, kept),
            heads.searchsorted(np.append(firsts[kept], count)),
            bounds,
            points,
            forward(time, bounds),
            not_negative(pressure),
            drawn.width,
            drawn.styles,
        )
        return batch if erasing is None else erased_batch(batch, erasing[heads])

    def _to_millimetres(self, rows: Arrays) -> Literal["mm"] | None:
        units = {role: MILLIMETRES.get(str(c.unit)) for role, c in self._columns.items()}
        if not (units.get("x") and units.get("y")):
            return self._like.unit
        for role in {"x", "y", "width"} & rows.keys():
            rows[role] = rows[role] * (units[role] or units["x"])
        return "mm"

    def _seconds(self, clock: np.ndarray, drawings: lifts.Drawings) -> np.ndarray:
        """The first drawing whose clock moves settles the unit for the rest."""
        tick = SECONDS.get(str(self._columns["time"].unit)) or self._tick
        if True in self._reader.clock_words:
            return clock
        if tick is None:
            moves = np.append(False, clock[1:] > clock[:-1])
            moves[drawings.firsts] = False
            first = np.searchsorted(drawings.firsts, moves.argmax(), "right") - 1
            tick = infer_tick(clock[drawings.firsts[first] :][: drawings.sizes[first]])
            self._tick = tick if moves.any() else None
        return clock * tick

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
