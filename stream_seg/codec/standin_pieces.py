"""A segment as whole numbers on a grid, and how those are coded given the segments before.

A step is coded by its *ring*, the square about its start on which it ends, and by how far round
that ring it turns from the pen's heading. That is polar form, without leaving the integers.
"""

from typing import Any, NamedTuple, TypeVar

from stream_seg.codec import standin_contexts as rows
from stream_seg.codec.standin_coder import (
    FLAG,
    SIGN,
    Coder,
    Data,
    below,
    bit_length,
    flag,
    leading,
    plain,
    rank,
    signed,
)
from stream_seg.models.jit import inlined, routine, variable

END, TANGENT, LINE, ARC, ROUND, CONIC = range(6)
"""The kinds of piece. END closes a stroke, and is also what comes before its first piece."""
NATURAL, FREE, POLYGON, COPIED = range(4)
"""A stroke's manner: how it was put on the grid, which says what numbers to expect."""

LARGEST_RING, MOST_TURNS = 1 << 47, 4096
RING_DIGITS = 3
"""A ring with no more significant bits than this is *loose*, and cheap."""
BULGE = 1.5
"""An arc of bulge b that ends on ring r has tan(sweep / 4) = BULGE · b / r."""
COMPASS = 4096
"""Headings are places on this ring."""
SMOOTH_NODE = 5

Size = TypeVar("Size", int, float)


class Piece(NamedTuple):
    kind: int
    dx: int
    dy: int
    a: int
    """An ARC's bulge; the x of a CONIC's shoulder; where a ROUND has its centre."""
    b: int
    c: int
    """A ROUND's whole turns; a CONIC's weight."""
    smooth: int
    """Set on a piece that is smooth by its own numbers, as a TANGENT is by construction."""


LAST_SAMPLE = len(Piece._fields)
"""While strokes are being rounded, their table of pieces has this further column."""
NO_PIECE = Piece(END, 0, 0, 0, 0, 0, 0)


class Past(NamedTuple):
    """What the piece before says about the next."""

    kind: int
    size: int
    loose: int
    heading: int
    bend: int
    """How it turned, in places of the compass."""


@inlined
def piece_in(row: Any) -> Piece:
    return Piece(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inlined
def put_piece(row: Any, piece: Piece) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5], row[6] = piece


@inlined
def no_past() -> Past:
    zero = variable(0)
    return Past(END + zero, zero, zero, zero, zero)


@inlined
def ring_of(x: Size, y: Size) -> Size:
    return max(abs(x), abs(y))


@inlined
def _place_of(x: int, y: int, ring: int) -> int:
    """How many steps round its ring a point is, from +x towards +y."""
    if y == ring:
        return 2 * ring - x
    if x == -ring:
        return 4 * ring - y
    return 6 * ring + x if y == -ring else y if y >= 0 else 8 * ring + y


@inlined
def _point_at(place: int, ring: int) -> tuple[int, int]:
    if place <= ring or place >= 7 * ring:
        return ring, place if place <= ring else place - 8 * ring
    if place <= 3 * ring:
        return 2 * ring - place, ring
    return (-ring, 4 * ring - place) if place <= 5 * ring else (place - 6 * ring, -ring)


@inlined
def _wrapped(place: int, ring: int) -> int:
    return place + 8 * ring if place < 0 else place - 8 * ring if place >= 8 * ring else place


@inlined
def _on_compass(place: int, ring: int) -> int:
    return place * COMPASS // ring


@routine
def _heading(x: int, y: int) -> int:
    ring = ring_of(x, y)
    return _on_compass(_place_of(x, y, ring), ring)


@routine
def _heading_after(piece: Piece, chord: int, before: int, ring: int) -> int:
    """An arc leaves at the angle to its chord at which it came, mirrored."""
    x, y = _point_at(chord, COMPASS)
    if piece.kind == TANGENT:
        p, q = _point_at(before, COMPASS)
        x, y, q = x * x - y * y, 2 * x * y, -q
    elif piece.kind == ARC:
        dropped = max(bit_length(max(ring, abs(piece.a))) - 10, 0)
        p, q = 2 * (ring >> dropped), 3 * (piece.a >> dropped)
        p, q = p * p - q * q, 2 * p * q
    else:
        return chord
    return _heading(x * p - y * q, x * q + y * p)


@inlined
def _bend_class(bend: int) -> int:
    return min(bit_length(abs(bend) >> 8), 7)


@inlined
def _kind(coder: Coder, data: Data, piece: Piece, past: Past, manner: int) -> tuple[int, int]:
    a = rows.KIND + (4 * manner + min(past.kind, ARC)) * 2 + past.loose
    b = rows.KIND_BY_SIZE + past.size
    kind = END
    while kind < CONIC and flag(coder, data, piece.kind > kind, a, b, kind):
        kind += 1
    stated = manner == COPIED and kind > TANGENT and past.kind != END
    return kind, int(stated and flag(coder, data, piece.smooth != 0, a, b, SMOOTH_NODE))


@inlined
def _ring(
    coder: Coder, data: Data, ring: int, sort: int, past: Past, polygon: int
) -> tuple[int, int]:
    a, b = rows.RING + 4 * sort + min(past.kind, ARC), rows.RING_BY_SIZE + 16 * polygon + past.size
    top, rest = leading(coder, data, ring, a, b)
    more = min(rest, RING_DIGITS - 2)
    rest -= more
    top = (top << more | plain(coder, data, ring >> rest, more)) << rest
    if rest == 0:
        return top, 0
    if flag(coder, data, ring == top, a, rows.TURN + 16 * sort + min(rank(top), 15), FLAG):
        return top, 1
    return top + 1 + below(coder, data, ring - top - 1, (1 << rest) - 1, -1, -1), 0


@routine
def code_piece(
    coder: Coder, data: Data, piece: Piece, past: Past, manner: int
) -> tuple[Piece, Past]:
    kind, smooth = _kind(coder, data, piece, past, manner)
    if kind == END:
        return NO_PIECE, no_past()
    polygon = int(manner == POLYGON)
    sort = 3 if polygon else min(kind, ARC) - 1
    given = ring_of(piece.dx, piece.dy)
    ring, loose = _ring(coder, data, given, sort, past, polygon)
    if ring >= LARGEST_RING:
        coder.damaged, ring = 1, 0
    size, dx, dy, chord, turn = min(rank(ring), 15), 0, 0, past.heading, 0
    if ring:
        ahead = (ring * past.heading + COMPASS // 2) // COMPASS
        turn = _wrapped(_place_of(piece.dx, piece.dy, given) - ahead, ring)
        turn = turn - 8 * ring if turn > 4 * ring else turn
        first, side = past.kind == END, -1 if past.bend < 0 else 1
        a = rows.TURN + 16 * (4 if first else sort) + size
        b = rows.TURN_BY_BEND + (64 if first else 16 * sort + 2 * _bend_class(past.bend))
        back = int(flag(coder, data, turn * side < 0, a, b, SIGN))
        turn = back + below(coder, data, abs(turn) - back, 4 * ring + 1 - back, a, b + back)
        place = _wrapped(ahead + (-side if back else side) * turn, ring)
        dx, dy = _point_at(place, ring)
        chord, turn = _on_compass(place, ring), _on_compass(turn, ring) * (-side if back else side)
        turn = 0 if first else turn
    one, two, three, bend = 0, 0, 0, turn
    if kind == ARC:
        side = -1 if turn < 0 else 1
        a, b = rows.BULGE + size, rows.BULGE_BY_TURN + (_bend_class(turn) if past.kind else 8)
        one = side * signed(coder, data, side * piece.a, a, b)
        coder.damaged |= ring == 0 or abs(one) > 16 * ring
        bend = _on_compass(min(abs(one), ring), max(ring, 1)) * (-3 if one < 0 else 3)
    elif kind > ARC:
        a, b = rows.SHAPE + 3 * (kind - ROUND), rows.SHAPE_BY_SIZE + size
        one = signed(coder, data, piece.a, a, b)
        two = signed(coder, data, piece.b, a + 1, b) if kind == CONIC or ring == 0 else 0
        three = signed(coder, data, piece.c, a + 2, b)
        coder.damaged |= kind == ROUND and abs(three) > MOST_TURNS
    coded = Piece(kind, dx, dy, one, two, three, smooth)
    heading = _heading_after(coded, chord, past.heading, ring) if ring else chord
    return coded, Past(kind, size, loose, heading, bend)
