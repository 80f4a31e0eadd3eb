"""What time, pressure and width cost; and `segment`, a stroke a call, beside `segment_many`."""

import time
from statistics import geometric_mean

import numpy as np

import stream_seg
from benchmarks.common import INK, corpus, diagonal, print_table
from stream_seg import segment, segment_many
from stream_seg.engine.whole_strokes import segment_batch
from stream_seg.ink.rows import WIDTH
from stream_seg.ink.samples import InkBatch

RECORDINGS = [
    "notes/tools-v5.rm",
    "notes/erased-v3.rmn",
    "formats/inkml/wacom.paper",
    "formats/svc/pahaw.svc",
    "corpus/words.ndjson",
    "corpus/gestures.ndjson",
]


def least_seconds(*works, repeats=9):
    """Processor time for each, taken in turns so that a busy machine slows all alike."""
    times = np.empty((repeats, len(works)))
    for turn, k in np.ndindex(times.shape):
        started = time.process_time()
        works[k]()
        times[turn, k] = time.process_time() - started
    return times.min(axis=0)


def tracks(name):
    drawings = stream_seg.read(INK / name)
    ink = InkBatch.of(*drawings)
    limits = [d.segment(keep="none").tolerance for d in drawings]
    arguments = ink.points, ink.bounds, np.repeat(limits, np.diff(ink.firsts))
    given = {"time": ink.time, "pressure": ink.pressure, "width": ink.width}
    chains = segment_batch(*arguments, **given)
    u, track = chains.knots["u"], chains.knots["track"]
    counts = np.bincount(track[(track != WIDTH) | ((u > 0) & (u < 1))], minlength=3)
    bare, whole = least_seconds(
        lambda: segment_batch(*arguments), lambda: segment_batch(*arguments, **given)
    ) * (1e6 / len(ink.points))
    knots = [
        "" if values is None else f"{100 * count / len(ink.points):.1f}"
        for count, values in zip(counts, given.values(), strict=True)
    ]
    return [name, *knots, f"{bare:.2f}", f"{whole - bare:.2f}"]


def calls(drawings):
    strokes = [stroke for _, drawing in drawings for stroke in drawing]
    limits = [0.005 * diagonal(drawing) or 1.0 for _, drawing in drawings for _ in drawing]
    pairs = list(zip(strokes, limits, strict=True))
    return least_seconds(
        lambda: segment_many(strokes, limits, jobs=1), lambda: [segment(*pair) for pair in pairs]
    ) * (1e6 / sum(map(len, strokes)))


def main():
    if not INK.is_dir():
        return print("no real recordings: set STREAM_SEG_INK to their folder")
    header = ["knots for 100 samples", "time", "pressure", "width"]
    print_table([*header, "µs a sample, no tracks", "tracks add"], map(tracks, RECORDINGS))
    times = {name: calls(drawings) for name, drawings in corpus().items()}
    times["geometric mean"] = [*map(geometric_mean, zip(*times.values(), strict=True))]
    print_table(
        ["µs a sample at 0.5%", "`segment_many`", "`segment`", "its share of the speed"],
        [[name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"] for name, (a, b) in times.items()],
    )
