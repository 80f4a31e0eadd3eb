"""A stroke redrawn in equal steps, and the one lap of it that closes best.

Lengths are in the whitening frame, where a shape's radius is about 1 and its perimeter about 7.
"""

import math

import numpy as np

from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot, norm, squared_distance
from stream_seg.shapes.frame import Frame, into_frame

# About 60 steps a lap: enough for the shortest side, and long enough to stride over jitter.
STEP = 0.11
# One lap of a convex figure encloses 2.6 (a triangle) to 3.5 (a thin box), and two enclose twice
# that. A deep arrowhead encloses about half as much as a triangle.
LEAST_AREA, MOST_AREA = 1.2, 4.4
# A lap gives up this much length to narrow its gap by one. Tails that cross at a triangle's
# corner part half as fast as they grow, so it takes more than 2 to cut them off.
GAP_PRICE = 4.0
# The widest gap, as a share of the ink in the lap: 50° of a circle, or half a side of a square.
WIDEST_GAP = 0.16
# Short of a whole turn, a stroke's ends are no further apart than such a gap and two tails.
FURTHEST_ENDS = 2.1
# No shape has more marks than this before its lap.
LONGEST_TAIL = 16
# The share of the area swept that is not swept back again: a half, if a triangle retraces a side.
ONE_WAY = 0.45
# Hooks go back along a round figure by less than this.
FURTHEST_BACK = 1.0
# Jitter is averaged down to this, so that it seldom throws the dividers back; but over no more
# than this share of the samples, which would begin to round the corners.
CALM, WIDEST_AVERAGE = 0.025, 1 / 40


@routine
def calm(samples: np.ndarray) -> None:
    """Smooth the samples in place if they jitter by more than they advance."""
    jitter = 0.0
    for i in range(2, len(samples)):
        before, after = samples[i - 1] - samples[i - 2], samples[i] - samples[i - 1]
        if dot(before, before) + dot(after, after) < 1:  # longer steps are sides
            jitter -= dot(before, after) / len(samples)
    window = min(jitter / (CALM * CALM), WIDEST_AVERAGE * len(samples))
    if window > 1:
        memory = (window - 1) / (window + 1)
        for i in range(1, len(samples)):
            samples[i] += (samples[i - 1] - samples[i]) * memory
        for i in range(len(samples) - 2, -1, -1):
            samples[i] += (samples[i + 1] - samples[i]) * memory


@routine
def walk(samples: np.ndarray, step: float, outline: np.ndarray, passed: np.ndarray) -> int:
    """Walk a pair of dividers along the polyline, and count their marks; 0 if they overflow.

    Unlike steps of arc length, these do not depend on the pen's speed, rests or jitter.
    `passed` gets the number of samples that come before each mark.
    """
    outline[0], passed[0] = samples[0], 0
    count = 1
    for i in range(1, len(samples)):
        while squared_distance(samples[i], outline[count - 1]) > step * step:
            if count == len(outline):
                return 0
            back, behind = samples[i - 1] - samples[i], outline[count - 1] - samples[i]
            scale = 1 / dot(back, back)
            along, aside = dot(back, behind) * scale, cross(back, behind) * scale
            share = along - math.sqrt(abs(step * step * scale - aside * aside))
            outline[count], passed[count] = samples[i] + back * share, i
            count += 1
    return count


@routine
def goes_round(marks: np.ndarray, frame: Frame) -> bool:
    """Whether coarse marks, not yet in their frame, may hold a lap. It spares most open strokes."""
    area = unsigned = 0.0
    half_turns, first = 0, marks[0] - frame.origin
    for i in range(1, len(marks)):
        before, here = marks[i - 1] - frame.origin, marks[i] - frame.origin
        area, unsigned = area + cross(before, here) / 2, unsigned + abs(cross(before, here)) / 2
        half_turns += i > 1 and cross(first, before) * cross(first, here) <= 0
    apart = squared_distance(into_frame(frame, marks[0]), into_frame(frame, marks[-1]))
    closes = half_turns >= 2 or apart < FURTHEST_ENDS * FURTHEST_ENDS
    return closes and abs(area) > max(
        0.8 * LEAST_AREA * frame.length * frame.width, ONE_WAY * unsigned
    )


@routine
def doubles_back(marks: np.ndarray) -> bool:
    """Whether the pen goes against its way round for as long as the stem of an a takes."""
    forwards = backwards = 0.0
    for i in range(1, len(marks)):
        sweep = cross(marks[i - 1], marks[i])
        forwards, backwards = forwards + max(sweep, 0.0), backwards + max(-sweep, 0.0)
    return min(forwards, backwards) > FURTHEST_BACK


@routine
def find_lap(outline: np.ndarray, swept: np.ndarray) -> tuple[int, int]:
    """The longest slice that goes round once and nearly closes; an empty one if there is none."""
    swept[0] = total = 0.0
    for i in range(1, len(outline)):
        total += cross(outline[i - 1], outline[i]) / 2
        swept[i] = total
    if abs(total) < LEAST_AREA:
        return 0, 0
    best, start, stop, most_area = 0.0, 0, 0, MOST_AREA
    fewest_steps = int(math.sqrt(4 * math.pi * LEAST_AREA) / STEP)
    for i in range(len(outline)):
        if i > LONGEST_TAIL and not stop:
            break
        j = i + fewest_steps
        while j < len(outline):
            gap, length = norm(outline[j] - outline[i]), (j - i) * STEP
            area = abs(swept[j] - swept[i] + cross(outline[j], outline[i]) / 2)
            if area > most_area:
                break
            spare = min(WIDEST_GAP * length - gap, (length - best) / GAP_PRICE - gap)
            if spare > 0 and area > LEAST_AREA:
                best, start, stop = length - GAP_PRICE * gap, i, j + 1
                most_area = min(1.5 * area, MOST_AREA)  # two laps of an arrowhead are within that
            # A step cannot make up more than this, so the marks in between need no look.
            j += max(1, int(-spare / (STEP * (1 + 1 / GAP_PRICE))))
    return start, stop
