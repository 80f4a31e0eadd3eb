"""A stroke that is being drawn, as `Segmenter` has it. See package/segmenter.js."""

from typing import Annotated

import numpy as np

from stream_seg.engine.records import Record, dtype_of
from stream_seg.engine.tracks.fitter import NO_PAST
from stream_seg.engine.tracks.lines import OFF_GRID, ROW_BY_ROW
from stream_seg.engine.tracks.pending import USUAL_ROOM, mark_telling
from web.arena import Address, at, compiled, copied, empty, give, keep, zeros
from web.fitting import ENGINE, PROBE, knots_along, new_engine, points_of, searched

LEAST_ROOM = 128


class Pen(Record):
    tolerance: float
    engine: Address
    probes: Address
    probe_room: int
    # These six are as in `Pending` and `Fitter`.
    table: Address
    numbers: Address
    table_room: int
    count: int
    first: int
    past: Annotated[np.ndarray, 4]


PEN = dtype_of(Pen)


def open_stroke(_: Address, search: int, tradeoff: float, tolerance: float, samples: int) -> None:
    """Gives the pen. `samples` is how many will come at once."""
    pens, room = zeros(1, PEN), LEAST_ROOM + samples
    pen = pens[0]
    pen.engine, pen.tolerance = new_engine(search, tradeoff).ctypes.data, tolerance
    pen.probes, pen.probe_room = empty(room, PROBE).ctypes.data, room
    pen.table, pen.table_room = empty((room, 5)).ctypes.data, room
    pen.numbers = empty(room, np.int64).ctypes.data
    pen.past[0], pen.past[1], pen.past[2], pen.past[3] = NO_PAST
    keep()
    give(pens)


@compiled
def _hold(pen: Pen, samples: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
    """Add samples, numbered from this. Returns all that are held, and their numbers."""
    table, numbers = at(pen.table, (pen.table_room, 5)), at(pen.numbers, pen.table_room, np.int64)
    if pen.count + len(samples) > len(table):
        telling, kept = empty(pen.count - pen.first, np.bool_), min(pen.first, 1)
        mark_telling(table, pen.first, pen.tolerance, telling)
        for k in range(pen.first, pen.count):
            if telling[k - pen.first] or len(telling) <= USUAL_ROOM:
                copied(table[k], table[kept])
                numbers[kept], kept = numbers[k], kept + 1
        pen.count, pen.first, room = kept, min(pen.first, 1), 2 * kept + len(samples)
        if room > len(table):
            pen.table_room = room = room + room // 4
            table = copied(table, empty((room, 5)))
            numbers = copied(numbers, empty(room, np.int64))
            pen.table, pen.numbers = table.ctypes.data, numbers.ctypes.data
            keep()
    copied(samples, table[pen.count :])
    for k in range(len(samples)):
        numbers[pen.count + k] = number + k
    pen.count += len(samples)
    return table[: pen.count], numbers[: pen.count]


def push(address: Address, samples_at: Address, count: int, tracks: int, lift: int) -> None:
    """Gives the rows that became final and, if there are any and `tracks` too, their knots."""
    pen, samples = at(address, 1, PEN)[0], at(samples_at, (np.int64(count), 5))
    engine, probes = at(pen.engine, 1, ENGINE), at(pen.probes, pen.probe_room, PROBE)
    table, numbers = _hold(pen, samples, engine[0].intake.samples)
    rows, probes = searched(engine, probes, points_of(samples), pen.tolerance, lift > 0)
    if len(probes) > pen.probe_room:
        pen.probes, pen.probe_room = probes.ctypes.data, len(probes)
        keep()
    give(rows)
    if len(rows) and tracks:
        mode, past = ROW_BY_ROW if engine[0].search.rules.grid else OFF_GRID, pen.past
        ink = rows, table, np.int64(tracks), pen.tolerance, empty(0), numbers, pen.first
        knots, pen.first, later = knots_along(mode, *ink, (past[0], past[1], past[2], past[3]))
        past[0], past[1], past[2], past[3] = later
        give(knots)
    while len(rows) and numbers[pen.first] < rows[-1].last:
        pen.first += 1
