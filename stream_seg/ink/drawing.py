"""Recorded ink: strokes of samples, grouped in drawings.

The shortcuts on `Drawing` call the package's public names, as a user would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

import stream_seg
from stream_seg.models.points import as_points, as_values


class Style(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """The brush that a source states for a stroke; None for what it does not state."""

    color: str | None = None
    """As "#rrggbb"."""
    opacity: float | None = None
    width: float | None = None
    """In the drawing's units."""
    tool: Literal["pen", "highlighter"] | None = None
    cap: Literal["butt", "square"] | None = None
    """The shape of its ends, where they are not round."""
    dash: tuple[float, ...] | None = None
    """Lengths that are drawn and skipped in turn, in the drawing's units."""
    fill: float | None = None
    """The opacity with which its inside is filled."""


_Count = Annotated[int, msgspec.Meta(ge=1)]
_Side = Annotated[float, msgspec.Meta(gt=0)]


class Inkless(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """Consecutive pages of a notebook that are alike, and have no ink."""

    count: _Count
    size: tuple[_Side, _Side]
    """In millimetres."""
    page: _Count | None = None
    """The page of the document that the first shows. The others show those that follow it."""
    background: str | None = None


class Place(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """Where a drawing lies in its notebook, and on the document that was annotated."""

    document: str | None = None
    """That PDF's name, as seen from the notebook's folder or archive."""
    page: _Count | None = None
    """Its page under the ink, from 1. As shown, that has its top left corner at the origin."""
    before: tuple[Inkless, ...] = ()
    """The pages between the last drawing and this one."""
    after: tuple[Inkless, ...] = ()
    """Those that end the notebook, if this is its last drawing."""


@dataclass(frozen=True, slots=True, eq=False)
class Stroke:
    """The samples from pen-down to pen-up."""

    points: np.ndarray
    """Shape (n, 2), float64."""
    time: np.ndarray | None = None
    """Seconds, shape (n,); NaN where a sample has none."""
    pressure: np.ndarray | None = None
    """Shape (n,); NaN where a sample has none."""
    width: np.ndarray | None = None
    """Shape (n,), in the drawing's units, where the source states one for each sample."""
    style: Style | None = None

    def __post_init__(self) -> None:
        """Take lists, tables and arrays of any type, as `segment` does."""
        if (points := as_points(self.points)) is not self.points:
            object.__setattr__(self, "points", points)
        for name in ("time", "pressure", "width"):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_values(values, len(points), name))


class Unsampled(Stroke):
    """What is left of a stroke that was stored as segments: a style, and no points."""

    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class Drawing:
    """A group of strokes: a page, or one record of a data set."""

    id: str
    strokes: Sequence[Stroke]
    source: str = ""
    label: str | None = None
    unit: Literal["mm"] | None = None
    y_up: bool = False
    page: tuple[float, float] | None = None
    """Width and height of the paper, which has a corner at the origin."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """What the source holds besides ink, counted by a singular noun such as "image"."""
    notes: tuple[str, ...] = ()
    """What the reader had to assume, for the summary."""
    background: str | None = None
    """The paper's colour as "#rrggbb", where it is not white."""
    place: Place | None = None
    """None unless it lies on a document, or next to pages that have no ink."""
    tolerance: float | None = None
    """That its file states. It is the default for ink that has no unit."""
    exact: bool = False
    """Whether it is vector art, whose samples have none of a hand's noise."""

    def __post_init__(self) -> None:
        """Take numbers for names, as data sets have them, and bare points for strokes."""
        if not isinstance(self.id, str):
            object.__setattr__(self, "id", str(self.id))
        if not (self.label is None or isinstance(self.label, str)):
            object.__setattr__(self, "label", str(self.label))
        if not isinstance(self.source, str):
            object.__setattr__(self, "source", str(self.source))
        given: Any = self.strokes
        if not (isinstance(given, list | tuple) and all(isinstance(one, Stroke) for one in given)):
            strokes = [one if isinstance(one, Stroke) else Stroke(one) for one in given]
            object.__setattr__(self, "strokes", strokes)

    def segment(
        self, tolerance: float | str | None = None, **settings: Any
    ) -> "stream_seg.SegmentedDrawing":
        """Segment every stroke. `tolerance` takes each form that `--tolerance` does."""
        return stream_seg.segment_drawing(self, tolerance, **settings)

    def require_samples(self) -> None:
        if Unsampled in map(type, self.strokes):
            raise ValueError(
                f"drawing {self.id} has strokes that were stored without their samples; "
                "use the segmented drawing itself, or the recording that it was made from"
            )

    def is_alike(self, other: "Drawing") -> bool:
        """Whether the two differ only in name, label and strokes, and so can share a batch."""
        return all(getattr(self, name) == getattr(other, name) for name in _SHARED)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each sample."""
        return stream_seg.to_frame(self)

    def plot(self, ax: Any = None, **look: Any) -> Any:
        """Draw the samples on Matplotlib axes, and return those; see `stream_seg.plot`."""
        return stream_seg.plot(self, ax, **look)

    def __repr__(self) -> str:
        label = "" if self.label is None else f" ({self.label!r:.40})"
        samples = sum(len(stroke.points) for stroke in self.strokes)
        unit = f", in {self.unit}" if self.unit else ""
        return f"<Drawing {self.id!r}{label}: {len(self.strokes)} strokes, {samples} samples{unit}>"

    def _repr_svg_(self) -> str | None:
        """How Jupyter shows it: within half a pixel of the samples, and far smaller than they."""
        try:
            return self.segment("0.04%", effort="fast")._repr_svg_()
        except ValueError:  # it cannot be drawn, and Jupyter shows the text
            return None


_SHARED = {field.name for field in fields(Drawing)} - {"id", "label", "strokes"}


def legible(name: str) -> str:
    """A name that any output can hold, and that still differs from every other.

    Python keeps the bytes of a file name in a foreign encoding as characters that UTF-8 lacks.
    """
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
