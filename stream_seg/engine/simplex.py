"""The minimax fit: find a curve that passes through every gate.

Passing a gate is linear in the curve's coefficients, so the fit is a small linear program:
minimise the *excess*, the amount by which the gates would have to widen. The dual simplex method
solves it one violated post at a time, and can carry on from its answer when gates are added.
"""

import math
from typing import Annotated

import numpy as np

from stream_seg.engine.gates import ROUNDING, WEIGHT, post, shortfalls, worst_gate
from stream_seg.engine.records import NOBODY, Record
from stream_seg.models.curve import CIRCLE, CONIC, Curve, value
from stream_seg.models.filters import STATES, in_plane, set_state
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, scaled

LARGEST_EXCESS = 0.008
CONVERGED = 0.004

ALL_THE_ROOM = 1.0  # asking `solve` for this much gives the minimax fit itself

UNKNOWNS = STATES + 1
EXCESS = STATES  # its place among the unknowns
LEAST_EXCESS = -0.8  # the program's floor, which gives it a first active constraint
MOST_PIVOTS = 40  # about five are usual; this many means that it is cycling
EXACT = 1e-6  # how closely a start or a target is met
# Most pivots cost nothing. These small costs send ties to the edge with the largest effect,
# which is the most stable, and first to edges that have no constraint yet.
BOUND_COST, FREE_COST = 1e-7, 1e-10


class Simplex(Record):
    solution: Annotated[np.ndarray, UNKNOWNS]
    """A filter's state, then the excess."""
    edges: Annotated[np.ndarray, UNKNOWNS, UNKNOWNS]
    """How the solution moves as each active constraint is eased."""
    effects: Annotated[np.ndarray, UNKNOWNS]
    """Of each edge on the constraint that is entering."""
    bound: Annotated[np.ndarray, np.uint8, UNKNOWNS]
    """Whether each edge has a constraint yet."""
    origin: complex
    heading: complex
    start_left: complex
    start_right: complex
    start_give: float
    target: complex
    """A point that the curve must pass through, unless `target_give` is negative."""
    target_give: float


class Program(Record):
    """A linear program as it stands, and as it last was when it had an answer."""

    trial: Simplex
    feasible: Simplex


@routine
def begin(
    lp: Simplex,
    model: int,
    smooth: bool,
    guess: Curve,
    left: complex,
    right: complex,
    length: float,
) -> None:
    """Start from the guess, for a curve about `length` long that starts between two posts.

    A smooth one starts at one point, and keeps the direction that the guess has there.
    """
    lp.start_left, lp.start_right, lp.origin = left, right, scaled(left + right, 0.5)
    lp.heading = set_state(lp.solution, guess, lp.origin)
    lp.start_give, lp.target_give = cross(lp.heading, left - lp.origin), -1.0
    lp.solution[0] *= left != right
    lp.solution[EXCESS] = LEAST_EXCESS
    for j in range(UNKNOWNS):
        lp.bound[j] = j == EXCESS
        for k in range(UNKNOWNS):
            lp.edges[j, k] = 0.0
    # A unit step along any edge moves the curve by about one tolerance. A coefficient that
    # the model lacks has no edge, and so stays zero.
    per_length = 1 / (length + 1)
    lp.edges[0, 0] = left != right
    lp.edges[1, 1] = (not smooth) * per_length
    lp.edges[2, 2] = (model >= CIRCLE) * per_length**2
    lp.edges[3, 3] = lp.edges[4, 4] = (model == CONIC) * per_length**2
    lp.edges[EXCESS, EXCESS] = 1.0


@inlined
def fitted_curve(lp: Simplex) -> Curve:
    return in_plane(lp.solution, lp.origin, lp.heading)


@inlined
def _pivot(lp: Simplex, point: complex, side: float, give: float, shortfall: float) -> bool:
    """Make side·F(point) + give·excess ≥ 0 an active constraint. False if no curve can meet it."""
    z = (point - lp.origin) * lp.heading.conjugate()
    square = z * z
    row = (side, side * z.real, side * dot(z, z), side * square.real, side * square.imag, give)
    edges, leaving, cheapest = lp.edges, NOBODY, math.inf
    for j in range(UNKNOWNS):
        effect = 0.0
        for k in range(UNKNOWNS):
            effect += row[k] * edges[j, k]
        lp.effects[j] = effect
        usable = effect if lp.bound[j] else abs(effect)
        cost = (edges[j, EXCESS] + BOUND_COST if lp.bound[j] else FREE_COST) / usable
        better = (usable > ROUNDING) & (cost < cheapest)
        leaving, cheapest = j if better else leaving, cost if better else cheapest
    if leaving == NOBODY:
        return False
    e, by = edges[leaving], 1 / lp.effects[leaving]
    edge = (e[0] * by, e[1] * by, e[2] * by, e[3] * by, e[4] * by, e[5] * by)
    for j in range(UNKNOWNS):
        effect = lp.effects[j]
        for k in range(UNKNOWNS):
            edges[j, k] -= effect * edge[k]
    for k in range(UNKNOWNS):
        lp.solution[k] += shortfall * edge[k]
        e[k] = edge[k]
    lp.bound[leaving] = True
    return True


@routine
def solve(lp: Simplex, gates: np.ndarray, first: int, last: int, room: float) -> bool:
    """Fit the gates after `first`, up to `last`; stop early once each has `room` to spare."""
    for _ in range(MOST_PIVOTS):
        curve, excess = fitted_curve(lp), lp.solution[EXCESS]
        if not excess <= LARGEST_EXCESS:
            return False
        point, side, give = lp.start_left, 1.0, lp.start_give
        shortfall = -value(curve, point) - give * excess
        if shortfall <= EXACT:
            point, side = lp.start_right, -1.0
            shortfall = value(curve, point) - give * excess
        if shortfall <= EXACT and lp.target_give >= 0:
            point, give = lp.target, lp.target_give
            side = -math.copysign(1.0, value(curve, point))
            shortfall = -side * value(curve, point) - give * excess
        if shortfall <= EXACT:
            i = worst_gate(curve, gates, first, last)
            left, right = shortfalls(curve, gates, i)
            if max(left, right) <= max(excess + CONVERGED, -room):
                return True
            side, give = 1.0 if left > right else -1.0, 1 / gates[WEIGHT, i]
            point = post(gates, i, side)
            shortfall = (max(left, right) - excess) * give
        if not _pivot(lp, point, side, give, shortfall):
            return False
    return False
