"""Points and vectors of the plane, held as complex numbers."""

import math

import numpy as np

from stream_seg.models.jit import routine


@routine
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@routine
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@routine
def scaled(a: complex, factor: float) -> complex:
    """`a * factor`, without the four products of a complex multiplication."""
    return complex(a.real * factor, a.imag * factor)


@routine
def left_of(a: complex) -> complex:
    """`a` turned a quarter from +x towards +y."""
    return complex(-a.imag, a.real)


@routine
def square_root(x: float) -> float:
    """NaN for a negative number, also in plain Python, where `math.sqrt` would raise."""
    return math.sqrt(x) if x >= 0 else math.nan


@routine
def norm(a: complex) -> float:
    return math.sqrt(dot(a, a))


@routine
def unit(a: complex) -> complex:
    return scaled(a, 1 / norm(a))


@routine
def squared_distance(a: complex, b: complex) -> float:
    return dot(a - b, a - b)


@routine
def squared_distance_to_edge(point: complex, a: complex, b: complex) -> float:
    edge = b - a
    along, length2 = dot(point - a, edge), dot(edge, edge)
    if along <= 0:
        return squared_distance(point, a)
    if along >= length2:
        return squared_distance(point, b)
    return cross(edge, point - a) ** 2 / length2


@routine
def rounded(a: complex) -> complex:
    return complex(np.rint(a.real), np.rint(a.imag))
