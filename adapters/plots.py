"""Ink and segments on Matplotlib's axes, in the ink's own coordinates and upright."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stream_seg.adapters.extras import needs
from stream_seg.adapters.writers import sheet
from stream_seg.ink.drawing import Drawing, Style
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch

with needs(package="matplotlib"):
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba

FLATNESS = 0.02  # of the tolerance: smooth until the tolerance spans fifty pixels
SPOT_AREA = 9  # in square points


def plot(
    drawing: Drawing | SegmentedDrawing, ax: Any = None, *, overlay: bool = False, **look: Any
) -> Any:
    """Draw on these axes, or the current ones, and return them.

    `overlay` shows samples, joints and model colours. Other keywords are `LineCollection`'s.
    """
    if isinstance(drawing, SegmentedDrawing):
        return _plot_segments(drawing, ax, overlay, **look)
    if overlay:
        raise ValueError("an overlay needs segments: call segment() first")
    drawing.require_samples()
    ax = _upright(ax, drawing)
    colours = [_colour(stroke.style) for stroke in drawing.strokes]
    _draw(ax, [stroke.points for stroke in drawing.strokes], colours, **look)
    return ax


def _plot_segments(segmented: SegmentedDrawing, ax: Any, overlay: bool, **look: Any) -> Any:
    ax, accuracy = _upright(ax, segmented.drawing), FLATNESS * segmented.tolerance
    strokes = [stroke for stroke in segmented.strokes if stroke.segments]
    if not overlay:
        paths = [np.vstack([one.flatten(accuracy) for one in s.segments]) for s in strokes]
        _draw(ax, paths, [_colour(stroke.ink.style) for stroke in strokes], **look)
        return ax
    ax.scatter(*segmented.batch.points.T, SPOT_AREA, sheet.SAMPLES, linewidths=0, label="sample")
    pieces = [piece for stroke in strokes for piece in stroke.segments]
    for kind, colour in sheet.COLOURS.items():
        if paths := [piece.flatten(accuracy) for piece in pieces if piece.kind == kind]:
            _draw(ax, paths, [to_rgba(colour)] * len(paths), **{"label": kind} | look)
    ends = [end for piece in pieces if piece.kind != "dot" for end in (piece.start, piece.end)]
    joints = np.unique(np.reshape(ends, (-1, 2)), axis=0)
    ax.scatter(*joints.T, SPOT_AREA, "white", edgecolors=sheet.INK, zorder=3, label="joint")
    return ax


def _upright(ax: Any, drawing: Drawing) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    ax.set_aspect("equal")
    ax.yaxis.set_inverted(not drawing.y_up)
    if paper := sheet.papers(InkBatch.of(drawing))[0]:
        ax.set_facecolor(paper)
    return ax


def _colour(style: Style | None) -> Any:
    style = style or Style()
    return to_rgba(style.color or sheet.INK, style.opacity)


def _draw(ax: Any, paths: Sequence[np.ndarray], colours: Sequence[Any], **look: Any) -> None:
    lines = LineCollection(paths, colors=colours, capstyle="round", joinstyle="round")
    lines.set(**look)
    ax.add_collection(lines)
    # A line of no length is not painted.
    if dots := [at for at, path in enumerate(paths) if len(path) and (path == path[0]).all()]:
        shown = np.asarray(lines.get_edgecolor())
        where = np.array([paths[at][0] for at in dots])
        ax.scatter(*where.T, SPOT_AREA, shown[np.mod(dots, len(shown))], linewidths=0)
    ax.autoscale_view()
