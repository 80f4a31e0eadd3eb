"""Awkward segments to write, and independent ways to see what an output holds."""

import cmath
import math
import re

import numpy as np
from msgspec import structs
from scipy.spatial import cKDTree

from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke
from stream_seg.ink.segment_kinds import Arc, Conic, Dot, Line


def xy(point):
    return point.real, point.imag


def dot(at):
    return Dot(0, 0, 1, xy(at), xy(at), None, None)


def line(start, end):
    return Line(0, 0, 1, xy(start), xy(end), None, None)


def arc(start, radius, sweep, heading=0.3):
    """`heading` is the direction from its centre to its start."""
    spoke = cmath.rect(radius, heading)
    end = start + spoke * cmath.rect(2 * math.sin(sweep / 2), (sweep + math.pi) / 2)
    return Arc(0, 0, 1, xy(start), xy(end), None, None, xy(start - spoke), radius, sweep)


def conic(start, chord, rise, weight):
    shoulder = start + chord / 2 + rise
    return Conic(0, 0, 1, xy(start), xy(start + chord), None, None, xy(shoulder), weight)


def elliptic(start, major, minor, tilt, middle, half):
    """The part of an ellipse whose parameter is within `half` of `middle`."""
    a, s, b = (
        complex(major * math.cos(t), minor * math.sin(t)) * cmath.rect(1, tilt)
        for t in (middle - half, middle, middle + half)
    )
    return conic(start, b - a, s - (a + b) / 2, math.cos(half))


AT = 12.3456789 - 7.6543219j
# Made for a tolerance of 0.1.
AWKWARD = {
    "dot": dot(AT),
    "line": line(AT, 40.00005 + 3j),
    "quarter turn": arc(AT, 20.000049, math.pi / 2),
    "half turn": arc(AT, 20.000049, math.pi),
    "almost half a turn": arc(AT, 20.000051, -math.pi + 1e-4),
    "just over half a turn": arc(AT, 20.000051, math.pi + 1e-4),
    "full turn": arc(AT, 20.123456, -math.tau),
    "almost a full turn": arc(AT, 20.123456, math.tau - 1e-6),
    "just over a full turn": arc(AT, 20.123456, math.tau + 1e-3),
    "three turns and a bit": arc(AT, 7.77777, -20.0),
    "flat arc": arc(AT, 3000.0, 0.012),
    "flatter arc": arc(AT, 1e5, 5e-4),
    "straight arc": arc(AT, 1e9, -4e-8),
    "tiny arc": arc(AT, 3e-4, 4.0),
    "half an ellipse": conic(AT, 30 + 4j, 3 + 9j, 0.0),
    "almost a whole ellipse": elliptic(AT, 25, 9, 0.7, 1.0, math.pi - 1e-3),
    "thin ellipse": elliptic(AT, 30, 0.4, 2.0, 0.2, 2.5),
    "hairpin": elliptic(AT, 30, 0.003, 2.0, 0.2, 2.0),
    "out and back": conic(AT, 10 + 0j, 25 + 0j, 0.3),
    "closed conic": conic(AT, 0j, 12 + 5j, 0.5),
    "round conic": elliptic(AT, 15, 15, 0.0, 0.4, 1.1),
    "parabola": conic(AT, 30 + 4j, 3 - 9j, 1.0),
    "almost a parabola": conic(AT, 30 + 4j, 3 - 9j, 0.989),
    "hyperbola": conic(AT, 30 + 4j, -3 + 19j, 2.5),
    "corner": conic(AT, 30 + 4j, -3 + 19j, 1e6),
}


def random_segment(rng, tolerance):
    """An arc or conic from a tenth of a tolerance to thousands of them across."""
    size = tolerance * 10 ** rng.uniform(-1, 3.3)
    start, turn = complex(*rng.normal(0, size, 2)), rng.uniform(-math.pi, math.pi)
    match rng.integers(4):
        case 0:
            return arc(start, size, rng.uniform(-8, 8), turn)
        case 1:
            sweep = 10 ** rng.uniform(-6, 0)
            return arc(start, size / sweep, sweep, turn)
        case 2:
            minor = size * 10 ** rng.uniform(-2.5, 0) * rng.choice([-1, 1])
            return elliptic(start, size, minor, turn, rng.uniform(0, 7), rng.uniform(0.05, 3.14))
    rise = complex(*rng.normal(0, size, 2))
    return conic(start, cmath.rect(size, turn), rise, 1 + 10 ** rng.uniform(-4, 3))


def drawing_of(*segments, tolerance=0.1, id="test", **fields):
    """A drawing with a stroke for each segment, and samples that lie on it."""
    inks = [Stroke(one.flatten(tolerance / 2)) for one in segments]
    strokes = [
        SegmentedStroke(ink, [structs.replace(one, last=len(ink.points) - 1)])
        for ink, one in zip(inks, segments, strict=True)
    ]
    return SegmentedDrawing(Drawing(id, inks, **fields), tolerance, strokes)


def distances(points, polyline):
    """From each point to a finely divided polyline."""
    polyline = np.vstack([polyline, polyline[-1:]])
    _, near = cKDTree(polyline).query(points, k=min(16, len(polyline)))
    edges = np.clip(np.hstack([near - 1, near]), 0, len(polyline) - 2)
    step, offset = np.diff(polyline, axis=0)[edges], points[:, None] - polyline[edges]
    along = np.clip((step * offset).sum(-1) / np.maximum((step**2).sum(-1), 1e-300), 0, 1)
    return np.linalg.norm(offset - along[..., None] * step, axis=-1).min(axis=1)


def gap(one, other):
    """The Hausdorff distance between two polylines, probed at some of their vertices."""
    pairs = ((one, other), (other, one))
    return max(distances(a[:: 1 + len(a) // 500], b).max() for a, b in pairs)


def length(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def commands(data):
    for letter, text in re.findall(r"([a-zA-Z])([^a-zA-Z]*)", data):
        yield letter, [float(word) for word in re.findall(r"-?(?:\d*\.\d+|\d+)", text)]


def follow_path(data, count=4000):
    """Points along SVG path data, in double precision, by the rules of the specification."""
    t, here, points = np.linspace(0, 1, count), 0j, []
    for letter, values in commands(data):
        shape, values = (values[:5], values[5:]) if letter in "aA" else (None, values)
        controls = [here, *(np.array(values).view(complex) + (here if letter.islower() else 0))]
        here = controls[-1]
        if shape:
            points.append(_endpoint_arc(*controls, *shape, t))
        elif letter not in "mM":
            n = len(controls) - 1
            terms = (
                math.comb(n, k) * t**k * (1 - t) ** (n - k) * p for k, p in enumerate(controls)
            )
            points.append(sum(terms))
    return np.concatenate(points).view(float).reshape(-1, 2)


def _endpoint_arc(start, end, rx, ry, degrees, large, sweep, t):
    turn = cmath.rect(1, math.radians(degrees))
    half = (start - end) / 2 / turn
    half = complex(half.real / rx, half.imag / ry)
    if abs(half) > 1:
        rx, ry, half = rx * abs(half), ry * abs(half), half / abs(half)
    center = (-1 if large == sweep else 1) * -1j * half * math.sqrt(max(0, 1 / abs(half) ** 2 - 1))
    angle = cmath.phase((-half - center) / (half - center)) % math.tau - (0 if sweep else math.tau)
    unit = center + (half - center) * np.exp(1j * angle * t)
    return (start + end) / 2 + turn * (rx * unit.real + 1j * ry * unit.imag)
