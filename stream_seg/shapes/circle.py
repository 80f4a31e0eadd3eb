"""The maximum-likelihood circle of a stroke that has been found round."""

from typing import Any

import numpy as np

from stream_seg.models.circle_bound import fill_bound
from stream_seg.models.circle_mle import refine_circle
from stream_seg.models.jit import routine
from stream_seg.models.plane import norm, scaled


@routine
def fit_round(samples: np.ndarray, near: complex, size: float, room: Any, out: np.ndarray) -> None:
    """`out` gets the centre, then the radius and the six distinct covariances, two to a value.

    The circle is sought `near` a centre, in units of `size`.
    """
    count = len(samples)
    xs, ys = room.xs[:count], room.ys[:count]
    for i in range(count):
        xs[i], ys[i] = (samples[i] - near).real / size, (samples[i] - near).imag / size
    x, y, radius, _ = refine_circle(xs, ys, 0.0, 0.0, False)
    squares = 0.0
    for i in range(count):
        spoke = complex(xs[i] - x, ys[i] - y)
        distance = norm(spoke)
        squares += (distance - radius) * (distance - radius)
        xs[i], ys[i] = spoke.real / distance, spoke.imag / distance
    bound = room.bound
    fill_bound(xs, ys, squares / (count - 3) * size * size, bound)
    out[0], out[1] = near + scaled(complex(x, y), size), complex(radius * size, bound[0, 0])
    out[2], out[3] = complex(bound[0, 1], bound[0, 2]), complex(bound[1, 1], bound[1, 2])
    out[4] = bound[2, 2]
