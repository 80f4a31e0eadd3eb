"""The segments of strokes that `flattening` wrote, found again in their samples.

A new fit could stray by a tolerance each time that notes went to an editor and back. So a stroke
keeps its segments for as long as its samples lie on them, even if the editor has moved it.
Vector art likewise keeps the lines and arcs that it was drawn with.
"""

import cmath
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from stream_seg.ink.art_joints import art_joints
from stream_seg.ink.chains import KIND_NAMES, Chains
from stream_seg.ink.flattening import TRACKS
from stream_seg.ink.rows import KNOT, SEGMENT, TIME, WIDTH
from stream_seg.ink.samples import InkBatch
from stream_seg.models.course import Course, course_of, direction_at, part, point_at
from stream_seg.models.course_measures import length_of, nearest
from stream_seg.models.jit import kernel, routine
from stream_seg.models.kinds import ARC, CONIC, LINE
from stream_seg.models.plane import dot

EXACT, FLAT = 0.001, 0.25
"""In tolerances: how near its segment a sample must be, and the middle of a step."""
FAR_SHORTER, FEW_NUMBERS = 0.6, 20
ART_EXCESS = 1.25  # art with more pieces than this times a new fit's was flattened
MOST_BEND = 0.001  # radians, at a smooth joint
# A 500th of what a track may be out by: in seconds, of the highest pressure, in tolerances.
SLACK = (2e-5, 1e-4, 0.002)


def retraced(
    ink: InkBatch, fitted: Chains, settings: Mapping[str, Any], tracks: Collection[str], grid: float
) -> Chains:
    """The fitted chains, but for the strokes that have earlier segments that suit the settings.

    If `grid` is not 0, joints must stand at multiples of so many tolerances.
    """
    marked = _as_drawn(ink, fitted) if ink.shared.exact else _marked(ink)
    if not (found := _earlier(ink, marked, {*tracks} & {*settings.get("keep", TRACKS)})):
        return fitted
    strokes, earlier = found
    rows, owners = earlier.rows, ink.owners[strokes]
    unfit = ~np.isin(rows["kind"], [*map(KIND_NAMES.index, settings.get("models", KIND_NAMES))])
    if grid:
        steps = np.hstack([rows["start"], rows["end"]]) / grid
        steps /= ink.tolerances[owners[rows["stroke"]], None]
        unfit |= (abs(steps - steps.round()) * grid > EXACT).any(axis=1)
    suits = np.bincount(rows["stroke"], unfit, len(strokes)) == 0

    # A new fit that is far shorter shows that a coarser tolerance has been asked for.
    old = np.bincount(rows["stroke"], earlier.numbers, len(strokes))
    new = np.bincount(fitted.rows["stroke"], fitted.numbers, len(fitted))[strokes]
    saved = np.bincount(owners, suits * (FAR_SHORTER * old - new))
    kept = np.flatnonzero(suits & (saved[owners] < FEW_NUMBERS))
    order = np.arange(len(fitted))
    order[strokes[kept]] = len(fitted) + kept
    return Chains.join([fitted, earlier]).take(order)


def _marked(ink: InkBatch) -> np.ndarray:
    firsts, lasts = ink.bounds[:-1], ink.bounds[1:] - 1
    (marked,) = (lasts - firsts >= 4).nonzero()
    x, ends = ink.points[:, 0], lasts[marked]
    marked = marked[x[ends] == x[ends - 1]]  # seldom any
    if not len(marked):
        return marked
    return marked[_twins(ink, firsts[marked] + 1) & _twins(ink, lasts[marked])]


def _as_drawn(ink: InkBatch, fitted: Chains) -> np.ndarray:
    pieces = np.diff(art_joints(ink, FLAT).searchsorted(ink.bounds)) - 1
    return np.flatnonzero((pieces > 0) & (pieces <= ART_EXCESS * np.diff(fitted.bounds)))


def _earlier(
    ink: InkBatch, marked: np.ndarray, tracks: Collection[str]
) -> tuple[np.ndarray, Chains] | None:
    """Those of these strokes whose segments can be found again, and those; None if none."""
    if not len(marked):
        return None
    tolerances, ink = ink.tolerances[ink.owners[marked]], ink.take(marked)
    is_art = ink.shared.exact
    joints = art_joints(ink, FLAT) if is_art else _marked_joints(ink)
    points, rows = ink.points.view(complex).ravel(), _rows(ink, joints)
    places = np.zeros(len(points))
    _fit_rows(rows, points, tolerances, places, is_art)
    sound = np.bincount(rows["stroke"], rows["kind"] < 0, len(marked)) == 0
    sound &= np.bincount(rows["stroke"], minlength=len(marked)) > 0

    knots = [np.empty(0, KNOT)]
    for track, name in enumerate(TRACKS):
        if name in tracks and (values := getattr(ink, name)) is not None:
            missing = np.add.reduceat(np.isnan(values), ink.bounds[:-1], dtype=np.int64)
            sound &= (missing == 0) | (missing == np.diff(ink.bounds))
            scales = 1 + 0 * tolerances, np.fmax.reduceat(abs(values), ink.bounds[:-1]), tolerances
            slack = (SLACK[track] * scales[track]).repeat(np.diff(ink.bounds))
            knots.append(_track(rows, track, places, values, slack, ink.bounds))
    starts = ink.bounds[rows["stroke"]]
    rows["first"], rows["last"] = rows["first"] - starts, rows["last"] - starts
    joined = np.concatenate(knots)
    bounds = rows["stroke"].searchsorted(np.arange(len(marked) + 1))
    chains = Chains(rows, joined[joined["row"].argsort(kind="stable")], bounds)
    return (marked[sound], chains.take(np.flatnonzero(sound))) if sound.any() else None


def _twins(ink: InkBatch, samples: np.ndarray) -> np.ndarray:
    """Whether each of these repeats the sample before it in every way."""
    same = (ink.points[samples] == ink.points[samples - 1]).all(axis=1)
    for values in (ink.time, ink.pressure, ink.width):
        if values is not None:
            same &= ~(abs(values[samples] - values[samples - 1]) > 0)
    return same


def _marked_joints(ink: InkBatch) -> np.ndarray:
    moves = np.append(True, (ink.points[1:] != ink.points[:-1]).any(axis=1))
    moves[ink.bounds[:-1]] = True
    stays = np.flatnonzero(moves)
    twins = _twins(ink, np.arange(len(moves))) & ~moves
    return (np.append(stays[1:], len(moves)) - 1)[np.logical_or.reduceat(twins, stays)]


def _rows(ink: InkBatch, joints: np.ndarray) -> np.ndarray:
    """One from each joint to the next, with `first` and `last` counted through the whole batch."""
    strokes = ink.bounds.searchsorted(joints, "right") - 1
    index = np.arange(len(joints)) - strokes.searchsorted(strokes) - 1
    ends = np.flatnonzero(index >= 0)
    rows = np.zeros(len(ends), SEGMENT)
    rows["stroke"], rows["index"], rows["last"] = strokes[ends], index[ends], joints[ends]
    rows["first"] = np.where(index[ends] > 0, joints[ends - 1], ink.bounds[strokes[ends]])
    rows["start"], rows["end"] = ink.points[rows["first"]], ink.points[rows["last"]]
    for field in ("control", "radius", "sweep", "weight", "time", "pressure"):
        rows[field] = np.nan
    return rows


@kernel(nogil=True)
def _fit_rows(
    rows: np.ndarray, points: np.ndarray, tolerances: np.ndarray, places: np.ndarray, is_art: bool
) -> None:
    """Give each row the simplest curve that holds its samples, or else a kind of −1.

    Each sample's place becomes its row's number plus its share of that row's length.
    """
    arriving = 0j
    for number in range(len(rows)):
        row, tolerance = rows[number], tolerances[rows[number]["stroke"]]
        run, shares = points[row["first"] : row["last"] + 1], places[row["first"] : row["last"] + 1]
        row["kind"] = LINE
        if not _holds(course_of(row), run, tolerance, shares, is_art):
            row["kind"] = ARC
            if not (_fit_arc(row, run) and _holds(course_of(row), run, tolerance, shares, is_art)):
                row["kind"], row["radius"], row["sweep"] = CONIC, math.nan, math.nan
                if not (
                    _fit_conic(row, run) and _holds(course_of(row), run, tolerance, shares, is_art)
                ):
                    row["kind"] = -1
        for k in range(len(shares)):
            shares[k] += number
        if row["kind"] >= 0:
            course = course_of(row)
            bend = abs(cmath.phase(direction_at(course, 0.0) * arriving.conjugate()))
            row["smooth"] = row["index"] > 0 and bend < MOST_BEND
            arriving = direction_at(course, 1.0)


@routine
def _holds(
    course: Course, run: np.ndarray, tolerance: float, shares: np.ndarray, is_art: bool
) -> bool:
    """Whether the samples follow the curve closely, in order, and some lie between its ends.

    Art's lines have none between, and its arcs are often Bézier curves that only come close.
    """
    t, length, inner = 0.0, length_of(course), is_art
    near = (FLAT if is_art else EXACT) * tolerance
    if not length > 0:
        return False
    shares[0] = 0.0
    for k in range(1, len(run)):
        if run[k] == run[k - 1]:
            shares[k] = shares[k - 1]
            continue
        # An arc may go round more than once, so only the half turn ahead is searched.
        low, high = (t, min(t + math.pi / abs(course.sweep), 1.0)) if course.sweep else (0.0, 1.0)
        ahead = max(low + (high - low) * nearest(part(course, low, high), run[k])[0], t)
        bow = part(course, t, ahead)
        if not abs(bow.end - run[k]) <= near:
            return False
        if abs(bow.middle - (bow.start + bow.end) / 2) > FLAT * tolerance:
            return False
        shares[k], t = min(shares[k - 1] + length_of(bow) / length, 1.0), ahead
        inner |= run[k] != run[-1]
    k = len(run) - 1
    while k and run[k] == run[-1]:
        shares[k], k = 1.0, k - 1
    return inner and abs(point_at(course, t) - run[-1]) <= near


@routine
def _fit_arc(row: Any, run: np.ndarray) -> bool:
    """Seen from the start, a circle through it is |z|² = 2 z·centre: least squares gives that."""
    size, stretch, pull = 0.0, 0j, 0j
    for point in run:
        z = point - run[0]
        size, stretch, pull = size + dot(z, z), stretch + z * z, pull + z * dot(z, z)
    spread = size * size - dot(stretch, stretch)
    if not spread > 0:
        return False
    centre, sweep = run[0] + (pull * size - stretch * pull.conjugate()) / spread, 0.0
    for k in range(1, len(run)):
        sweep += cmath.phase((run[k] - centre) * (run[k - 1] - centre).conjugate())
    if sweep and (abs(sweep) < math.pi or abs(math.sin(sweep / 2)) > 0.1):  # the ends say more
        centre = run[0] + (run[-1] - run[0]) * complex(0.5, 0.5 / math.tan(sweep / 2))
    row["control"][0], row["control"][1] = centre.real, centre.imag
    row["radius"], row["sweep"] = abs(run[0] - centre), sweep
    return sweep != 0


@routine
def _fit_conic(row: Any, run: np.ndarray) -> bool:
    """With the ends at x = ±1, it is x² + bxy + cy² + ey = 1: least squares gives b, c and e."""
    middle, half = (run[0] + run[-1]) / 2, (run[-1] - run[0]) / 2
    if half == 0:
        return False
    height = 0.0
    for point in run:
        y = ((point - middle) / half).imag
        height = y if abs(y) > abs(height) else height
    if height == 0:
        return False
    bb = bc = be = cc = ce = ee = b1 = c1 = e1 = 0.0
    for point in run:
        z = (point - middle) / half
        x, y = z.real, z.imag / height
        xy, yy, rest = x * y, y * y, 1 - x * x
        bb, bc, be = bb + xy * xy, bc + xy * yy, be + xy * y
        cc, ce, ee = cc + yy * yy, ce + yy * y, ee + yy
        b1, c1, e1 = b1 + xy * rest, c1 + yy * rest, e1 + y * rest
    # Eliminate e, and solve for the other two.
    bb, bc, cc = bb - be * be / ee, bc - be * ce / ee, cc - ce * ce / ee
    b1, c1 = b1 - be * e1 / ee, c1 - ce * e1 / ee
    determinant = bb * cc - bc * bc
    if not determinant > 0:
        return False
    b, c = (b1 * cc - c1 * bc) / determinant, (c1 * bb - b1 * bc) / determinant
    e, k = (e1 - be * b - ce * c) / ee, c - b * b / 4
    # At the shoulder the curve runs along x, so there x = −by/2 and ky² + ey = 1.
    if not (e * e + 4 * k > 0 and e + math.sqrt(e * e + 4 * k) > 0):
        return False
    y = 2 / (e + math.sqrt(e * e + 4 * k))
    shoulder = middle + half * complex(-b * y / 2, y * height)
    row["control"][0], row["control"][1] = shoulder.real, shoulder.imag
    row["weight"] = (1 - k * y * y) / (1 + k * y * y)
    return row["weight"] > -1


def _track(
    rows: np.ndarray,
    track: int,
    places: np.ndarray,
    values: np.ndarray,
    slack: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Give the rows their values at each end, and return the track's knots.

    Between two knots, the sample that is furthest from a straight line is another.
    """
    samples, ends = np.arange(len(places)), np.column_stack([rows["first"], rows["last"]])
    given = np.isin(samples, ends) | np.isin(samples, (bounds[:-1], bounds[1:] - 1))
    kept, open = given.copy(), np.flatnonzero(~given)
    while len(open):
        anchors = np.flatnonzero(kept)
        gaps, firsts, which = np.unique(anchors.searchsorted(open), True, True)
        low, high = anchors[gaps - 1][which], anchors[gaps][which]
        with np.errstate(all="ignore"):
            share = (places[open] - places[low]) / (places[high] - places[low])
            miss = np.nan_to_num(
                abs(values[low] + share * (values[high] - values[low]) - values[open])
            )
        worst = np.maximum.reduceat(miss, firsts)[which]
        unsettled = worst > slack[open]
        found = unsettled & (miss == worst)
        kept[open[found][np.unique(which[found], True)[1]]] = True
        open = open[unsettled & ~kept[open]]
    inner = np.flatnonzero(kept & ~given)
    row = rows["last"].searchsorted(inner)
    u = (places[inner] - row).clip(0, 1)
    if track == WIDTH:
        every = np.flatnonzero(~np.isnan(values[ends[:, 0]]))
        inner = np.concatenate([ends[every, 0], inner, ends[every, 1]])
        row, u = np.concatenate([every, row, every]), np.r_[0 * every, u, 0 * every + 1]
    else:
        rows["time" if track == TIME else "pressure"] = values[ends]
    knots = np.empty(len(row), KNOT)
    knots["row"], knots["track"], knots["u"], knots["value"] = row, track, u, values[inner]
    return knots
