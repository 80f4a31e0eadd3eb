"""Circles in an image: rings of any width and filled discs, dark on light or light on dark."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.models.circle_fit import CircleFit, fit_circle
from stream_seg.models.image_circles.edges import BLUR_VARIANCE, blur
from stream_seg.models.image_circles.outlines import Outline, circle_outlines

MIN_RADIUS = 5.0
"""Below this many pixels a circle cannot be told from a speck or a full stop."""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# Dotted, faint and soft circles become plain edges once the image has been halved a few times.
SCALES = 1, 2, 4, 8
# Halving rounds everything off, so only edges this large, in its own pixels, count there.
SMALLEST_COARSE_EDGE = 9.0
SMALLEST_EDGE = 2.0
# The blur makes about this many neighbouring edge points share their noise.
CORRELATED_POINTS = 4.0


def find_circles(
    image: ArrayLike, max_radius: float, *, min_radius: float | None = None
) -> list[CircleFit]:
    """The circles in an image, top to bottom, with centres as (column, row).

    The image has the shape (rows, columns), or that and 1 to 4 channels: grey or RGB, then
    alpha. A ring's radius is that of the middle of its line, and a disc's that of its rim.
    """
    if not max_radius > 0:
        raise ValueError(f"max_radius must be above zero (got {max_radius!r})")
    if min_radius is None:
        min_radius = min(MIN_RADIUS, max_radius / 2)
    if not 0 <= min_radius <= max_radius:
        raise ValueError(f"min_radius must be from zero to max_radius (got {min_radius!r})")
    grey = _grey(image)
    circles: list[CircleFit] = []
    for scale in SCALES:
        smallest = SMALLEST_EDGE if scale == 1 else SMALLEST_COARSE_EDGE
        largest = 1.5 * max_radius / scale + 3  # the outer edge of the thickest ring
        if min(largest, *grey.shape) <= smallest:
            break
        smooth = blur(grey)
        centers = np.array([complex(*circle.center) for circle in circles])
        radii = np.array([circle.radius for circle in circles])
        for outline in circle_outlines(smooth, smallest, largest, scale):
            if not _seen_before(outline, scale, centers, radii):
                circles.append(_measure(outline, scale))
        grey = np.ascontiguousarray(smooth[::2, ::2])
    # Half a pixel's grace, so that a circle of exactly either radius is found.
    wanted = [fit for fit in circles if min_radius - 0.5 <= fit.radius <= max_radius + 0.5]
    return sorted(wanted, key=lambda fit: (round(fit.center[1]), fit.center[0]))


def _grey(image: ArrayLike) -> np.ndarray:
    """Brightness as float32, with a transparent ground in whichever shade shows the ink."""
    pixels = np.asarray(image)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.dtype.kind not in "buif":
        raise ValueError(
            "image must be numbers of shape (rows, columns) or (rows, columns, 1 to 4 channels), "
            f"not {pixels.dtype} of shape {np.shape(image)}"
        )
    weights = LUMA if pixels.shape[2] >= 3 else LUMA.sum(keepdims=True)
    grey = np.zeros(pixels.shape[:2], np.float32)
    for channel, weight in enumerate(weights):
        grey += np.multiply(pixels[..., channel], weight, dtype=np.float32)
    if pixels.shape[2] % 2 == 0 and pixels[..., -1].any():
        alpha = pixels[..., -1].astype(np.float32)
        white = max(alpha.max(), grey.max())
        alpha /= alpha.max()
        ground = white if (grey * alpha).sum() < white / 2 * alpha.sum() else 0
        grey = ground + (grey - ground) * alpha
    if not np.isfinite(grey).all():
        row, column = np.argwhere(~np.isfinite(grey))[0]
        raise ValueError(f"the pixel in row {row}, column {column} is not finite")
    return grey


def _seen_before(outline: Outline, scale: int, centers: np.ndarray, radii: np.ndarray) -> bool:
    radius = outline.radius * scale
    near = abs(centers - outline.center * scale) < radius / 4
    return bool((near & (abs(radii - radius) < radius / 2)).any())


def _measure(outline: Outline, scale: int) -> CircleFit:
    points = outline.points * scale
    fit = fit_circle(np.column_stack([points.real, points.imag]))
    # A blur of variance s² draws a curved edge s²/2r inwards; the finer scales' blurs add up.
    blur_variance = BLUR_VARIANCE * scale**2 + (scale**2 - 1) / 3
    return replace(
        fit,
        radius=fit.radius + blur_variance / (2 * fit.radius),
        covariance=fit.covariance * CORRELATED_POINTS,
        freedom=fit.freedom / CORRELATED_POINTS,
    )
