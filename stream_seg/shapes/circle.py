"""The maximum-likelihood circle of a stroke that has been found round."""

import numpy as np

from stream_seg.models.circle_bound import bound_from_directions
from stream_seg.models.circle_mle import refine_circle
from stream_seg.models.jit import merged
from stream_seg.models.plane import norm, scaled


@merged
def fit_round(
    samples: np.ndarray, near: complex, size: float, xs: np.ndarray, ys: np.ndarray, out: np.ndarray
) -> None:
    """`out` gets the centre, then the radius and the six distinct covariances, two to a value.

    The circle is sought `near` a centre, in units of `size`. `xs` and `ys` are room.
    """
    count = len(samples)
    xs, ys = xs[:count], ys[:count]
    for i in range(count):
        xs[i], ys[i] = (samples[i] - near).real / size, (samples[i] - near).imag / size
    x, y, radius, _ = refine_circle(xs, ys, 0.0, 0.0, np.bool_(False))
    squares = 0.0
    for i in range(count):
        spoke = complex(xs[i] - x, ys[i] - y)
        distance = norm(spoke)
        squares += (distance - radius) * (distance - radius)
        xs[i], ys[i] = spoke.real / distance, spoke.imag / distance
    bound = bound_from_directions(xs, ys, squares / (count - 3) * size * size)
    out[0], out[1] = near + scaled(complex(x, y), size), complex(radius * size, bound[0, 0])
    out[2], out[3] = complex(bound[0, 1], bound[0, 2]), complex(bound[1, 1], bound[1, 2])
    out[4] = bound[2, 2]
