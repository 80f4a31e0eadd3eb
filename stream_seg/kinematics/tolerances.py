"""One tolerance for all the drawings of a study, without which their counts cannot be compared."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from stream_seg.ink.samples import InkBatch
from stream_seg.ink.tolerance import FOR_DOTS, Tolerance


def shared_tolerances(given: Tolerance, ink: Iterable[InkBatch]) -> dict[str | None, float]:
    """By unit. Where each drawing would have its own tolerance, it is the median of those.

    That is rounded to two digits, so that it is easy to give again. `ink` is read only if needed.
    """
    if given.amount is not None and given.suffix != "%":
        return {"mm": given.amount} | ({} if given.suffix else {None: given.amount})
    own = defaultdict(list)
    for batch in ink:
        own[batch.shared.unit].append(given.for_batch(batch)[_has_extent(batch)])
    found: dict[str | None, float] = {}
    for unit, values in ((unit, np.concatenate(parts)) for unit, parts in own.items()):
        found[unit] = float(f"{np.median(values):.2g}") if len(values) else FOR_DOTS
    return found if given.amount else found | {"mm": given.for_feed("mm")}


def _has_extent(ink: InkBatch) -> np.ndarray:
    """Whether each drawing has more than dots, which would suit any tolerance."""
    moves = np.r_[False, (ink.points[1:] != ink.points[:-1]).any(1), False]
    moves[ink.bounds] = False
    return np.diff(np.searchsorted(np.flatnonzero(moves), ink.bounds[ink.firsts])) > 0
