"""Circle and conic fits beside PyPI's `circle-fit`, and the search of small and large images."""

import circle_fit
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.common import best_seconds, print_table
from stream_seg import find_circles, fit_circle, fit_conic
from stream_seg.models.circle_bound import arc_angles
from stream_seg.models.conic_sections.sections import find_sections
from stream_seg.synthetic import handwriting

CELL = 200  # pixels of page for each circle and its caption


def noisy_arc(count, sweep):
    angles = arc_angles(count, sweep)
    noise = np.random.default_rng(0).normal(0, 0.3, (count, 2))
    return 60 + 50 * np.column_stack([np.cos(angles), np.sin(angles)]) + noise


def microseconds(fit, points, **options):
    calls = max(1, 20_000 // len(points))
    return best_seconds(lambda: [fit(points, **options) for _ in range(calls)], 9) / calls * 1e6


def scan(side):
    """A noisy, unevenly lit page of captioned circles."""
    page = Image.new("L", (side, side), 235)
    draw = ImageDraw.Draw(page)
    for x in range(CELL // 2, side, CELL):
        for y in range(CELL // 2, side, CELL):
            draw.circle((x, y), 20 + (x + 3 * y) % 37, outline=40, width=3)
            draw.text((x - 80, y + 65), "a circle, drawn", 40, font_size=22)
    noise = np.random.default_rng(0).normal(0, 5, (side, side))
    return (page * np.linspace(0.6, 1, side) + noise).clip(0, 255).astype(np.uint8)


def main():
    rows = []
    for name, sweep in (("full circle", 2 * np.pi), ("π/4 arc", np.pi / 4)):
        for count in (200, 20_000):
            points = noisy_arc(count, sweep)
            ours = microseconds(fit_circle, points)
            # `lm` needs a start, and is given a good one for nothing.
            start = np.array(circle_fit.taubinSVD(points)[:3])
            peers = (
                microseconds(circle_fit.standardLSQ, points),
                microseconds(circle_fit.lm, points, par_ini=start),
            )
            times = (f"{time:,.1f}" for time in (ours, *peers))
            rows.append([name, f"{count:,}", *times, f"{min(peers) / ours:.1f}"])
    print_table(
        ["ink", "points", "fit_circle µs", "standardLSQ µs", "lm µs", "times as fast"], rows
    )

    rows = []
    for count in (200, 20_000):
        points, ink = noisy_arc(count, 4), handwriting(count).points
        times = (
            microseconds(fit_circle, points, method="convolution"),
            microseconds(fit_conic, points * (1, 0.6)),
            microseconds(find_sections, ink),
        )
        rows.append([f"{count:,}", *(f"{time:,.0f}" for time in times)])
    print_table(["points", "by convolution µs", "fit_conic µs", "find_sections µs"], rows)

    rows = []
    for side in (400, 1600, 5000):
        image = scan(side)
        found = len(find_circles(image, 60))
        seconds = best_seconds(lambda image=image: find_circles(image, 60), 2)
        rows.append([f"{side}×{side}", (side // CELL) ** 2, found, f"{seconds:.3f}"])
    print_table(["scan", "circles drawn", "found", "find_circles s"], rows)
