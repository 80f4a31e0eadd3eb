"""Pictures and notes on small and large ink, beside the time that the engine takes on it."""

import io
from dataclasses import replace
from functools import partial

import numpy as np

import stream_seg
from benchmarks.common import INK, best_seconds, print_table
from stream_seg import synthetic
from stream_seg.adapters.writers import WriteOptions, writer_for
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink.drawing import Style
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.tolerance import Tolerance

FORMATS = ("svg", "pdf", "png", "xopp", "inkml")


def pages(samples, count=1, brushed=False):
    """One batch of this many drawings, which share the samples."""
    ink = InkBatch.of(synthetic.page(samples))
    strokes = len(ink.bounds) - 1
    firsts = np.linspace(0, strokes, count + 1).astype(np.int64)
    ink = replace(ink, ids=[*map(str, range(count))], labels=[None] * count, firsts=firsts)
    if brushed:
        width = 0.2 + ink.pressure / ink.pressure.max()
        ink = replace(ink, width=width, styles=[Style("#002e99", width=0.7)] * strokes)
    return [ink]


def inks():
    """Each with its name and the formats to time it in."""
    yield "1,000 samples", pages(1000), FORMATS
    yield "a page of 100,000", pages(100_000), FORMATS
    yield "the same, of varying width", pages(100_000, brushed=True), FORMATS
    yield "200 drawings of 1,000", pages(200_000, 200), FORMATS
    yield "5,000 drawings of 2,000", pages(500_000, 250) * 20, ("svg", "pdf")
    if notes := sorted(INK.glob("notes/*")):
        drawings = [drawing for path in notes for drawing in stream_seg.read(path)]
        yield f"{len(drawings)} real pages", [*map(InkBatch.of, drawings)], FORMATS


def segment(ink):
    return [segment_ink(Tolerance(None).applied(batch)) for batch in ink]


def write(format, batches):
    writer, options, file = writer_for(format), WriteOptions(), io.BytesIO()
    writer.write((one for batch in batches for one in writer.render(batch, options)), file, options)
    return file.tell()


def main():
    rows = []
    for name, ink, formats in inks():
        batches, repeats = segment(ink), 1 if len(formats) < len(FORMATS) else 3
        cells = [name, f"{best_seconds(partial(segment, ink), repeats) * 1e3:,.1f} ms"]
        for format in formats:
            size = write(format, batches)
            seconds = best_seconds(partial(write, format, batches), repeats)
            cells.append(f"{seconds * 1e3:,.1f} ms, {size / 1e3:,.0f} kB")
        rows.append(cells + [""] * (len(FORMATS) - len(formats)))
    print_table(["ink", "segmenting", *(f"writing {format}" for format in FORMATS)], rows)
