"""The engine's one entry point."""

from typing import Any

import numpy as np

from stream_seg.engine.emit import Output, emit
from stream_seg.engine.intake import Intake, Probes, keep_resting, take
from stream_seg.engine.pieces import PENDING, ROOT
from stream_seg.engine.records import NOBODY, Record, copy, dtype_of, index_offsets
from stream_seg.engine.search import (
    drop_final_piece,
    earliest_needed,
    has_final_piece,
    run_generation,
    start_search,
)
from stream_seg.engine.state import Search
from stream_seg.models.jit import kernel, merged, routine
from stream_seg.models.kinds import DOT, LINE

# Beyond this many tolerances from the origin, a float cannot place a point finely enough.
FARTHEST = 1e12

MOST_AT_ONCE = 2
"""Rows that one generation can make final."""

# What `feed` reports, unless it is the index of a bad sample.
DONE, CALL_AGAIN, NEEDS_ROOM = -1, -2, -3


class Engine(Record):
    taken: int
    """Of the samples in this call."""
    started: bool
    """Whether the stroke has gone too far to be a dot."""
    intake: Intake
    output: Output
    search: Search


_INDEX_WORDS = np.fromiter(index_offsets(dtype_of(Engine)), int) // 8


@routine
def _forget_final_ink(state: Any, probes: Probes) -> None:
    """Drop the probes that no chain needs any more, and renumber the rest."""
    engine, words = state[0], state.view(np.int64)
    gone = max(earliest_needed(engine.search), 0) if engine.started else 0
    engine.intake.count -= gone
    for i in range(engine.intake.count):
        copy(probes[i], probes[i + gone])
    for word in _INDEX_WORDS:
        words[word] -= gone


@routine
def _first_bad_sample(points: np.ndarray, tolerance: float) -> int:
    bound = FARTHEST * tolerance
    for i in range(len(points)):
        if not (abs(points[i, 0]) < bound and abs(points[i, 1]) < bound):
            return i
    return NOBODY


@routine
def _take_all(engine: Engine, probes: Probes, points: np.ndarray) -> None:
    """Take samples until they, or the room for probes, run out."""
    intake, on_grid = engine.intake, engine.search.rules.grid
    while engine.taken < len(points) and intake.count < len(probes):
        i = np.uint64(engine.taken)
        take(intake, probes, complex(points[i, 0], points[i, 1]), on_grid)
        engine.taken += 1
        if not engine.started and not keep_resting(intake, probes, on_grid):
            start_search(engine.search, intake, probes)
            engine.started = True


@merged
def _emit_final_pieces(engine: Engine, probes: Probes, rows: np.ndarray, lifted: bool) -> bool:
    """False if it has run out of rows."""
    search, output, intake, last = engine.search, engine.output, engine.intake, len(probes) - 1
    search.lifted, search.closed = lifted, lifted and probes[last].given == intake.first_sample
    pieces = search.chains[0].pieces
    while output.waiting + MOST_AT_ONCE <= len(rows):
        if not (engine.started and not search.finished and run_generation(search, probes)):
            break
        while has_final_piece(search):
            emit(output, intake, search.rules, pieces[PENDING], probes, rows)
            drop_final_piece(search)
    if output.waiting + MOST_AT_ONCE > len(rows):
        return False
    rest = pieces[ROOT]
    if lifted and output.emitted == 0:
        rest.kind, rest.start = DOT, rest.end if engine.started else intake.resting_place
        rest.end = rest.home = rest.start
    elif search.closed and rest.end != rest.home:
        # Both are within the tolerance of the last sample, and so is the line between them.
        rest.kind, rest.start, rest.end = LINE, rest.end, rest.home
    else:
        return True
    rest.last, rest.smooth = last, False
    emit(output, intake, search.rules, rest, probes, rows)
    return True


@kernel(nogil=True, _nrt=False)
def feed(
    state: list[Engine],
    probes: Probes,
    rows: np.ndarray,
    points: np.ndarray,
    tolerance: float,
    lift: bool,
    batch: np.ndarray,
) -> tuple[int, int]:
    """Take samples, then lift the pen if asked. Returns a status and how many rows it filled.

    Unless `batch` is empty, `points` holds many strokes, and `batch` the start, stop and
    tolerance of each. Unless the status is DONE or an index, call again with the same samples.
    """
    engine = state[0]
    intake, output = engine.intake, engine.output
    output.waiting, intake.tolerance, samples = 0, tolerance, points
    while True:
        if len(batch):
            samples = points[int(batch[output.strokes, 0]) : int(batch[output.strokes, 1])]
            intake.tolerance = batch[output.strokes, 2]
        bad = _first_bad_sample(samples, intake.tolerance) if engine.taken == 0 else NOBODY
        if bad != NOBODY:
            return bad, output.waiting
        if intake.count == len(probes) and len(samples):
            _forget_final_ink(state, probes)
            if 8 * intake.count > 7 * len(probes):
                return NEEDS_ROOM, output.waiting
        _take_all(engine, probes, samples)
        all_taken = engine.taken == len(samples)
        held = probes[: intake.count]
        if intake.count and not _emit_final_pieces(engine, held, rows, lift and all_taken):
            return CALL_AGAIN, output.waiting
        if not all_taken:
            continue
        engine.taken = 0
        if lift:
            intake.samples = intake.count = output.emitted = 0
            engine.started = False
        if output.strokes + 1 >= len(batch):
            return DONE, output.waiting
        output.strokes += 1
