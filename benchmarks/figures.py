"""How often corners and figures are right, and how long they take to find."""

import json
from collections import Counter
from functools import partial

import numpy as np

import stream_seg
from benchmarks.common import INK, best_seconds, corpus, diagonal, print_table
from benchmarks.shapes import share
from stream_seg import Drawing, Stroke
from stream_seg.figures.corners import find_corners
from stream_seg.figures.drawings import completed_figure, figures_of, find_figures
from stream_seg.ink.samples import InkBatch
from stream_seg.synthetic.complex_figure import complex_figure
from stream_seg.synthetic.pieced import KINDS, pieced

CORNERS = {"v": 1, "caret": 1, "check": 1, "rectangle": 3, "star": 4} | dict.fromkeys(
    ["x", "triangle", "left_sq_bracket", "right_sq_bracket", "delete_mark"], 2
)
FAMILY = {"quadrilateral": "box", "circle": "round", "ellipse": "round", "triangle": "triangle"}
WANTED = {"process": "box", "decision": "box", "data": "box", "connection": "round"}
HALVES = slice(0, None, 2), slice(1, None, 2), slice(None)


def drawing_of(strokes):
    return Drawing("", [*map(Stroke, strokes)])


def found_in(drawings):
    return figures_of(InkBatch.of(*map(drawing_of, drawings)))


def charts():
    """Each flowchart's strokes, its symbols as (label, strokes), and the figures found in it."""
    records = [*map(json.loads, (INK / "figures/flowcharts.ndjson").read_text().splitlines())]
    strokes = [[np.transpose(stroke) for stroke in record["drawing"]] for record in records]
    symbols = [[(each["label"], each["strokes"]) for each in r["symbols"]] for r in records]
    return [*zip(strokes, symbols, found_in(strokes), strict=True)]


def without_dots(numbers, strokes):
    sizes = {number: diagonal([strokes[number]]) for number in numbers}
    return frozenset(number for number in numbers if sizes[number] >= max(sizes.values()) / 10)


def symbols_right(charts):
    """The symbols found with just their own strokes, those there are, and the closed figures."""
    right = wanted = claimed = 0
    for strokes, symbols, found in charts:
        truth = {
            (WANTED[label], without_dots(own, strokes)) for label, own in symbols if label in WANTED
        }
        unjudged = {number for label, own in symbols if label == "terminator" for number in own}
        closed = [f for f in found if f.shape.kind in FAMILY and not unjudged.issuperset(f.strokes)]
        right += len(
            truth & {(FAMILY[f.shape.kind], without_dots(f.strokes, strokes)) for f in closed}
        )
        wanted, claimed = wanted + len(truth), claimed + len(closed)
    return right, wanted, claimed


def score(charts, gestures):
    right, wanted, claimed = symbols_right(charts)
    text, squared = [], {"process": [], "data": []}
    for _, symbols, found in charts:
        by_stroke = {number: figure for figure in found for number in figure.strokes}
        for label, own in symbols:
            text += [number in by_stroke for number in own if label == "text"]
            if label in squared and own[0] in by_stroke:
                squared[label].append(by_stroke[own[0]].nearly is not None)
    counts = [(label, len(find_corners(strokes[0]))) for label, strokes in gestures]
    return {
        "flowcharts: symbols found": [n < right for n in range(wanted)],
        "flowcharts: closed figures that are right": [n < right for n in range(claimed)],
        "flowcharts: strokes of text that are in a figure": text,
        "flowcharts: rectangles squared up": squared["process"],
        "flowcharts: parallelograms squared up": squared["data"],
        "gestures: right count of corners": [n == CORNERS[k] for k, n in counts if k in CORNERS],
        "gestures: circles with no corner": [n == 0 for label, n in counts if label == "circle"],
    }


def score_sketches(sketches):
    kinds = [{f.shape.kind for f in found} for found in figures_of(InkBatch.of(*sketches))]
    many_sided = [k for k, s in zip(kinds, sketches, strict=True) if s.label.endswith("agon")]
    return {
        "sketches: no figure": [not each for each in kinds],
        "sketches: hexagons and octagons found round": [
            bool(each & {"circle", "ellipse"}) for each in many_sided
        ],
    }


def recorded_accuracy(ink):
    every, sketches = charts(), stream_seg.read(INK / "figures/sketches.ndjson")
    scores = [
        score(every[half], ink["gestures"][half]) | score_sketches(sketches[half])
        for half in HALVES
    ]
    rows = [[name, *(share(half[name]) for half in scores)] for name in scores[0]]
    print_table(["recorded ink", "development half", "held-out half", "all"], rows)
    writing = {
        "words, without the lone o": [
            strokes for label, strokes in ink["words"] if label != "task2"
        ],
        "a page of cursive": [
            [s.points for s in stream_seg.read(INK / "notes/tools-v5.rm")[0].strokes]
        ],
    }
    rows = []
    for name, drawings in writing.items():
        kinds = Counter(figure.shape.kind for found in found_in(drawings) for figure in found)
        rows.append([name, sum(map(len, drawings)), dict(kinds)])
    print_table(["writing", "strokes", "figures"], rows)


def generated_accuracy():
    rows = []
    for name, kind in KINDS.items():
        drawings = [pieced(name, seed) for seed in range(1000, 1200)]
        told = [[(f.shape.kind, len(f.strokes)) for f in found] for found in found_in(drawings)]
        rows.append(
            [name, share([a == [(kind, len(b))] for a, b in zip(told, drawings, strict=True)])]
        )
    print_table(["generated figure", "found, with all its strokes and nothing else"], rows)


def tiled(drawings, strokes):
    """One page of about this many strokes."""
    pitch, page = 1.1 * max(map(diagonal, drawings)), []
    across = int((strokes * len(drawings) / sum(map(len, drawings))) ** 0.5) + 1
    for place in range(across * across):
        offset = pitch * np.array(divmod(place, across))
        page += [points + offset for points in drawings[place % len(drawings)]]
    return page[:strokes]


def pages(ink):
    copies = [[stroke.points for stroke in complex_figure(seed).strokes] for seed in range(20)]
    ruler, random = np.linspace(0, 1, 12)[:, None], np.random.default_rng(0)
    yield "one figure like Rey's", copies[0]
    yield "a page of them", tiled(copies, 10_000)
    yield "a page ten times as large", tiled(copies, 100_000)
    if ink:
        yield "a page of flowcharts", tiled([strokes for strokes, _, _ in charts()], 10_000)
    yield (
        "graph paper, an edge a stroke",
        [(x, y) + ruler * step for x in range(71) for y in range(71) for step in ((1, 0), (0, 1))],
    )
    yield (
        "25,600 close lines",
        [(0, y) + ruler * (100, 0) for y in range(25_600)],
    )
    yield "1,000 laps of a box", [np.tile([(0, 0), (40, 0), (40, 30), (0, 30)], (1000, 1))]
    yield (
        "long lines, all in a heap",
        [a + ruler * (b - a) for a, b in random.random((10_000, 2, 2))],
    )


def speed(ink):
    rows = []
    for name, strokes in pages(ink):
        drawing, results = drawing_of(strokes), []
        seconds = best_seconds(
            lambda d=drawing, r=results: r.append(find_figures(d)), 1 if len(strokes) > 99 else 9
        )
        counts = len(strokes), len(results[0]), len(results[0].relations)
        rows.append([name, *(f"{count:,}" for count in counts), f"{seconds:.3f}"])
    print_table(["find_figures", "strokes", "figures", "relations", "seconds"], rows)
    box = pieced("box", 0)
    calls = {
        "find_corners": partial(find_corners, box[0]),
        "completed_figure": partial(completed_figure, box),
    }
    print_table(
        ["call", "ms"], [[name, f"{best_seconds(call) * 1e3:.2f}"] for name, call in calls.items()]
    )


def main():
    if ink := corpus():
        recorded_accuracy(ink)
    generated_accuracy()
    speed(ink)
