"""The race: many lanes follow the same ink together, to see how far each gets.

They are held in blocks, a column for each field, so that the processor takes several at a time.
"""

import os
from typing import Annotated

import numpy as np

from stream_seg.engine.intake import Probe, Probes
from stream_seg.engine.lanes import Lane, is_open, narrowed
from stream_seg.engine.records import Index, Record, item
from stream_seg.models.jit import inlined, routine

MOST_LANES = 256
# A generic processor, as WebAssembly is, has narrow vectors. The width changes no result.
WIDTH = 4 if os.environ.get("NUMBA_CPU_NAME") == "generic" else 16
BLOCKS = MOST_LANES // WIDTH
Column = Annotated[np.ndarray, WIDTH]


class Block(Record):
    x: Column
    y: Column
    heading_x: Column
    heading_y: Column
    low: Column
    high: Column
    behind: Column
    skipped: Column
    """How much of its next edge lies before a lane's start."""
    reach: Annotated[list[Index], WIDTH]
    stop: Annotated[list[Index], WIDTH]
    earliest: Index
    """With `furthest`, the least reach that it had and the greatest that it has."""
    furthest: Index


class Race(Record):
    count: int
    cursor: Index
    """The last probe that it has got to."""
    furthest: Index
    blocks: Annotated[list[Block], BLOCKS]


@inlined
def _lane_in(block: Block, i: int) -> Lane:
    start, heading = (
        complex(block.x[i], block.y[i]),
        complex(block.heading_x[i], block.heading_y[i]),
    )
    return Lane(start, heading, block.low[i], block.high[i], block.behind[i])


@inlined
def result_of(race: Race, number: int) -> tuple[Lane, int]:
    """What is left of a lane at its reach, and that reach."""
    block, i = item(race.blocks, number // WIDTH), number % WIDTH
    return _lane_in(block, i), block.reach[i]


@inlined
def add_lane(race: Race, lane: Lane, reach: int, skipped: float, stop: int) -> None:
    """It has got to `reach`, and may go on to `stop`. There must be room."""
    block, i = item(race.blocks, race.count // WIDTH), race.count % WIDTH
    if race.count == 0:
        race.cursor = race.furthest = reach
    if i == 0:
        block.earliest = block.furthest = reach
        for unused in range(WIDTH):
            block.reach[unused] = block.stop[unused] = reach
    block.x[i], block.y[i] = lane.start.real, lane.start.imag
    block.heading_x[i], block.heading_y[i] = lane.heading.real, lane.heading.imag
    block.low[i], block.high[i], block.behind[i] = lane.low, lane.high, lane.behind
    block.skipped[i], block.reach[i], block.stop[i] = skipped, reach, stop
    block.earliest, block.furthest = min(block.earliest, reach), max(block.furthest, reach)
    race.cursor, race.furthest = min(race.cursor, reach), max(race.furthest, reach)
    race.count += 1


@inlined
def _advance(block: Block, probe: Probe, here: int, hindmost: float) -> None:
    at, direction, step, any_passes = probe.at, probe.heading, probe.step, False
    for i in range(WIDTH):
        lane, skipped, reach = _lane_in(block, i), block.skipped[i], block.reach[i]
        on = narrowed(lane, at, direction, step - skipped, hindmost)
        passes = (reach == here - 1) & (here <= block.stop[i]) & is_open(on)
        block.low[i] = on.low if passes else lane.low
        block.high[i] = on.high if passes else lane.high
        block.behind[i] = on.behind if passes else lane.behind
        block.skipped[i] = 0.0 if passes else skipped
        block.reach[i] = reach + passes
        any_passes |= passes
    if any_passes:
        block.furthest = max(block.furthest, here)


@routine
def run_race(race: Race, probes: Probes, hindmost: float) -> None:
    """Go on until every lane has closed, or the probes run out."""
    while race.cursor <= race.furthest and race.cursor + 1 < len(probes):
        race.cursor = here = race.cursor + 1
        for number in range((race.count + WIDTH - 1) // WIDTH):
            block = item(race.blocks, number)
            if block.earliest < here <= block.furthest + 1:
                _advance(block, item(probes, here), here, hindmost)
                race.furthest = max(race.furthest, block.furthest)
