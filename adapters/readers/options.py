"""What a user may say about recordings that does not stand in them."""

import math
from dataclasses import dataclass, replace
from numbers import Real

from msgspec import structs

from stream_seg.ink.drawing import Style
from stream_seg.ink.samples import InkBatch

UNUSED_COLUMNS = "--columns was not used, since this format names its own values"


@dataclass(frozen=True)
class ReadOptions:
    resolution: float | None = None
    """Units per millimetre, for ink that does not state its own."""
    columns: str | None = None
    """The names of a table's columns in order, such as "x,y,-,pressure"."""
    y_up: bool | None = None
    """Whether y grows towards the top of the page, whatever the format says."""

    def __post_init__(self) -> None:
        resolution, columns = self.resolution, self.columns
        if not (resolution is None or (isinstance(resolution, Real) and 0 < resolution < math.inf)):
            raise ValueError(f"resolution must be a number above zero (got {resolution!r})")
        if not isinstance(columns, str | None):
            raise ValueError(f'columns must be one string, such as "x,y,-,time" (got {columns!r})')
        if not isinstance(self.y_up, bool | None):
            raise ValueError(f"y_up must be True, False or None (got {self.y_up!r})")

    def applied(self, batch: InkBatch, has_columns: bool) -> InkBatch:
        """The ink as these options would have it, with a note for each that it had no use for."""
        shared, notes = batch.shared, batch.shared.notes
        if self.columns is not None and not has_columns:
            notes += (UNUSED_COLUMNS,)
        if self.resolution is not None and shared.unit is not None:
            notes += ("--resolution was not used, since the ink states its own",)
        y_up = shared.y_up if self.y_up is None else self.y_up
        batch = replace(batch, shared=replace(shared, y_up=y_up, notes=notes))
        if self.resolution is None or shared.unit is not None:
            return batch
        return _in_millimetres(batch, self.resolution)


DEFAULTS = ReadOptions()


def _in_millimetres(batch: InkBatch, per_mm: float) -> InkBatch:
    def scaled(style: Style | None) -> Style | None:
        if style is None:
            return None
        dash = style.dash and tuple(length / per_mm for length in style.dash)
        return structs.replace(style, width=style.width and style.width / per_mm, dash=dash)

    page = batch.shared.page
    page = page and (page[0] / per_mm, page[1] / per_mm)
    return replace(
        batch,
        shared=replace(batch.shared, unit="mm", page=page),
        points=batch.points / per_mm,
        width=None if batch.width is None else batch.width / per_mm,
        styles=batch.styles and [*map(scaled, batch.styles)],
    )
