"""An annotated document of 300 pages, and ten times that, through each command."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import command
from benchmarks.common import print_table
from stream_seg import synthetic
from tests.notebook_files import PIXEL, document, line, notebook, plain_page

SAMPLES_A_PAGE = 1000
RUNS = [
    "segment notes.rmdoc -o out.pdf",
    "segment notes.rmdoc -o notes.sseg",
    "convert notes.sseg -o out.pdf --over paper.pdf",
    "convert notes.sseg -o notes.xopp --over paper.pdf",
    "segment notes.xopp -o again.sseg",
    "convert notes.sseg -o notes.inkml",
]


def write_inputs(folder, count):
    """Two pages in three have ink."""
    strokes = [one.points for one in synthetic.page(SAMPLES_A_PAGE).strokes]
    corner = np.vstack(strokes).min(axis=0) - 20
    page = plain_page([line((points - corner) / PIXEL) for points in strokes])
    index = {"fileType": "pdf", "pages": [f"p{number}" for number in range(count)]}
    pages = {f"p{number}": page for number in range(count) if number % 3}
    (folder / "notes.rmdoc").write_bytes(notebook(index, pages, pdf := document(count)))
    (folder / "paper.pdf").write_bytes(pdf)


def main():
    columns = []
    with tempfile.TemporaryDirectory() as name:
        for count in 3, 3, 300, 3000:  # the first compiles
            write_inputs(Path(name), count)
            lines = ([Path(name, w) if "." in w else w for w in run.split()] for run in RUNS)
            costs = [command.run(*words) for words in lines]
            columns.append([f"{c.cpu_seconds:.1f} s, {c.megabytes:.0f} MB" for c in costs])
    rows = zip((f"`{run}`" for run in RUNS), *columns[1:], strict=True)
    print_table(["processor time and memory", "3 pages", "300", "3,000"], rows)
