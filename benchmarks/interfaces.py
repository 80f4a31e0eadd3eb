"""Each way into the engine, on short and long strokes; growth with length; and start-up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import best_seconds, print_table
from stream_seg import Segmenter, segment, segment_many
from stream_seg.synthetic import handwriting

TOLERANCE = 0.1
SAMPLES = 200_000


def by_push(strokes):
    segmenter = Segmenter(TOLERANCE)
    for stroke in strokes:
        for x, y in stroke:
            segmenter.push(x, y)
        segmenter.pen_up()


def by_chunk(strokes, previews=False):
    segmenter = Segmenter(TOLERANCE)
    for stroke in strokes:
        for first in range(0, len(stroke), 10):
            segmenter.extend(stroke[first : first + 10])
            if previews:
                segmenter.preview()
        segmenter.pen_up()


def calls():
    ink, lengths = handwriting(SAMPLES, seed=7).points, (20, 200, 20_000)
    ways = {
        "`segment`": lambda strokes: [segment(stroke, TOLERANCE) for stroke in strokes],
        "`segment_many`": lambda strokes: segment_many(strokes, TOLERANCE, jobs=1),
        "the same, on every core": lambda strokes: segment_many(strokes, TOLERANCE),
        "`extend`, ten samples": by_chunk,
        "the same, then `preview`": lambda strokes: by_chunk(strokes, previews=True),
        "`push`": by_push,
    }
    rows = []
    for name, way in ways.items():
        rows.append([name])
        for length in lengths:
            split = ink.reshape(-1, length, 2)
            strokes = split.tolist() if way is by_push else list(split)
            seconds = best_seconds(lambda way=way, strokes=strokes: way(strokes), 3)
            rows[-1].append(f"{1e6 * seconds / SAMPLES:.2f}")
    print_table(["µs a sample, in strokes of", *(f"{length:,}" for length in lengths)], rows)


def endless_strokes(count):
    rng, t = np.random.default_rng(1), np.arange(count)
    return {
        "handwriting": handwriting(count, seed=8).points / TOLERANCE,
        "retraced circle": 50 * np.column_stack([np.cos(t / 25), np.sin(t / 25)]),
        "noisy line": np.column_stack([t, 0 * t]) + rng.normal(0, 0.3, (count, 2)),
        "line with noise at the limit": np.column_stack([t, rng.uniform(-0.97, 0.97, count)]),
        "resting pen": rng.normal(0, 0.2, (count, 2)),
        "random walk": np.cumsum(rng.normal(size=(count, 2)), axis=0),
    }


def push_times(points):
    segmenter, clock, times = Segmenter(1), time.perf_counter, []
    for x, y in points.tolist():
        started = clock()
        segmenter.push(x, y)
        times.append(clock() - started)
    return 1e6 * np.array(times)


def growth():
    counts, rows = (10_000, 100_000, 1_000_000), []
    for name, points in endless_strokes(counts[-1]).items():
        whole = [
            1e6 * best_seconds(lambda part=points[:count]: segment(part, 1.0), 3) / count
            for count in counts
        ]
        pushes = push_times(points[:SAMPLES])
        figures = [*whole, pushes.mean(), np.percentile(pushes, 99.9)]
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    lengths = (f"{count:,}" for count in counts)
    print_table(["µs a sample, no pen-up", *lengths, "`push`, mean", "`push`, 99.9%"], rows)


def start_up():
    def run(*arguments, **environment):
        command = [sys.executable, "-m", "stream_seg", *arguments]
        subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)

    with tempfile.TemporaryDirectory() as folder:
        small, angle = Path(folder, "small.ndjson"), np.linspace(0, 6.3, 60)
        strokes = [handwriting(300).points.T.tolist(), [[*np.cos(angle)], [*np.sin(angle)]]]
        small.write_text(json.dumps({"key_id": "1", "drawing": strokes}))
        times = {
            "`--help`": best_seconds(lambda: run("--help")),
            "a small file": best_seconds(lambda: run("segment", small)),
            "the same, compiling": best_seconds(
                lambda: run("segment", small, NUMBA_CACHE_DIR=folder), 1
            ),
        }
    print_table(["start-up", "seconds"], [[name, f"{took:.2f}"] for name, took in times.items()])


def main():
    calls()
    growth()
    start_up()
