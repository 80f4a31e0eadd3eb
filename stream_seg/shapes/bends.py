"""Where ink turns at corners and not along curves, however blunt the corners are.

Distances from the ink hardly tell an octagon from a circle, but headings do: along a line the
heading stays the same, and along an arc it grows evenly. So the headings of equal steps are sent as
*runs* of those two kinds, by the shortest message. A corner is a jump from one run to the next.
"""

import math

import numpy as np

from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot

# In nats: a run of each kind, and each count of steps that are left out because they cut a corner.
LINE_PRICE, ARC_PRICE, CUT_PRICES = 3.5, 5.0, (0.0, 0.8, 2.8, 5.0)
# No hand means anything by a smaller change of heading.
STEADIEST = 0.05
SHORTEST_RUN, LONGEST_RUN = 3, 64
LEAST_CORNER = math.radians(25)
# A round lap makes less than this much of its turn at corners. A hand's hexagon makes nearly all.
MOST_AT_CORNERS = math.radians(160)
# Within this many marks of its ends, a corner is only where the pen landed or lifted.
HOOK = 5
# So few samples are the corners of a polygon themselves.
MOST_VERTICES = 8

# For each mark, the shortest message of the steps before it.
_RUN = [
    ("heading", float),  # of the step that follows the mark
    ("length", float),  # if a run ends here
    ("first", int),  # that run's first mark, and its headings at both ends
    ("sets_out", float),
    ("arrives", float),
    ("so_far", float),  # if a run begins here
    ("before", int),  # where the run before that one ends
]
RUN = np.dtype((np.record, _RUN))


@routine
def turn_between(a: complex, b: complex) -> float:
    return math.atan2(cross(a, b), dot(a, b))


@routine
def find_runs(marks: np.ndarray, samples: int, runs: np.ndarray) -> None:
    """Fill `runs`, to be followed back from the last mark. Sparse samples say less than marks."""
    weight = min(samples / len(marks), 1.0) / 2
    runs[0].heading = runs[0].length = runs[0].so_far = 0.0
    runs[0].before = 0
    for i in range(1, len(marks) - 1):
        turn = turn_between(marks[i] - marks[i - 1], marks[i + 1] - marks[i])
        runs[i].heading = runs[i - 1].heading + turn
    for last in range(1, len(marks)):
        run = runs[last]
        run.length, run.first, run.so_far = math.inf, 0, math.inf
        total = squares = moment = 0.0
        for steps in range(1, min(last, LONGEST_RUN) + 1):
            heading, so_far = runs[last - steps].heading, runs[last - steps].so_far
            total, squares, moment = total + heading, squares + heading**2, moment + heading * steps
            if steps < SHORTEST_RUN or so_far + LINE_PRICE > run.length:
                continue
            mean = total / steps
            drift = mean * (steps + 1) / 2 - moment / steps
            slope, variance = 12 * drift / (steps * steps - 1), squares / steps - mean * mean
            as_line = LINE_PRICE + weight * steps * math.log(1 + variance / STEADIEST**2)
            variance -= slope * drift
            as_arc = ARC_PRICE + weight * steps * math.log(1 + variance / STEADIEST**2)
            if so_far + min(as_line, as_arc) < run.length:
                half_turn = slope * steps / 2 if as_arc < as_line else 0.0
                run.length, run.first = so_far + min(as_line, as_arc), last - steps
                run.sets_out, run.arrives = mean - half_turn, mean + half_turn
        for cut in range(min(last + 1, len(CUT_PRICES))):
            if runs[last - cut].length + CUT_PRICES[cut] < run.so_far:
                run.so_far, run.before = runs[last - cut].length + CUT_PRICES[cut], last - cut


@routine
def run_before(runs: np.ndarray, last: int) -> tuple[int, float]:
    """Of the run that ends at a mark: where the one before ends, and any corner between."""
    before = runs[runs[last].first].before
    turn = abs(runs[last].sets_out - runs[before].arrives) if before else 0.0
    return before, turn if turn > LEAST_CORNER else 0.0


@routine
def has_corners(lap: np.ndarray, samples: int, runs: np.ndarray) -> bool:
    find_runs(lap, samples, runs)
    last, turn = len(lap) - 1, 0.0
    while last:
        last, corner = run_before(runs, last)
        turn += corner * (HOOK <= last < len(lap) - HOOK)
    return turn > MOST_AT_CORNERS or samples <= MOST_VERTICES
