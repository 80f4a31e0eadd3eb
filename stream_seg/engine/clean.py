"""All that is done for noise-free ink, on which the tolerance should not be spent.

- A *clean edge*, straight ink between two samples, leads the search up to its corner. A rival
  that merely gets round that corner does not count as further.
- A stroke that lies on one circle or conic starts on its first sample, ends on its last, wins a
  tie against a chain of simpler pieces, and is redrawn through its samples.
"""

from stream_seg.engine.frontier import Frontier, Node, lead_with, node_at, ring
from stream_seg.engine.horizon import PAUSED, WAITING, look_at
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.pieces import POINT, Link, Piece, line_piece, load_piece
from stream_seg.engine.state import Contest, Search
from stream_seg.engine.wedge import (
    ends_on_its_probe,
    load_wedge,
    narrowed,
    open_wedge,
    store_wedge,
)
from stream_seg.models.curve import (
    CIRCLE,
    LINE,
    Curve,
    circle_through,
    conic_through,
    gradient,
    running_with,
    value,
)
from stream_seg.models.jit import UNTRUE, inlined, routine
from stream_seg.models.plane import norm, squared_distance

NOISE_FREE = 0.01
"""Ink this close to a curve, in tolerances, is taken to lie on it."""
ON_SAMPLE = 0.005
SHORTEST_CLEAN_EDGE = 5.0  # tolerances; any two samples are a shorter one
# Five samples fit some conic exactly; it takes another to show that they meant to.
FEWEST_ON_CONIC = 6
# Where along a piece the samples that define its curve are picked. The shares are uneven so
# that on a retraced curve no two fall together.
SHARES = (0.17, 0.41, 0.67, 0.91)
WITNESSES = 13  # how many more are held to that curve
# How far a curve can get round a corner without saving anything: some tolerances and, while
# the ink after a shallow corner stays straight, a share of the edge before it.
OVERSHOOT, OVERSHOOT_SHARE = 3.0, 0.15


@inlined
def is_on_sample(node: Node, probes: Probes) -> bool:
    return squared_distance(node.piece.end, probes[node.piece.last].at) < ON_SAMPLE * ON_SAMPLE


@inlined
def open_edge(contest: Contest, probes: Probes, slot: int, node: Node) -> bool:
    """Start a clean edge after a node, if it ends on its sample."""
    if not is_on_sample(node, probes):
        return False
    contest.edge_parent, contest.edge_end = slot, node.piece.last
    store_wedge(contest.edge, open_wedge(node.piece.end, node.piece.last))
    return True


@inlined
def edge_link(contest: Contest, tree: Frontier, probes: Probes) -> Link:
    before, last = load_piece(node_at(tree, contest.edge_parent).piece), contest.edge_end
    return Link(
        contest.edge_parent, before, line_piece(before.end, probes[last].at, before.last, last)
    )


@routine
def run_edge(search: Search, probes: Probes) -> bool:
    """Follow the clean edge to its corner. False if that needs more ink."""
    contest, tree, horizon = search.contest, search.tree, search.horizon
    edge = load_wedge(contest.edge)
    while edge.last != search.final:
        sight = look_at(horizon, probes, edge.last + 1)
        if sight == WAITING:
            store_wedge(contest.edge, edge)
            return False
        if sight == PAUSED:
            link = edge_link(contest, tree, probes)
            if link.piece.first < link.piece.last == horizon.pen and lead_with(
                tree, horizon, probes, link
            ):
                continue
            break
        longer = narrowed(edge, probes, NOISE_FREE)
        if longer.last == edge.last:
            break
        edge = longer
        if ends_on_its_probe(edge, probes):
            contest.edge_end = edge.last
    return True


@routine
def _end_of_overshoot(probes: Probes, start: complex, corner: int, limit: int) -> int:
    """The last probe, up to `limit`, that is merely round the corner after a clean edge."""
    shallow = OVERSHOOT + OVERSHOOT_SHARE * norm(probes[corner].at - start)
    next_edge, last = open_wedge(probes[corner].at, corner), corner
    while last < limit:
        beyond = ink_between(probes, corner, last + 1)
        if beyond <= shallow and next_edge.last == last:
            next_edge = narrowed(next_edge, probes, NOISE_FREE)
        if beyond > (shallow if next_edge.last > last else OVERSHOOT):
            break
        last += 1
    return last


@inlined
def edge_leads(edge: Piece, probes: Probes, furthest: int, rival: int, final: int) -> bool:
    """Whether a clean edge leads its level, in which another chain gets as far as `rival`."""
    if edge.last <= furthest or ink_between(probes, edge.first, edge.last) < SHORTEST_CLEAN_EDGE:
        return False
    if rival <= edge.last:
        return True
    return rival != final and rival == _end_of_overshoot(
        probes, edge.curve.origin, edge.last, rival
    )


@inlined
def to_beat(tree: Frontier, probes: Probes, limit: int, final: int) -> int:
    """The probe, up to `limit`, that a chain must pass to be worth one more number."""
    leader, furthest = tree.leader, tree.furthest[ring(tree.level)]
    if not (leader.clean and leader.level == tree.level):
        return furthest
    limit -= limit == final  # finishing always counts
    return max(furthest, _end_of_overshoot(probes, leader.before.end, leader.piece.last, limit))


@routine
def _curve_through(probes: Probes, is_circle: bool, first: int, last: int) -> Curve:
    """The circle or conic through some of the samples, of which there must be enough."""
    a, d = first + 1 + int(SHARES[0] * (last - first)), first + int(SHARES[3] * (last - first))
    b = min(last, max(a + 1, first + int(SHARES[1] * (last - first))))
    c = min(d - 1, first + int(SHARES[2] * (last - first)))
    origin = probes[first].at
    if is_circle:
        return circle_through(origin, probes[b].at, probes[d].at)
    return conic_through(origin, probes[a].at, probes[b].at, probes[c].at, probes[d].at)


@routine
def _passes_through(curve: Curve, probes: Probes, first: int, last: int) -> bool:
    for part in range(WITNESSES, 0, -1):
        at = probes[first + (last - first) * part // WITNESSES].at
        if not abs(value(curve, at)) < NOISE_FREE * norm(gradient(curve, at)):
            return False
    return True


@routine
def is_noise_free(probes: Probes, first: int, last: int) -> bool:
    """Whether the samples from `first` to `last` lie on one circle or conic."""
    if last - first < FEWEST_ON_CONIC - 1:
        return False
    return _passes_through(_curve_through(probes, UNTRUE, first, last), probes, first, last)


@inlined
def starts_on_sample(source: Node, probes: Probes, pen: int) -> bool:
    return (
        source.piece.model == POINT
        and not source.fixed
        and is_noise_free(probes, source.piece.last, pen)
    )


@inlined
def must_end_on_sample(tree: Frontier, probes: Probes, final: int) -> bool:
    return is_noise_free(probes, node_at(tree, tree.root).piece.last, final)


@inlined
def through_its_samples(piece: Piece, probes: Probes) -> tuple[Curve, bool]:
    """A whole stroke's curve through its samples, if it has one. The fit also weighed edges."""
    if piece.model == LINE or not is_noise_free(probes, piece.first, piece.last):
        return piece.curve, False
    curve = _curve_through(probes, piece.model == CIRCLE, piece.first, piece.last)
    curve = running_with(curve, piece.curve.slope)
    return curve, _passes_through(curve, probes, piece.first, piece.last)
