"""An InkML brush as a style, and the width that it gives a trace."""

import re
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.readers.channels import MILLIMETRES, numbers, positive, rounded
from stream_seg.adapters.readers.inkml_placement import Placement
from stream_seg.ink.drawing import Style

# Windows Ink widens a pen from a quarter of its width at no pressure to seven quarters at full.
_LIGHTEST, _RANGE = 0.25, 1.5


class Brush:
    def __init__(self, properties: dict[str, Any], placement: Placement, office: bool) -> None:
        def value(name: str) -> str:
            return str(properties[name].get("value", "")).lower() if name in properties else ""

        width, height = (_length(properties.get(side), placement) for side in ("width", "height"))
        self._tip = (width, height) if width and height and width != height else None
        colour = value("color") if re.fullmatch("#[0-9a-f]{6}", value("color")) else None
        clear = positive(value("transparency"))
        square = value("tip") == "rectangle" and not self._tip
        dash = numbers(value("dash")) if re.fullmatch(r"[\d.e+ -]+", value("dash")) else np.zeros(1)
        fill = positive(value("fill"))
        self._style = Style(
            color=colour or ("#000000" if office else None),
            opacity=None if clear is None else round(max(1 - clear / 255, 0), 3),
            width=width or height,
            tool="highlighter" if value("rasterOp") == "maskpen" else "pen",
            cap="butt" if value("cap") == "butt" else "square" if square else None,
            dash=tuple(dash.tolist()) if dash.any() and dash.min() >= 0 else None,
            fill=fill and min(fill, 1),
        )
        self._stated = bool(properties)
        self._follows_pressure = office and value("ignorePressure") not in ("1", "true")

    def style(self, points: np.ndarray) -> Style | None:
        if self._tip is None:
            return self._style if self._stated else None
        # A chisel is as wide as it is, on average, across the way that it moved.
        (width, height), steps = self._tip, np.abs(np.diff(points, axis=0))
        if not (length := np.hypot(*steps.T).sum()):
            return replace(self._style, width=min(width, height))
        across = steps.sum(0) @ (height, width) / length
        return replace(self._style, width=rounded(across, 2), cap="butt")

    def widths(self, style: Style | None, pressure: np.ndarray) -> np.ndarray | None:
        """Along a trace, given its pressure from 0 to 1."""
        if not self._follows_pressure or not style or not style.width or style.tool != "pen":
            return None
        return style.width * (_LIGHTEST + _RANGE * np.nan_to_num(pressure, nan=0.5).clip(0, 1))


def _length(property: Any, placement: Placement) -> float | None:
    """A brush's width or height in the drawing's units, if the two can be related."""
    if property is None or not (value := positive(property.get("value"))):
        return None
    if (unit := property.get("units")) in MILLIMETRES:
        return rounded(value * MILLIMETRES[unit]) if placement.unit else None
    return rounded(value * placement.scale) if unit in (None, "dev") else None
