"""What was found in one drawing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stream_seg.figures.kinds import CircularArc, Figure, Relation, StraightLine
from stream_seg.figures.outlines import places_on
from stream_seg.ink.drawing import Drawing, Stroke, Style, legible
from stream_seg.ink.events import Event, Narrator
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch
from stream_seg.shapes import Shape

INK_COLOR, CLOSED_COLOR, SQUARED_COLOR = "#a8a8a8", "#d55e00", "#e69f00"
COLORS = {StraightLine: "#0072b2", CircularArc: "#009e73"}
CONTACT_COLORS = {"meets": "#000000", "crosses": "#cc79a7"}
# A figure's line is this share of the drawing wide or, if that is less, of a middling figure.
WIDTH_PER_DRAWING, WIDTH_PER_FIGURE = 0.003, 0.04


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Figures:
    """A drawing's figures, in the order in which they were begun, and their relations."""

    figures: list[Figure]
    relations: list[Relation]
    complete: bool
    """False if figures lie so thick that not every pair of neighbours was compared."""
    writing: float
    """The share of the ink's length that was taken for handwriting."""
    unexplained: float
    """The share that is neither that nor in a figure."""
    _ink: InkBatch
    _number: int

    @property
    def drawing(self) -> Drawing:
        return self._ink.drawing(self._number)

    def __iter__(self) -> Iterator[Figure]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)

    def __getitem__(self, index: int) -> Figure:
        return self.figures[index]

    def events(self) -> Iterator[Event]:
        """The `drawing` event, then the `figure` events, then the `relation` events."""
        ink, name = self._ink.shared, legible(self._ink.ids[self._number])
        heading = Narrator(name).heading(
            source=ink.source,
            label=self._ink.labels[self._number],
            tolerance=0.0,
            unit=ink.unit,
            y_up=ink.y_up,
            page=ink.page,
        )
        shares = {"writing": self.writing, "unexplained": self.unexplained}
        yield heading.to_dict() | {"tolerance": None} | shares  # figures depend on no tolerance
        for figure in self.figures:
            yield {"event": "figure", "drawing": name, **figure.to_dict()}
        for relation in self.relations:
            yield {"event": "relation", "drawing": name, **relation.to_dict()}

    def picture(self) -> SegmentedDrawing:
        """The figures in colour over the ink in grey, with a dot where two meet or cross."""
        drawing = self.drawing
        lines = [(stroke.points, INK_COLOR) for stroke in drawing.strokes]
        if not self.figures:
            grey = [Stroke(points, style=Style(color)) for points, color in lines]
            return replace(drawing, strokes=grey, background=None).segment()
        drawn = [(_points(each.tidied), SQUARED_COLOR) for each in self.figures if each.squared]
        drawn += [(_points(f.shape), COLORS.get(type(f.shape), CLOSED_COLOR)) for f in self.figures]
        whole = np.hypot(*np.ptp(np.vstack([points for points, _ in lines]), axis=0))
        middling = np.median([np.hypot(*np.ptp(points, axis=0)) for points, _ in drawn])
        width = float(min(WIDTH_PER_DRAWING * whole, WIDTH_PER_FIGURE * middling))
        dots = [(np.array([r.at]), CONTACT_COLORS[r.relation]) for r in self.relations if r.at]
        strokes = [
            Stroke(points, style=Style(color, width=width * factor))
            for layer, factor in ((lines, 0.7), (drawn, 1.0), (dots, 3.0))
            for points, color in layer
        ]
        return replace(drawing, strokes=strokes, background=None).segment(width / 8)

    def save(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Write events, a table or a picture, by the path's extension."""
        from stream_seg.adapters.writers.figures import save

        save(self, path, format)

    def __repr__(self) -> str:
        counts = f"{len(self.figures)} figures, {len(self.relations)} relations"
        return f"<Figures of {self._ink.ids[self._number]!r}: {counts}>"

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        return self.picture()._repr_svg_()


def _points(shape: Shape) -> np.ndarray:
    return np.array(places_on(shape), complex).view(float).reshape(-1, 2)
