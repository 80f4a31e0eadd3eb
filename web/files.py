"""Strokes to a frame's coded bytes, as `packable` and `Encoder` have it. See package/pack.js."""

from typing import Annotated

import numpy as np

from stream_seg.codec import strokes
from stream_seg.codec.choices import CLEAN_LEEWAY, choose, mark_clean
from stream_seg.codec.coder import CODER, RATE
from stream_seg.codec.encoder import PITCHES, STYLES, write_strokes
from stream_seg.codec.strokes import MEMORY, USUAL_ITEMS
from stream_seg.codec.whole import LEEWAY, SPARE
from stream_seg.engine.records import Record, dtype_of
from stream_seg.engine.settings import FINEST
from stream_seg.engine.tracks.fitter import NO_PAST
from stream_seg.engine.tracks.lines import WHOLE_STROKES
from stream_seg.ink.rows import KNOT, SEGMENT
from web.arena import Address, allocating, at, compiled, copied, empty, give, keep, zeros
from web.fitting import PROBE, knots_along, new_engine, points_of, searched

MOST_BYTES_AN_ITEM, PROBES = 128, 1024
_scratch = allocating(strokes.scratch)


class File(Record):
    coders: Address
    """The first writes. The second does not learn, and prices chains."""
    memory: Address
    data: Address
    room: int
    tables: Annotated[np.ndarray, 2, USUAL_ITEMS + 2]
    on_grid: int
    """This and the next are searches. It is −1 if the models have none."""
    off_grid: int
    tradeoff: float
    polygons: int
    free: int
    tracks: int


FILE = dtype_of(File)


def open_file(
    priors_at: Address,
    on_grid: int,
    off_grid: int,
    tradeoff: float,
    polygons: int,
    free: int,
    tracks: int,
) -> None:
    """Gives the file."""
    files, coders = empty(1, FILE), zeros(2, CODER)
    priors = at(priors_at, coders[0].weights.shape)
    for place in np.ndindex(priors.shape):
        coders[0].weights[place] = coders[1].weights[place] = priors[place]
    file, coders[0].rate = files[0], RATE
    file.coders, file.memory = coders.ctypes.data, zeros(1, MEMORY).ctypes.data
    file.on_grid, file.off_grid, file.tradeoff = on_grid, off_grid, tradeoff
    file.polygons, file.free, file.tracks, file.room = polygons, free, tracks, 0
    keep()
    give(files)


@compiled
def _bounds(count: int) -> np.ndarray:
    bounds = zeros(2, np.int64)
    bounds[1] = count
    return bounds


@compiled
def _chain(file: File, search: int, points: np.ndarray, tolerance: float) -> np.ndarray:
    engine, lift = new_engine(search, file.tradeoff), len(points) > 0
    return searched(engine, empty(PROBES, PROBE), points, max(tolerance, FINEST), lift)[0]


@compiled
def _stored(file: File, table: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows and knots that a stroke is stored as."""
    points, bounds = points_of(table), _bounds(len(table))
    samples = at(points.ctypes.data, len(points), np.complex128)
    tolerances, grids, marks = empty(1), empty(1), empty(1, np.bool_)
    tolerances[0], marks[0], leeway = tolerance, True, LEEWAY
    rows = figure = empty(0, SEGMENT)
    if file.on_grid >= 0:
        rows, leeway = _chain(file, file.on_grid, points, tolerance), 0.0
        mark_clean(samples, bounds, _bounds(len(rows)), tolerances, marks)
    if marks[0]:
        share = 1 - max(leeway, CLEAN_LEEWAY) - SPARE
        figure = _chain(file, file.off_grid, points, share * tolerance)
    room = len(points) + len(rows) + len(figure)
    chosen, (pieces, measures, _) = empty(room, SEGMENT), _scratch(room)
    count = choose(
        at(file.coders, 2, CODER)[1:], empty(0, np.uint8), samples, bounds, tolerances,
        rows, _bounds(len(rows)), figure, _bounds(len(figure)),
        leeway, file.polygons > 0, file.free > 0,
        empty(room, SEGMENT), pieces, measures, chosen, grids,
    )  # fmt: skip
    if not count:
        return chosen[:0], empty(0, KNOT)
    ink = chosen[:count], table, file.tracks, tolerance, grids, bounds[:0], np.int64(0)
    return chosen[:count], knots_along(np.int64(WHOLE_STROKES), *ink, NO_PAST)[0]


def write(address: Address, samples_at: Address, count: int, tolerance: float, style: int) -> int:
    """Add a stroke to the frame or, if `count` is −1, end its drawing.

    If that closes a frame, it gives the coded bytes, the pitches and the styles, and returns the
    count of items. Otherwise it returns STILL_OPEN or NO_GRID.
    """
    file, rows, knots = at(address, 1, FILE)[0], empty(0, SEGMENT), empty(0, KNOT)
    coders, memory = at(file.coders, 1, CODER), at(file.memory, 1, MEMORY)
    if count > 0:
        rows, knots = _stored(file, at(samples_at, (np.int64(count), 5)), tolerance)
    data, room = at(file.data, file.room, np.uint8), 2 * len(rows) + len(knots) + 2
    needed = coders[0].at + MOST_BYTES_AN_ITEM * room
    if needed > len(data):
        data = copied(data, empty(2 * needed, np.uint8))
        file.data, file.room = data.ctypes.data, len(data)
        keep()
    _, size, items, pitches, styles = write_strokes(
        coders, memory, data, file.tables, rows, knots, _bounds(len(rows)), _bounds(style)[1:],
        np.int64(0), np.int64(count >= 0), tolerance, file.free > 0, count < 0,
        empty(room, SEGMENT), *_scratch(room),
    )  # fmt: skip
    if size < 0:
        return size
    give(data[:size])
    give(file.tables[PITCHES, 1 : pitches + 1])
    give(file.tables[STYLES, 1 : styles + 1])
    return items
