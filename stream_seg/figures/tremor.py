"""The line that a trembling hand meant.

A *lobe* is the ink between two places where it stops turning one way and turns the other. Many
small, round lobes in a row are a tremor, and are redrawn through the middles of their waves. Lobes
with corners are stairs or a zigzag, and deep ones are writing; those stay.
"""

import math

import numpy as np

from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import cross, norm
from stream_seg.shapes.bends import turn_between
from stream_seg.shapes.outline import walk

# The heading swings by this much in a lobe.
LEAST_SWING, MOST_SWING = math.radians(25), math.radians(172)
# In sizes of the stroke: a lobe's chord and height, and a height too slight to be meant.
LONGEST, HIGHEST, SLIGHT = 0.18, 0.06, 0.009
# Lobes lower than this many steps are only the sensor's jitter.
JITTER = 0.5
FEWEST_LOBES, FEWEST_IF_SMALL, SAMPLES_A_LOBE = 5, 3, 2.5
# A lobe's area over its chord and height: 0.5 with a corner, and 0.64 for a sine. The higher the
# lobes, the likelier that they were meant, and the rounder they must be.
ROUND, ROUND_PER_HEIGHT = 0.54, 2.0


@kernel(nogil=True)
def steady(samples: np.ndarray, bounds: np.ndarray, steps: np.ndarray, sizes: np.ndarray) -> None:
    """Redraw in place the tremors of strokes, as seen in these `steps`, and for these `sizes`."""
    room = 16 * np.max(bounds[1:] - bounds[:-1]) + 1024
    marks = np.empty(room, np.complex128)
    passed, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    for stroke in range(len(steps)):
        ink, size = samples[bounds[stroke] : bounds[stroke + 1]], sizes[stroke]
        if len(ink) < FEWEST_LOBES * SAMPLES_A_LOBE:
            continue
        lobes = _find_lobes(marks[: walk(ink, steps[stroke], marks, passed)], ends)
        first, areas, boxes, heights = 0, 0.0, 0.0, 0.0
        for lobe in range(lobes + 1):
            if lobe < lobes:
                chord, height, area, swing = _measure(marks[ends[lobe] : ends[lobe + 1] + 1])
                if chord < LONGEST * size and height < HIGHEST * size and swing < MOST_SWING:
                    areas, boxes, heights = areas + area, boxes + chord * height, heights + height
                    continue
            count = lobe - first
            height = heights / max(count, 1) / size
            if (
                count >= (FEWEST_LOBES if size < 2 else FEWEST_IF_SMALL)
                and passed[ends[lobe]] - passed[ends[first]] > SAMPLES_A_LOBE * count
                and height * size > JITTER * steps[stroke]
                and (height < SLIGHT or areas > (ROUND + ROUND_PER_HEIGHT * height) * boxes)
            ):
                _redraw(ink, marks, passed, ends[first : lobe + 1])
            first, areas, boxes, heights = lobe + 1, 0.0, 0.0, 0.0


@routine
def _find_lobes(marks: np.ndarray, ends: np.ndarray) -> int:
    """Count the lobes. Lobe i runs from mark `ends[i]` to `ends[i + 1]`."""
    ends[0] = count = lowest_at = highest_at = way = 0
    heading = lowest = highest = 0.0
    for i in range(1, len(marks) - 1):
        heading += turn_between(marks[i] - marks[i - 1], marks[i + 1] - marks[i])
        if heading > highest:
            highest, highest_at = heading, i
        if heading < lowest:
            lowest, lowest_at = heading, i
        falls, rises = highest - heading > LEAST_SWING, heading - lowest > LEAST_SWING
        if (falls and way >= 0) or (rises and way <= 0):
            if way:
                count += 1
                ends[count] = highest_at if way > 0 else lowest_at
            way = -1 if falls and way >= 0 else 1
            lowest, highest, lowest_at, highest_at = heading, heading, i, i
    ends[count + 1] = len(marks) - 1
    return count + 1 if count else 0


@routine
def _measure(lobe: np.ndarray) -> tuple[float, float, float, float]:
    """Its chord, height, area and swing."""
    chord = lobe[-1] - lobe[0]
    length, height, area, swing = norm(chord), 0.0, 0.0, 0.0
    for i in range(1, len(lobe) - 1):
        height = max(height, abs(cross(chord, lobe[i] - lobe[0])) / length)
        area += cross(lobe[i] - lobe[0], lobe[i + 1] - lobe[0]) / 2
        swing += turn_between(lobe[i] - lobe[i - 1], lobe[i + 1] - lobe[i])
    return length, height, abs(area), abs(swing)


@routine
def _redraw(ink: np.ndarray, marks: np.ndarray, passed: np.ndarray, ends: np.ndarray) -> None:
    begin, start = passed[ends[0]], ink[passed[ends[0]]]
    for lobe in range(1, len(ends)):
        if lobe < len(ends) - 1:
            end, middle = passed[(ends[lobe - 1] + ends[lobe + 1]) // 2], 0j
            for i in range(ends[lobe - 1], ends[lobe + 1]):
                middle += marks[i] * (1 / (ends[lobe + 1] - ends[lobe - 1]))
        else:
            end, middle = passed[ends[lobe]], ink[passed[ends[lobe]]]
        for i in range(begin, end):
            ink[i] = start + (middle - start) * ((i - begin) / (end - begin))
        begin, start = end, middle
