"""What Excalidraw, signature_pad and jsPsych mean by their JSON, and how wide they draw it."""

import cmath
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np

from stream_seg.adapters.readers.traces import Table, Trace
from stream_seg.ink.notation import parse_color

# Excalidraw's pens, in units of its `strokeWidth`.
_VARIABLE_SIZE, _CONSTANT_WIDTH, _THINNING = 4.25, 2.8, 0.6
# perfect-freehand, with which Excalidraw and tldraw outline a stroke, makes up pressure so.
_FIRST_PRESSURE, _PRESSURE_RATE = 0.25, 0.275


def is_excalidraw_element(value: Any) -> bool:
    return type(value) is dict and (value.get("type") == "freedraw" or "versionNonce" in value)


def excalidraw_background(document: dict[str, Any]) -> str | None:
    state = document.get("appState")
    found = parse_color(str(state.get("viewBackgroundColor"))) if type(state) is dict else None
    return found[0] if found and found[1] and found[0] != "#ffffff" else None


def freehand(element: dict[str, Any], line: int) -> Trace:
    """An Excalidraw element's points turn about the middle of their box."""
    x, y = np.array([point[:2] for point in element["points"] or [(0, 0)]], float).T
    points = x + 1j * y
    if angle := element.get("angle"):
        middle = complex(x.min() + x.max(), y.min() + y.max()) / 2
        points = middle + (points - middle) * cmath.exp(1j * angle)
    points += complex(element.get("x", 0), element.get("y", 0))
    table = {"x": points.real, "y": points.imag}
    pressures = element.get("pressures") or []
    if len(pressures) == len(points) and not element.get("simulatePressure"):
        table["pressure"] = np.array(pressures, float)
    size, options = element.get("strokeWidth", 0), element.get("strokeOptions")
    if type(options) is dict and options.get("variability") == "constant":
        table["width"] = np.full(len(points), _CONSTANT_WIDTH * size)
    elif size := _VARIABLE_SIZE * size:
        felt = table["pressure"] if "pressure" in table else felt_pressure(points, size)
        table["width"] = 2 * size * np.sin(np.pi / 2 * (0.5 + _THINNING * (felt - 0.5)))
    style = {"color": element.get("strokeColor"), "opacity": element.get("opacity", 100) / 100}
    return Trace(line, {name: values.tolist() for name, values in table.items()}, fields=style)


def felt_pressure(points: np.ndarray, size: float) -> np.ndarray:
    """Without a pen's pressure, a stroke is thinner where it is quicker."""
    speeds = np.minimum(np.abs(np.diff(points)) / size, 1)
    return _following(1 - speeds, _PRESSURE_RATE * speeds, _FIRST_PRESSURE)


def add_known_meanings(table: Table, holder: dict[str, Any]) -> None:
    """What the program that wrote a stroke's holder means, and does not say."""
    if holder.get("trial_type") == "sketchpad" and "t" in table:  # jsPsych
        table["time_ms"] = table.pop("t")
    elif "minWidth" in holder:
        _add_signature_pad_widths(table, holder)


def _add_signature_pad_widths(table: Table, group: dict[str, Any]) -> None:
    """signature_pad draws discs whose radius falls with the pen's smoothed speed, in px/ms."""
    with suppress(LookupError, TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        least, most = float(group["minWidth"]), float(group["maxWidth"])
        x, y, time = np.array([table["x"], table["y"], table["time"]], float)
        speeds = np.hypot(np.diff(x), np.diff(y)) / np.diff(time)
        weights = np.full(len(speeds), float(group.get("velocityFilterWeight", 0.7)))
        smoothed = _following(np.where(np.isfinite(speeds), np.abs(speeds), 0), weights, 0)
        radii = np.maximum(most / (smoothed + 1), least)
        radii[0] = (len(radii) == 1 and group.get("dotSize")) or (least + most) / 2
        table["width"] = (2 * radii).tolist()
        table["time_ms"] = table.pop("time")


def _following(targets: np.ndarray, rates: np.ndarray, start: float) -> np.ndarray:
    """From `start`, a value that goes a share of the way to each target in turn."""
    steps: Iterable[Any] = zip(targets.tolist(), rates.tolist(), strict=True)
    return np.array([*accumulate(steps, lambda at, to: at + (to[0] - at) * to[1], initial=start)])
