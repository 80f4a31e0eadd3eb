"""Which of a copy's ink draws each part of the placed model.

A *trace* is what one stroke draws of one part, in either drawing. A trace of the copy *claims* each
part of the model that enough of it lies along. The closest claims are met first, and a stretch that
is already drawn is given again only to ink that goes over the first. What is then left of the model
and of the copy is paired off if it looks the same.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.copies.placing import DIRECTION, END, START, WEIGHT, bits_of, foot_on, nearest_bits
from stream_seg.ink.runs import bounds_of
from stream_seg.models.jit import kernel
from stream_seg.models.plane import cross, norm

# Lengths are in diagonals of the placed model. Ink lies along a part within these.
NEAR, SLANT = 0.07, math.radians(32)
# A claim has this share of its trace or of its part, whichever is shorter.
LEAST_CLAIM = 0.4
# Ink goes over other ink if it keeps within a distance and a mean sine of it: for a steady hand,
# and more by how far the copy's ink usually misses. This share must also be abreast of the part.
AGAIN, AGAIN_PER_MISS, AGAIN_SLANT, SLANT_PER_SLANT, ABREAST = 0.014, 4.0, 0.1, 2.5, 0.7
# A trace is there if this share of it is matched. One under this share of its part does not count.
MOST, MINOR = 0.5, 0.2
# Shorter ink that matches nothing is a slip of the pen: as a stroke of its own, or as the tail of
# one that draws a part.
SHORTEST_EXTRA, LONGEST_TAIL = 0.03, 0.08
# A part that was drawn elsewhere: how far off it may be in place, length and angle.
FURTHEST, LONGEST, MOST_TURNED = 0.15, 1.3, math.radians(13)
# If it still has one end this close to its place, it may be this much further off in the last two.
PINNED, PINNED_LEEWAY = 0.035, 1.55
# A part has a direction if its edges agree this well; a half circle's do not at all.
DIRECTED = 0.3


class Spread(NamedTuple):
    """How the ink of each part lies."""

    middles: np.ndarray
    lengths: np.ndarray
    """From end to end; of a round part, across it."""
    headings: np.ndarray
    """The mean of the squares of its directions, which is the same both ways along it."""

    @classmethod
    def of(cls, edges: np.ndarray, parts: np.ndarray, count: int) -> "Spread":
        """Edges whose part is −1 are passed over. A part with no edges has NaN."""
        edges, parts = edges[parts >= 0], parts[parts >= 0]
        headings, (lows, highs) = np.zeros(count, complex), np.full((2, count, 2), np.nan)
        np.add.at(headings, parts, edges["direction"] ** 2 * _shares(edges["length"], parts))
        axes = np.where(np.abs(headings) > DIRECTED, np.exp(0.5j * np.angle(headings)), 1)
        for end in "start", "end":
            flat = (edges[end] / axes[parts]).view(float).reshape(-1, 2)
            np.fmin.at(lows, parts, flat)
            np.fmax.at(highs, parts, flat)
        return cls(axes * ((lows + highs) @ [0.5, 0.5j]), (highs - lows).max(1), headings)

    def ends(self) -> np.ndarray:
        halves = self.lengths / 2 * np.exp(0.5j * np.angle(self.headings))
        return np.column_stack([self.middles - halves, self.middles + halves])


class Match(NamedTuple):
    draws: np.ndarray
    """For each edge of the copy, the part of the model that it draws, or −1."""
    missing: np.ndarray
    """For each part of the model."""
    extra: np.ndarray
    """For each edge of the copy."""


def match(model: np.ndarray, copy: np.ndarray, size: float) -> Match:
    """Of the edges of both, where the model's have been placed and its diagonal is `size`."""
    ours, theirs = model["part"], copy["part"]
    draws, is_inked = _claims(model, copy, size)
    traces = _traces(model)
    is_there = np.bincount(traces, _shares(model["length"], traces) * is_inked) >= MOST
    is_absent = np.bincount(ours, is_there[traces]) == 0
    draws[is_absent[draws]] = -1
    missing = np.bincount(ours, _unmatched(model, is_inked)) > 0
    extra = _unmatched(copy, draws >= 0) & (draws < 0)
    for part, other in _look_alikes(model, is_absent, copy, extra, size):
        own = extra & (theirs == other)
        missing[part], draws[own], extra[own] = False, part, False
    shortest = min(SHORTEST_EXTRA * size, np.bincount(ours, model["length"]).min() / 2)
    is_tail = np.isin(copy["stroke"], copy["stroke"][draws >= 0])
    lengths = np.bincount(theirs, copy["length"] * extra)[theirs]
    extra &= lengths > np.where(is_tail, LONGEST_TAIL * size, shortest)

    # The ends of a part that draws just one other belong to that too, however far they overshoot.
    low, high = np.full(theirs[-1] + 1, len(missing)), np.full(theirs[-1] + 1, -1)
    np.minimum.at(low, theirs[draws >= 0], draws[draws >= 0])
    np.maximum.at(high, theirs, draws)
    return Match(np.where((low == high)[theirs] & ~extra, high[theirs], draws), missing, extra)


def _shares(lengths: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.asarray(lengths / np.bincount(groups, lengths)[groups])


def _traces(edges: np.ndarray) -> np.ndarray:
    return np.append(0, ((np.diff(edges["part"]) != 0) | (np.diff(edges["stroke"]) != 0)).cumsum())


def _unmatched(edges: np.ndarray, is_matched: np.ndarray) -> np.ndarray:
    """For each edge, whether its part is mostly unmatched, or a trace that counts is."""
    traces, parts, lengths = _traces(edges), edges["part"], edges["length"]
    of_part, of_trace = _shares(lengths, parts), _shares(lengths, traces)
    lacks = (np.bincount(traces, of_trace * is_matched) < MOST) & (
        np.bincount(traces, of_part) > MINOR
    )
    return np.asarray(lacks[traces] | (np.bincount(parts, of_part * is_matched) < MOST)[parts])


def _claims(model: np.ndarray, copy: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The part that each edge of the copy draws, or −1; and which of the model's are drawn."""
    model_bits, copy_bits, traces = bits_of(model), bits_of(copy), _traces(copy)
    wanted, drawn = np.bincount(model["part"], model["length"]), np.bincount(traces, copy["length"])
    misses, nearest = nearest_bits(copy_bits, model_bits, NEAR * size, math.sin(SLANT))
    near = np.flatnonzero(misses < 1)
    pairs, claims = np.unique(
        traces[near] * len(wanted) + model["part"][nearest[near]], return_inverse=True
    )
    claimants, claimed = np.divmod(pairs, len(wanted))
    lengths, counts = np.bincount(claims, copy["length"][near]), np.bincount(claims)
    sound = lengths > LEAST_CLAIM * np.minimum(wanted[claimed], drawn[claimants])
    matched = np.bincount(claimants, lengths * sound)[claimants]
    sound &= matched > MOST * drawn[claimants]
    shortfall = (1 - lengths / wanted[claimed]).clip(0)
    order = np.argsort(np.bincount(claims, misses[near]) / counts + shortfall / 2, kind="stable")

    along = model["direction"][nearest].conj()
    asides, slants = along * (copy["start"] - model["start"][nearest]), along * copy["direction"]
    aside, slant = (
        np.median(np.abs(each.imag[near])) if len(near) else 0 for each in (asides, slants)
    )
    askew = (
        np.bincount(claims, np.abs(slants.imag[near])) / counts
        > AGAIN_SLANT + SLANT_PER_SLANT * slant
    )
    least_abreast = np.where(askew, np.inf, ABREAST * (drawn[claimants] - matched + lengths))
    draws, offsets = np.full(len(copy), -1), np.full(len(model), np.nan)
    _meet_claims(
        order[sound[order]], claimed, near[np.argsort(claims, kind="stable")], bounds_of(counts),
        model_bits, bounds_of(np.bincount(model["part"])), copy_bits, nearest,
        AGAIN * size + AGAIN_PER_MISS * aside, least_abreast / wanted.sum(), draws, offsets,
    )  # fmt: skip
    return draws, np.isfinite(offsets)


@kernel(nogil=True)
def _meet_claims(
    order: np.ndarray, claimed: np.ndarray, edges: np.ndarray, edge_bounds: np.ndarray,
    model: np.ndarray, part_bounds: np.ndarray, copy: np.ndarray, nearest: np.ndarray, again: float,
    least_abreast: np.ndarray, draws: np.ndarray, offsets: np.ndarray,
) -> None:  # fmt: skip
    """Set `draws`, and for each edge of the model that is drawn, how far to its left that is."""
    found = np.empty(len(offsets))
    for claim in order:
        part, own = claimed[claim], edges[edge_bounds[claim] : edge_bounds[claim + 1]]
        fresh = twice = apart = 0.0
        for i in range(part_bounds[part], part_bounds[part + 1]):
            middle, found[i] = (model[START, i] + model[END, i]) * 0.5, math.nan
            for edge in own:  # one is abreast if it is about as near to here as to anywhere
                foot = foot_on(copy, edge, middle)
                least = norm(foot_on(model, nearest[edge], foot) - foot)
                if norm(foot - middle) < least + norm(model[END, i] - model[START, i]) / 4:
                    found[i] = cross(model[DIRECTION, i], foot - middle)
            if math.isnan(found[i]):
                continue
            if math.isnan(offsets[i]):
                fresh += model[WEIGHT, i].real
            else:
                twice, apart = twice + model[WEIGHT, i].real, max(apart, abs(found[i] - offsets[i]))
        if 2 * fresh > twice or (apart < again and fresh + twice > least_abreast[claim]):
            for edge in own:
                draws[edge] = part
            for i in range(part_bounds[part], part_bounds[part + 1]):
                offsets[i] = found[i] if math.isnan(offsets[i]) else offsets[i]


def _look_alikes(
    model: np.ndarray, is_absent: np.ndarray, copy: np.ndarray, extra: np.ndarray, size: float
) -> list[tuple[int, int]]:
    """Pairs of an absent part and the nearest extra one that looks the same."""
    if not (is_absent.any() and extra.any()):
        return []
    wanted = Spread.of(model, model["part"], len(is_absent))
    drawn = Spread.of(copy, np.where(extra, copy["part"], -1), copy["part"][-1] + 1)
    ends, wanted_ends = drawn.ends(), wanted.ends()
    pairs: dict[int, int] = {}
    for part in np.flatnonzero(is_absent).tolist():
        distances = np.abs(drawn.middles - wanted.middles[part])
        is_pinned = np.abs(ends[:, :, None] - wanted_ends[part]).min((1, 2)) < PINNED * size
        leeway = np.where(is_pinned, PINNED_LEEWAY, 1)
        alike = np.abs(np.log(drawn.lengths / wanted.lengths[part])) < leeway * math.log(LONGEST)
        alike &= np.abs(drawn.headings - wanted.headings[part]) < leeway * 2 * math.sin(MOST_TURNED)
        alike[[*pairs.values()]] = False
        if (alike & (distances < FURTHEST * size)).any():
            pairs[part] = int(np.where(alike, distances, np.inf).argmin())
    return [*pairs.items()]
