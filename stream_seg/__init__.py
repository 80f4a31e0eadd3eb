"""Pen samples in, as they arrive; lines, arcs and conics out, with a guaranteed error."""

import os.path
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_seg.adapters.frames import to_frame as to_frame
    from stream_seg.adapters.plots import plot as plot
    from stream_seg.adapters.readers import read as read
    from stream_seg.adapters.saved import load as load
    from stream_seg.adapters.saved import unpack as unpack
    from stream_seg.adapters.writers import as_bytes as as_bytes
    from stream_seg.adapters.writers import save as save
    from stream_seg.adapters.writers.reports import save_report as save_report
    from stream_seg.adapters.writers.sseg import pack as pack
    from stream_seg.copies.comparing import compare as compare
    from stream_seg.engine.settings import Settings as Settings
    from stream_seg.engine.streaming import Segmenter as Segmenter
    from stream_seg.engine.whole_strokes import segment as segment
    from stream_seg.engine.whole_strokes import segment_drawing as segment_drawing
    from stream_seg.engine.whole_strokes import segment_many as segment_many
    from stream_seg.figures.corners import find_corners as find_corners
    from stream_seg.figures.drawings import find_figures as find_figures
    from stream_seg.ink.drawing import Drawing as Drawing
    from stream_seg.ink.drawing import Stroke as Stroke
    from stream_seg.ink.drawing import Style as Style
    from stream_seg.ink.results import SegmentedDrawing as SegmentedDrawing
    from stream_seg.ink.results import SegmentedStroke as SegmentedStroke
    from stream_seg.ink.segment_kinds import Arc as Arc
    from stream_seg.ink.segment_kinds import Conic as Conic
    from stream_seg.ink.segment_kinds import Dot as Dot
    from stream_seg.ink.segment_kinds import Line as Line
    from stream_seg.ink.segment_kinds import Segment as Segment
    from stream_seg.kinematics import measures as measures
    from stream_seg.models.circle_fit import fit_circle as fit_circle
    from stream_seg.models.conic_sections.fit import fit_conic as fit_conic
    from stream_seg.models.image_circles.search import find_circles as find_circles
    from stream_seg.shapes import ShapeTracker as ShapeTracker
    from stream_seg.shapes import find_shape as find_shape
    from stream_seg.shapes import find_shapes as find_shapes

__version__ = "0.3.0"


class _FoldersOfAClone:
    """In a clone, `models` and `adapters` stand beside this folder, and not inside it."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in ("stream_seg.models", "stream_seg.adapters"):
            return PathFinder.find_spec(name, [os.path.dirname(__path__[0])])
        return None


# Python started in a clone imports this copy ahead of an installed one, so the rest must follow.
if not os.path.isdir(os.path.join(__path__[0], "models")):
    sys.meta_path.insert(0, _FoldersOfAClone)

# Names load on first use, so that `stream-seg --help` does not wait for NumPy and Numba.
_HOMES = {
    "Arc": "ink.segment_kinds",
    "Conic": "ink.segment_kinds",
    "Dot": "ink.segment_kinds",
    "Drawing": "ink.drawing",
    "Line": "ink.segment_kinds",
    "Segment": "ink.segment_kinds",
    "SegmentedDrawing": "ink.results",
    "SegmentedStroke": "ink.results",
    "Segmenter": "engine.streaming",
    "Settings": "engine.settings",
    "ShapeTracker": "shapes",
    "Stroke": "ink.drawing",
    "Style": "ink.drawing",
    "as_bytes": "adapters.writers",
    "compare": "copies.comparing",
    "find_circles": "models.image_circles.search",
    "find_corners": "figures.corners",
    "find_figures": "figures.drawings",
    "find_shape": "shapes",
    "find_shapes": "shapes",
    "fit_circle": "models.circle_fit",
    "fit_conic": "models.conic_sections.fit",
    "load": "adapters.saved",
    "measures": "kinematics",
    "pack": "adapters.writers.sseg",
    "plot": "adapters.plots",
    "read": "adapters.readers",
    "save": "adapters.writers",
    "save_report": "adapters.writers.reports",
    "segment": "engine.whole_strokes",
    "segment_drawing": "engine.whole_strokes",
    "segment_many": "engine.whole_strokes",
    "to_frame": "adapters.frames",
    "unpack": "adapters.saved",
}
# These two need pandas and Matplotlib, which `import *` must not.
__all__ = [name for name in _HOMES if name not in ("to_frame", "plot")]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stream_seg' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"stream_seg.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(_HOMES)
