"""How hard the ink is for a smooth chain to follow. Arcs follow long edges that turn steadily, but
not those that zigzag. Roughness is a running mean of edges' lengths times their awkward angles.
"""

from typing import Any

from stream_seg.engine.records import Record
from stream_seg.models.jit import inlined

MEMORY = 10  # turns
STEADY_WEIGHT, ZIGZAG_WEIGHT = 0.25, 0.8
BLUNTEST_CORNER, CORNERS_ANGLE = 0.76, 0.3
"""A turn whose cosine is less than the first may have a corner, and counts as the second."""


class Roughness(Record):
    turns: int
    sine: float
    """Of the last."""


@inlined
def roughness_after(state: Roughness, previous: Any, probe: Any) -> float:
    """Take in the turn between the edges that arrive at two probes."""
    turned, before = probe.heading * previous.heading.conjugate(), state.sine
    angle, state.sine = CORNERS_ANGLE, 0.0
    if turned.real > BLUNTEST_CORNER and state.turns:
        state.sine = turned.imag
        angle = STEADY_WEIGHT * abs(turned.imag) + ZIGZAG_WEIGHT * abs(turned.imag - before)
    length = 2 * probe.step * previous.step / (probe.step + previous.step)
    gain = 1 / MEMORY if state.turns >= MEMORY else 1 / max(state.turns, 1)
    state.turns += 1
    return previous.roughness + gain * (angle * length - previous.roughness)
