"""The relations between neighbouring figures."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from stream_seg.figures.contacts import (
    CONTACT,
    CONTACTS_A_PLACE,
    CROSSES,
    END_SLACK,
    MEETS,
    PARALLEL,
    PERPENDICULAR,
    find_contacts,
)
from stream_seg.figures.kinds import Relation
from stream_seg.figures.nearby import Pairs, overlapping
from stream_seg.figures.outlines import Outlines, distances_from

# Lines are parallel or perpendicular if they are so to within this angle, and no further apart than
# the mean of their lengths. Hatching is not told pair by pair: a line keeps its nearest parallels.
SLANT, MOST_PARALLELS = math.radians(10), 6
# A drawing in which figures have more neighbours than this is crowded. Its relations would grow as
# the square of its figures, so each is compared with only a few.
MOST_NEIGHBOURS, FEW_NEIGHBOURS = 256, 8
NAMES: tuple[Any, ...] = "meets", "crosses", "inside", "parallel", "perpendicular"


def relate(outlines: Outlines, drawings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """CONTACT rows in order, and the drawings that are too crowded for all pairs to be tried."""
    is_line = np.diff(outlines.bounds) == 2
    touching = _neighbours(outlines.boxes(END_SLACK * outlines.widths), drawings)
    lines = np.flatnonzero(is_line)
    near = _neighbours(outlines.boxes(outlines.widths / 2)[lines], drawings[lines])
    rows = np.concatenate(
        [
            *_contacts(outlines, np.column_stack([touching.first, touching.second])),
            _alignments(outlines, lines[near.first], lines[near.second]),
        ]
    )
    low, high = (pick(rows["first"], rows["second"]) for pick in (np.minimum, np.maximum))
    order = np.argsort((low * len(drawings) + high) * len(NAMES) + rows["relation"], kind="stable")
    return rows[order], np.union1d(touching.crowded, near.crowded)


def _neighbours(boxes: np.ndarray, drawings: np.ndarray) -> Pairs:
    first, second, crowded = overlapping(boxes, drawings, MOST_NEIGHBOURS)
    if len(crowded):
        thick = np.isin(drawings, crowded)
        few = np.flatnonzero(thick)[
            np.array(overlapping(boxes[thick], drawings[thick], FEW_NEIGHBOURS)[:2])
        ]
        first, second = np.hstack([np.array([first, second])[:, ~thick[first]], few])
    return Pairs(first, second, crowded)


def _contacts(outlines: Outlines, pairs: np.ndarray) -> Iterator[np.ndarray]:
    room = 2 * CONTACTS_A_PLACE * np.diff(outlines.bounds).max()
    while len(pairs):
        found = np.zeros(len(pairs) + room, (np.record, CONTACT))
        done, count = find_contacts(
            outlines.places, outlines.bounds, outlines.curved, outlines.widths, pairs, found
        )
        pairs = pairs[done:]
        yield found[:count]


def _alignments(outlines: Outlines, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The rows for those of these pairs of lines that are parallel or perpendicular."""
    ends, lengths = outlines.places[outlines.bounds[:-1, None] + (0, 1)], outlines.lengths
    directions = (ends[:, 1] - ends[:, 0]) / lengths
    turn = directions[b] * directions[a].conj()
    angles = np.arctan2(np.abs(turn.imag), np.abs(turn.real))
    aligned = np.abs(angles - math.pi / 4) > math.pi / 4 - SLANT
    a, b, angles = a[aligned], b[aligned], angles[aligned]

    # Each one's ends, as distances along and across the other.
    b_from_a = (ends[b] - ends[a, :1]) * directions[a, None].conj()
    a_from_b = (ends[a] - ends[b, :1]) * directions[b, None].conj()
    apart = np.minimum(
        distances_from(outlines, a, ends[b]).min(1), distances_from(outlines, b, ends[a]).min(1)
    )
    apart[(np.sign(b_from_a.imag).prod(1) < 0) & (np.sign(a_from_b.imag).prod(1) < 0)] = 0
    perpendicular = (angles > SLANT) & (apart < np.minimum(lengths[a], lengths[b]) / 2)

    low, high = b_from_a.real.min(1), b_from_a.real.max(1)
    abreast = np.minimum(high, lengths[a]) - np.maximum(low, 0)
    gaps = np.abs(np.where(lengths[a] > lengths[b], b_from_a.imag.mean(1), a_from_b.imag.mean(1)))
    parallel = (angles <= SLANT) & (abreast > np.minimum(lengths[a], lengths[b]) / 4)
    parallel &= gaps < (lengths[a] + lengths[b]) / 2
    parallel[parallel] = _among_nearest(a[parallel], b[parallel], gaps[parallel])

    kept = parallel | perpendicular
    rows = np.zeros(np.count_nonzero(kept), CONTACT)
    rows["first"], rows["second"], rows["angle"], rows["gap"] = (
        column[kept] for column in (a, b, angles, gaps)
    )
    rows["relation"] = np.where(parallel[kept], PARALLEL, PERPENDICULAR)
    return rows


def _among_nearest(a: np.ndarray, b: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    lines = np.concatenate([a, b])
    order = np.argsort(np.tile(gaps, 2), kind="stable")
    order = order[np.argsort(lines[order], kind="stable")]
    ranks = np.empty(len(lines), int)
    ranks[order] = np.arange(len(lines)) - lines[order].searchsorted(lines[order])
    return np.asarray(ranks.reshape(2, -1).min(0) < MOST_PARALLELS)


def as_relations(rows: np.ndarray, first_figures: np.ndarray) -> list[Relation]:
    """`first_figures` has, for each row, the number that the rows give its drawing's first."""
    kinds = rows["relation"]

    def only(values: Iterable[Any], *relations: int) -> list[Any]:
        applies = np.isin(kinds, relations).tolist()
        return [value if yes else None for value, yes in zip(values, applies, strict=True)]

    return [
        *map(
            Relation,
            zip(
                *((rows[name] - first_figures).tolist() for name in ("first", "second")),
                strict=True,
            ),
            map(NAMES.__getitem__, kinds.tolist()),
            only(
                zip(rows["at"].real.tolist(), rows["at"].imag.tolist(), strict=True), MEETS, CROSSES
            ),
            only(rows["angle"].tolist(), MEETS, CROSSES, PARALLEL, PERPENDICULAR),
            only(rows["gap"].tolist(), MEETS, PARALLEL),
            only(rows["overshoot"].tolist(), MEETS),
        )
    ]
