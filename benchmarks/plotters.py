"""G-code's moves beside Douglas-Peucker's, and the speed of plots and of reading SVG."""

import tempfile
from pathlib import Path

from simplification.cutil import simplify_coords

import stream_seg
from benchmarks.common import INK, print_table
from benchmarks.tracks import least_seconds
from stream_seg.adapters.writers import as_bytes
from stream_seg.synthetic import handwriting

OPENING = '<svg fill="none" stroke="black">'
PLOT = {"models": "line,arc", "keep": "none"}


def moves(path):
    drawings, counts = stream_seg.read(path), []
    for joints in ("natural", "free"):
        segmented = [drawing.segment("0.2%", joints=joints, **PLOT) for drawing in drawings]
        text = as_bytes(segmented, "gcode", size=100)
        counts.append(sum(text.count(b"G%d X" % n) for n in (1, 2, 3)))
    baseline = sum(
        max(len(simplify_coords(stroke.points, one.tolerance)) - 1, 1)
        for one in segmented
        for stroke in one.drawing.strokes
    )
    return [path.stem, f"{baseline:,}", *(f"{count / baseline:.3f}" for count in counts)]


def speeds(samples):
    strokes = handwriting(samples).points.reshape(-1, 200, 2)
    drawing = stream_seg.Drawing("a", [*map(stream_seg.Stroke, strokes)], unit="mm")
    segmented = drawing.segment(**PLOT)
    paths = (" ".join(f"{x:.3f},{y:.3f}" for x, y in stroke) for stroke in strokes.tolist())
    with tempfile.TemporaryDirectory() as folder:
        art = Path(folder, "art.svg")
        art.write_text(OPENING + "".join(f'<path d="M{path}"/>' for path in paths) + "</svg>")
        seconds = least_seconds(
            lambda: drawing.segment(**PLOT),
            lambda: as_bytes([segmented], "gcode", size=100),
            lambda: as_bytes([segmented], "dxf"),
            lambda: stream_seg.read(art),
            repeats=2,
        )
    return [f"{samples:,}", *(f"{1e6 * one / samples:.2f}" for one in seconds)]


def main():
    header = ["at 0.2%", "Douglas-Peucker's moves", "our share", "with free joints"]
    print_table(header, map(moves, sorted(INK.glob("corpus/*.ndjson"))))
    header = ["µs a sample, of", "segmenting", "writing G-code", "writing DXF", "reading SVG"]
    print_table(header, map(speeds, (20_000, 200_000)))
