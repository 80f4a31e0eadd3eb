"""The ways on from each offer's end, which enter the race."""

import math

from stream_seg.engine.clean import clean_edge, is_on_sample
from stream_seg.engine.criterion import worth
from stream_seg.engine.estimates import heading_from_corner
from stream_seg.engine.intake import Probes
from stream_seg.engine.lanes import RADIUS, Lane, is_open, leave, open_lane
from stream_seg.engine.offers import is_final
from stream_seg.engine.pieces import along_of
from stream_seg.engine.race import enter
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.sweeps import aimed_lane
from stream_seg.engine.turns import BLUNT, next_cusp
from stream_seg.engine.wedge import Wedge, followed, middle_of, open_wedge
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import ARC, DOT, LINE
from stream_seg.models.plane import dot, norm, scaled


@routine
def enter_line(
    search: Search, probes: Probes, number: int, wedge: Wedge, stop: int, toll: float
) -> None:
    """The middle line of a wedge, from where that has got to."""
    lane = Lane(wedge.apex, middle_of(wedge), 0.0, 0.0, wedge.behind)
    piece = item(search.offers, number)
    if wedge.right == 0:
        lane = open_lane(wedge.apex, piece.exit, 0.0, 0.0, item(probes, wedge.last).at)
        stop = wedge.last if piece.past else stop
    way = search.race.ways[enter(search.race, lane, wedge.last, 0.0, stop)]
    way.offer, way.kind, way.smooth, way.toll, way.aim = number, LINE, False, toll, wedge.last


@routine
def _enter_arcs(
    search: Search,
    probes: Probes,
    number: int,
    heading: complex,
    aim: int,
    stop: int,
    toll: float,
    smooth: bool,
) -> None:
    piece = item(search.offers, number)
    first, skipped, ink = leave(probes, piece.end, piece.last, piece.past, search.pen)
    lane = aimed_lane(piece.end, heading, ink, item(probes, aim).at)
    if is_open(lane) or smooth:
        way = search.race.ways[
            enter(search.race, lane, first, skipped, min(stop, piece.last + LONGEST_SPAN))
        ]
        way.offer, way.kind, way.smooth, way.toll, way.aim = number, ARC, smooth, toll, aim


@inlined
def _enter_corner(search: Search, probes: Probes, number: int) -> None:
    """A line, and some lanes of arcs round the heading that the circle's filter gives."""
    piece, rules, pen, t = item(search.offers, number), search.rules, search.pen, search.rules.t
    is_blunt = rules.natural and piece.kind != DOT and item(probes, piece.last).turn == BLUNT
    toll = t[24] if is_blunt else 0.0
    is_polygon = piece.clean and piece.kind == LINE
    rough = rules.natural and item(probes, pen).roughness > (
        t[35] if is_polygon or is_blunt else t[36]
    )
    if (
        (rough or (is_blunt and is_polygon))
        and not rules.grid
        and piece.last < pen
        and is_on_sample(piece, probes)
    ):
        last = clean_edge(probes, piece.end, piece.last, pen)
        edge = followed(open_wedge(piece.end, piece.last), probes, last, RADIUS)
        enter_line(
            search,
            probes,
            number,
            edge,
            last,
            (0.0 if is_polygon else toll) - (t[25] if rough else 0.0),
        )
        search.race.ways[search.race.count - 1].exact = True
        if rough:
            return
    if is_blunt:
        return
    stop = next_cusp(probes, piece.last, pen, piece.last + LONGEST_SPAN)
    wedge = followed(open_wedge(piece.end, piece.last), probes, min(pen, stop), RADIUS)
    enter_line(search, probes, number, wedge, stop, toll)
    last = min(wedge.last + int(t[26]), pen, stop)
    if rules.stored_as[ARC] == DOT or last < piece.last + 2 or wedge.right == 0:
        return
    heading = heading_from_corner(search, probes, piece.end, middle_of(wedge), piece.last, last)
    spread = t[27] / (norm(item(probes, last).at - piece.end) + 2) / rules.corner_lanes
    for lane in range(rules.corner_lanes):
        half = complex(1.0, spread * (lane - (rules.corner_lanes - 1) / 2))
        turned = heading * scaled(half * half, 1 / dot(half, half))
        _enter_arcs(search, probes, number, turned, wedge.last, stop, toll, lane < 0)


@inlined
def enter_ways(search: Search, probes: Probes) -> None:
    """Every smooth joint enters, and the best of the corners. The first offer is the witness."""
    rules, pen, scores, corners = search.rules, search.pen, search.scores, 0
    rate, last, stop, aim = worth(rules, search.pace), -1, 0, 0
    for number in range(1, search.offered):
        piece = item(search.offers, number)
        scores[number] = math.inf
        if is_final(search, piece.last):
            enter_line(search, probes, number, open_wedge(piece.end, piece.last), piece.last, 0.0)
            continue
        if piece.cornered:
            scores[number], corners = (
                piece.cost - rules.t[28] * rate * along_of(piece, probes),
                corners + 1,
            )
        if not piece.cornered or (
            piece.clean and rules.natural and item(probes, pen).roughness <= rules.t[35]
        ):
            if piece.last != last:
                last, stop = (
                    piece.last,
                    next_cusp(probes, piece.last, pen, piece.last + LONGEST_SPAN),
                )
                aim = min(last + 1, pen)
                while (
                    aim < min(pen, stop)
                    and item(probes, aim).along - item(probes, last).along < rules.t[32]
                ):
                    aim += 1
            _enter_arcs(search, probes, number, piece.exit, aim, stop, 0.0, rules.natural)
    for _ in range(min(corners, rules.corners)):
        best = 1
        for number in range(2, search.offered):
            best = number if scores[number] < scores[best] else best
        if scores[best] == math.inf:
            break
        for number in range(1, search.offered):
            if search.offers[number].end == search.offers[best].end:
                scores[number] = math.inf
        _enter_corner(search, probes, best)
