"""The filter bank: from one joint, how far does each model reach?"""

import math
from typing import Annotated

import numpy as np

from stream_seg.engine.criterion import RATE_MARGIN, RATE_ROUNDING, message_length
from stream_seg.engine.horizon import PAUSED, SEEN, Horizon, look_at
from stream_seg.engine.intake import Probes
from stream_seg.engine.records import Index, Record
from stream_seg.engine.rules import MODELS, Rules
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.curve import Curve, line_through
from stream_seg.models.filters import STATES, in_plane, observe, start
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, norm, scaled

# The filters observe *knots*: the gates' places, but no closer together than this along the ink.
# Here and elsewhere a length is not round so that ink on a pixel grid does not tie with it.
KNOT_SPACING = 2.9
# After a corner, the frame's direction comes from the first knot this far away: nearer ones
# show only noise.
FIRST_STEP = 2.4

# When a filter stops. These err on the long side, since the fit can back off but not go on.
SPARE_SQUARES = 2.0  # on top of the mean square: few knots can all lie at the limit
# Where the pen advances by less than this share of its path, noise alone may fill the tolerance.
NOISY_ADVANCE, NOISY_MEAN_SQUARE = 0.8, 0.9
LARGEST_RESIDUAL = 2.5
LONGEST_BACKTRACK = 2.0  # no curve covers a longer retrace


class Filter(Record):
    x: Annotated[np.ndarray, STATES]
    P: Annotated[np.ndarray, STATES, STATES]
    running: bool
    reach: Index
    """The last probe that it accepts, once it has stopped."""
    squares: float
    """Of its residuals."""
    error: float
    """The same, integrated along the ink."""
    least_rate: float
    """Its lowest message length for a unit of ink so far."""
    backtrack: float
    """How far the pen is behind the furthest that it has been."""


class Bank(Record):
    filters: Annotated[list[Filter], MODELS]
    origin: complex
    heading: complex
    """Given at a smooth joint. After a corner it is zero until the ink has shown one."""
    smooth: bool
    first: Index
    cursor: Index
    """The next probe to look at."""
    knots: int
    allowance: float
    """The sum of squared residuals at which a filter stops."""
    knot: complex
    """The last one observed."""
    knot_along: float
    """Its distance along the ink from the probe `first`."""


@inlined
def open_bank(bank: Bank, probes: Probes, first: int, origin: complex, heading: complex) -> None:
    """Start at a smooth joint or, with a heading of zero, at a corner. No filter runs as yet."""
    bank.origin, bank.heading, bank.smooth = origin, heading, heading != 0
    bank.first, bank.cursor, bank.knots = first, first + 1, 0
    bank.knot, bank.knot_along, bank.allowance = probes[first].at, 0.0, SPARE_SQUARES
    for estimate in bank.filters:
        estimate.running, estimate.reach, estimate.least_rate = False, first, math.inf
        estimate.squares = estimate.error = estimate.backtrack = 0.0


@routine
def open_corner_bank(bank: Bank, rules: Rules, probes: Probes, first: int) -> None:
    open_bank(bank, probes, first, probes[first].at, 0j)
    for model in range(MODELS):
        bank.filters[model].running = rules.filters[model] > 0 and rules.prices[model] > 0


@inlined
def estimated_curve(bank: Bank, model: int, last: complex) -> Curve:
    if bank.knots == 0:
        return line_through(bank.origin, bank.origin + bank.heading if bank.smooth else last)
    return in_plane(bank.filters[model].x, bank.origin, bank.heading)


@inlined
def stop(estimate: Filter, reach: int) -> None:
    if estimate.running:
        estimate.running, estimate.reach = False, reach


@inlined
def _show(
    bank: Bank, rules: Rules, model: int, z: complex, step: complex, ink: float, length: float
) -> None:
    """Show a filter the knot z, which is `step` and `ink` on from the last, `length` in all."""
    estimate = bank.filters[model]
    if not estimate.running:
        return
    x = estimate.x
    before = (x[0], x[1], x[2], x[3], x[4])
    distance, spread, normal = observe(model, x, estimate.P, z, 1.0)
    residual = distance / (1 + spread)  # what remains after the update
    estimate.squares += distance * residual
    estimate.error += distance * residual * ink
    estimate.backtrack = max(0.0, estimate.backtrack - cross(step, normal))
    rate = message_length(rules.tradeoff, rules.prices[model], estimate.error) / length
    estimate.least_rate = min(estimate.least_rate, rate)
    if not (
        (estimate.squares <= bank.allowance)
        & (abs(residual) <= LARGEST_RESIDUAL)
        & (estimate.backtrack <= LONGEST_BACKTRACK)
        & (rate <= RATE_MARGIN * estimate.least_rate + RATE_ROUNDING)
    ):
        x[0], x[1], x[2], x[3], x[4] = before
        stop(estimate, bank.cursor - 1)


@inlined
def _observe_knot(bank: Bank, rules: Rules, knot: complex, along: float) -> None:
    offset = knot - bank.origin
    if bank.knots == 0:
        distance = norm(offset)
        if distance < FIRST_STEP:
            return
        if not bank.smooth:
            bank.heading = scaled(offset, 1 / distance)
        for model in range(MODELS):
            if bank.filters[model].running:
                start(bank.filters[model].x, bank.filters[model].P, distance, bank.smooth)
    into_frame = bank.heading.conjugate()
    z, step, ink = offset * into_frame, (knot - bank.knot) * into_frame, along - bank.knot_along
    is_noisy = dot(step, step) < (NOISY_ADVANCE * ink) ** 2
    bank.allowance += max(rules.mean_square, NOISY_MEAN_SQUARE * is_noisy)
    bank.knot, bank.knot_along, bank.knots = knot, along, bank.knots + 1
    for model in range(MODELS):
        # No shorter piece would have less of noise's error, so it does not count against this one.
        _show(bank, rules, model, z, step, 0.0 if is_noisy else ink, along)


@routine
def run_bank(bank: Bank, rules: Rules, wanted: int, probes: Probes, horizon: Horizon) -> int:
    """Run the filters side by side until the `wanted` one stops, or `look_at` holds them up."""
    start_along = probes[bank.first].along
    while bank.filters[wanted].running:
        if bank.cursor - bank.first > LONGEST_SPAN:
            stop(bank.filters[wanted], bank.cursor - 1)
            break
        if bank.cursor > horizon.pen and horizon.depth - horizon.leaders_depth >= rules.lookahead:
            return PAUSED
        sight = look_at(horizon, probes, bank.cursor)
        if sight != SEEN:
            return sight
        probe = probes[np.uint64(bank.cursor)]
        parts = probe.gate - probes[np.uint64(bank.cursor - 1)].gate
        for part in range(parts - 1, -1, -1):
            short = probe.step * part / parts if part else 0.0
            along = probe.along - short - start_along
            if along - bank.knot_along >= KNOT_SPACING:
                _observe_knot(bank, rules, probe.at - scaled(probe.heading, short), along)
        bank.cursor += 1
    return SEEN
