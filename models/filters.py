"""Extended Kalman filters for a line, a circle and a conic.

Each works in a frame at the segment's start, with x along its first step, on the curve

    F(x, y) = y + c₀ + c₁x + c₂(x² + y²) + c₃(x² − y²) + c₄·2xy = 0

The state is constant: (c₀, c₁) for the line, c₀ to c₂ for the circle and all five for the
conic. A sample is the observation that its distance F/‖∇F‖ from the curve is zero.
"""

import numpy as np

from stream_seg.models.curve import CIRCLE, LINE, Curve, gradient, value
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kalman import update
from stream_seg.models.plane import dot, left_of, norm, scaled

STATES = 5
# Prior variances, as multiples of a sample's. The filters start flat, and are slower to
# believe in a conic than in a circle.
OFFSET_VARIANCE = 0.3
SLOPE_VARIANCE = 100.0
BEND_VARIANCE = 4.0
STRETCH_VARIANCE = 0.04
# The Jacobian's second term is proportional to the distance, and misleads beyond this.
LARGEST_CORRECTION = 1.0


@routine
def start(x: np.ndarray, P: np.ndarray, step: float, smooth: bool) -> None:
    """Make a filter flat. `step` is the distance to its first sample, which sets the scale.

    After a smooth joint the curve's start and direction are known, and have no variance.
    """
    for i in range(STATES):
        x[i] = 0.0
        for j in range(STATES):
            P[i, j] = 0.0
    P[0, 0] = 0.0 if smooth else OFFSET_VARIANCE
    P[1, 1] = 0.0 if smooth else SLOPE_VARIANCE
    P[2, 2] = BEND_VARIANCE / (step * step)
    P[3, 3] = P[4, 4] = STRETCH_VARIANCE / (step * step)


@routine
def set_state(x: np.ndarray, curve: Curve, origin: complex) -> complex:
    """Give a state this curve, in the frame at `origin` that runs along it. Returns the heading."""
    slope = gradient(curve, origin)
    inverse = 1 / norm(slope)
    heading = -left_of(scaled(slope, inverse))
    stretch = scaled(curve.stretch * (heading * heading).conjugate(), inverse)
    x[0], x[1], x[2] = value(curve, origin) * inverse, 0.0, curve.bend * inverse
    x[3], x[4] = stretch.real, stretch.imag
    return heading


@routine
def in_plane(x: np.ndarray, origin: complex, heading: complex) -> Curve:
    """The curve of a state whose frame lies at `origin`, with x along the unit `heading`."""
    slope = left_of(heading) + scaled(heading, x[1])
    return Curve(origin, x[0], slope, x[2], complex(x[3], x[4]) * heading * heading)


@inlined
def linearise(x: np.ndarray, z: complex) -> tuple[float, tuple[float, ...], complex]:
    """The distance h = F/‖∇F‖ of the point z, its Jacobian H, and the unit normal n there.

        H = (∂F/∂c − h·∂‖∇F‖/∂c) / ‖∇F‖

    The second term is the correction in equation 7 of Amara, Courtellemont and de Brucq.
    """
    curve = Curve(0j, x[0], complex(x[1], 1.0), x[2], complex(x[3], x[4]))
    slope = gradient(curve, z)
    inverse = 1 / norm(slope)
    h, n = value(curve, z) * inverse, scaled(slope, inverse)
    correction = scaled(n, max(-LARGEST_CORRECTION, min(LARGEST_CORRECTION, h)))
    lever = z - scaled(correction, 2.0)
    stretch = z * lever
    H = (
        inverse,
        inverse * (z.real - correction.real),
        inverse * dot(z, lever),
        inverse * stretch.real,
        inverse * stretch.imag,
    )
    return h, H, n


@inlined
def observe(
    model: int, x: np.ndarray, P: np.ndarray, z: complex, R: float
) -> tuple[float, float, complex]:
    """Take in the sample z. Returns its distance before the update, HPHᵀ and the normal."""
    h, H, n = linearise(x, z)
    if model == LINE:
        return h, update(x, P, H[:2], -h, R), n
    if model == CIRCLE:
        return h, update(x, P, H[:3], -h, R), n
    return h, update(x, P, H, -h, R), n
