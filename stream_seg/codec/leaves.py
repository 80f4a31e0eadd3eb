"""What the frames of a packed file hold, before they are coded and after they are decoded."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from stream_seg.codec.strokes import Gridded
from stream_seg.ink.drawing import Style


class Head(msgspec.Struct, frozen=True, gc=False):
    """What a frame says besides its strokes. It spells only what differs from the frame before."""

    id: str = ""
    tolerance: float = 1.0
    label: str | None = None
    joints: Literal["natural", "free"] | None = "natural"
    unit: Literal["mm"] | None = None
    pitches: tuple[float, ...] = ()
    styles: tuple[tuple[Any, ...], ...] = ()
    y_up: bool = False
    page: tuple[float, float] | None = None
    background: str | None = None
    remarks: str | None = None
    effort: str | None = "balanced"
    keep: tuple[str, ...] | None = ("time", "pressure", "width")
    models: tuple[str, ...] | None = ("line", "arc", "conic")
    tradeoff: float | None = 0.95


class Leaf(NamedTuple):
    """Consecutive strokes of a drawing."""

    head: Head
    """Its tables and remarks are the frame's own business."""
    gridded: Gridded
    styles: list[Style | None] | None
    remarks: dict[int, dict[str, Any]]
    """Fields of a stroke's `shape` and `stroke` events, by its place in the leaf."""
    opens: bool
    """Whether it has the first of the drawing's strokes."""

    def between(self, first: int, end: int, at: np.ndarray) -> "Leaf":
        """`at` is what `gridded.offsets()` gives."""
        remarks = {k - first: self.remarks[k] for k in self.remarks if first <= k < end}
        styles = self.styles and self.styles[first:end]
        part = self.gridded.between(first, end, at)
        return Leaf(self.head, part, styles, remarks, self.opens and first == 0)

    @classmethod
    def join(cls, leaves: list["Leaf"]) -> "Leaf":
        if len(leaves) == 1:
            return leaves[0]
        styles: list[Style | None] = []
        remarks: dict[int, dict[str, Any]] = {}
        for leaf in leaves:
            remarks |= {len(styles) + k: remark for k, remark in leaf.remarks.items()}
            styles += leaf.styles or [None] * len(leaf.gridded.strokes)
        gridded = Gridded(
            *map(np.concatenate, zip(*(leaf.gridded for leaf in leaves), strict=True))
        )
        return cls(
            leaves[0].head, gridded, styles if any(styles) else None, remarks, leaves[0].opens
        )


def recut(leaves: Iterable[Leaf], size: int) -> Iterator[Leaf]:
    """The same ink in leaves of about `size` items, cut in the same places however it came."""
    held: list[Leaf] = []
    for leaf in leaves:
        if leaf.opens and held:
            yield Leaf.join(held)
            held = []
        held.append(leaf)
        if sum(part.gridded.items for part in held) < size:
            continue
        whole, first = Leaf.join(held), 0
        at = whole.gridded.offsets()
        items = at.sum(axis=1) + np.arange(len(at))
        while (end := int(items.searchsorted(items[first] + size))) < len(at) - 1:
            yield whole.between(first, end, at)
            first = end
        held = [whole.between(first, len(at) - 1, at)]
    if held:
        yield Leaf.join(held)
