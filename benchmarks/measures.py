"""`measure` beside segmenting alone, and beside handwriting-features."""

import contextlib
import io
import os
import tempfile
from functools import partial
from pathlib import Path

import stream_seg
from benchmarks.common import best_seconds, print_table
from stream_seg.cli import main as command
from stream_seg.kinematics import measures
from tests.recording_files import quickdraw, scribbles, svc_millimetres, table

TOLERANCE = 2


def records(strokes, samples):
    ink = scribbles(strokes, samples)
    return b"".join(quickdraw(ink[at : at + 2], str(at)) for at in range(0, strokes, 2))


INPUTS = {
    "one page": lambda: table(scribbles(10, 100)),
    "short strokes": lambda: records(25_000, 20),
    "long strokes": lambda: table(scribbles(250, 2_000)),
}


def quietly(*arguments):
    with contextlib.redirect_stderr(io.StringIO()):
        command([*map(str, arguments)])


def their_measures(path):
    from handwriting_features.features import HandwritingFeatures

    with contextlib.redirect_stdout(io.StringIO()):
        found = HandwritingFeatures.from_svc(str(path))
    for name in [
        "stroke_duration",
        "stroke_length",
        "stroke_width",
        "stroke_height",
        "velocity",
        "jerk",
    ]:
        getattr(found, name)()


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "ink"), os.path.join(folder, "measures.csv")
        for name, write in INPUTS.items():
            path.write_bytes(write())
            drawings = stream_seg.read(path)
            strokes = [stroke.points for drawing in drawings for stroke in drawing.strokes]
            samples = sum(map(len, strokes))
            ways = (
                partial(stream_seg.segment_many, strokes, TOLERANCE, jobs=1),
                partial(measures, drawings, tolerance=TOLERANCE),
                partial(quietly, "measure", path, "-o", output, "--tolerance", TOLERANCE),
            )
            times = (f"{best_seconds(way, 3) / samples * 1e6:.2f}" for way in ways)
            rows.append((name, f"{samples:,}", *times))
        print_table(("µs a sample", "samples", "segment_many", "measures", "the command"), rows)

        path.write_bytes(svc_millimetres(scribbles(100, 200)))
        with contextlib.suppress(ImportError):
            theirs = best_seconds(partial(their_measures, path), 2)
            ours = best_seconds(lambda: measures(stream_seg.read(path)), 2)
            times = [("ms", f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}")]
            print_table(
                ("100 strokes of SVC", "every measure", "six by handwriting-features"), times
            )
