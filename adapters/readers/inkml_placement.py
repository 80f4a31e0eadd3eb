"""Where an InkML trace's values land: units, orientation, canvas transforms and the page."""

import re
from typing import Any, NamedTuple

import numpy as np

from stream_seg.adapters.readers.channels import MILLIMETRES, numbers, page_size, positive
from stream_seg.adapters.readers.inkml_context import Channel, Context, Definitions, channels

_OFFICE_STEP = MILLIMETRES["himetric"]


class Placement(NamedTuple):
    matrix: np.ndarray
    """Two rows of three, from a trace's X, Y and 1 to the drawing's x and y."""
    unit: str | None
    y_up: bool
    page: tuple[float, float] | None

    @property
    def scale(self) -> float:
        """The drawing's units in one step of a trace's values."""
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:, :2]))))


def is_office(root: Any, context: Context) -> bool:
    """Office does not sign its ink, but it always names and lays out its contexts the same way."""
    if root.tag != "ink" or context.inkSource is None or context.canvas is not None:
        return False
    if context.canvasTransform is not None or context.traceFormat is None:
        return False
    kinds = [(c.get("name"), c.get("type")) for c in context.traceFormat.findall("channel")[:2]]
    named = re.fullmatch(r"inkSrc(\d+|Coordinates\w*)", context.inkSource.get("id", ""))
    return bool(named) and kinds == [("X", "integer"), ("Y", "integer")]


def placement(
    root: Any, definitions: Definitions, context: Context, named: dict[str, Channel]
) -> Placement:
    if is_office(root, context):  # it states its digitiser's resolution, and then ignores it
        return Placement(np.eye(2, 3) * _OFFICE_STEP, "mm", False, None)
    x, y = named["X"], named["Y"]
    canvas = (
        {} if context.canvas is None else channels(definitions.part(context.canvas, "traceFormat"))
    )
    across, down = canvas.get("X", Channel(0)), canvas.get("Y", Channel(1))
    transform = _transform(definitions, context.canvasTransform, named, canvas)
    page = _page(across, down) or (_page(x, y) if root.tag == "paper" else _active_area(context))
    if transform is None:
        transform = np.eye(2, 3)
    elif across.millimetres and down.millimetres:
        x, y = across, down
    else:
        page = None  # the ink has moved, and the canvas does not say how large it is
    if x.millimetres and y.millimetres:
        unit, x_scale, y_scale = "mm", x.millimetres, y.millimetres
    else:
        unit, x_scale, y_scale = None, 1.0, x.per_unit / y.per_unit if x.unit == y.unit else 1.0
    scales = np.array([[-x_scale if x.reversed else x_scale], [y_scale]])
    return Placement(
        transform * scales, unit, y.reversed, page if unit and not x.reversed else None
    )


def _page(x: Channel, y: Channel) -> tuple[float, float] | None:
    if x.unit in MILLIMETRES and y.unit in MILLIMETRES and x.highest and y.highest:
        return page_size(x.highest * MILLIMETRES[x.unit], y.highest * MILLIMETRES[y.unit])
    return None


def _active_area(context: Context) -> tuple[float, float] | None:
    area = None if context.inkSource is None else context.inkSource.find("activeArea")
    if area is None:
        return None
    sides = (
        Channel(0, area.get("units"), highest=positive(area.get(s))) for s in ("width", "height")
    )
    return _page(*sides)


def _transform(
    definitions: Definitions, element: Any, trace: dict[str, Channel], canvas: dict[str, Channel]
) -> np.ndarray | None:
    """A <canvasTransform> as a `Placement`'s matrix; None if it changes nothing."""
    mappings = [] if element is None else element.findall("mapping")
    mappings = [definitions.referred(m, "mapping") if m.get("mappingRef") else m for m in mappings]
    sources, targets = list(trace), list(canvas or trace)
    known = [m for m in mappings[:2] if m is not None and m.get("type", "unknown") != "unknown"]
    if not known:
        return None
    if known[0] is mappings[0]:
        matrix = _affine(known[0], sources, targets)
    else:  # only the way back from the canvas is given
        matrix = np.linalg.inv(_affine(known[0], targets, sources))
    return None if (matrix == np.eye(3)).all() else matrix[:2]


def _affine(mapping: Any, sources: list[str], targets: list[str]) -> np.ndarray:
    """What a <mapping> does to X and Y, as a 3 × 3 matrix."""
    matrix, kind = np.eye(3), mapping.get("type")
    bound = {
        side: [bind.get(side).upper() for bind in mapping.findall("bind") if bind.get(side)]
        for side in ("source", "target")
    }
    sources, targets = bound["source"] or sources, bound["target"] or targets
    if kind == "product":  # each part gives some of the channels
        for part in mapping.findall("mapping"):
            given = _affine(part, sources, targets)
            matrix = np.where((given != np.eye(3)).any(1, keepdims=True), given, matrix)
    elif kind == "affine":
        text = mapping.findtext("affine") or mapping.findtext("matrix") or ""
        for target, row in zip(targets, text.strip().removesuffix(",").split(","), strict=False):
            if target in ("X", "Y"):
                if not 2 <= len(values := numbers(row)) <= len(sources) + 1:
                    raise ValueError("its canvas transform does not fit its channels")
                weights = dict(zip(sources, values[:-1], strict=False))
                matrix["XY".index(target)] = weights.pop("X", 0), weights.pop("Y", 0), values[-1]
                if any(weights.values()):
                    raise ValueError("its canvas transform mixes other channels into x and y")
    elif kind != "identity" and not {"X", "Y"}.isdisjoint(targets):
        raise ValueError(f"its canvas transform is of type {kind!r}, and only affine ones are read")
    return matrix
