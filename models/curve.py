"""Lines, circles and conics in one implicit form, each a special case of the next."""

import math
from typing import NamedTuple

from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, square_root


class Curve(NamedTuple):
    """The zeros of F(p) = constant + slope·z + bend·|z|² + stretch·z², where z = p − origin.

    z² is the complex square and · the dot product. A circle has no stretch, and a line no
    bend either. The curve runs so that F is positive on its left.
    """

    origin: complex
    constant: float
    slope: complex
    bend: float
    stretch: complex


@routine
def conic_of(start: complex, end: complex, rise: complex, weight: float) -> Curve:
    """From its ends, its weight, and its shoulder's offset from the middle of its chord.

    With z = u·chord/2 + v·rise, it is u² − 2u + k·v² + (1 − k)·v = 0, for k = (1 − w)/(1 + w).
    """
    half, k = scaled(end - start, 0.5), (1 - weight) / (1 + weight)
    area = cross(half, rise)
    u, v = scaled(left_of(rise), -1 / area), scaled(left_of(half), 1 / area)  # their gradients
    side = math.copysign(1.0, area)
    slope, bend = scaled(v, 1 - k) - scaled(u, 2.0), (dot(u, u) + k * dot(v, v)) / 2
    stretch = scaled(u * u + scaled(v * v, k), 0.5)
    return Curve(start, 0.0, scaled(slope, side), bend * side, scaled(stretch, side))


@routine
def quadratic(curve: Curve, z: complex) -> float:
    """The second-order part of F, for the vector z."""
    return curve.bend * dot(z, z) + dot(curve.stretch, z * z)


@routine
def half_change(curve: Curve, z: complex) -> complex:
    """Half of what the gradient changes by over the vector z."""
    return scaled(z, curve.bend) + curve.stretch * complex(z.real, -z.imag)


@routine
def value(curve: Curve, point: complex) -> float:
    z = point - curve.origin
    return curve.constant + dot(curve.slope + half_change(curve, z), z)


@routine
def gradient(curve: Curve, point: complex) -> complex:
    return curve.slope + scaled(half_change(curve, point - curve.origin), 2.0)


@inlined
def crossing(curve: Curve, point: complex, direction: complex) -> complex:
    """Where the line through `point` meets the curve with F rising along `direction`, or NaN."""
    height, rise = value(curve, point), dot(gradient(curve, point), direction)
    root = square_root(rise * rise - 4 * height * quadratic(curve, direction))
    return point - scaled(direction, 2 * height / (rise + root))


@routine
def is_straight(curve: Curve) -> bool:
    return curve.bend == 0 and curve.stretch == 0


@inlined
def foot(curve: Curve, point: complex) -> complex:
    """A point on the curve: the nearest for a line or circle, and close to that for a conic."""
    if is_straight(curve):
        return point - scaled(curve.slope, value(curve, point) / dot(curve.slope, curve.slope))
    return crossing(curve, point, gradient(curve, point))


@routine
def heading_at(curve: Curve, point: complex) -> complex:
    """The curve's unit direction at a point."""
    normal = gradient(curve, point)
    return scaled(left_of(normal), -1 / norm(normal))


@routine
def starting_at(curve: Curve, point: complex) -> Curve:
    """The curve through `point` that has the same gradients, with its origin there."""
    return Curve(point, 0.0, gradient(curve, point), curve.bend, curve.stretch)


@routine
def center(circle: Curve) -> complex:
    return circle.origin - scaled(circle.slope, 0.5 / circle.bend)


@routine
def shoulder_and_weight(conic: Curve, end: complex) -> tuple[complex, float]:
    """The rational Bézier form of a conic from its origin, which lies on it, to `end`.

    The shoulder is where the diameter conjugate to the chord meets the curve. With v along
    that diameter, F(M + sv) = as² + γs − m at the chord's midpoint M, and w = γ/√(γ² + 4am).
    """
    chord = end - conic.origin
    diameter = left_of(half_change(conic, chord))
    if cross(chord, diameter) < 0:
        diameter = -diameter
    a, gamma, m = (
        quadratic(conic, diameter),
        dot(conic.slope, diameter),
        quadratic(conic, chord) / 4,
    )
    root = square_root(gamma * gamma + 4 * a * m)
    s = 2 * m / (gamma + root) if gamma > 0 else (root - gamma) / (2 * a)
    return conic.origin + scaled(chord, 0.5) + scaled(diameter, s), gamma / root


@routine
def through(curve: Curve, point: complex) -> Curve:
    """The curve that leaves its origin in the same direction, but is bent to pass a point."""
    distance = dot(point - curve.origin, point - curve.origin)
    bend = curve.bend - value(curve, point) / distance if distance > 1 else curve.bend
    return Curve(curve.origin, curve.constant, curve.slope, bend, curve.stretch)


@routine
def curvature_of(circle: Curve) -> float:
    return -2 * circle.bend / norm(circle.slope)
