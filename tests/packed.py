"""What unpacked ink promises, checked for a whole stroke, since it keeps no sample indices."""

import json
import zlib
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from along import knots_of
from guarantee import assert_close_in_order, curve_of, distances, plane, polyline_of
from scribbles import awkward_stroke

import stream_seg
from stream_seg import Drawing, Stroke, Style
from stream_seg.codec.values import varint


def round_trip(points, tolerance, settings=None, **tracks):
    """A stroke's segments as they come back from packing."""
    drawing = Drawing("one", [Stroke(np.asarray(points, float), **tracks)])
    (back,) = stream_seg.unpack(stream_seg.pack([drawing.segment(tolerance, **settings or {})]))
    return back.strokes[0].segments


def as_lines(drawings):
    return "".join(json.dumps(e) + "\n" for drawing in drawings for e in drawing.events()).encode()


def ink_of(drawings):
    """Their events, but for what depends on where they were read from."""
    return [{**event, "source": ""} for drawing in drawings for event in drawing.events()]


def bend(before, after):
    return abs(np.angle((after.direction(0) @ (1, 1j)) / (before.direction(1) @ (1, 1j))))


def _polylines(segments, origin, tolerance):
    return [polyline_of(curve_of(piece.to_dict(), origin, tolerance)) for piece in segments]


def assert_stands_for(points, segments, tolerance):
    points = np.asarray(points, float)
    assert not segments[0].smooth
    for before, after in pairwise(segments):
        assert before.end == after.start
        assert not after.smooth or bend(before, after) <= 0.001
    ink, parts = plane((points - points[0]) / tolerance), _polylines(segments, points[0], tolerance)
    for piece, part in zip(segments, parts, strict=True):
        ends = plane((np.array([piece.start, piece.end]) - points[0]) / tolerance)
        assert abs(part[[0, -1]] - ends).max() < 1e-3
    curve = np.concatenate(parts)
    assert abs(curve[[0, -1]] - ink[[0, -1]]).max() <= 1
    assert_close_in_order(ink, curve)
    assert distances(curve[:: 1 + len(curve) // 2000], ink).max() <= 1
    turning = sum(max(2 * np.pi, abs(getattr(piece, "sweep", 0))) + 2 for piece in segments)
    assert abs(np.diff(curve)).sum() <= abs(np.diff(ink)).sum() + turning


def _graph(segments, name, origin, tolerance):
    """Points along the chain, and the track's value at each. Both are linear in between."""
    places, values = [], []
    for piece, part in zip(segments, _polylines(segments, origin, tolerance), strict=True):
        if len(knots := knots_of(piece.to_dict(), name)):
            walked = np.r_[0, abs(np.diff(part)).cumsum()]
            u = walked / walked[-1] if walked[-1] else np.linspace(0, 1, len(part))
            between = ~np.isin(u, knots[:, 0])
            shares = np.r_[knots[:, 0], u[between]]
            order = shares.argsort(kind="stable")
            places.append(np.interp(shares[order], u, part))
            values.append(np.r_[knots[:, 1], np.interp(u[between], *knots.T)][order])
    return np.concatenate(places), np.concatenate(values)


def assert_keeps(points, segments, tolerance, **tracks):
    """Some point of the curve near each sample has its time, its pressure and its width."""
    points = np.asarray(points, float)
    ink = plane((points - points[0]) / tolerance)
    for name, given in tracks.items():
        if not np.isfinite(given).any():
            assert not any(len(knots_of(piece.to_dict(), name)) for piece in segments)
            continue
        bounds = {"time": 0.01, "pressure": 0.05 * np.nanmax(given), "width": tolerance}
        places, values = _graph(segments, name, points[0], tolerance)
        steps, radius = np.diff(places), 2 if name == "time" else 1
        lengths, turn = np.maximum(abs(steps), 1e-12), np.exp(-1j * np.angle(steps))
        for sample in np.flatnonzero(np.isfinite(given)):
            seen = (ink[sample] - places[:-1]) * turn
            half = np.sqrt(np.maximum(radius**2 - seen.imag**2, 0))
            low, high = (seen.real - half) / lengths, (seen.real + half) / lengths
            near = (half > 0) & (low <= 1) & (high >= 0)
            shares = np.array([low[near], high[near]]).clip(0, 1)
            off = values[:-1][near] - given[sample] + shares * np.diff(values)[near]
            miss = np.maximum(off.min(axis=0), -off.max(axis=0)).min(initial=np.inf)
            assert miss <= bounds[name] + 4 * np.spacing(abs(given[sample])), (name, sample)


PEN = Style("#1a2b3c", 0.5, 0.35, "highlighter", "butt", (1.5, 0.25), 0.125)


def varied():
    """A little of everything that a file can hold."""
    ramp, empty = np.linspace(0, 1, 40), Stroke(np.empty((0, 2)))
    wave = np.column_stack([60 * ramp, 9 * np.sin(9 * ramp)])
    felt = Stroke(wave, 1.7e9 + ramp**2, np.sin(3 * ramp), 1 + ramp, Style(width=1 / 3))
    pixels = np.random.default_rng(0).integers(-1, 3, (30, 2)).cumsum(axis=0) * 7.0
    strokes = [felt, empty, Stroke(wave[::-1], style=PEN), Stroke(wave[:1]), Stroke(pixels)]
    t = np.linspace(0, 2 * np.pi, 300)
    clean = [
        np.c_[40 * np.cos(k * t), r * np.sin(k * t)] for k, r in [(1, 40), (2.3, 40), (0.4, 15)]
    ]
    page = Drawing("page 1", strokes, "", "café \U0001f58a", "mm", page=(210, 297.5))
    return [
        replace(page, background="#fffff0").segment(0.1),
        Drawing("page 2", [], y_up=True).segment(1 / 3, joints="free", effort="best"),
        Drawing("page 2", [*map(Stroke, clean)], label="mm").segment(0.2, keep="none"),
        Drawing("", [Stroke(awkward_stroke(2, 50))]).segment(2.5, models="line", tradeoff=0.8),
    ]


def framed(body, version=1):
    """A file of one frame, whose checksum is right whatever it holds."""
    start = b"\x89SG" + bytes([version]) + varint(3 * len(body) + 2) + body
    return start + zlib.crc32(start).to_bytes(4, "little")


def fuzzed(count):
    rng, bodies = np.random.default_rng(1), []
    for drawing in varied():
        data = stream_seg.pack([drawing])
        bodies.append(data[5 + (data[4] > 127) : -4])
    for _ in range(count):
        body = bytearray(bodies[rng.integers(len(bodies))])
        for at in rng.integers(len(body), size=rng.integers(1, 4)):
            body[at : at + rng.integers(3)] = rng.bytes(rng.integers(3))
        yield framed(bytes(body))


def assert_alike(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = [found[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif found != expected:
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7)
