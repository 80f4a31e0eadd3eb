"""The claims of Amara, Courtellemont and de Brucq's sections 3 and 4, tried on digits."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

import stream_seg
from benchmarks import common
from benchmarks.common import corpus, print_table
from stream_seg.measure import segment_errors
from stream_seg.models.conic_sections.sections import find_sections, stored_numbers
from stream_seg.synthetic import handwriting

ANGLE, NARROW, WIDE = 0.25, 0.20, 0.30
LINE_ANGLES = np.geomspace(1, 0.002, 80)
ENGINE_PERCENTS = 0.5, 2
PAPER_SAMPLES, SMOOTHING = 150, 4  # the paper's six has 150 samples
RAYS = np.linspace(0, np.pi, 180, endpoint=False)[:, None]


def digit_sets():
    """{name: [digit as a list of strokes]}, and whether those are real."""
    files = corpus()
    sets = {n: [strokes for _, strokes in files[n]] for n in ("pendigits", "unipen") if n in files}
    real = bool(sets)
    sets = sets or {"generated": [[handwriting(60, seed).points] for seed in range(300)]}
    last = [*sets][-1]
    sets[f"{last}, smoothed"] = [smoothed(digit) for digit in sets[last]]
    return sets, real


def smoothed(digit):
    """The digit as densely sampled as the paper's, and without its tablet's quantisation."""
    total, strokes = sum(map(len, digit)), []
    for stroke in digit:
        at = np.linspace(0, len(stroke) - 1, max(1, round(PAPER_SAMPLES * len(stroke) / total)))
        dense = np.column_stack([np.interp(at, np.arange(len(stroke)), axis) for axis in stroke.T])
        strokes.append(gaussian_filter1d(dense, SMOOTHING, axis=0, mode="nearest"))
    return strokes


def diagonal(digit):
    return common.diagonal(digit) or 1.0


def distances(coefficients, points):
    """To the whole curve, not just the section, as the nearest crossing along many rays."""
    (A, B, C, D, E, F), (x, y) = coefficients, points.T
    # Rays along the axes and to the centre, or a thin or tiny conic could slip between them all.
    cx, cy = np.linalg.lstsq([[2 * A, B], [B, 2 * C]], [-D, -E])[0]
    rays = np.vstack([np.tile(RAYS + np.arctan2(B, A - C) / 2, len(x)), np.arctan2(cy - y, cx - x)])
    u, v = np.cos(rays), np.sin(rays)
    a = A * u * u + B * u * v + C * v * v
    b = (2 * A * x + B * y + D) * u + (B * x + 2 * C * y + E) * v
    c = A * x * x + B * x * y + C * y * y + D * x + E * y + F
    with np.errstate(all="ignore"):
        nearest = np.fmin.reduce(abs(2 * c) / (abs(b) + np.sqrt(b * b - 4 * a * c)), axis=0)
    return np.where(c == 0, 0, nearest)


def numbers(digit, angle, model):
    return sum(stored_numbers(find_sections(stroke, angle, model), model) for stroke in digit)


def published(digit, angle, model, refit=False):
    """The count of numbers, and the RMS and largest error in % of the digit's diagonal."""
    errors = []
    for stroke in digit:
        for section in find_sections(stroke, angle, model):
            points, coefficients = stroke[section.first : section.last + 1], section.coefficients
            if refit:
                with suppress(ValueError):  # too few points, or collinear ones
                    coefficients = stream_seg.fit_conic(points).coefficients
            errors.append(distances(coefficients, points))
    errors = np.concatenate(errors or [[0]]) / diagonal(digit) * 100
    return numbers(digit, angle, model), np.sqrt(np.mean(errors**2)), errors.max()


def engine(digit, percent):
    """The same for the engine, with its own count of numbers and distances to its segments."""
    count, errors, samples = 0, [], []
    for stroke in digit:
        segments = stream_seg.segment(stroke, diagonal(digit) * percent / 100)
        count += 2 + sum(segment.numbers for segment in segments)
        errors.append(segment_errors(stroke, segments))
        samples += [segment.last - segment.first + 1 for segment in segments]
    largest, rms = np.vstack(errors).T / diagonal(digit) * 100
    return count, np.sqrt(np.average(rms**2, weights=samples)), largest.max()


def break_moves(digit):
    """For each break at either angle, how many samples away the nearest at the other is."""
    moves = []
    for stroke in digit:
        ends = [np.array([s.last for s in find_sections(stroke, a)]) for a in (NARROW, WIDE)]
        for these, others in (ends, ends[::-1]):
            moves += [abs(others - end).min() for end in these[:-1]]
    return moves


def stability(sets, panel):
    rows = []
    for name, digits in sets.items():
        by_digit = [break_moves(digit) for digit in digits]
        moves = np.concatenate(by_digit)
        steady = np.mean([max(each, default=0) <= 3 for each in by_digit])
        shares = (f"{share:.0%}" for share in (np.mean(moves == 0), np.mean(moves <= 3)))
        rows.append([name, *shares, int(moves.max()), f"{steady:.0%}"])
        panel.ecdf(moves, label=name)
    panel.axvline(3, color="k", lw=1, ls=":", label="the paper's most")
    panel.set(title="breaks, 0.20 against 0.30 rad", xlim=(0, 20), xticks=range(0, 21, 5))
    panel.set(xlabel="samples moved", ylabel="share of breaks")
    panel.legend(frameon=False, loc="lower right")
    print_table(["digits", "unmoved", "within 3", "furthest", "digits with all within 3"], rows)


def rates(sets, panel):
    rows = []
    methods = {f"{m}s": (published, ANGLE, m) for m in ("line", "circle", "conic")}
    methods |= {f"engine, {percent}%": (engine, percent) for percent in ENGINE_PERCENTS}
    for place, (name, digits) in enumerate(sets.items()):
        given = np.array([2 * sum(map(len, digit)) for digit in digits])
        for i, (label, (method, *settings)) in enumerate(methods.items()):
            counts, rms, largest = np.array([method(digit, *settings) for digit in digits]).T
            rate, (low, high) = counts.sum() / given.sum(), np.percentile(counts / given, (5, 95))
            errors = f"{np.median(rms):.2f}", f"{largest.max():.1f}"
            rows.append([name, label, f"{rate:.1%}", f"{low:.0%}–{high:.0%}", *errors])
            panel.bar(place + (i - 2) / 6, 100 * rate, 1 / 7, color=f"C{i}", label=label)
    panel.axhspan(6, 20, color="0.9", zorder=0)
    panel.set(title="reduction rate, % (grey: the paper's)", ylim=(0, 80))
    panel.set_xticks(range(len(sets)), [name.replace(" ", "\n") for name in sets])
    panel.legend(panel.containers[: len(methods)], methods, frameon=False, loc="upper right")
    header = ["digits", "method", "rate", "5th–95th centile", "median RMS %", "largest error %"]
    print_table(header, rows)


def equal_counts(sets, panel):
    """Like the paper, lower the line's angle until it stores as many numbers as the conics."""
    rows = []
    for name, digits in sets.items():
        matched = []
        for digit in digits:
            count, conic_rms, _ = published(digit, ANGLE, "conic")
            matching = (a for a in LINE_ANGLES if numbers(digit, a, "line") == count)
            if angle := next(matching, None):
                refitted_rms = published(digit, ANGLE, "conic", refit=True)[1]
                matched.append((published(digit, angle, "line")[1], conic_rms, refitted_rms))
        lines, conics, refitted = np.array(matched).T
        rows.append([name, f"{len(matched)} of {len(digits)}", f"{np.median(lines):.2f}"])
        for rms in (conics, refitted):
            rows[-1] += f"{np.median(rms):.2f}", f"{np.mean(rms < lines):.0%}"
        panel.loglog(lines, conics, ".", ms=2)
    panel.plot((0.005, 10), (0.005, 10), "k", lw=1)
    panel.set(title="RMS error at equal size, %", xlabel="lines", ylabel="conics")
    panel.set(xlim=(0.005, 10), ylim=(0.005, 10))
    header = ["digits", "matched", "lines", "conics", "closer in", "refitted", "closer in"]
    print_table(header, rows)


def reproduce():
    """Print the tables and return the plots by file name."""
    print("## Conics\n")
    sets, real = digit_sets()
    figure = Figure((11, 3.7), layout="constrained")
    for study, panel in zip((stability, rates, equal_counts), figure.subplots(1, 3), strict=True):
        study(sets, panel)
    if not real:
        print("No real digits (set STREAM_SEG_INK), so the docs keep their figures for conics.")
    return {"conic-digits.png": figure} if real else {}
