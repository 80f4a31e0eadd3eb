"""The whole numbers of a chain, found from its rows: on the coarsest grid that holds it."""

import math
from typing import Any

import numpy as np

from stream_seg.codec.curves import put_curve
from stream_seg.codec.pieces import (
    ARC,
    BULGE,
    CONIC,
    COPIED,
    FREE,
    LARGEST_RING,
    LINE,
    MOST_TURNS,
    NATURAL,
    POLYGON,
    ROUND,
    TANGENT,
    Piece,
    put_piece,
    ring_of,
)
from stream_seg.codec.strokes import FINEST_LEVEL, grid_of
from stream_seg.ink.lattices import LARGEST, SPANS
from stream_seg.models import kinds
from stream_seg.models.course import course_of, part
from stream_seg.models.jit import inlined, merged, routine, variable
from stream_seg.models.plane import cross, dot, scaled

EXACT, ROUNDING = 1e-6, 2.0**-50
"""Of a step, and of a coordinate: a chain that is this close to a grid lies on it."""
EXACT_LEVELS = 30
MOST_BEND, SMOOTH_LEVELS = 0.00099, 30
"""A smooth joint may bend by 0.001. One that no such level keeps smooth is a corner."""
WIDEST_ARC = 1.5 * math.pi
"""Past this an arc's points say too little of it, and its centre must be right."""
OFF_PITCH, PITCH_DIGITS, PITCH_PARTS = 1e-4, 12, 8
FINEST_PITCH = 1 / 64  # in tolerances
LEAST_EDGES = 3
"""Fewer that lie on the coarsest grid are not worth a pitch, or the manner of a polygon."""


@routine
def common_pitch(pitch: float, value: float, finest: float) -> float:
    """By Euclid's method, from 0 at first. Once it is finer than `finest`, it stays so."""
    value = abs(value)
    if pitch == 0:
        return value if value > OFF_PITCH * finest else 0.0
    whole = value
    while pitch >= finest:
        rest = abs(value - pitch * np.rint(value / pitch))
        if rest <= OFF_PITCH * finest:
            return whole / np.rint(whole / pitch) if whole > 2 * pitch else pitch
        pitch, value = rest, pitch
    return pitch


@routine
def spelt_pitch(pitch: float, finest: float) -> float:
    """In few digits; 0 if it is of no use."""
    if not (pitch >= finest and 1e-9 < pitch < 1e9):
        return 0.0
    scale = 10.0 ** (PITCH_DIGITS - 1 - np.floor(math.log10(pitch)))
    return np.rint(pitch * scale) / scale


@routine
def point_of(field: np.ndarray) -> complex:
    return complex(field[0], field[1])


@routine
def _apart(a: complex, b: complex) -> float:
    """Never less than their distance, at any scale."""
    return abs(a.real - b.real) + abs(a.imag - b.imag)


@merged
def _is_near(copy: Any, row: Any, accuracy: float) -> bool:
    """Given that their ends are."""
    if not (row["kind"] == kinds.ARC or row["kind"] == kinds.CONIC):
        return not (copy["kind"] == kinds.ARC or copy["kind"] == kinds.CONIC)
    if copy["kind"] != row["kind"] or abs(copy["sweep"] - row["sweep"]) > 1:
        return False
    off = 2 * _apart(point_of(copy["control"]), point_of(row["control"]))
    if (
        row["kind"] == kinds.ARC
        and off + _apart(point_of(copy["end"]), point_of(row["end"])) <= accuracy
    ):
        return True
    one, other, near = course_of(copy), course_of(row), not abs(row["sweep"]) > WIDEST_ARC
    for k in range(3):
        low, high = 0.5 * (k == 2), 1 - 0.5 * (k == 0)
        near &= _apart(part(one, low, high).middle, part(other, low, high).middle) <= accuracy
    return near


@routine
def _nearest(value: float) -> int:
    return int(np.rint(value)) if abs(value) < LARGEST_RING else 0


@merged
def _rounded(row: Any, kind: int, chord: complex, control: complex, smooth: int) -> Piece:
    """As a piece of this kind, or else as a line. `control` is in steps from its start."""
    dx, dy, a, b, c = int(chord.real), int(chord.imag), 0, 0, 0
    ring = ring_of(dx, dy)
    if kind == CONIC:
        a, b = _nearest(2 * control.real - dx), _nearest(2 * control.imag - dy)
        c = _nearest(math.sqrt(max(1 + row["weight"], 0.0)) * max(ring, ring_of(a, b)))
    elif kind == ROUND:
        a, b, rest = _nearest(control.real), _nearest(control.imag), 0.0
        if ring:
            a, b = _nearest(cross(chord, control) / dot(chord, chord) * ring), 0
            rest = 2 * math.atan2(float(ring), 2.0 * a)
        c = min(max(_nearest((row["sweep"] - rest) / (2 * math.pi)), -MOST_TURNS), MOST_TURNS)
    elif kind == ARC:
        a = min(max(_nearest(math.tan(abs(row["sweep"]) / 4) * ring / BULGE), 1), 16 * ring)
        a = a if row["sweep"] > 0 else -a
    kind = kind if ring or kind > ARC else LINE
    return Piece(kind, dx, dy, a, b, c, smooth if kind != TANGENT else 0)


@routine
def copy_chain(
    rows: np.ndarray,
    grid: float,
    leeway: float,
    heading: complex,
    may_kink: bool,
    pieces: np.ndarray,
    copies: np.ndarray,
    measures: np.ndarray,
) -> complex:
    """Fill in a piece, a row and a span for each row. Returns the direction in which they end, or 0
    if the grid is too coarse to keep within the leeway. `heading` is 0 if nothing comes before."""
    start = complex(np.rint(rows[0]["start"][0] / grid), np.rint(rows[0]["start"][1] / grid))
    for k in range(len(rows)):
        row, copy = rows[k], copies[k]
        end = complex(np.rint(row["end"][0] / grid), np.rint(row["end"][1] / grid))
        size = _apart(start, 0j) + _apart(end, 0j)
        accuracy = max(leeway, EXACT * grid) + ROUNDING * size * grid
        off = max(
            _apart(scaled(start, grid), point_of(row["start"])),
            _apart(scaled(end, grid), point_of(row["end"])),
        )
        if not (off <= accuracy and size < LARGEST and _apart(end, start) < LARGEST_RING):
            return 0j
        control = complex(row["control"][0] / grid, row["control"][1] / grid) - start
        own = ARC if row["kind"] == kinds.ARC else CONIC if row["kind"] == kinds.CONIC else LINE
        smooth, leaving, last = row["smooth"] and heading != 0, 0j, 0j
        kind = TANGENT if smooth else own
        while not last:
            piece = _rounded(row, kind, end - start, control, int(smooth and k > 0))
            leaving, last, measures[SPANS, k] = put_curve(copy, piece, start, grid, heading)
            if not (_is_near(copy, row, accuracy) and (copy["smooth"] or kind != TANGENT)):
                if kind != TANGENT and not (kind == ARC and abs(row["sweep"]) > math.pi):
                    return 0j
                kind, last = own if kind == TANGENT else ROUND, 0j
            elif piece.smooth and not (
                dot(heading, leaving) > 0 and abs(cross(heading, leaving)) <= MOST_BEND
            ):
                if not may_kink:
                    return 0j
                smooth, last = False, 0j
            put_piece(pieces[k], piece)
        start, heading = end, last
    return heading


@routine
def is_polygon(rows: np.ndarray) -> bool:
    straight = True
    for k in range(len(rows)):
        straight &= rows[k]["kind"] == kinds.LINE and not rows[k]["smooth"]
    return straight


@merged
def _pitch_of(rows: np.ndarray, finest: float) -> float:
    """Steps come first: they are small, so Euclid's method loses few digits on them."""
    pitch = 0.0
    for k in range(2 * len(rows) + 2):
        row, axis = rows[k // 2 % len(rows)], k % 2
        value = row["end"][axis] - row["start"][axis] if k < 2 * len(rows) else row["start"][axis]
        pitch = common_pitch(pitch, value, finest)
    return pitch


@merged
def find_grid(
    rows: np.ndarray,
    tolerance: float,
    leeway: float,
    heading: complex,
    pieces: np.ndarray,
    copies: np.ndarray,
    measures: np.ndarray,
) -> tuple[float, int, complex]:
    """Copy a chain to a grid that holds it exactly, or else to the coarsest within the leeway.

    Returns the pitch, the level and the direction in which it ends, which is 0 if no grid will do.
    A chain that goes on from a heading gets no pitch.
    """
    finest, polygon = FINEST_PITCH * tolerance, is_polygon(rows)
    own = _pitch_of(rows, finest) if polygon and not heading else 0.0
    for attempt in range(variable(0), EXACT_LEVELS + PITCH_PARTS + FINEST_LEVEL + 1):
        pitch, level, room = 0.0, attempt, 0.0
        if attempt < EXACT_LEVELS:
            # A polygon's own grid, such as pixels, comes in its place among the levels.
            if own > 1.01 * grid_of(level, 0.0, tolerance) and (level or len(rows) >= LEAST_EDGES):
                pitch, own = spelt_pitch(own, finest), 0.0
                level = 0 if pitch else level
        elif attempt < EXACT_LEVELS + PITCH_PARTS:  # the grid of another tolerance
            if attempt == EXACT_LEVELS and not heading:
                own = _pitch_of(rows, finest)
            pitch, level = spelt_pitch(own / (attempt + 1 - EXACT_LEVELS), finest), 0
        else:
            level, room = attempt - EXACT_LEVELS - PITCH_PARTS, leeway * tolerance
        grid, may_kink = grid_of(level, pitch, tolerance), level >= SMOOTH_LEVELS
        last = copy_chain(rows, grid, room, heading, may_kink, pieces, copies, measures)
        if last:
            return pitch, level, last
    return 0.0, 0, 0j


@inlined
def manner_of(rows: np.ndarray, pieces: np.ndarray, pitch: float, level: int, free: bool) -> int:
    copied = level > 1
    for k in range(len(rows)):
        copied |= pieces[k, 6] != 0 or pieces[k, 0] > ARC
    if is_polygon(rows) and (pitch or (not copied and len(rows) >= 2 * LEAST_EDGES)):
        return POLYGON
    return COPIED if copied else FREE if free else NATURAL
