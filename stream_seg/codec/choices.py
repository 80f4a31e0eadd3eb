"""What a whole stroke is best stored as: its chain on the grid, its polygon or a clean figure.

Ink on a grid of its own, such as pixels, takes fewer bits as the exact polygon through its samples
once the tolerance is under about half a pixel. A clean figure, such as a ruled line or an ellipse,
is worth a finer grid. Lengths are in tolerances.
"""

import math
from typing import Any

import numpy as np

from stream_seg.codec.coder import Coder, begin, bits_written
from stream_seg.codec.grids import common_pitch, copy_chain, manner_of, spelt_pitch
from stream_seg.codec.pieces import code_piece, no_past, piece_in
from stream_seg.codec.strokes import grid_of
from stream_seg.ink.lattices import COARSEST_GRID
from stream_seg.models.course import conic_motion_at, course_of, is_straight, rescaled, rise_of
from stream_seg.models.course_measures import beside_arc
from stream_seg.models.jit import UNTRUE, kernel, merged, routine
from stream_seg.models.kinds import LINE
from stream_seg.models.plane import cross, dot, norm, scaled

CLEAN_LEEWAY, LEVELS = 0.06, 30
"""A clean figure is sought off the grid, and then moved this far to the coarsest that holds it."""
CLEAN_ERROR, CLEAN_LENGTH = 0.1, 20.0
"""Its samples are this near its segments, and those are this long on average."""
SPACING, ROUGH, LEAST_PIECE = 3.0, 0.05, 15.0
"""Points of it that are so far apart seldom lie so far off the circle through their neighbours,
and its pieces on the coarse grid are so long."""
FINEST_PITCH, FINEST_CLEAN_PITCH, OFF_PITCH = 1.2, 1 / 32, 0.001
MOST_EDGES_A_PIECE = 8


@merged
def _may_be_clean(points: np.ndarray, pieces: int, tolerance: float) -> bool:
    a = b = c = at = came = 0j
    length, corners, picked, rough = 0.0, 0, 1, 0
    for k in range(1, len(points)):
        d = scaled(points[k] - points[0], 1 / tolerance)
        step = d - at
        if step:
            corners += abs(cross(came, step)) > 1e-6 * abs(dot(came, step)) or dot(came, step) < 0
            length, at, came = length + norm(step), d, step
        if norm(d - c) >= SPACING:
            # Four points lie on a circle if their cross-ratio is real.
            ratio = (c - a) * (d - b) * ((c - b) * (d - a)).conjugate()
            rough += picked >= 3 and abs(ratio.imag) * norm(c - b) > ROUGH * norm(ratio)
            a, b, c, picked = b, c, d, picked + 1
    if corners < pieces and length >= CLEAN_LENGTH * (corners + 1):
        return True
    return length >= max(CLEAN_LENGTH, LEAST_PIECE * pieces) and 2 * rough <= picked - 3


@kernel(nogil=True, _nrt=False)
def mark_clean(
    points: np.ndarray,
    bounds: np.ndarray,
    row_bounds: np.ndarray,
    tolerances: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Mark the strokes that are worth a search for a clean figure. `points` are complex."""
    for n in range(len(marks)):
        samples, pieces = points[bounds[n] : bounds[n + 1]], row_bounds[n + 1] - row_bounds[n]
        marks[n] = _may_be_clean(samples, pieces, tolerances[n])


@merged
def _is_clean(rows: np.ndarray, points: np.ndarray, tolerance: float) -> bool:
    length = 0.0
    for k in range(len(rows)):
        course = rescaled(course_of(rows[k]), points[0], tolerance)
        half, rise, w = scaled(course.end - course.start, 0.5), rise_of(course), course.weight
        length += norm(course.velocity) if course.sweep else norm(half + rise) + norm(half - rise)
        for sample in range(rows[k]["first"], rows[k]["last"] + 1):
            point = scaled(points[sample] - points[0], 1 / tolerance)
            seen = point - course.middle
            if course.sweep:
                off = beside_arc(course, point)[1]
            elif is_straight(course):
                off = abs(cross(half, seen)) / (norm(half) + 1e-300)
            else:  # for a point on the conic, this is its very x
                x = (
                    cross(seen, rise)
                    * (1 + w)
                    / (2 * cross(half, rise) + (1 - w) * cross(half, seen) or 1.0)
                )
                off = norm(conic_motion_at(course, 0.5 + min(max(x, -1.0), 1.0) / 2)[0] - point)
            if not off <= CLEAN_ERROR:
                return False
    return len(rows) > 0 and length >= CLEAN_LENGTH * len(rows)


@merged
def _pitch_of(points: np.ndarray, finest: float) -> float:
    pitch = 0.0
    for k in range(1, len(points) + 1):
        step = points[k] - points[k - 1] if k < len(points) else points[k - 1]
        pitch = common_pitch(common_pitch(pitch, step.real, finest), step.imag, finest)
        if 0 < pitch < finest:
            break
    return spelt_pitch(pitch, finest)


@merged
def _trace(points: np.ndarray, pitch: float, slack: float, edges: np.ndarray) -> int:
    """Fill in the polygon. Returns its count of edges; 0 if there is no room, or it is off grid."""
    count, at, came = 0, 0j, 0j
    for k in range(len(points)):
        cell = complex(np.rint(points[k].real / pitch), np.rint(points[k].imag / pitch))
        if not norm(scaled(scaled(cell, pitch) - points[k], 1 / slack)) <= 1:
            return 0
        step = cell - at
        if k and step:
            if cross(came, step) or dot(came, step) <= 0:
                if count == len(edges):
                    return 0
                edge, count = edges[count], count + 1
                edge["kind"], edge["smooth"], edge["first"] = (
                    LINE,
                    False,
                    edges[count - 2]["last"] if count > 1 else 0,
                )
                edge["start"][0], edge["start"][1] = at.real * pitch, at.imag * pitch
                edge["control"][0] = edge["control"][1] = edge["radius"] = edge["sweep"] = edge[
                    "weight"
                ] = math.nan
            came = step
        if count:
            edge = edges[count - 1]
            edge["end"][0], edge["end"][1], edge["last"] = cell.real * pitch, cell.imag * pitch, k
        at = cell
    return count


@routine
def _bits(
    coder: Coder,
    data: np.ndarray,
    rows: np.ndarray,
    pitch: float,
    grid: float,
    free: bool,
    work: Any,
) -> float:
    """What a chain would take, by the priors; infinity if it is not on this grid."""
    copies, pieces, measures = work
    if not copy_chain(rows, grid, 0.0, 0j, UNTRUE, pieces, copies, measures):
        return math.inf
    begin(coder, data)
    past, manner = no_past(), manner_of(rows, pieces, pitch, len(data), free)
    for k in range(len(rows)):
        past = code_piece(coder, data, piece_in(pieces[k]), past, manner)[1]
    return bits_written(coder)


@kernel(nogil=True, _nrt=False)
def choose(
    coders: np.ndarray,
    nothing: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    tolerances: np.ndarray,
    rows: np.ndarray,
    row_bounds: np.ndarray,
    figures: np.ndarray,
    figure_bounds: np.ndarray,
    leeway: float,
    polygons: bool,
    free: bool,
    copies: np.ndarray,
    pieces: np.ndarray,
    measures: np.ndarray,
    chosen: np.ndarray,
    grids: np.ndarray,
) -> int:
    """Fill in the `chosen` rows of each stroke, and its grid. Returns the count of rows.

    `rows` are on the coarse grid. `figures` are off it, at a tolerance that leaves room to move
    them, and only for strokes that were marked; or for all, if those that are not clean have a
    `leeway` too. The coder must not learn, and `nothing` is an empty array of bytes. The last
    five arrays need room for the samples, the rows and the figures together.
    """
    count, work = 0, (copies, pieces, measures)
    for n in range(len(grids)):
        samples, tolerance, out = points[bounds[n] : bounds[n + 1]], tolerances[n], chosen[count:]
        best, grids[n] = rows[row_bounds[n] : row_bounds[n + 1]], COARSEST_GRID * tolerance
        figure, edges = figures[figure_bounds[n] : figure_bounds[n + 1]], 0
        clean = _is_clean(figure, samples, tolerance)
        finest = (FINEST_CLEAN_PITCH if clean else FINEST_PITCH) * tolerance
        pitch = _pitch_of(samples, finest) if polygons else 0.0
        if pitch:
            room = len(figure) if clean else MOST_EDGES_A_PIECE * len(best)
            edges = _trace(samples, pitch, OFF_PITCH * tolerance, out[:room])
        if edges and not clean:
            bits = _bits(coders[0], nothing, out[:edges], pitch, pitch, free, work)
            edges *= bits < _bits(coders[0], nothing, best, 0.0, grids[n], free, work)
        if edges:
            best, grids[n] = out[:edges], pitch
        for level in range(LEVELS if (clean or leeway) and len(figure) and not edges else 0):
            grid, off = grid_of(level, 0.0, tolerance), CLEAN_LEEWAY if clean else leeway
            if copy_chain(figure, grid, off * tolerance, 0j, UNTRUE, pieces, copies, measures):
                for k in range(len(figure)):
                    copies[k]["first"], copies[k]["last"] = figure[k]["first"], figure[k]["last"]
                best, grids[n] = copies[: len(figure)], grid
                break
        for k in range(len(best)):
            out[k] = best[k]
            out[k]["stroke"], out[k]["index"] = n, k
        count += len(best)
    return count
