"""Turn a filter's reach into a piece that keeps the guarantee, backing off where it must."""

import numpy as np

from stream_seg.engine.check import checked
from stream_seg.engine.frontier import Node
from stream_seg.engine.gates import last_probe_passed
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.pieces import UNKNOWN, Piece, is_sound, load_piece
from stream_seg.engine.records import NOBODY, copy
from stream_seg.engine.rules import Rules
from stream_seg.engine.simplex import ALL_THE_ROOM, Program, begin, fitted_curve, solve
from stream_seg.engine.swing import settled
from stream_seg.models.curve import crossing, starting_at
from stream_seg.models.jit import merged

MANY_PROBES = 32


@merged
def _furthest_fit(
    program: Program,
    gates: np.ndarray,
    probes: Probes,
    rules: Rules,
    first: int,
    need: int,
    limit: int,
    insist: bool,
) -> int:
    """Bisect for the furthest probe, from `need` to `limit`, that the program just begun fits.

    Returns NOBODY if there is none. With `insist`, the limit itself is tried however close the
    search already is.
    """
    reached, trying, furthest = NOBODY, need, limit
    resolution = rules.resolution * ink_between(probes, first, limit)
    while True:
        if solve(program.trial, gates, probes[first].gate, probes[trying].gate, 0.0):
            reached = last_probe_passed(fitted_curve(program.trial), gates, probes, trying, limit)
            copy(program.feasible, program.trial)
        elif reached == NOBODY:
            return NOBODY
        else:
            limit = trying - 1
            copy(program.trial, program.feasible)
        close = ink_between(probes, reached, limit) < resolution
        if reached == limit or (close and not (insist and limit == furthest)):
            return reached
        trying = limit if close else (reached + limit + 1) // 2


@merged
def longest_fit(
    program: Program,
    gates: np.ndarray,
    probes: Probes,
    rules: Rules,
    source: Node,
    guess: Piece,
    posts: tuple[complex, complex],
    need: int,
    insist: bool,
) -> tuple[Piece, Piece]:
    """The longest piece like `guess` that follows `source` from between the posts.

    Returns the source's piece, settled, and the new one, which is unsound if it is short of `need`.
    """
    left, right = posts
    model, smooth, first = guess.model, guess.smooth, guess.first
    length, lp = ink_between(probes, first, guess.last), program.feasible
    room = rules.room
    while True:
        begin(program.trial, model, smooth, guess.curve, left, right, length)
        last = _furthest_fit(program, gates, probes, rules, first, need, guess.last, insist)
        if last == NOBODY:
            return load_piece(source.piece), guess
        if room > 0:
            solve(lp, gates, probes[first].gate, probes[last].gate, room)
        curve = fitted_curve(lp)
        start = left if left == right else crossing(curve, lp.origin, left - lp.origin)
        before = settled(source, start, probes)
        if not is_sound(before):
            left = right = source.piece.end  # the source could not follow; start where it ends
            continue
        # Gates know nothing of order or of bulges between them, so the check may cut it short.
        piece = Piece(starting_at(curve, before.end), model, smooth, first, last, UNKNOWN, 0, 0.0)
        piece = checked(piece, probes, last, UNKNOWN, need)
        is_cut = insist and last == guess.last > piece.last
        if not (is_cut and room < ALL_THE_ROOM and last - first >= MANY_PROBES):
            return before, piece
        room = ALL_THE_ROOM  # the middle of noisy ink leaves it most room to slip back
