"""Segments as samples again, for editors that know nothing else.

Every sample lies on its segment, and every knot has one. A stroke's ends and joints are given
twice over. That changes nothing in an editor, and lets `retracing` find the same segments again.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stream_seg.ink.chains import Chains
from stream_seg.ink.rows import WIDTH
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.models.course import course_of, part, point_at
from stream_seg.models.course_measures import length_of, parameter_at
from stream_seg.models.course_pieces import even_parameter, flat_count
from stream_seg.models.jit import kernel

TRACKS = ("time", "pressure", "width")
# These are in tolerances.
FLATNESS = 0.02
"""How far a step from one sample to the next may stray from the segment."""
WIDTH_STEP = 0.5
"""How much the width may change in a step, since some editors give a step one width."""
ROUNDING = 5e-5
"""The coarsest unit that a position or width may be written in."""

MOST_SAMPLES = 50_000_000
_LEAST_STEPS = np.array([1, 2, 3, 5])  # by a row's kind: enough to tell which curve it is


def flattened(batch: SegmentedBatch, tracks: Collection[str]) -> InkBatch:
    """The same drawings, with new samples. A *place* is a row's number plus half of a `u`."""
    rows, tolerances = batch.chains.rows, batch.tolerances[batch.owners]
    knots = {name: _knots(batch.chains, TRACKS.index(name)) for name in tracks}
    ends = np.arange(2 * len(rows)) / 2
    stops = np.unique(np.concatenate([ends, *(places for places, _ in knots.values())]))
    row = stops.astype(np.int64)
    tolerance = tolerances[rows["stroke"][row]]
    least = np.diff(2 * stops, append=0) * _LEAST_STEPS[rows["kind"][row]]
    if "width" in knots and len(rows):
        leaving, arriving = _values(stops, *knots["width"])[::-1]
        change = abs(np.roll(arriving, -1) - leaving) / (WIDTH_STEP * tolerance)
        least = np.fmax(least, change.clip(max=1000))

    given = rows, stops, np.ceil(least - 1e-9).astype(np.int64), FLATNESS * tolerance
    if (count := _fill(np.empty(0), np.empty(0, complex), *given)) > MOST_SAMPLES:
        raise ValueError(f"{batch.ink.name()}: it would take over {MOST_SAMPLES:,} samples")
    _fill(places := np.empty(count), points := np.empty(count, complex), *given)

    # Each place gives its values on arriving, and again those on leaving if they differ.
    values = np.array([_values(places, *track) for track in knots.values()])
    values = values.reshape(len(knots), 2, count)
    times = np.column_stack([np.ones(count, np.int64), _differ(values[:, 0], values[:, 1])])
    bounds = places.searchsorted(batch.chains.bounds)
    inked = np.diff(bounds) > 0
    opens = places.searchsorted(np.arange(len(rows)))
    twice = _differ(values[:, 0, opens], values[:, 1, opens - 1]) | np.isin(opens, bounds)
    times[opens[twice], 0] += 1
    lasts = bounds[1:][inked] - 1
    times[lasts, times[lasts, 1]] += 1

    each = times.sum(axis=1)
    readings = dict.fromkeys(TRACKS) | {
        name: track.T.ravel().repeat(times.ravel())
        for name, track in zip(knots, values, strict=True)
    }
    return replace(
        batch.ink,
        bounds=np.append(0, each.cumsum())[bounds],
        points=points.repeat(each).view(float).reshape(-1, 2),
        **readings,  # type: ignore[arg-type]
    )


def _knots(chains: Chains, track: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of a track's knots, with one at each end of every row."""
    knots, rows = chains.knots[chains.knots["track"] == track], np.arange(len(chains.rows))
    ends = np.full((len(rows), 2), np.nan) if track == WIDTH else chains.rows[TRACKS[track]].copy()
    knotted, firsts, counts = np.unique(knots["row"], return_index=True, return_counts=True)
    nearest = knots["value"][np.column_stack([firsts, firsts + counts - 1])]
    ends[knotted] = np.where(np.isnan(ends[knotted]), nearest, ends[knotted])
    places = np.concatenate([rows, knots["row"] + knots["u"] / 2, rows + 0.5])
    order = places.argsort(kind="stable")
    return places[order], np.concatenate([ends[:, 0], knots["value"], ends[:, 1]])[order]


def _values(at: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """On arriving at each place, and on leaving it. They differ only where the track has a step."""
    if not len(at):
        return np.empty((2, 0))
    leaving, arriving = np.interp(at, places, values), np.interp(-at, -places[::-1], values[::-1])
    is_knot = places[places.searchsorted(at)] == at
    return np.array([np.where(is_knot, arriving, leaving), leaving])


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return ((one != other) & ~(np.isnan(one) & np.isnan(other))).any(axis=0)


@kernel(nogil=True)
def _fill(
    places: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    stops: np.ndarray,
    least: np.ndarray,
    accuracies: np.ndarray,
) -> int:
    """Fill in the samples from each stop up to the next, if there is room, and count them."""
    at, t = 0, 0.0
    for stop in range(len(stops)):
        place = stops[stop]
        course, row = course_of(rows[int(place)]), int(place)
        if place == row + 0.5:
            if at < len(places):
                places[at], points[at] = place, course.end
            at, t = at + 1, 0.0
            continue
        u, length = 2 * (stops[stop + 1] - row), length_of(course)
        ahead = 1.0 if u == 1 else max(parameter_at(course, u * length), t)
        bow, t = part(course, t, ahead), ahead
        count = max(flat_count(bow, accuracies[stop]), least[stop])
        for k in range(count if len(places) else 0):
            reached = even_parameter(bow, k / count)
            share = length_of(part(bow, 0.0, reached)) / length_of(bow) if k and length else 0.0
            places[at + k] = place + (stops[stop + 1] - place) * (share if share > 0 else k / count)
            points[at + k] = point_at(bow, reached)
        at += count
    return at
