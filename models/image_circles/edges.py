"""Edges in a grey image, placed between pixels (Canny's detector with Devernay's correction)."""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.models.jit import kernel, routine

BLUR_VARIANCE = 4 / 3
"""In pixels²: 1 from `blur` and 1/3 from the central difference."""
MARGIN = 2
"""The blur is lopsided this near the border, so no edge is taken from there."""

# Noise is judged by the flattest tenth of the pixels, since ink may cover most of the rest.
# Alone, it passes this many times their slope at one pixel in eighty.
FLATTEST_SHARE, ABOVE_NOISE = 0.1, 6.4
# Of the image's range, per pixel. Fainter slopes are shading, or the steps of its quantisation.
FAINTEST_SLOPE = 0.012
# An edge's slope has fallen to half this many pixels away; that of shading has not.
EDGE_WIDTH = 5
NOISE_SAMPLES = 50_000


class Edges(NamedTuple):
    at_pixel: np.ndarray
    """For each pixel, the number of its edge point, or −1."""
    x: np.ndarray
    y: np.ndarray
    nx: np.ndarray
    """With `ny`, the unit normal, towards the lighter side."""
    ny: np.ndarray
    slope: np.ndarray


@kernel
def blur(image: np.ndarray) -> np.ndarray:
    """Convolve with the binomial (1, 4, 6, 4, 1)/16 both ways, repeating the border."""
    rows, columns = image.shape
    smooth, line = np.empty((rows, columns), np.float32), np.empty(columns + 4, np.float32)
    for row in range(rows):
        a, b, c = image[max(row - 2, 0)], image[max(row - 1, 0)], image[row]
        d, e = image[min(row + 1, rows - 1)], image[min(row + 2, rows - 1)]
        for i in range(columns):
            line[i + 2] = a[i] + e[i] + 4 * (b[i] + d[i]) + 6 * c[i]
        line[0] = line[1] = line[2]
        line[columns + 3] = line[columns + 2] = line[columns + 1]
        for i in range(columns):
            total = line[i] + line[i + 4] + 4 * (line[i + 1] + line[i + 3]) + 6 * line[i + 2]
            smooth[row, i] = total / 256
    return smooth


def find_edges(smooth: np.ndarray) -> Edges:
    """The edges of a blurred image that stand out from its noise and shading."""
    # An odd stride cannot fall into step with a scanner's or a codec's even patterns.
    stride = math.isqrt(smooth.size // NOISE_SAMPLES) | 1
    across = smooth[1:-1:stride, 2::stride] - smooth[1:-1:stride, :-2:stride]
    down = smooth[2::stride, 1:-1:stride] - smooth[:-2:stride, 1:-1:stride]
    flat = np.quantile(np.hypot(across, down), FLATTEST_SHARE) / 2
    threshold = max(ABOVE_NOISE * flat, FAINTEST_SLOPE * np.ptp(smooth))
    index = np.full(smooth.shape, -1, np.int32)
    count = _number_ridges(smooth, float(threshold), index)
    edges = Edges(index, *np.empty((5, count)))
    _place(smooth, edges)
    return edges


@routine
def _slope(smooth: np.ndarray, row: int, column: int) -> tuple[float, float]:
    row = min(max(row, 1), smooth.shape[0] - 2)
    column = min(max(column, 1), smooth.shape[1] - 2)
    return (
        (smooth[row, column + 1] - smooth[row, column - 1]) * 0.5,
        (smooth[row + 1, column] - smooth[row - 1, column]) * 0.5,
    )


@routine
def _either_side(
    smooth: np.ndarray, row: int, column: int, gx: float, gy: float, reach: int
) -> tuple[float, float]:
    """The slopes before and after a pixel, along the axis nearer its gradient g, dotted with g."""
    down, across = (0, reach) if abs(gx) > abs(gy) else (reach, 0)
    ax, ay = _slope(smooth, row - down, column - across)
    bx, by = _slope(smooth, row + down, column + across)
    return ax * gx + ay * gy, bx * gx + by * gy


@kernel
def _number_ridges(smooth: np.ndarray, threshold: float, index: np.ndarray) -> int:
    count = 0
    for row in range(MARGIN, smooth.shape[0] - MARGIN):
        for column in range(MARGIN, smooth.shape[1] - MARGIN):
            gx, gy = _slope(smooth, row, column)
            peak = gx * gx + gy * gy
            if peak <= threshold * threshold:
                continue
            before, after = _either_side(smooth, row, column, gx, gy, 1)
            if before < peak >= after:
                before, after = _either_side(smooth, row, column, gx, gy, EDGE_WIDTH)
                if before + after < peak:
                    index[row, column] = count
                    count += 1
    return count


@kernel
def _place(smooth: np.ndarray, edges: Edges) -> None:
    """Put each edge point at the top of the parabola through the three slopes across it."""
    for row in range(smooth.shape[0]):
        for column in range(smooth.shape[1]):
            i = edges.at_pixel[row, column]
            if i < 0:
                continue
            gx, gy = _slope(smooth, row, column)
            peak = gx * gx + gy * gy
            before, after = _either_side(smooth, row, column, gx, gy, 1)
            shift = (before - after) / (2 * (before - 2 * peak + after))
            sideways = abs(gx) > abs(gy)
            edges.x[i], edges.y[i] = column + shift * sideways, row + shift * (not sideways)
            slope = math.sqrt(peak)
            edges.nx[i], edges.ny[i], edges.slope[i] = gx / slope, gy / slope, slope
