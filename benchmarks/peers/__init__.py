"""What people use today, each as a function from strokes and tolerances to a `Result`."""

import ctypes
import functools
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from simplification.cutil import simplify_coords, simplify_coords_idx

from benchmarks.common import INK, best_seconds

HERE = Path(__file__).parent
CUBIC_STEPS = 64
CURVE_FIT_ND = Path(os.environ.get("CURVE_FIT_ND", INK.parent / "peers" / "curve-fit-nd"))


@dataclass
class Result:
    seconds: float
    numbers: int
    curves: list
    """For each stroke, a list of (first sample, last sample, the curve as a fine polyline)."""


def douglas_peucker(strokes):
    seconds = best_seconds(lambda: [simplify_coords(*stroke) for stroke in strokes], 7)
    curves, numbers = [], 0
    for points, tolerance in strokes:
        kept = simplify_coords_idx(points, tolerance).astype(int) if len(points) > 1 else [0]
        numbers += 2 * len(kept)
        pairs = list(pairwise(kept)) or [(0, 0)]
        curves.append([(a, b, points[[a, b]]) for a, b in pairs])
    return Result(seconds, numbers, curves)


def has_node():
    return bool(shutil.which("node") and shutil.which("npm"))


def paper_js(strokes):
    """`Path.simplify`, timed inside Node once it is warm."""
    if not (HERE / "node_modules" / "simplify-js").exists():
        subprocess.run(["npm", "install", "--no-package-lock", "--silent"], cwd=HERE, check=True)
    request = [{"points": points.tolist(), "tolerance": limit} for points, limit in strokes]
    answer = json.loads(
        subprocess.check_output(["node", HERE / "paper.js"], input=json.dumps(request), text=True)
    )
    return _of_cubics(answer["seconds"], strokes, answer["cubics"])


def _of_cubics(seconds, strokes, chains):
    t = np.linspace(0, 1, CUBIC_STEPS)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curves = []
    for (points, _), cubics in zip(strokes, chains, strict=True):
        parts = [basis @ np.reshape(cubic, (4, 2)) for cubic in cubics] or [points[[0, 0]]]
        curves.append([(0, len(points) - 1, np.vstack(parts))])
    return Result(seconds, sum(2 + 6 * len(cubics) for cubics in chains), curves)


def has_curve_fit_nd():
    return CURVE_FIT_ND.is_dir() and bool(shutil.which("cc"))


@functools.cache
def _curve_fit_loop():
    source = CURVE_FIT_ND / "c"
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "loop.so")
        files = [HERE / "curve_fit_loop.c", source / "intern" / "curve_fit_cubic.c"]
        options = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{source}"]
        subprocess.run(["cc", *options, *files, "-lm", "-o", built], check=True)
        loop = ctypes.CDLL(str(built)).fit_all
    loop.argtypes = [*[ctypes.c_void_p] * 3, ctypes.c_long, *[ctypes.c_void_p] * 2]
    return loop


def curve_fit_nd(strokes):
    """`curve_fit_cubic_to_points_db` in a C loop. Repeats are dropped off the clock."""
    distinct = [points[np.r_[True, np.diff(points, axis=0).any(axis=1)]] for points, _ in strokes]
    points, bounds = np.concatenate(distinct), np.cumsum([0, *map(len, distinct)])
    tolerances = np.array([tolerance for _, tolerance in strokes], float)
    counts, knots = np.zeros(len(strokes), int), np.empty((len(points) + len(strokes), 3, 2))
    given = (*(array.ctypes.data for array in (points, bounds, tolerances)), len(strokes))
    loop = _curve_fit_loop()
    seconds = best_seconds(lambda: loop(*given, counts.ctypes.data, None), 7)
    loop(*given, counts.ctypes.data, knots.ctypes.data)
    # A knot is its incoming handle, its point and its outgoing handle.
    chains = [
        [np.vstack([before[1:], after[:2]]) for before, after in pairwise(chain)]
        for chain in np.split(knots[: counts.sum()], np.cumsum(counts)[:-1])
    ]
    return _of_cubics(seconds, strokes, chains)
