"""Packed ink: its bytes beside the original, xz and Douglas-Peucker, and its speed."""

import json
import lzma
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import zstandard
from simplification.cutil import simplify_coords

import stream_seg
from benchmarks.common import INK, print_table
from benchmarks.packed_ink import ALL, FITTED, HELD_OUT, PERCENTS, notes, pages
from stream_seg import Drawing
from stream_seg.adapters.browser import module_text
from stream_seg.codec.values import varint

SIMPLIFYING_SHARES = (1e-9, 0.3, 0.5, 0.65, 0.8)
IN_NODE = """
import { unpack } from "./stream-seg.mjs";
import { readFileSync } from "node:fs";
const data = readFileSync(0);
const times = Array.from({ length: 5 }, () => {
  const start = performance.now();
  unpack(data);
  return (performance.now() - start) / 1000;
});
console.log(Math.min(...times));
"""


def polyline_size(strokes, tolerance, grid):
    """Stroke lengths, moves between strokes and steps within them, as varints under zstd -19."""
    lines = [np.rint((simplify_coords(s, tolerance) if s[1:].size else s) / grid) for s in strokes]
    steps = [step[step.any(axis=1)] for step in (np.diff(line, axis=0) for line in lines)]
    moves = np.array([line[0] for line in lines]) - [(0, 0), *(line[-1] for line in lines[:-1])]
    values = np.r_[[len(step) for step in steps], moves.ravel(), np.vstack(steps).ravel()]
    raw = b"".join(map(varint, (2 * abs(values) - (values < 0)).astype(int).tolist()))
    return min(len(raw), len(zstandard.compress(raw, 19)))


def douglas_peucker_size(drawings, tolerance):
    """Of paths alone, with the best split of the tolerance between simplifying and rounding."""
    strokes = [stroke.points for drawing in drawings for stroke in drawing.strokes]
    strokes = [np.ascontiguousarray(points) for points in strokes if len(points)]
    ways = [(share * tolerance, (1 - share) * tolerance * 2**0.5) for share in SIMPLIFYING_SHARES]
    if all((points % 1 == 0).all() for points in strokes):
        ways.append((tolerance, 1))
    return min(polyline_size(strokes, *way) for way in ways)


def packed_size(drawings, tolerance=None, **settings):
    return len(stream_seg.pack(d.segment(tolerance, grid=True, **settings) for d in drawings))


def mean(ratios):
    return float(np.exp(np.log(ratios).mean()))


def file_sizes():
    rows, gains = [], []
    for path in notes():
        # The ids hold the file's path, which like its document is no part of the ink.
        drawings = [
            replace(d, id=f"page {n}", place=None) for n, d in enumerate(stream_seg.read(path), 1)
        ]
        squeezed, packed = len(lzma.compress(path.read_bytes(), preset=9)), packed_size(drawings)
        paths = douglas_peucker_size(drawings, 0.1), packed_size(drawings, keep="none")
        rows.append(
            [path.name, *(f"{n:,}" for n in (path.stat().st_size, squeezed, packed, *paths))]
        )
        gains.append(squeezed / packed)
    print("Notes at 0.1 mm, in bytes. The last two columns keep no pressure or varying width.\n")
    print_table(["file", "original", "xz -9", "`.sseg`", "Douglas-Peucker", "`--keep none`"], rows)
    print(f"`.sseg` is {mean(gains):.1f} times smaller than xz -9 (geometric mean).\n")


def corpus_ratios(half):
    ratios = {}
    for name, page, diagonal in pages(half):
        for percent in PERCENTS:
            tolerance = diagonal * percent / 100
            theirs = douglas_peucker_size([page], tolerance)
            ours = [packed_size([page], tolerance, joints=way) for way in ("natural", "free")]
            ratios[name, percent] = np.array(ours) / theirs
    return ratios


def corpus_sizes():
    whole, unseen = corpus_ratios(ALL), corpus_ratios(HELD_OUT)
    names = dict.fromkeys(name for name, _ in whole)
    rows = [
        [name, *("{:.2f} / {:.2f}".format(*whole[name, p]) for p in PERCENTS)] for name in names
    ]
    print("Bytes over Douglas-Peucker's under zstd, with natural / free joints.\n")
    print_table(["ink", *(f"at {percent}%" for percent in PERCENTS)], rows)
    halves = {"all": whole, "the half fitted to": corpus_ratios(FITTED), "the other half": unseen}
    rows = [[words, means(ratios), means(ratios, "tablet")] for words, ratios in halves.items()]
    print("Geometric means. Half of `tablet` is a few strokes, so overhead is most of its size.\n")
    print_table(["ink", "every file", "without `tablet`"], rows)


def means(ratios, without=None):
    kept = np.array([pair for (name, _), pair in ratios.items() if name != without])
    return "{:.3f} / {:.3f}".format(*map(mean, kept.T))


def cpu_seconds(work):
    """The least of three runs, and what the work gives."""
    times = []
    for _ in range(3):
        started, result = time.process_time(), work()
        times.append(time.process_time() - started)
    return min(times), result


def seconds_in_node(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stream-seg.mjs").write_text(module_text())
        command = ["node", "--input-type=module", "-e", IN_NODE]
        return json.loads(subprocess.check_output(command, input=data, cwd=folder))


def timed(name, drawings, tolerance=None, **settings):
    segmenting, _ = cpu_seconds(lambda: [d.segment(tolerance, **settings) for d in drawings])
    on_grid = partial(Drawing.segment, tolerance=tolerance, grid=True, **settings)
    searching, fitted = cpu_seconds(lambda: [*map(on_grid, drawings)])
    packing, data = cpu_seconds(lambda: stream_seg.pack(fitted))
    unpacking, _ = cpu_seconds(lambda: stream_seg.unpack(data))
    samples = sum(len(stroke.points) for drawing in drawings for stroke in drawing.strokes)
    times = [segmenting, searching, packing, unpacking]
    times += [seconds_in_node(data)] if shutil.which("node") else []
    return [name, f"{samples:,}", *(f"{seconds / samples * 1e6:.2f}" for seconds in times)]


def speeds():
    strokes = [
        stream_seg.Stroke(stroke.points / diagonal)
        for _, page, diagonal in pages(ALL)
        for stroke in page.strokes
    ]
    page, digits = Drawing("p", strokes[::5]), stream_seg.read(INK / "corpus/pendigits.ndjson")
    rows = [
        timed("the corpus on one page, at 0.5%", [page], 0.005),
        timed("ten times as much", [replace(page, strokes=10 * page.strokes)], 0.005),
        timed("with free joints", [page], 0.005, joints="free"),
        timed("at `fast`", [page], 0.005, effort="fast"),
        timed("notes", [drawing for path in notes() for drawing in stream_seg.read(path)]),
        timed("800 small drawings", digits, 2.0),
        timed("those on one page", [Drawing("p", [s for d in digits for s in d.strokes])], 2.0),
    ]
    print("CPU time in µs a sample.\n")
    times = ["segment", "segment on the grid", "then pack", "unpack", "unpack in Node.js"]
    print_table(["ink", "samples", *times], rows)


def main():
    if not INK.is_dir():
        print("This needs the real recordings; set STREAM_SEG_INK to their folder.")
        return
    file_sizes()
    corpus_sizes()
    speeds()
