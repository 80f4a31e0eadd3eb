"""What was found in one drawing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from stream_seg.figures.kinds import CircularArc, Figure, Relation, StraightLine
from stream_seg.figures.outlines import places_on
from stream_seg.figures.report import Overlay, Report
from stream_seg.ink.events import Event

CLOSED_COLOR, SQUARED_COLOR = "#d55e00", "#e69f00"
COLORS = {StraightLine: "#0072b2", CircularArc: "#009e73"}
CONTACT_COLORS = {"meets": "#000000", "crosses": "#cc79a7"}


def _places(*names: str) -> list[str]:
    return [f"{name}_{axis}" for name in names for axis in "xy"]


# The columns over which a field of several numbers is spread.
_PAIRS = {name: _places(name) for name in ("start", "end", "center", "at")}
_PAIRS |= {"axes": ["semi_major", "semi_minor"], "between": ["first", "second"]}
_CORNERS = _places(*(f"corner{n}" for n in range(1, 5)))
_SQUARED = _places(*(f"squared{n}" for n in range(1, 5)))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Figures(Report):
    """A drawing's figures, in the order in which they were begun, and their relations."""

    columns = (
        *("drawing", "label", "source", "unit", "y_up", "event"),
        *("index", "strokes", "shape", "nearly", "relation", "first", "second"),
        *(*_places("start", "end", "center"), "radius", "sweep", *_PAIRS["axes"]),
        *(*_CORNERS, *_SQUARED, *_places("at"), "angle", "gap", "overshoot"),
        *("rms_error", "samples", "corners", "writing", "unexplained"),
    )

    figures: list[Figure]
    relations: list[Relation]
    complete: bool
    """False if figures lie so thick that not every pair of neighbours was compared."""
    writing: float
    """The share of the ink's length that was taken for handwriting."""
    unexplained: float
    """The share that is neither that nor in a figure."""

    def __iter__(self) -> Iterator[Figure]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)

    def __getitem__(self, index: int) -> Figure:
        return self.figures[index]

    def events(self) -> Iterator[Event]:
        """The `drawing` event, then the `figure` events, then the `relation` events."""
        heading = self._heading() | {"writing": self.writing, "unexplained": self.unexplained}
        yield heading
        for figure in self.figures:
            yield {"event": "figure", "drawing": heading["drawing"], **figure.to_dict()}
        for relation in self.relations:
            yield {"event": "relation", "drawing": heading["drawing"], **relation.to_dict()}

    def rows(self) -> Iterator[Event]:
        """A drawing with no figure has a row of its own, which says what became of its ink."""
        heading, *events = self.events()
        for event in events or [heading]:
            row = heading | event
            for field in _PAIRS.keys() & event.keys():
                row.update(zip(_PAIRS[field], event[field], strict=True))
            if "strokes" in event:
                row["strokes"] = " ".join(map(str, event["strokes"]))
                row["samples"] = " ".join("{}[{}-{}]".format(*run) for run in event["samples"])
            if corners := event.get("corners"):
                row["corners"] = " ".join(f"({x} {y})" for x, y in corners)
                row.update(zip(_CORNERS, chain(*corners * (len(corners) <= 4)), strict=False))
                row.update(zip(_SQUARED, chain(*event.get("squared", ())), strict=False))
            yield row

    def _overlays(self) -> Iterator[Overlay]:
        shapes = [(each.tidied, SQUARED_COLOR) for each in self.figures if each.squared]
        shapes += [(f.shape, COLORS.get(type(f.shape), CLOSED_COLOR)) for f in self.figures]
        for shape, color in shapes:
            yield np.array(places_on(shape)), color, 1.0
        for each in self.relations:
            if each.at:
                yield np.array([complex(*each.at)]), CONTACT_COLORS[each.relation], 3.0

    def __repr__(self) -> str:
        counts = f"{len(self.figures)} figures, {len(self.relations)} relations"
        return f"<Figures of {self._ink.ids[self._number]!r}: {counts}>"
