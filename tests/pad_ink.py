"""Ink to draw on the pad, and ways to compare what it shows."""

import io
import json
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

import stream_seg
from stream_seg.synthetic import handwriting

LINE, ARC, SHAPE = 0x0072B2, 0xD55E00, 0x7B4BD0
HALF_A_LINE = 2  # pixels, with some to spare for the pixel grid


def line(y, count=8):
    return np.linspace((100, y), (100 + 20 * (count - 1), y), count)


def oval(a, b, angle=0.0, turns=1.0, centre=300 + 250j, wobble=0.0, count=40):
    t = np.linspace(0, 2 * np.pi * turns, count)
    z = (a * np.cos(t) + 1j * b * np.sin(t)) * (1 + wobble * np.sin(7 * t))
    z = centre + z * np.exp(1j * angle)
    return np.column_stack([z.real, z.imag]).round()


def writing(samples=400):
    return (16 * handwriting(samples, seed=3).points + (80, 300)).round()


def curve_of(strokes, tolerance):
    pieces = [piece for points in strokes for piece in stream_seg.segment(points, tolerance)]
    return dense([piece.flatten(0.02) for piece in pieces])


def dense(polylines):
    steps = [pair for points in polylines for pair in pairwise(points)]
    return np.concatenate([np.linspace(a, b, 2 + int(2 * np.hypot(*(b - a)))) for a, b in steps])


def apart(one, other):
    """The Hausdorff distance."""
    return max(KDTree(a).query(b)[0].max() for a, b in [(one, other), (other, one)])


def kinds_in(strokes, tolerance, **settings):
    kinds = [
        s.kind for points in strokes for s in stream_seg.segment(points, tolerance, **settings)
    ]
    return [kinds.count(kind) for kind in ("line", "arc", "conic")]


def showing(kinds):
    """A condition on the footer."""
    pairs = zip(("line", "arc", "conic"), kinds, strict=True)
    return " && ".join(f"count('{kind}-count') === {number}" for kind, number in pairs)


def jsonl(points):
    return json.dumps([*({"x": x, "y": y} for x, y in points.tolist()), {"down": False}]) + "\n"


def rendered(tab, svg):
    """Like `Tab.painted`, of an SVG file as Chromium shows it; and its size."""
    viewer = tab.page.context.new_page()
    viewer.set_content("<body style='margin: 0'>" + svg.decode())
    shot = viewer.locator("svg").screenshot(omit_background=True)
    viewer.close()
    pixels = np.asarray(Image.open(io.BytesIO(shot)).convert("RGBA"), int)
    solid = pixels[..., 3] >= 200
    colours = pixels[solid][:, :3] @ (1 << 16, 1 << 8, 1)
    return np.argwhere(solid)[:, ::-1] + 0.5, colours, solid.shape[::-1]
