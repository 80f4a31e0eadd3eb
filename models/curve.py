"""Lines, circles and conics in one implicit form, each a special case of the next."""

import math
from typing import NamedTuple

from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, square_root

LINE, CIRCLE, CONIC = range(3)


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
def line_through(start: complex, end: complex) -> Curve:
    return Curve(start, 0.0, left_of(end - start) if end != start else 1j, 0.0, 0j)


@routine
def circle_through(origin: complex, a: complex, b: complex) -> Curve:
    a, b = a - origin, b - origin
    slope = left_of(scaled(b, dot(a, a)) - scaled(a, dot(b, b)))
    return Curve(origin, 0.0, slope, cross(a, b), 0j)


@routine
def _line_pair(origin: complex, a: complex, b: complex, c: complex) -> Curve:
    """The line through `origin` and a, together with the line through b and c."""
    m, n = left_of(a - origin), left_of(c - b)
    return Curve(origin, 0.0, scaled(m, dot(n, origin - b)), dot(m, n) / 2, scaled(m * n, 0.5))


@routine
def conic_through(origin: complex, a: complex, b: complex, c: complex, d: complex) -> Curve:
    """Every blend of two line pairs goes through their four crossings; one meets a fifth point."""
    one, other = _line_pair(origin, a, c, d), _line_pair(origin, d, a, c)
    return blend(one, other, value(one, b) / (value(one, b) - value(other, b)))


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


@inlined
def foot_and_heading(curve: Curve, point: complex) -> tuple[complex, complex]:
    """The foot of a point, and the curve's unit direction there."""
    on_curve = foot(curve, point)
    return on_curve, heading_at(curve, point if curve.stretch == 0 else on_curve)


@routine
def starting_at(curve: Curve, point: complex) -> Curve:
    """The curve through `point` that has the same gradients, with its origin there."""
    return Curve(point, 0.0, gradient(curve, point), curve.bend, curve.stretch)


@routine
def blend(a: Curve, b: Curve, share: float) -> Curve:
    """The curve `share` of the way from a to b, which have one origin."""
    return Curve(
        a.origin,
        a.constant + share * (b.constant - a.constant),
        a.slope + scaled(b.slope - a.slope, share),
        a.bend + share * (b.bend - a.bend),
        a.stretch + scaled(b.stretch - a.stretch, share),
    )


@routine
def running_with(curve: Curve, normal: complex) -> Curve:
    """The same curve, with a unit gradient at its origin on the same side as `normal`."""
    factor = math.copysign(1 / norm(curve.slope), dot(curve.slope, normal))
    slope, stretch = scaled(curve.slope, factor), scaled(curve.stretch, factor)
    return Curve(curve.origin, curve.constant * factor, slope, curve.bend * factor, stretch)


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
