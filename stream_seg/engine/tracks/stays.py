"""Where along a segment each of its samples lies. Lengths are in tolerances.

A stay is a sample and its repeats. Its foot is the nearest point of the curve; where the curve
passes more than once, it is on the first pass that the pen has not yet left behind.
"""

import math

import numpy as np

from stream_seg.ink.rows import GRID, LONGEST_SPAN
from stream_seg.models.course import Course, conic_motion_at, is_straight, motion_at, rescaled
from stream_seg.models.course_measures import (
    STRIDE,
    beside_arc,
    descend,
    length_between,
    stride,
)
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, norm, squared_distance

# One and two tolerances, less some room for rounding and for those who measure length roughly.
NEAR, FAR = 0.95, 1.95

STAY = np.dtype([("first", int), ("end", int), ("low", float, (2,)), ("high", float, (2,))])
"""Samples from `first` up to `end`, and the stretches within one and two tolerances of them."""

STATION = np.dtype(
    [(name, float) for name in ("t", "along", "speed", "gain")]
    + [("at", complex), ("velocity", complex)]
)
"""A point of a conic; `gain` is the rate of its speed. From one to the next, it turns little."""
MOST_STATIONS = 512  # a conic that is folded flat takes about 200


@routine
def find_stays(
    course: Course,
    points: np.ndarray,
    first: int,
    last: int,
    tolerance: float,
    anchor: complex,
    may_rest: bool,
    stays: np.ndarray,
    stations: np.ndarray,
) -> tuple[int, float]:
    """Fill `stays` for the samples `first` to `last`. Returns their count and the curve's length.

    `anchor` is the stroke's first sample. If `may_rest`, the samples that open the segment within
    the tolerance of its start are one stay. A dot counts as one tolerance long.
    """
    origin, scale = course.start, 1 / tolerance
    course = rescaled(course, origin, tolerance)
    straight, sharpest = is_straight(course), 0.0
    if straight or course.sweep:
        length = norm(course.end if straight else course.velocity)
    else:
        length, sharpest = _survey(course, stations)
    if length == 0:
        _set(stays[0], first, last + 1, 0.0, 1.0, 0.0, 1.0)
        return 1, 1.0
    count, i, station, floor = 0, first, 0, 0.0
    while i <= last:
        given = complex(points[i, 0], points[i, 1])
        point, cell, end = (given - origin) * scale, _cell(given, anchor, tolerance), i + 1
        resting = may_rest and i == first
        while end <= last:
            other = complex(points[end, 0], points[end, 1])
            if _cell(other, anchor, tolerance) != cell and not (
                resting and norm((other - origin) * scale) <= 1
            ):
                break
            end += 1
        if resting or end == first + 1 or i == last:
            place = 0.0 if i == first else length
            _set(stays[count], i, end, place, place, place, place)
        else:
            # At a length s from the foot, the squared distance is at most distance² + spread·s².
            # `spread` is infinite where the foot is not square to the sample.
            entry = math.inf
            if straight:
                foot, distance, spread = _foot_on_line(course, length, point, floor)
            elif course.sweep:
                foot, distance, spread = _foot_on_arc(course, length, point, floor)
            else:
                while stations[station + 1]["along"] < floor:
                    station += 1
                foot, distance, spread, entry = _foot_on_conic(
                    course, stations, station, sharpest, point, floor
                )
            near, far = _reach(NEAR, distance, spread), _reach(FAR, distance, spread)
            floor = max(floor, min(foot - far, entry))
            low, high = max(foot - near, 0.0), min(foot + near, length)
            _set(stays[count], i, end, low, high, floor, max(min(foot + far, length), floor))
        count, i = count + 1, end
    return count, length


@inlined
def may_rest(row: np.void) -> bool:
    """Whether it has so many samples that the pen may have trembled at its start for long."""
    return row["index"] == 0 and row["last"] - row["first"] > 2 * LONGEST_SPAN


@inlined
def _cell(point: complex, anchor: complex, tolerance: float) -> complex:
    offset, scale = point - anchor, GRID / tolerance
    return complex(np.rint(offset.real * scale), np.rint(offset.imag * scale))


@inlined
def _set(
    stay: np.void, first: int, end: int, low: float, high: float, low2: float, high2: float
) -> None:
    stay["first"], stay["end"] = first, end
    stay["low"][0], stay["high"][0], stay["low"][1], stay["high"][1] = low, high, low2, high2


@inlined
def _reach(radius: float, distance: float, spread: float) -> float:
    """How far from the foot the curve is sure to be within `radius` of the sample."""
    return max(math.sqrt(max(radius**2 - distance**2, 0.0) / (spread + 1e-9)), radius - distance)


@inlined
def _foot_on_line(
    course: Course, length: float, point: complex, floor: float
) -> tuple[float, float, float]:
    heading = course.end * (1 / length)
    ahead = dot(point, heading)
    if floor <= ahead <= length:
        return ahead, abs(cross(point, heading)), 1.0
    foot = min(max(ahead, floor), length)
    return foot, norm(point - heading * foot), math.inf


@inlined
def _foot_on_arc(
    course: Course, length: float, point: complex, floor: float
) -> tuple[float, float, float]:
    spoke, distance = beside_arc(course, point)
    foot = length / 2 + math.atan2(spoke.imag, spoke.real) * (length / course.sweep)
    lap = math.tau * length / abs(course.sweep)
    foot += lap * np.rint((floor - foot) * (1 / lap))
    if foot < floor:
        from_floor = norm(motion_at(course, floor / length)[0] - point)
        if from_floor <= 1 or foot + lap > length + lap / 2:
            return floor, from_floor, math.inf
        foot += lap
    if foot > length:
        return length, norm(course.end - point), math.inf
    return foot, distance, norm(spoke)


@inlined
def _pace(velocity: complex, acceleration: complex) -> tuple[float, float]:
    speed = norm(velocity)
    return speed, dot(velocity, acceleration) / (speed + 1e-300)


@inlined
def _along(station: np.void, t: float, velocity: complex, acceleration: complex) -> float:
    """The length up to a `t` near this station, by the trapezoid rule with its end correction."""
    (speed, gain), step = _pace(velocity, acceleration), t - station["t"]
    mean = (station["speed"] + speed) / 2 + step * (station["gain"] - gain) / 12
    return station["along"] + step * mean


@inlined
def _survey(course: Course, stations: np.ndarray) -> tuple[float, float]:
    """Fill in a conic's stations. Returns its length, and a bound on its curvature."""
    t = along = sharpest = 0.0
    for k in range(len(stations)):
        at, velocity, acceleration = conic_motion_at(course, t)
        station = stations[k]
        station["t"], station["along"], station["at"], station["velocity"] = t, along, at, velocity
        station["speed"], station["gain"] = _pace(velocity, acceleration)
        # This is the curvature unless it is folded flat, when that is zero even next to the tip.
        turning = abs(cross(velocity, acceleration)) + 1e-12 * dot(acceleration, acceleration)
        sharpest = max(sharpest, turning / (station["speed"] ** 3 + 1e-300))
        if t == 1:
            break
        ahead = stride(course, t, velocity, acceleration, STRIDE) if k + 2 < len(stations) else 1.0
        t, along = ahead, along + length_between(course, t, ahead)
    return along, 1.2 * sharpest


@inlined
def _foot_on_conic(
    course: Course, stations: np.ndarray, start: int, sharpest: float, point: complex, floor: float
) -> tuple[float, float, float, float]:
    """Also a place before the foot, from which on the curve is well within two tolerances."""
    best, least, entry = (floor, 1.0, math.inf, math.inf), math.inf, math.inf
    k, slope = start, dot(stations[start]["at"] - point, stations[start]["velocity"])
    while least > 1 and stations[k]["t"] < 1:
        here, there = stations[k], stations[k + 1]
        close = squared_distance(here["at"], point) < 1.5**2
        entry = min(entry, here["along"]) if close else math.inf
        next_slope = dot(there["at"] - point, there["velocity"])
        low, high, square = here["t"], there["t"], slope < 0 <= next_slope
        t = low if slope >= 0 else high
        if square:
            guess = low + (high - low) * slope / (slope - next_slope)
            t = descend(course, point, guess, low, high, 1e-4)[0]
        if square or t == 1 or (k == start and slope >= 0):
            at, velocity, acceleration = conic_motion_at(course, t)
            foot = _along(stations[k + (2 * t > low + high)], t, velocity, acceleration)
            distance = norm(at - point)
            inside = cross(velocity, point - at) * cross(velocity, acceleration) > 0
            spread = (1.0 if inside else 1 + distance * sharpest) if square else math.inf
            left_behind = foot < floor and foot + _reach(FAR, distance, spread) < floor
            rank = max(distance, 1.0001) if left_behind else distance
            if rank < least:
                best, least = (foot, distance, spread, entry), rank
        k, slope = k + 1, next_slope
    return best
