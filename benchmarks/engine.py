"""Size, error, joints and speed of each effort, beside Douglas-Peucker and two curve fitters."""

import multiprocessing
import os
import sys
import tempfile
from collections import Counter, defaultdict
from functools import cached_property, partial
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np

from benchmarks import fidelity, guesses, peers
from benchmarks.common import best_seconds, corpus, diagonal, print_table
from stream_seg import segment, segment_many
from stream_seg.engine.whole_strokes import segment_batch
from stream_seg.ink.distances import chain_errors
from stream_seg.synthetic import pages
from tests.guarantee import ink_turns, plane

PERCENTS, TIMED_PERCENT = (1, 0.5, 0.2), 0.5
DP, C_FITTER, PAPER = "Douglas-Peucker", "curve-fit-nd", "paper.js"
OURS = {
    "fast": {"effort": "fast"},
    "default": {},
    "best": {"effort": "best"},
    "free, fast": {"joints": "free", "effort": "fast"},
    "free": {"joints": "free"},
    "free, best": {"joints": "free", "effort": "best"},
}


class Ink:
    """One file's strokes at one tolerance."""

    def __init__(self, name, drawings, percent):
        self.name, self.percent = name, percent
        self.strokes = [
            (one, diagonal(each) * percent / 100) for _, each in drawings for one in each
        ]
        self.arrays, self.tolerances = map(list, zip(*self.strokes, strict=True))
        self.points = np.concatenate(self.arrays)
        self.bounds = np.cumsum([0, *map(len, self.arrays)])
        # Constants were chosen on the even drawings.
        self.is_held_out = np.array(
            [n % 2 for n, (_, each) in enumerate(drawings) for _ in each], bool
        )
        kept = (len(peers.simplify_coords(*stroke)) for stroke in self.strokes)
        self.baseline = 2 * np.fromiter(kept, int)

    @cached_property
    def turns(self):
        inks = (plane(points) / tolerance for points, tolerance in self.strokes)
        return [(ink, ink_turns(ink)) for ink in inks]

    def chains(self, **settings):
        return segment_batch(self.points, self.bounds, self.tolerances, **settings)

    def one_by_one(self):
        return [segment(*stroke) for stroke in self.strokes]

    def size(self, chains, chosen=slice(None)):
        numbers = 2 + np.bincount(chains.rows["stroke"], chains.numbers)
        return numbers[chosen].sum() / self.baseline[chosen].sum()

    def errors(self, chains):
        """Each segment's largest and RMS error, in tolerances."""
        tolerances = np.array(self.tolerances)[chains.rows["stroke"], None]
        return chain_errors(self.points, self.bounds, chains, self.tolerances) / tolerances

    def rms(self, chains):
        samples = chains.rows["last"] - chains.rows["first"] + 1
        return np.sqrt(np.average(self.errors(chains)[:, 1] ** 2, weights=samples))

    def joints(self, chains):
        errors = np.split(self.errors(chains)[:, 0], chains.bounds[1:-1])
        each = zip(self.turns, chains.segments(), errors, strict=True)
        return sum((fidelity.judge_joints(*ink, *rest) for ink, *rest in each), Counter())


def sizes(inks):
    rows, whole = [], {}
    for name, settings in OURS.items():
        results = [(ink, ink.chains(**settings)) for ink in inks]
        whole[name] = geometric_mean(ink.size(chains) for ink, chains in results)
        halves = (
            geometric_mean(ink.size(chains, ink.is_held_out == half) for ink, chains in results)
            for half in (False, True)
        )
        rms = geometric_mean(ink.rms(chains) for ink, chains in results)
        joints = sum((ink.joints(chains) for ink, chains in results), Counter())
        shares = joints["kinks"] / joints["joints"], joints["kept"] / max(1, joints["cusps"])
        sized = (f"{size:.3f}" for size in (whole[name], *halves))
        rows.append([name, *sized, f"{rms:.2f}", *(f"{share:.1%}" for share in shares)])
    header = ["search", "size", "tuning half", "other half", "RMS error", "kinks", "cusps kept"]
    print_table(header, rows)
    return whole


def speeds(inks, size):
    """Print the tables of peers. Returns {fitter: (µs a sample, size)}."""
    fitters = {DP: peers.douglas_peucker}
    fitters |= {C_FITTER: peers.curve_fit_nd} if peers.has_curve_fit_nd() else {}
    fitters |= {PAPER: peers.paper_js} if peers.has_node() else {}
    times, shares, worst = defaultdict(list), defaultdict(list), defaultdict(float)
    for ink in inks:
        results = {name: fit(ink.strokes) for name, fit in fitters.items()}
        for name, result in results.items():
            shares[name].append(result.numbers / results[DP].numbers)
        if ink.percent != TIMED_PERCENT:
            continue
        for name, result in results.items():
            times[name].append(result.seconds / len(ink.points))
            worst[name] = max(worst[name], fidelity.worst_error(ink.strokes, result.curves))
        for name, settings in OURS.items():
            run = partial(segment_many, ink.arrays, ink.tolerances, jobs=1, **settings)
            times[name].append(best_seconds(run, 7) / len(ink.points))
            worst[name] = max(worst[name], ink.errors(ink.chains(**settings))[:, 0].max())
        times["default, a stroke a call"].append(best_seconds(ink.one_by_one, 7) / len(ink.points))
    size = size | {name: geometric_mean(values) for name, values in shares.items()}
    speed = {name: 1e6 * geometric_mean(values) for name, values in times.items()}
    pace = {name: np.divide(times.get(C_FITTER, np.nan), each) for name, each in times.items()}
    print_table(
        ["fitter", "size", "worst error", "µs a sample", f"times as fast as {C_FITTER}"],
        [
            [name, f"{size[name]:.3f}", f"{worst[name]:.2f}", f"{speed[name]:.2f}", f"{ratio:.2f}"]
            for name in worst
            for ratio in [np.exp(np.log(pace[name]).mean())]
        ],
    )
    names = [ink.name for ink in inks if ink.percent == TIMED_PERCENT]
    shown = ("fast", "default", "default, a stroke a call", "best", "free")
    print_table(
        [f"times as fast as {C_FITTER}", *names],
        [[name, *(f"{ratio:.2f}" for ratio in pace[name])] for name in shown],
    )
    return {name: (speed[name], size[name]) for name in worst}


def _with_a_guess(name, inks):
    """In a process of its own, since it changes what is compiled."""
    if name:
        guesses.stand_in_for(name)
    results = [(ink, ink.chains()) for ink in inks]
    size = geometric_mean(ink.size(chains) for ink, chains in results)
    rms = geometric_mean(ink.rms(chains) for ink, chains in results)
    return [name or "nothing", f"{size:.3f}", f"{rms:.3f}"]


def what_each_filter_buys(inks):
    rows = [_with_a_guess(None, inks)]
    for name in guesses.FILTERS:
        with (
            tempfile.TemporaryDirectory() as cache,
            patch.dict(os.environ, NUMBA_CACHE_DIR=cache),
            multiprocessing.get_context("spawn").Pool(1) as pool,
        ):
            rows.append(pool.apply(_with_a_guess, (name, inks)))
    print_table(["a guess stands in for", "size", "RMS error"], rows)


def tradeoffs(inks):
    rows = []
    for tradeoff in (1, 0.95, 0.8, 0.5, 0.1):
        results = [(ink, ink.chains(tradeoff=tradeoff)) for ink in inks]
        size = geometric_mean(ink.size(chains) for ink, chains in results)
        rms = geometric_mean(ink.rms(chains) for ink, chains in results)
        rows.append([tradeoff, f"{size:.3f}", f"{rms:.3f}"])
    print_table(["tradeoff", "size", "RMS error"], rows)


def plot(figures, path):
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for names, color in (([*OURS][:3], "#0072b2"), ([*OURS][3:], "#009e73")):
        axes.plot(*zip(*(figures[name] for name in names), strict=True), "o-", color=color)
    for name, place in figures.items():
        if name not in OURS:
            axes.plot(*place, "o", color="#555555")
        below = name.startswith("free")
        axes.annotate(
            name,
            place,
            xytext=(0, -14 if below else 7),
            textcoords="offset points",
            ha="center",
            fontsize=8,
        )
    axes.set(xscale="log", yscale="log", xlabel="µs a sample", ylabel="size ÷ Douglas-Peucker's")
    axes.margins(0.15)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("{x:g}")
    axes.grid(alpha=0.3)
    plt.savefig(path, dpi=110)


def main(plot_path=None):
    generated = ((page.id, [one.points for one in page.strokes]) for page in pages(40_000, 200))
    files = corpus() or {"generated": list(generated)}
    inks = [
        Ink(name, drawings, percent) for name, drawings in files.items() for percent in PERCENTS
    ]
    figures = speeds(inks, sizes(inks))
    timed = [ink for ink in inks if ink.percent == TIMED_PERCENT]
    what_each_filter_buys(timed)
    tradeoffs(timed)
    if plot_path:
        plot(figures, plot_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
