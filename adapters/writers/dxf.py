"""DXF for CAD, plotters and cutters: native entities at true size, a layer a drawing.

ezdxf writes the header, tables and objects. Its entities take far longer to make than segments do,
so ours go into its file as text.
"""

import functools
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from stream_seg.adapters.extras import needs
from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.dxf_entities import ELLIPSE, entities_of
from stream_seg.adapters.writers.weave import Part, Texts, weave
from stream_seg.ink.chains import joined
from stream_seg.ink.segmented import SegmentedBatch

with needs("dxf"):
    import ezdxf
    from ezdxf.colors import DXF_DEFAULT_COLORS, int2rgb

# The oldest with ellipses and splines, and so the most widely read; and with true colours.
VERSION, COLOUR_VERSION = "R2000", "R2004"
UNITLESS, MILLIMETRES = 0, 4
BLACK = 0
"""It is left to the layer's colour, which CAD shows as black on paper and white on the screen."""
_ENTITIES, _LAYER = "\nENTITIES\n", "drawing-"
_AT_A_TIME = 20_000
_PALETTE = np.array([*map(int2rgb, DXF_DEFAULT_COLORS[1:])])

# Each kind's name, and then its group codes and values. A letter stands for one of its numbers.
_KINDS = (
    "POINT 100 AcDbPoint 10 a 20 b",
    "LINE 100 AcDbLine 10 a 20 b 11 c 21 d",
    "CIRCLE 100 AcDbCircle 10 a 20 b 40 g",
    "ARC 100 AcDbCircle 10 a 20 b 40 g 100 AcDbArc 50 h 51 i",
    "ELLIPSE 100 AcDbEllipse 10 a 20 b 30 0 11 c 21 d 31 0 40 g 41 h 42 i",
    "SPLINE 100 AcDbSpline 70 4 71 2 72 6 73 3 74 0 40 0 40 0 40 0 40 1 40 1 40 1 "
    "41 1 41 g 41 1 10 a 20 b 30 0 10 c 20 d 30 0 10 e 20 f 30 0",
)
_LETTERS = [*"abcdefghi"]  # three points, then three values


class Plate(NamedTuple):
    entities: np.ndarray
    colours: np.ndarray
    """For each entity, as 0xRRGGBB."""
    frame: sheet.Frame
    y_up: bool
    unit: str | None

    @property
    def top_left(self) -> complex:
        """Once it is upright, with y running up as it does in DXF."""
        frame = self.frame
        return complex(frame.x, frame.y + frame.height if self.y_up else -frame.y)


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Plate]:
    rows, shared = batch.chains.rows, batch.shared
    accuracies = sheet.OUTPUT_SHARE / 2 * batch.tolerances[batch.owners[rows["stroke"]]]
    entities = entities_of(rows, accuracies, shared.y_up)
    styles = batch.ink.styles or [None] * len(batch.chains)
    names = {style: sheet.checked(style.color if style else None) for style in {*styles}}
    codes = {style: int(name[1:], 16) if name else BLACK for style, name in names.items()}
    colours = np.array([codes[style] for style in styles], int)[rows["stroke"][entities["row"]]]
    firsts = entities["row"].searchsorted(batch.chains.bounds[batch.ink.firsts]).tolist()
    for frame, (first, end) in zip(sheet.frames(batch), pairwise(firsts), strict=True):
        yield Plate(entities[first:end], colours[first:end], frame, shared.y_up, shared.unit)


def write(rendered: Iterable[Plate], file: IO[bytes], options: WriteOptions) -> None:
    plates = sheet.gather(rendered)
    layout = sheet.arrange([(plate.frame.width, plate.frame.height) for plate in plates])
    corner = plates[0].top_left if plates else 0j  # so a lone drawing keeps its coordinates
    unit = MILLIMETRES if all(plate.unit == "mm" for plate in plates) else UNITLESS
    version = COLOUR_VERSION if any(plate.colours.any() for plate in plates) else VERSION
    sizes = [len(plate.entities) for plate in plates]
    with _no_dates_or_random_ids():
        document = ezdxf.new(version, units=unit)
        for number in range(len(plates)):
            document.layers.add(f"{_LAYER}{number}")
        if plates:
            middle = corner + complex(layout.width, -layout.height) / 2
            view = max(layout.width, layout.height)
            document.set_modelspace_vport(view, (middle.real, middle.imag))
        # Handles are hexadecimal. Ours use only its decimal digits, and so lie above ezdxf's.
        handle = int(document.entitydb.next_handle(), 16)
        document.entitydb.handles.reset(str(handle + sum(sizes)))
        document.write(text := io.StringIO())
    before, _, after = text.getvalue().partition(_ENTITIES)
    file.write((before + _ENTITIES).encode())
    if plates:
        entities = joined([plate.entities for plate in plates])
        colours = np.concatenate([plate.colours for plate in plates])
        layers, owner = np.arange(len(plates)).repeat(sizes), document.modelspace().layout_key
        shifts = corner + np.array(layout.corners) @ [1, -1j] - [p.top_left for p in plates]
        for first in range(0, len(entities), _AT_A_TIME):
            own = slice(first, first + _AT_A_TIME)
            openings = _openings(entities["kind"][own], handle + first, owner, layers[own])
            shapes = _shapes(entities[own], shifts[layers[own]])
            file.write(weave([*openings, _colours(colours[own]), *shapes]).data)
    file.write(after.encode())


@contextmanager
def _no_dates_or_random_ids() -> Iterator[None]:
    """Make the same ink give the same bytes."""
    before = ezdxf.options.write_fixed_meta_data_for_testing
    ezdxf.options.write_fixed_meta_data_for_testing = True
    try:
        yield
    finally:
        ezdxf.options.write_fixed_meta_data_for_testing = before


def _openings(kinds: np.ndarray, handle: int, owner: str, layers: np.ndarray) -> list[Part]:
    names = Texts.of([f"0\n{kind.split()[0]}\n5\n".encode() for kind in _KINDS])
    handles = Texts.of_numbers(handle + np.arange(len(kinds)))
    place = f"\n330\n{owner}\n100\nAcDbEntity\n8\n{_LAYER}".encode()
    return [names.take(kinds), handles, place, Texts.of_numbers(layers), b"\n"]


def _colours(colours: np.ndarray) -> Texts:
    distinct, which = np.unique(colours, return_inverse=True)
    return Texts.of([*map(_colour, distinct.tolist())]).take(which)


@functools.lru_cache(4096)
def _colour(rgb: int) -> bytes:
    """For programs that know only DXF's palette, it has the nearest of that too."""
    nearest = 1 + ((_PALETTE - int2rgb(rgb)) ** 2).sum(axis=1).argmin()
    return b"" if rgb == BLACK else b"62\n%d\n420\n%d\n" % (nearest, rgb)


def _shapes(entities: np.ndarray, shifts: np.ndarray) -> Iterator[Texts]:
    """A column for each kind, which is empty for the other kinds."""
    points = entities["points"] + shifts[:, None]
    axes = entities["kind"] == ELLIPSE
    points[axes, 1] = entities["points"][axes, 1]
    numbers = np.hstack([points.view(float), entities["values"]]) + 0.0  # without a −0
    for kind in np.unique(entities["kind"]):
        own, parts = np.flatnonzero(entities["kind"] == kind), list[Part]()
        for word in _KINDS[kind].split()[1:]:
            if word in _LETTERS:
                parts += [Texts.of_numbers(numbers[own, _LETTERS.index(word)]), b"\n"]
            else:
                parts.append(f"{word}\n".encode())
        yield weave(parts).spread(own, len(entities))
