"""The engine's one entry point."""

from typing import Any

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.emit import Output, emit
from stream_seg.engine.frontier import node_at
from stream_seg.engine.intake import Intake, Probes, keep_resting, resting_place, take
from stream_seg.engine.pieces import line_piece
from stream_seg.engine.records import NOBODY, Record, copy, dtype_of, index_offsets
from stream_seg.engine.search import FINAL_PIECE, WAIT, next_final_piece, start_search
from stream_seg.engine.state import Search
from stream_seg.models.jit import kernel, merged, routine

# Beyond this many tolerances from the origin, a float cannot place a point finely enough.
FARTHEST = 1e12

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
    tree = engine.search.tree
    gone = node_at(tree, tree.root).piece.first if engine.started else 0
    engine.intake.count, gates_gone = engine.intake.count - gone, probes[gone].gate
    for i in range(engine.intake.count):
        copy(probes[i], probes[i + gone])
        probes[i].gate -= gates_gone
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
    intake = engine.intake
    while engine.taken < len(points) and intake.count < len(probes):
        i = np.uint64(engine.taken)
        take(intake, probes, complex(points[i, 0], points[i, 1]), engine.search.rules)
        engine.taken += 1
        if not engine.started and not keep_resting(intake, probes):
            start_search(engine.search, intake, probes)
            engine.started = True


@merged
def _emit_final_pieces(
    engine: Engine, probes: Probes, gates: np.ndarray, rows: np.ndarray, ending: bool
) -> None:
    search, output, intake, last = engine.search, engine.output, engine.intake, len(probes) - 1
    search.final = last if ending else NOBODY
    search.closed = ending and probes[last].given == intake.anchor
    search.must_land = search.closed or (
        ending and engine.started and clean.must_end_on_sample(search.tree, probes, last)
    )
    status, piece = FINAL_PIECE, line_piece(resting_place(intake), resting_place(intake), 0, last)
    while status == FINAL_PIECE:
        if engine.started:
            status, piece = next_final_piece(search, probes, gates)
        else:
            status = NOBODY if ending else WAIT
        if status == WAIT:
            return
        emit(output, intake, search.rules, piece, probes[piece.last], rows)
    if search.closed and piece.end != output.start:
        # Both are within the tolerance of the last sample, and so is the line between them.
        closing = line_piece(piece.end, output.start, last, last)
        emit(output, intake, search.rules, closing, probes[last], rows)


@kernel(nogil=True, _nrt=False)
def feed(
    state: list[Engine],
    probes: Probes,
    gates: np.ndarray,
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
        if output.waiting + intake.count > len(rows):  # nearly each probe might end a segment
            return CALL_AGAIN, output.waiting
        all_taken = engine.taken == len(samples)
        # First as if more ink may come, then, at pen-up, knowing that none will. This is a
        # loop because a second call would compile the whole search a second time.
        for ending in (False, True):
            if intake.count and (not ending or (lift and all_taken)):
                _emit_final_pieces(engine, probes[: intake.count], gates, rows, ending)
        if not all_taken:
            continue
        engine.taken = 0
        if lift:
            intake.samples = intake.count = output.emitted = 0
            engine.started = False
        if output.strokes + 1 >= len(batch):
            return DONE, output.waiting
        output.strokes += 1
