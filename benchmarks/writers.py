"""Segmented ink into each table and into events, from Python, when it is small and large."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import best_seconds, print_table
from stream_seg import save, synthetic, to_frame

INKS = {
    "1,000 samples": lambda: [synthetic.page(1000)],
    "a page of 100,000": lambda: [synthetic.page(100_000)],
    "1,000 drawings of 200": lambda: [*synthetic.pages(200_000, 200)],
}


def milliseconds(work, drawings):
    """Results remember their shapes and errors, so each run is given new ones."""
    fresh = [[drawing.segment() for drawing in drawings] for _ in range(3)]
    return f"{best_seconds(lambda: work(fresh.pop()), len(fresh)) * 1e3:,.1f}"


def main():
    inks = [make() for make in INKS.values()]
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            **{
                f"save as {f}": partial(save, path=Path(folder, f"a.{f}")) for f in ("jsonl", "csv")
            },
            "save as dxf": partial(save, path=Path(folder, "a.dxf")),
            "to_frame": to_frame,
            "events()": lambda results: [[*one.events()] for one in results],
        }
        segmenting = (best_seconds(lambda ink=ink: [d.segment() for d in ink], 3) for ink in inks)
        rows = [["segment()", *(f"{seconds * 1e3:,.1f}" for seconds in segmenting)]]
        rows += [[name, *(milliseconds(work, ink) for ink in inks)] for name, work in steps.items()]
    print_table(["milliseconds", *INKS], rows)
