"""`stream-seg segment` on ten million samples, beside what the engine alone takes on them."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import psutil

import stream_seg
from benchmarks.common import INK, print_table
from stream_seg import synthetic
from stream_seg.ink.tolerance import Tolerance

TOLERANCE = "0.5%"
FORMATS = ["jsonl", "csv", "svg"]


def write_ndjson(path, samples):
    """Quick, Draw! records of a thousand samples, in hundredths of a millimetre."""
    with open(path, "wb") as file:
        for page in synthetic.pages(samples):
            strokes = [
                np.rint([*stroke.points.T * 100, stroke.time * 1000]).astype(int).tolist()
                for stroke in page.strokes
            ]
            file.write(msgspec.json.encode({"key_id": page.id, "drawing": strokes}) + b"\n")
    return path


def write_csv(path, samples):
    """Drawings of a thousand samples, with time and pressure."""
    with open(path, "w") as file:
        file.write("page,stroke,x,y,time,pressure\n")
        for page in synthetic.pages(samples):
            for number, stroke in enumerate(page.strokes):
                rows = np.column_stack([stroke.points, stroke.time, stroke.pressure]).tolist()
                file.writelines(f"{page.id},{number},{x},{y},{t},{p}\n" for x, y, t, p in rows)
    return path


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The most that its largest process held."""


def run(*arguments):
    """One run of `stream-seg`, start-up and all."""
    command = [sys.executable, "-m", "stream_seg", *map(str, arguments)]
    started, before, most = time.perf_counter(), os.times(), 0
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                most = max(most, *(member.memory_info().rss for member in family))
            time.sleep(0.02)
        if process.returncode:
            raise RuntimeError(process.stderr.read())
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Cost(time.perf_counter() - started, cpu, most / 1e6)


def segment(*arguments):
    return run("segment", *arguments)


def repeated(path, times):
    """Ten million samples take longer to make up than to segment, so a million are repeated."""
    lines = path.read_bytes().splitlines(keepends=True)
    header = [] if lines[0].startswith(b"{") else [lines.pop(0)]
    with path.open("wb") as file:
        file.writelines(header)
        for copy in range(times):
            file.write(b"".join(lines).replace(b"page-", b"%d-" % copy))
    return path


def engine_seconds(path, effort):
    """The CPU time of `segment_many` on a file's strokes, and how many samples they have."""
    drawings = stream_seg.read(path)
    strokes = [stroke.points for drawing in drawings for stroke in drawing.strokes]
    share = Tolerance.parse(TOLERANCE)
    tolerances = [t for one in drawings for t in [share.for_drawing(one)] * len(one.strokes)]
    stream_seg.segment_many(strokes[:1], tolerances[:1])
    started = time.process_time()
    stream_seg.segment_many(strokes, tolerances, effort=effort)
    return time.process_time() - started, sum(map(len, strokes))


def compare(name, source, formats, effort="balanced"):
    """`source` has about a million samples, and is made ten times as long."""
    outputs = [source.with_name(f"out.{format}") for format in formats]
    words = [source, "--tolerance", TOLERANCE, "--effort", effort]
    for out in outputs:
        segment(source.with_name("small.ndjson"), "-o", out)  # compiles
    engine, samples = min(engine_seconds(source, effort) for _ in range(2))
    repeated(source, 10)
    for format, out in zip(formats, outputs, strict=True):
        cost = segment(*words, "-o", out)
        figures = f"{cost.cpu_seconds:.1f}", f"{cost.cpu_seconds / (10 * engine):.2f}"
        yield [name, f"{10 * samples:,}", format, *figures, f"{cost.megabytes:.0f}"]


def main():
    with tempfile.TemporaryDirectory() as name:
        source, small = Path(name, "ink"), write_ndjson(Path(name, "small.ndjson"), 1000)
        segment(write_csv(source, 1000), "-o", Path(name, "out.jsonl"))  # compiles
        rows = [*compare("generated, with time", write_ndjson(source, 10**6), FORMATS)]
        rows += compare("the same, at fast", write_ndjson(source, 10**6), FORMATS[:1], "fast")
        rows += compare("the same as CSV, with pressure", write_csv(source, 10**6), FORMATS[:1])
        if real := sorted(INK.glob("corpus/*.ndjson")):  # too many drawings for one picture
            source.write_bytes(b"".join(map(Path.read_bytes, real)) * 4)
            rows += compare("the corpus, repeated", source, FORMATS[:1])
        print_table(["ink", "samples", "to", "CPU seconds", "× segment_many", "peak MB"], rows)
        cost = min(segment(small, "-o", Path(name, "out.jsonl")) for _ in range(3))
        print(f"A file of 1,000 samples takes {cost.seconds:.2f} s, nearly all of it start-up.\n")
