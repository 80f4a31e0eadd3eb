"""The promises about time, pressure and width, checked from events' fields alone."""

import numpy as np
from guarantee import curve_of, plane

STEP = 0.02  # tolerances between the points of a curve that are tried


def _dense(fields, tolerance):
    """Points close together on the curve, in tolerances from its start, and the u of each."""
    curve, t = curve_of(fields, np.array(fields["start"]), tolerance), np.linspace(0, 1, 2001)
    for _ in range(2):
        walked = np.r_[0, abs(np.diff(curve(t))).cumsum()]
        t = np.union1d(t, np.interp(np.arange(0, walked[-1], STEP), walked, t))
    walked = np.r_[0, abs(np.diff(curve(t))).cumsum()]
    return curve(t), walked / walked[-1] if walked[-1] > 1e-9 else t


def knots_of(fields, name):
    first, last = fields.get(name, (None, None))
    knots = [(0, first), *fields.get(name + "s", ()), (1, last)]
    return np.array([knot for knot in knots if knot[1] is not None], float).reshape(-1, 2)


def _miss(knots, u, near, value):
    """By how much the track misses the value on the stretches of curve that are `near`."""
    edges = np.flatnonzero(np.diff(np.r_[False, near, False])).reshape(-1, 2)
    misses = [np.inf]
    for low, high in zip(u[edges[:, 0]], u[edges[:, 1] - 1], strict=True):
        inside = knots[(low <= knots[:, 0]) & (knots[:, 0] <= high), 1]
        values = np.r_[np.interp([low, high], *knots.T), inside]
        misses.append(max(values.min() - value, value - values.max(), 0))
    return min(misses)


def assert_tracks(points, segments, tolerance, most=1000, **tracks):
    """`tracks` are `time`, `pressure` and `width`, with a value or NaN for each sample.

    About the `most` samples of a segment are checked.
    """
    tracks = {name: np.asarray(values, float) for name, values in tracks.items()}
    pressures = tracks.get("pressure", np.zeros(1))
    highest = pressures.max(initial=0, where=np.isfinite(pressures))
    limits = {"time": (2, 0.01), "pressure": (1, 0.05 * highest), "width": (1, tolerance)}
    for fields in (piece.to_dict() for piece in segments):
        curve, u = _dense(fields, tolerance)
        samples = range(fields["first"], fields["last"] + 1)
        places = (plane(points[samples]) - complex(*fields["start"])) / tolerance
        knots = {name: knots_of(fields, name) for name in tracks}
        for name, values in tracks.items():
            known = values[samples][np.isfinite(values[samples])]
            assert (np.diff(knots[name][:, 0]) >= 0).all()
            assert bool(len(knots[name])) == bool(len(known))
            if len(known):
                rounding = 1e-9 * np.ptp(known) + 4 * np.spacing(abs(known).max())
                assert known.min() - rounding <= knots[name][:, 1].min()
                assert knots[name][:, 1].max() <= known.max() + rounding
                if name == "time" and (np.diff(known) >= 0).all():
                    assert (np.diff(knots[name][:, 1]) >= 0).all()
        every = 1 + len(samples) // most
        for sample, place in zip(samples[::every], places[::every], strict=True):
            distances = abs(curve - place)
            for name, values in tracks.items():
                if np.isfinite(value := values[sample]):
                    radius, bound = limits[name]
                    miss = _miss(knots[name], u, distances <= radius, value)
                    assert miss <= bound + 4 * np.spacing(abs(value)), (name, sample, miss, fields)


def thin_ellipse(seed):
    """For a tolerance of 1: its two sides are within that of each other, for some or all of it."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 7) + np.linspace(0, rng.uniform(3, 6.28), rng.integers(100, 400))
    ink = rng.uniform(20, 400) * np.cos(t) + 1j * rng.uniform(0.1, 4) * np.sin(t)
    ink = ink * np.exp(1j * rng.uniform(0, 7)) + rng.choice([0, 0.1]) * rng.normal(size=len(t))
    tracks = {"time": t, "pressure": 1.1 + np.sin(3 * t), "width": 9 + 8 * np.cos(5 * t)}
    return np.column_stack([ink.real, ink.imag]), tracks
