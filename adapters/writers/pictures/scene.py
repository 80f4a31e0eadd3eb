"""Which paths make the picture of a drawing, and how each is painted."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.pictures.centre_lines import centre_lines
from stream_seg.adapters.writers.pictures.digits import decimals_for
from stream_seg.adapters.writers.pictures.outlines import SPAN, outlines, spans_of
from stream_seg.adapters.writers.pictures.steps import PATH, STEP, filled_by
from stream_seg.adapters.writers.sheet import COLOURS, INK, OUTPUT_SHARE, SAMPLES
from stream_seg.ink.chains import KINDS, Chains, joined
from stream_seg.ink.drawing import Style, legible
from stream_seg.ink.rows import SEGMENT, WIDTH
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.models import kinds

# Browsers draw in single precision. Ink that is further from the origin than this many
# tolerances, and than its own size, is measured from a nearby point instead.
FAR_IN_TOLERANCES = 1e5

# Widths, in pens. A sample is wider than the line over it, and a dot wider than a joint.
DOT, SAMPLE, JOINT, JOINT_HOLE, OVERLAY_DOT = 2.0, 2.2, 2.8, 1.5, 4.0

Painted = Literal["line", "outline", "inside"]


class Paint(NamedTuple):
    style: Style
    """Without its width, which each path has."""
    part: Painted = "line"
    """A filled stroke of varying width takes two paths: its inside, and then its outline."""


class Picture(NamedTuple):
    id: str
    title: str
    frame: sheet.Frame
    """In the drawing's coordinates."""
    origin: complex
    """What its steps are measured from."""
    decimals: int
    """Its grid is 10^−decimals of the drawing's units."""
    paths: np.ndarray
    steps: np.ndarray
    paints: tuple[Paint, ...]
    unit: str | None
    y_up: bool
    paper: str | None
    """The colour of its page or background, if that is shown."""


def pictures(batch: SegmentedBatch, options: WriteOptions, svg: bool) -> Iterator[Picture]:
    """Only SVG has arcs, and only SVG keeps the drawing's coordinates and its tolerance."""
    brushed = not (options.overlay or options.plain)
    if options.overlay:
        rows, paths, paints = _overlay(batch)
    else:
        rows, (paths, paints) = batch.chains.rows, _strokes(batch, brushed)
    widest = np.zeros(len(batch.ids))
    np.fmax.at(widest, paths["drawing"], paths["width"])
    frames = sheet.frames(batch, widest if brushed else None, fine=options.overlay)

    x, y, width, height, pen = np.array(frames, float).reshape(-1, 5).T
    accuracy = OUTPUT_SHARE * batch.tolerances if svg else np.minimum(batch.tolerances, pen) / 100
    decimals = decimals_for(accuracy)
    grid, origins = 10.0**-decimals, x + 1j * y
    if svg:
        near = np.max([FAR_IN_TOLERANCES * batch.tolerances, width, height], 0)
        origins = np.where(np.maximum(abs(x), abs(y)) > near, np.rint(origins / grid) * grid, 0)
    for field, values in ("origin", origins), ("grid", grid), ("accuracy", accuracy / grid):
        paths[field] = values[paths["drawing"]]

    steps = filled_by(centre_lines, STEP, 3 * len(rows) + len(paths), paths, rows, not svg)
    if paths["outlined"].any():
        steps = _with_outlines(batch, paths, steps)

    ink, bounds = batch.shared, paths["drawing"].searchsorted(range(len(frames) + 1)).tolist()
    papers = sheet.papers(batch.ink) if brushed else [None] * len(frames)
    for number, (id, label) in enumerate(zip(batch.ids, batch.ink.labels, strict=True)):
        own, used = paths[bounds[number] : bounds[number + 1]], paints
        if len(paints) > 1:
            kept, own["paint"] = np.unique(own["paint"], return_inverse=True)
            used = tuple(paints[k] for k in kept)
        yield Picture(
            legible(id),
            legible(label or id),
            frames[number],
            complex(origins[number]),
            int(decimals[number]),
            own,
            steps,
            used,
            ink.unit,
            ink.y_up,
            papers[number] or ("#ffffff" if brushed and ink.page else None),
        )


def centre_line(
    segments: Sequence[Segment], tolerance: float, origin: complex
) -> tuple[np.ndarray, np.ndarray, int]:
    """The paths, steps and decimals of SVG for one stroke, which has no picture."""
    rows, accuracy = Chains.of([segments]).rows, OUTPUT_SHARE * tolerance
    decimals = int(decimals_for(np.array(accuracy)))
    paths = _paths(*np.array([[0], [len(rows)], [0]]))
    paths["origin"], paths["grid"] = origin, 10.0**-decimals
    paths["accuracy"] = accuracy / paths["grid"]
    return paths, filled_by(centre_lines, STEP, 3 * len(rows), paths, rows, False), decimals


def _paths(first: np.ndarray, end: np.ndarray, drawing: np.ndarray) -> np.ndarray:
    paths = np.zeros(len(first), PATH)
    paths["rows"][:, 0], paths["rows"][:, 1] = first, end
    paths["drawing"], paths["width"], paths["pens"] = drawing, np.nan, 1
    return paths


def _strokes(batch: SegmentedBatch, brushed: bool) -> tuple[np.ndarray, tuple[Paint, ...]]:
    """A path for each stroke that has a segment."""
    chains, styles = batch.chains, batch.ink.styles
    strokes = np.flatnonzero(np.diff(chains.bounds))
    paths = _paths(chains.bounds[strokes], chains.bounds[strokes + 1], batch.owners[strokes])
    dots = np.maximum.reduceat(chains.rows["kind"], paths["rows"][:, 0]) == kinds.DOT
    paths["pens"][dots] = DOT
    knots = chains.knots[chains.knots["track"] == WIDTH]
    if not brushed or not (styles or len(knots)):
        return paths, (Paint(Style()),)

    numbers: dict[Style | None, int] = {}
    listed = [numbers.setdefault(style, len(numbers)) for style in styles or [None] * len(chains)]
    brush, brushes = np.array(listed, np.int64)[strokes], [style or Style() for style in numbers]
    widths, dashed, fills = (
        np.array([[style.width, bool(style.dash), bool(style.fill)] for style in brushes], float)
        .reshape(-1, 3)[brush]
        .T
    )
    # A stroke with knots has their greatest width, or their mean if dashes prevent an outline.
    owners = strokes.searchsorted(chains.rows["stroke"][knots["row"]])
    stated, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    least, most, total = (f.reduceat(knots["value"], firsts) for f in (np.fmin, np.fmax, np.add))
    widths[stated] = np.where(dashed[stated], total / counts, most)
    paths["width"] = np.where(widths > 0, widths, np.nan)
    paths["outlined"][stated] = (least < most) & ~dots[stated] & (dashed[stated] == 0)

    # Each brush has three paints, of which `pictures` keeps those in use.
    paths["paint"] = 3 * brush + paths["outlined"]
    if len(insides := np.flatnonzero(paths["outlined"] & (fills > 0))):
        under = paths[insides]
        under["outlined"], under["paint"] = False, under["paint"] + 1
        paths = np.insert(paths, insides, under)
    brushes = [replace(style, width=None, color=sheet.checked(style.color)) for style in brushes]
    return paths, tuple(Paint(style, part) for style in brushes for part in get_args(Painted))


def _with_outlines(batch: SegmentedBatch, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
    rows, knots = batch.chains.rows, batch.chains.knots
    knots = knots[knots["track"] == WIDTH]
    bounds = knots["row"].searchsorted(np.arange(len(rows) + 1))
    spans = filled_by(spans_of, SPAN, 4 * len(rows) + len(knots), paths, rows, knots, bounds)
    guess = 4 * (len(spans) + len(paths))
    edges = filled_by(outlines, STEP, guess, paths, spans, paths["steps"].copy())
    paths["steps"][paths["outlined"]] += len(steps)
    return joined([steps, edges])


def _overlay(batch: SegmentedBatch) -> tuple[np.ndarray, np.ndarray, tuple[Paint, ...]]:
    """For each drawing, a path of its samples, one for each kind of segment, and two of joints."""
    rows, owners = batch.chains.rows, batch.owners
    drawing = owners[rows["stroke"]]
    curved = rows["kind"] != kinds.DOT
    opens = curved & (np.diff(rows["stroke"], prepend=-1) != 0)
    joints = _dots(np.concatenate([rows["start"][opens], rows["end"][curved]]))
    joint_drawing = np.concatenate([drawing[opens], drawing[curved]])

    layers = [(_dots(batch.points), owners.repeat(np.diff(batch.ink.bounds)), SAMPLES, SAMPLE)]
    for name, colour in COLOURS.items():
        chosen = rows["kind"] == [kind.kind for kind in KINDS].index(name)
        layers.append((rows[chosen], drawing[chosen], colour, OVERLAY_DOT if name == "dot" else 1))
    order = joint_drawing.argsort(kind="stable")
    layers += [
        (joints[order], joint_drawing[order], colour, pens)
        for colour, pens in ((INK, JOINT), ("#ffffff", JOINT_HOLE))
    ]

    parts, offset = [], 0
    for number, (layer, drawings, _, pens) in enumerate(layers):
        present, firsts, counts = np.unique(drawings, return_index=True, return_counts=True)
        parts.append(_paths(offset + firsts, offset + firsts + counts, present))
        parts[-1]["paint"], parts[-1]["pens"] = number, pens
        offset += len(layer)
    paths = joined(parts)
    paints = tuple(Paint(Style(colour)) for _, _, colour, _ in layers)
    ordered = paths[paths["drawing"].argsort(kind="stable")]
    return joined([layer[0] for layer in layers]), ordered, paints


def _dots(points: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(points), SEGMENT)
    rows["start"] = rows["end"] = points
    rows["sweep"] = rows["weight"] = np.nan
    return rows
