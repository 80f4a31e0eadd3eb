"""From a stroke's samples to the figure with the shortest message.

Lengths are in the whitening frame, where a shape's radius is about 1.
"""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import kernel, merged, routine
from stream_seg.models.plane import squared_distance
from stream_seg.shapes.bends import RUN, has_corners
from stream_seg.shapes.circle import fit_round
from stream_seg.shapes.ellipse import ROW, UNKNOWNS, fit_oval, oval_axes, oval_misses
from stream_seg.shapes.frame import Frame, into_frame, out_of_frame, whitening_frame
from stream_seg.shapes.message import (
    ELLIPSE_NUMBERS,
    PRECISION,
    ROUGHEST_ELLIPSE,
    covariance,
    means_circle,
    message_length,
)
from stream_seg.shapes.outline import STEP, calm, doubles_back, find_lap, goes_round, walk
from stream_seg.shapes.polygon import drop_corners, fit_sides, is_plain, polygon_misses
from stream_seg.shapes.thinning import CAPACITY, thin

# A polygon is named by its count of corners.
NOTHING, CIRCLE, ELLIPSE, TRIANGLE, QUADRILATERAL = range(5)
# Pentagons and hexagons compete too, so that they are not taken for rough circles.
MOST_CORNERS = 6
# So does a D: an ellipse, and a line that cuts off more than a circle's flat spot would. Letters
# are not what is sought, so it is priced at three numbers more than its seven.
D_NUMBERS, SHALLOWEST_CUT = ELLIPSE_NUMBERS + 5, 1.0

# Room for seven laps of a circle. A longer stroke is a scribble.
MOST_MARKS = 400
# The first walk only finds the frame, so it takes steps of this share of the stroke's extent.
COARSE_STEP = 1 / 10
# Width over length, of the frame. A box thinner than about 28 to 1 is a line that was retraced.
THINNEST = 0.06
# Marks at each end of the lap, where the pen lands and lifts, that have no say in the choice.
UNSTEADY = 2
# Each pass gives points to their nearest side and fits the sides; little moves after the second.
PASSES = 2
# Ink this far from the figure is a hook or a tail, not an overshoot or another lap.
ASTRAY = 0.2
# The limit on stray ink's length times its distance. Hooks curl inwards, and the tails of letters
# and digits stand out, so ink outside counts double: a straight tail must be under a radius long.
MOST_ASTRAY, OUTSIDE_WEIGHT = 0.8, 2.0
# An end is left out of the last fit until this many marks in a row lie within three deviations.
SETTLED = 3
# A hook reaches no more marks than this into the lap.
LONGEST_HOOK = 8


FOUND = np.dtype(
    [
        ("stroke", int),
        ("figure", int),
        ("length", float),  # of the message
        # A polygon's corners; an ellipse's centre, semi-axes and direction; or see `fit_round`.
        ("values", complex, MOST_CORNERS),
    ]
)


# Working arrays, since routines do not allocate. One record compiles faster than a tuple of them.
ROOM = np.dtype(
    [
        *((name, complex, CAPACITY) for name in ("samples", "framed")),
        *((name, complex, MOST_MARKS) for name in ("marks", "ring", "bowl")),
        *((name, complex, MOST_CORNERS) for name in ("trial", "corners")),
        *((name, int, MOST_MARKS) for name in ("passed", "sides")),
        *((name, float, CAPACITY) for name in ("xs", "ys", "misses")),
        ("runs", RUN, MOST_MARKS),
        ("system", float, (UNKNOWNS, ROW)),
        ("bound", float, (3, 3)),
    ]
)
Room = Any


@routine
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@routine
def _fit(
    figure: int, corners: np.ndarray, points: np.ndarray, marks: np.ndarray, room: Room
) -> None:
    """Fit the ellipse, or improve the polygon `corners`, to `points`. Leaves the marks' misses."""
    if figure == ELLIPSE:
        oval_misses(fit_oval(points, room.system), marks, room.misses)
    else:
        for _ in range(PASSES):
            polygon_misses(corners[:figure], points, room.misses, room.sides)
            fit_sides(corners[:figure], points, room.sides)
        polygon_misses(corners[:figure], marks, room.misses, room.sides)


@routine
def _length_as_d(lap: np.ndarray, room: Room) -> float:
    """The message of an ellipse cut by the longest side of the hexagon that was just fitted."""
    stem, longest = 0, 0.0
    for side in range(MOST_CORNERS):
        square = squared_distance(room.trial[side], room.trial[side - 1])
        if square > longest:
            stem, longest = side, square
    squares, count = 0.0, 0
    for i in range(len(lap)):
        if room.sides[i] == stem:
            squares += room.misses[i] * room.misses[i]
        else:
            room.bowl[count], count = lap[i], count + 1
    room.bowl[count] = (room.trial[stem] + room.trial[stem - 1]) * 0.5
    oval_misses(fit_oval(room.bowl[:count], room.system), room.bowl[: count + 1], room.misses)
    if not room.misses[count] < -SHALLOWEST_CUT:
        return math.inf
    squares += count * covariance(room.misses[:count], np.int64(0))
    return message_length(np.int64(D_NUMBERS), squares / len(lap))


@routine
def _choose(lap: np.ndarray, corners: np.ndarray, room: Room) -> tuple[int, float]:
    """The figure with the shortest message, counting circles as ellipses. Sets `corners`."""
    steady = lap[UNSTEADY : len(lap) - UNSTEADY]
    best, shortest = (
        NOTHING,
        message_length(np.int64(ELLIPSE_NUMBERS), ROUGHEST_ELLIPSE * ROUGHEST_ELLIPSE),
    )
    _copy(lap, room.ring[:])
    ring_size, as_letter = len(lap), math.inf
    for turn in range(MOST_CORNERS - 1):
        # The ellipse first, then polygons, each cut down from the one before.
        figure = MOST_CORNERS + 1 - turn if turn else ELLIPSE
        numbers = ELLIPSE_NUMBERS if figure == ELLIPSE else 2 * figure
        if message_length(min(numbers, D_NUMBERS), 0.0) >= shortest:
            continue
        if figure != ELLIPSE:
            drop_corners(room.ring, ring_size, figure)
            ring_size = figure
            _copy(room.ring[:figure], room.trial[:])
        _fit(figure, room.trial[:], steady, steady, room)
        variance = covariance(room.misses[: len(steady)], np.int64(0))
        length = message_length(numbers, variance)
        if figure == MOST_CORNERS:
            as_letter = _length_as_d(steady, room)
        if length < shortest and (
            figure == ELLIPSE or is_plain(room.trial[:figure], len(lap) * STEP, math.sqrt(variance))
        ):
            best, shortest = figure, length
            _copy(room.trial[:figure], corners)
    return best if best <= QUADRILATERAL and not as_letter < shortest else NOTHING, shortest


@routine
def _body(misses: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """The marks without their hooks, given the lap; none if too much ink is astray."""
    astray = squares = 0.0
    near = 0
    for i in range(len(misses)):
        if abs(misses[i]) < ASTRAY:
            near, squares = near + 1, squares + misses[i] * misses[i]
        else:
            astray += STEP * (-misses[i] if misses[i] < 0 else OUTSIDE_WEIGHT * misses[i])
    if not astray < MOST_ASTRAY:
        return 0, 0
    band = min(max(3 * math.sqrt(squares / near), PRECISION), ASTRAY)
    first, last = 0, len(misses)
    for i in range(start + LONGEST_HOOK):
        if i < first + SETTLED and abs(misses[i]) > band:
            first = i + 1
    for i in range(len(misses) - 1, stop - 1 - LONGEST_HOOK, -1):
        if i >= last - SETTLED and abs(misses[i]) > band:
            last = i
    return first, last


@routine
def _redraw(samples: np.ndarray, spacing: float, room: Room) -> tuple[Frame, int]:
    """Put the samples into their frame and walk them there. No marks means no shape."""
    reach = 0.0
    for i in range(len(samples)):
        reach = max(reach, squared_distance(samples[i], samples[0]))
    step = COARSE_STEP * math.sqrt(reach)
    coarse = room.marks[: max(walk(samples, step, room.marks[:], room.passed[:]), 1)]
    frame = whitening_frame(coarse)
    # Only a scribble is so long that thinning leaves its samples further apart than the marks.
    if not (spacing < step and frame.width > THINNEST * frame.length and goes_round(coarse, frame)):
        return frame, 0
    framed = room.framed[: len(samples)]
    for i in range(len(samples)):
        framed[i] = into_frame(frame, samples[i])
    calm(framed)
    return frame, walk(framed, STEP, room.marks[:], room.passed[:])


@merged
def _recognise(samples: np.ndarray, spacing: float, room: Room, found: Any) -> int:
    """The figure that the samples stand for. Its length and values go into `found`."""
    frame, count = _redraw(samples, spacing, room)
    marks, misses, corners = room.marks[:count], room.misses[:count], room.corners[:]
    start, stop = find_lap(marks, room.misses)
    if start == stop:
        return NOTHING
    figure, found.length = _choose(marks[start:stop], corners, room)
    in_lap = room.passed[stop - 1] - room.passed[start + 1] + 1
    if figure == NOTHING or (
        figure == ELLIPSE
        and (doubles_back(marks) or has_corners(marks[start:stop], in_lap, room.runs[:]))
    ):
        return NOTHING
    first, last = start + UNSTEADY, stop - UNSTEADY
    for _ in range(PASSES + 1):
        _fit(figure, corners, marks[first:last], marks, room)
        fitted = first, last
        first, last = _body(misses, start, stop)
        if first == last:
            return NOTHING
        if figure == ELLIPSE and (first, last) == fitted:
            break

    values = found["values"]
    if figure != ELLIPSE:
        for i in range(figure):
            values[i] = out_of_frame(frame, corners[i])
        return figure
    # Marks lie on chords, inside the curve, so the last fit is to the samples themselves.
    begin, end = room.passed[first], room.passed[last - 1] if last < count else len(samples)
    oval = fit_oval(room.framed[begin:end], room.system)
    major, minor, direction = oval_axes(oval, frame)
    if not minor <= major:
        return NOTHING
    center = out_of_frame(frame, oval.center)
    if means_circle(major / minor, misses[first:last]):
        fit_round(samples[begin:end], center, major, room, values)
        return CIRCLE
    values[0], values[1], values[2] = center, complex(major, minor), direction
    return ELLIPSE


@kernel(nogil=True, _nrt=False)
def recognise(
    points: np.ndarray, bounds: np.ndarray, thinned: float, rooms: np.ndarray, found: np.ndarray
) -> int:
    """Fill a FOUND row for each stroke that has a shape, and count them.

    `thinned` is the spacing to which the points have already been thinned.
    """
    room, shapes = rooms[0], 0
    for stroke in range(len(bounds) - 1):
        ink, none = points[bounds[stroke] : bounds[stroke + 1]], np.int64(0)
        count, _, spacing = thin(ink, room.samples[:], none, none, 0.0)
        if count > 0:
            row = found[shapes]
            row.stroke = stroke
            row.figure = _recognise(room.samples[:count], max(spacing, thinned), room, row)
            shapes += row.figure != NOTHING
    return shapes
