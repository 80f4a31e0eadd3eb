"""Give a piece a better curve than the search found, where that keeps the guarantee."""

import numpy as np

from stream_seg.engine.check import ending_at
from stream_seg.engine.clean import through_its_samples
from stream_seg.engine.frontier import chain_start, node_at
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import POINT, UNKNOWN, Link, is_sound, load_piece
from stream_seg.engine.polish import likeliest_circle, wants_polish
from stream_seg.engine.state import Search
from stream_seg.engine.swing import aimed
from stream_seg.models.curve import LINE, foot, line_through
from stream_seg.models.jit import inlined, merged
from stream_seg.models.plane import squared_distance

ON_CURVE = 1e-5  # a point this close to a curve may serve as its end

POLISH, CLEAN, LAND_UNMOVED, LAND = range(4)
"""The ways to refit, best first. All but the first are for a stroke's last piece."""


@inlined
def stroke_end(search: Search, probes: Probes, start: complex) -> complex:
    """Where a chain with this start should end."""
    return start if search.closed else probes[search.final].at


@merged
def refitted(search: Search, probes: Probes, gates: np.ndarray, link: Link) -> tuple[Link, bool]:
    """A sound link refitted, and whether it was.

    A stroke's last piece *lands*: it ends on the last sample or, if the stroke is closed, where
    the chain starts. If it can, it also starts where the piece before it first ended.
    """
    piece, is_last = link.piece, link.piece.last == search.final
    starts_freely = link.before.model == POINT and not node_at(search.tree, link.parent).fixed
    for way in range(LAND + 1 if is_last else POLISH + 1):
        before, curve, usable, end = link.before, piece.curve, False, UNKNOWN
        if way == POLISH:
            if wants_polish(piece):
                curve, usable = likeliest_circle(piece, starts_freely, probes, gates)
        elif way == CLEAN:
            if starts_freely:
                curve, usable = through_its_samples(piece, probes)
        else:
            start, usable = piece.curve.origin, True
            if way == LAND_UNMOVED:
                before = load_piece(node_at(search.tree, link.parent).piece)
                start, usable = before.end, not piece.smooth and before.end != start
            first = start if before.model == POINT else chain_start(search.tree, link)
            end = stroke_end(search, probes, first)
            if usable and piece.model == LINE and not piece.smooth:
                curve = line_through(start, end)
            elif usable:
                curve = aimed(search.program, gates, probes, piece, start, (end, UNKNOWN), 0.0)[0]
                usable = curve.origin == start
        if is_last and search.closed:
            end = curve.origin if before.model == POINT else chain_start(search.tree, link)
        misses_end = squared_distance(foot(curve, end), end) > ON_CURVE * ON_CURVE  # not if UNKNOWN
        if usable and not misses_end:
            better = ending_at(piece, curve, probes, end)
            if is_sound(better):
                return Link(link.parent, before, better), True
    return link, False
