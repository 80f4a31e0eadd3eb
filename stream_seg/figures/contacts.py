"""Where two outlines meet or cross, and whether one lies inside the other."""

import math
from typing import Any

import numpy as np

from stream_seg.figures.outlines import nearest_on
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import cross, dot, norm, unit

MEETS, CROSSES, INSIDE, PARALLEL, PERPENDICULAR = range(5)
CONTACT = np.dtype(
    [(name, int) for name in ("first", "second", "relation")]
    + [("at", complex)]
    + [(name, float) for name in ("angle", "gap", "overshoot")]
)
# A pair has room for this many contacts at each place of its outlines, and one of them is kept for
# a meeting there.
CONTACTS_A_PLACE = 8
# An end meets a figure if it stops short of it, or runs past it, by less than a share of its own
# figure's length and of the other's width. A corner or a curve must come closer.
END_SLACK, OTHERS_SLACK, TOUCH_SLACK = 0.15, 0.3, 0.06
# A gap lies ahead of the end, by this cosine. To one side, it may be only this share as wide.
AHEAD, BESIDE = 0.3, 0.25


@routine
def _direction(outline: np.ndarray, curved: bool, edge: int, share: float) -> complex:
    """Along a curve, the tangent and not the chord."""
    chord = unit(outline[edge + 1] - outline[edge])
    if not curved:
        return chord
    ahead = edge + 2 < len(outline) and (share > 0.5 or edge == 0)
    other = edge + 1 if ahead else edge - 1
    blend = share - 0.5 if ahead else 0.5 - share
    return chord + (unit(outline[other + 1] - outline[other]) - chord) * blend


@routine
def _set(contact: Any, relation: np.int64, at: complex, a: complex, b: complex, gap: float) -> None:
    contact.relation, contact.at, contact.gap, contact.overshoot = relation, at, gap, 0.0
    contact.angle = math.atan2(abs(cross(a, b)), abs(dot(a, b)))


@routine
def _crossings(
    a: np.ndarray, b: np.ndarray, a_curved: bool, b_curved: bool, out: np.ndarray
) -> int:
    count = 0
    for i in range(len(a) - 1):
        edge = a[i + 1] - a[i]
        after = cross(edge, b[0] - a[i])
        for j in range(len(b) - 1):
            before, after = after, cross(edge, b[j + 1] - a[i])
            if (before > 0) != (after > 0):
                other = b[j + 1] - b[j]
                left, right = cross(other, a[i] - b[j]), cross(other, a[i + 1] - b[j])
                if (left > 0) != (right > 0) and count < (CONTACTS_A_PLACE - 1) * (len(a) + len(b)):
                    share = left / (left - right)
                    one = _direction(a, a_curved, i, share)
                    two = _direction(b, b_curved, j, before / (before - after))
                    _set(out[count], np.int64(CROSSES), a[i] + edge * share, one, two, 0.0)
                    count += 1
    return count


@routine
def _meet(
    own: np.ndarray, own_curved: bool, tip: int, other: np.ndarray, other_curved: bool,
    slack: float, out: np.ndarray, count: int,
) -> int:  # fmt: skip
    """Add the meeting at one place of an outline, if any. It replaces the crossings close by."""
    distance, edge, share = nearest_on(other, own[tip])
    if abs(distance) > slack:
        return count
    is_end = own[0] != own[-1] and (tip == 0 or tip == len(own) - 1)
    met, i = False, 0
    while i < count:
        contact, past = out[i], norm(out[i].at - own[tip])
        if past > (slack if is_end else 2 * slack):
            i += 1
        elif contact.relation == CROSSES and met:
            count -= 1
            out[i] = out[count]
        else:
            if contact.relation == CROSSES or (is_end and contact.gap == 0):
                contact.overshoot = max(contact.overshoot, past if is_end else abs(distance))
            elif is_end:
                contact.gap = min(contact.gap, abs(distance))
            contact.relation, met, i = MEETS, True, i + 1
    if met:
        return count
    last = tip == len(own) - 1
    one = _direction(own, own_curved, tip - last, 1.0 * last)
    at = other[edge] + (other[edge + 1] - other[edge]) * share
    ahead = dot(one, at - own[tip]) * (1 if last else -1)
    if is_end and ahead < AHEAD * abs(distance) and abs(distance) > BESIDE * slack:
        return count
    two = _direction(other, other_curved, edge, share)
    _set(out[count], np.int64(MEETS), at, one, two, abs(distance))
    return count + 1


@routine
def _survey(own: np.ndarray, other: np.ndarray) -> tuple[int, float, float]:
    """The place of `own` nearest to `other`, and its least and greatest signed distances."""
    nearest, least, low, high = 0, math.inf, math.inf, -math.inf
    for i in range(len(own)):
        distance = nearest_on(other, own[i])[0]
        low, high = min(low, distance), max(high, distance)
        if abs(distance) < least:
            nearest, least = i, abs(distance)
    return nearest, low, high


@kernel(nogil=True)
def find_contacts(
    places: np.ndarray, bounds: np.ndarray, curved: np.ndarray, widths: np.ndarray,
    pairs: np.ndarray, found: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Fill `found` from `pairs` while it has room. Returns how many of each were used."""
    size = 0
    for pair in range(len(pairs)):
        out, i, j = found[size:], pairs[pair, 0], pairs[pair, 1]
        a, b = places[bounds[i] : bounds[i + 1]], places[bounds[j] : bounds[j + 1]]
        if len(out) < CONTACTS_A_PLACE * (len(a) + len(b)):
            return pair, size
        count, touch = (
            _crossings(a, b, curved[i], curved[j], out),
            TOUCH_SLACK * min(widths[i], widths[j]),
        )
        inner = -1
        for turn in range(4):  # each one's ends; then each one's corners or nearest approach
            is_open = a[0] != a[-1]
            if turn < 2 and is_open:
                slack = min(END_SLACK * widths[i], OTHERS_SLACK * widths[j])
                for tip in range(0, len(a), len(a) - 1):
                    count = _meet(a, curved[i], tip, b, curved[j], slack, out, count)
            if turn >= 2 and not (is_open or curved[i]):
                for tip in range(len(a) - 1):
                    count = _meet(a, curved[i], tip, b, curved[j], touch, out, count)
            encloses = b[0] == b[-1] and (is_open or widths[i] < widths[j])
            if turn >= 2 and (encloses or (curved[i] and not count)):
                nearest, low, high = _survey(a, b)
                if curved[i] and not count:
                    count = _meet(a, curved[i], nearest, b, curved[j], touch, out, count)
                if encloses and high < min(TOUCH_SLACK * widths[j], END_SLACK * widths[i]):
                    middle = nearest_on(b, (a[0] + a[len(a) // 2]) * 0.5)[0]
                    inner = i if min(low, middle) < -touch else -1
            a, b, i, j = b, a, j, i
        for k in range(count):
            out[k].first, out[k].second = i, j
            inner = -1 if out[k].relation == CROSSES else inner
        if inner >= 0:
            out[count].first, out[count].second, out[count].relation = inner, i + j - inner, INSIDE
            count += 1
        size += count
    return len(pairs), size
