"""How often a stroke gets the right shape, and how long that takes."""

from collections import defaultdict
from functools import partial

import numpy as np

from benchmarks.common import best_seconds, corpus, print_table
from stream_seg import synthetic
from stream_seg.shapes import ShapeTracker, compile_now, find_shape, find_shapes
from stream_seg.synthetic.letters import letter
from stream_seg.synthetic.sketches import CLOSED, SHAPELESS, sketch

ROUND = {"circle", "ellipse"}
KINDS = {
    "circle": "circle",
    "oval": "ellipse",
    "triangle": "triangle",
    **dict.fromkeys(["square", "rectangle", "diamond"], "quadrilateral"),
}
SKETCHES = 300
CHUNK = 10


def kind_of(points):
    shape = find_shape(points)
    return shape and shape.kind


def share(outcomes):
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})"


def score(ink, half):
    """Each measure's outcomes. A drawing of several strokes is judged by its longest."""
    shapes, gestures = (
        [(KINDS.get(label), kind_of(max(strokes, key=len))) for label, strokes in ink[name][half]]
        for name in ("shapes", "gestures")
    )
    digits = [
        (label, kind_of(strokes[0]))
        for label, strokes in ink["pendigits"][half] + ink["unipen"][half]
        if len(strokes) == 1
    ]

    def families(pairs):
        return [wanted == got or {wanted, got} == ROUND for wanted, got in pairs if wanted]

    return {
        "shapes: round, triangle or quadrilateral right": families(shapes),
        "shapes: circle or oval right": [
            wanted == got for wanted, got in shapes if wanted in ROUND
        ],
        "gestures: open ones given a shape": [bool(got) for wanted, got in gestures if not wanted],
        "gestures: round, triangle or quadrilateral right": families(gestures),
        "one-stroke digits: 0 found round": [got in ROUND for label, got in digits if label == "0"],
        "one-stroke digits: 1 to 9 given a shape": [bool(k) for label, k in digits if label != "0"],
    }


def recorded_accuracy(ink):
    scores = [score(ink, half) for half in (slice(0, None, 2), slice(1, None, 2), slice(None))]
    rows = [[name, *(share(half[name]) for half in scores)] for name in scores[0]]
    print_table(["recorded ink", "development half", "held-out half", "all"], rows)


def generated_accuracy(sketches):
    rows = []
    for name, strokes in sketches.items():
        wanted = CLOSED[name][0] if name in CLOSED else None
        rows.append([name, wanted or "none", share([kind_of(each) == wanted for each in strokes])])
    for name in "aD":
        kinds = [kind_of(letter(name, seed)) for seed in range(1000, 1000 + SKETCHES)]
        rows.append([f"printed {name}", "none", share([kind is None for kind in kinds])])
    print_table(["generated figure", "should give", "right"], rows)


def find_all(strokes):
    for points in strokes:
        find_shape(points)


def track(chunks):
    tracker = ShapeTracker()
    for chunk in chunks:
        tracker.extend(chunk)
    tracker.pen_up()


def speed(strokes):
    groups = defaultdict(list)
    for points in strokes:
        groups[f"strokes that give {kind_of(points) or 'none'}"].append(points)
    for samples in (100_000, 1_000_000):
        groups[f"one stroke of {samples:,}"] = [synthetic.handwriting(samples).points]
    rows = []
    for name, group in sorted(groups.items()):
        seconds = best_seconds(partial(find_all, group)) / len(group)
        rows.append([name, f"{sum(map(len, group)) / len(group):,.0f}", f"{seconds * 1e6:,.1f}"])
    points, bounds = np.vstack(strokes), np.cumsum([0, *map(len, strokes)])
    seconds = best_seconds(partial(find_shapes, points, bounds)) / len(strokes)
    rows.append(
        ["find_shapes, a stroke", f"{len(points) / len(strokes):,.0f}", f"{seconds * 1e6:.1f}"]
    )
    chunks = list(synthetic.handwriting(100_000).points.reshape(-1, CHUNK, 2))
    seconds = best_seconds(partial(track, chunks)) / len(chunks)
    rows.append(["ShapeTracker.extend", CHUNK, f"{seconds * 1e6:.1f}"])
    print_table(["call", "samples", "µs a call"], rows)


def main():
    compile_now()
    ink = corpus()
    sketches = {
        name: [sketch(name, seed) for seed in range(SKETCHES)] for name in [*CLOSED, *SHAPELESS]
    }
    if ink:
        recorded_accuracy(ink)
    generated_accuracy(sketches)
    recorded = [each for drawings in ink.values() for _, strokes in drawings for each in strokes]
    speed(recorded or [each for strokes in sketches.values() for each in strokes])
