"""The README's pictures: handwriting at four times zoom, and a page before and after packing."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import stream_seg
from benchmarks import peers
from benchmarks.common import INK

# A recording, which of its drawings, and the middle and width of the part shown as shares of it.
SCENES = [
    ("formats/inkml/wacom.paper", 0, (0.3, 0.5), 0.25),
    ("notes/tools-v5.rm", 0, (0.34, 0.262), 0.25),
    ("corpus/words.ndjson", 9, (0.13, 0.5), 0.25),
]
ASPECT = 0.55
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def chains(drawing, **settings):
    result = drawing.segment(**settings)
    curves = [
        np.vstack([piece.flatten(result.tolerance / 50) for piece in stroke.segments])
        for stroke in result.strokes
    ]
    return curves, sum(stroke.numbers for stroke in result.strokes), result.tolerance


def versions(drawing):
    """{name: (polylines, numbers stored)}"""
    samples = [stroke.points for stroke in drawing.strokes]
    natural, numbers, tolerance = chains(drawing)
    paper = peers.paper_js([(points, tolerance) for points in samples])
    return {
        "samples": (samples, 2 * sum(map(len, samples))),
        "stream-seg": (natural, numbers),
        "paper.js": ([curve for ((_, _, curve),) in paper.curves], paper.numbers),
        "stream-seg, a third of the tolerance": chains(drawing, tolerance=tolerance / 3)[:2],
    }


def draw_zoomed(path):
    figure, grid = plt.subplots(4, len(SCENES), figsize=(12, 9.4), layout="constrained")
    for column, (name, number, middle, share) in zip(grid.T, SCENES, strict=True):
        drawing = stream_seg.read(INK / name)[number]
        points = np.vstack([stroke.points for stroke in drawing.strokes])
        size = np.ptp(points, axis=0)
        x, y = points.min(axis=0) + size * middle
        half = size[0] * share / 2
        for axes, (label, (curves, numbers)) in zip(column, versions(drawing).items(), strict=True):
            for curve in curves:
                axes.plot(*curve.T, color="#1a1a1a", linewidth=1.3, solid_capstyle="round")
            up = half * ASPECT * (1 if drawing.y_up or "corpus" in name else -1)
            axes.set(xlim=(x - half, x + half), ylim=(y - up, y + up), xticks=[], yticks=[])
            axes.set_title(f"{label}: {numbers:,} numbers", fontsize=10, loc="left")
            axes.set_aspect("equal")
            axes.spines[:].set_color("#dddddd")
    figure.savefig(path, dpi=110)


def draw_page(path, name="notes/tools-v5.rm"):
    (drawing,) = stream_seg.read(INK / name)
    packed = stream_seg.pack([drawing.segment(grid=True)])
    (unpacked,) = stream_seg.unpack(packed)
    curves = [np.vstack([piece.flatten(0.005) for piece in s.segments]) for s in unpacked.strokes]
    sides = {"as recorded": [stroke.points for stroke in drawing.strokes], "unpacked": curves}
    figure, pair = plt.subplots(1, 2, figsize=(11, 7.4), layout="constrained")
    for axes, (title, lines) in zip(pair, sides.items(), strict=True):
        for line in lines:
            dot = "" if np.ptp(line, axis=0).any() else "."
            axes.plot(*line.T, color="#1a1a1a", linewidth=0.7, marker=dot, markersize=0.7)
        axes.set(title=title, aspect="equal", xticks=[], yticks=[])
        axes.invert_yaxis()
        axes.spines[:].set_color("#dddddd")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    draw_zoomed(IMAGES / "natural.png")
    draw_page(IMAGES / "before-after.png")
