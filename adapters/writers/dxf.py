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
import orjson

from stream_seg.adapters.extras import needs
from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.dxf_entities import ELLIPSE, entities_of
from stream_seg.ink.segmented import SegmentedBatch

with needs("dxf"):
    import ezdxf
    from ezdxf.colors import DXF_DEFAULT_COLORS, int2rgb

# The oldest with ellipses and splines, and so the most widely read; and with true colours.
VERSION, COLOUR_VERSION = "R2000", "R2004"
UNITLESS, MILLIMETRES = 0, 4
BLACK = 0
"""It is left to the layer's colour, which CAD shows as black on paper and white on the screen."""
_ENTITIES = "\nENTITIES\n"
_AT_A_TIME = 5000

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
_ORDERS = np.array(
    [
        ([_LETTERS.index(word) for word in kind.split() if word in _LETTERS] + [-1] * 7)[:7]
        for kind in _KINDS
    ]
)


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
    with _no_dates_or_random_ids():
        document = ezdxf.new(version, units=unit)
        layers = [document.layers.add(f"drawing-{k}").dxf.name for k in range(len(plates))]
        if plates:
            middle = corner + complex(layout.width, -layout.height) / 2
            view = max(layout.width, layout.height)
            document.set_modelspace_vport(view, (middle.real, middle.imag))
        handle = int(document.entitydb.next_handle(), 16)
        count = sum(len(plate.entities) for plate in plates)
        document.entitydb.handles.reset(f"{handle + count:X}")
        document.write(text := io.StringIO())
    before, _, after = text.getvalue().partition(_ENTITIES)
    file.write((before + _ENTITIES).encode())
    owner = document.modelspace().layout_key
    for plate, layer, (x, y) in zip(plates, layers, layout.corners, strict=True):
        shift = corner + complex(x, -y) - plate.top_left
        for first in range(0, len(plate.entities), _AT_A_TIME):
            own = slice(first, first + _AT_A_TIME)
            template = _template(plate.entities["kind"][own], plate.colours[own], owner, layer)
            file.write(template % _values(plate.entities[own], shift, handle + first))
        handle += len(plate.entities)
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


def _template(kinds: np.ndarray, colours: np.ndarray, owner: str, layer: str) -> bytes:
    text = b"".join(map(_entity_template, kinds.tolist(), colours.tolist()))
    return text.replace(b"PLACE", f"330\n{owner}\n100\nAcDbEntity\n8\n{layer}".encode())


@functools.lru_cache(4096)
def _entity_template(kind: int, colour: int) -> bytes:
    """For programs that know only DXF's palette, a colour has the nearest of that too."""
    name, *words = ("%b" if word in _LETTERS else word for word in _KINDS[kind].split())
    if colour != BLACK:
        nearest = 1 + ((_palette() - int2rgb(colour)) ** 2).sum(axis=1).argmin()
        words = ["62", str(nearest), "420", str(colour), *words]
    return "\n".join(["0", name, "5", "%X", "PLACE", *words, ""]).encode()


@functools.cache
def _palette() -> np.ndarray:
    return np.array([*map(int2rgb, DXF_DEFAULT_COLORS[1:])])


def _values(entities: np.ndarray, shift: complex, handle: int) -> tuple[object, ...]:
    """Each entity's handle, and then its numbers as text, which orjson is the quickest to make."""
    points = entities["points"] + shift
    axes = entities["kind"] == ELLIPSE
    points[axes, 1] = entities["points"][axes, 1]
    orders = _ORDERS[entities["kind"]]
    numbers = np.take_along_axis(np.hstack([points.view(float), entities["values"]]), orders, 1)
    text = orjson.dumps(numbers[orders >= 0] + 0.0, option=orjson.OPT_SERIALIZE_NUMPY)
    starts = np.cumsum(sizes := (orders >= 0).sum(axis=1)) - sizes
    values = np.array(text[1:-1].split(b","), object)
    return tuple(np.insert(values, starts, range(handle, handle + len(entities))).tolist())
