"""W3C InkML (https://www.w3.org/TR/InkML/), alone or inside another document."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from stream_seg.adapters.readers import inkml_trace, xml_tree
from stream_seg.adapters.readers.channels import SECONDS, known, positive
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.readers.inkml_brush import Brush
from stream_seg.adapters.readers.inkml_context import Channel, Context, Definitions, channels
from stream_seg.adapters.readers.inkml_placement import Placement, is_office, placement
from stream_seg.adapters.readers.rows import CLOCK_NOTES
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Place, Stroke

_X, _Y, _TIME, _PRESSURE, _WIDTH, _DOWN = range(6)
_Positive = Annotated[float, msgspec.Meta(gt=0)]
_PAGE = "annotation[@type='page'][@encoding='JSON']"


class Paper(msgspec.Struct, frozen=True, omit_defaults=True):
    """What InkML has no words for. A group that is annotated with it is a drawing of its own."""

    unit: Literal["mm"] | None = None
    page: tuple[_Positive, _Positive] | None = None
    background: Annotated[str, msgspec.Meta(pattern="^#[0-9a-fA-F]{6}$")] | None = None
    place: Place | None = None
    tolerance: _Positive | None = None


class _Pen(NamedTuple):
    """All that a context says of its traces."""

    channels: dict[str, Channel]
    required: int
    defaults: dict[int, str | None]
    placement: Placement
    brush: Brush
    erases: bool


@dataclass(slots=True)
class _Trace:
    """A trace and its continuations, as tables of x, y, time, pressure, width and pen state."""

    parts: list[np.ndarray]
    pen: _Pen


def read(source: Source) -> Iterator[Drawing]:
    root = xml_tree.parse(source, salvage=True)
    if not (inks := list(root.iter("ink"))):
        raise source.error(root.line, f"this XML has no InkML <ink> (its root is <{root.tag}>)")
    document = _Document(source, root)
    # Traces in different units cannot share a drawing.
    groups: dict[tuple[Any, str | None, bool], list[_Trace]] = {}
    for ink in inks:
        pages = ink.findall(f"traceGroup/{_PAGE}/..")
        with np.errstate(all="ignore"):  # what is not finite is reported
            parts = [(page, document.traces(page)) for page in pages]
            apart = set(pages)
            parts.append((ink, document.traces(child for child in ink if child not in apart)))
        for part, traces in parts:
            for trace in traces:
                place = trace.pen.placement
                groups.setdefault((part, place.unit, place.y_up), []).append(trace)
            if part is not ink and not traces:
                groups[part, None, False] = []
    groups = groups or {(inks[0], None, False): []}
    backgrounds = len(root.findall("resource/templateImage"))  # in Wacom's files
    for number, ((ink, unit, y_up), traces) in enumerate(groups.items(), 1):
        clocks = (trace.pen.channels["T"] for trace in traces if "T" in trace.pen.channels)
        page = traces[0].pen.placement.page if traces else None
        yield source.drawing(
            erased([mark for trace in traces for mark in _marks(trace)]),
            f"{source.name}:{number}" if len(groups) > 1 else None,
            label=_label(ink),
            y_up=y_up,
            notes=(CLOCK_NOTES["ms"],) * any(clock.unit not in SECONDS for clock in clocks),
            left_out={"background": backgrounds} if backgrounds and number == 1 else {},
            **{"unit": unit, "page": page} | _stated(source, ink.find(_PAGE)),
        )


def _stated(source: Source, annotation: Any) -> dict[str, Any]:
    try:
        if annotation is not None:
            return msgspec.structs.asdict(msgspec.json.decode(annotation.text or "", type=Paper))
    except (ValueError, RecursionError) as error:
        source.damaged(annotation.line, f"broken annotation of a page: {error}")
    return {}


def _label(ink: Any) -> str | None:
    labels = (ink.findtext(f"annotation[@type='{type}']") for type in ("truth", "label"))
    return next((label.strip() for label in labels if label), None)


def _marks(trace: _Trace) -> Iterator[Stroke | Eraser]:
    """One for each run of samples with the pen down."""
    table, pen = np.concatenate(trace.parts), trace.pen
    runs = [table] if len(table) else []
    if not table[:, _DOWN].all():
        edges = np.flatnonzero(np.diff(table[:, _DOWN] != 0, prepend=False, append=False))
        runs = np.split(table, edges)[1::2]
    for run in runs:
        points = run[:, :_TIME].copy()
        style, pressure, width = pen.brush.style(points), known(run[:, _PRESSURE]), None
        if "W" in pen.channels and (stated := run[:, _WIDTH] > 0).any():
            width = np.interp(np.arange(len(run)), np.flatnonzero(stated), run[stated, _WIDTH])
        elif pressure is not None and (full := pen.channels["F"].highest):
            width = pen.brush.widths(style, pressure / full)
        if pen.erases:
            yield Eraser(points, (style and style.width) or 0.0)
        else:
            yield Stroke(points, known(run[:, _TIME]), pressure, width, style)


class _Document:
    def __init__(self, source: Source, root: Any) -> None:
        self._source, self._root = source, root
        self._definitions = Definitions(root)
        self._pen = functools.cache(self._make_pen)
        self._has_formats = root.find(".//traceFormat") is not None
        views = root.iter("traceView")
        self._views = {view.get("traceDataRef", "").removeprefix("#"): view for view in views}

    def traces(self, ink: Any) -> list[_Trace]:
        traces: list[_Trace] = []
        by_id: dict[str | None, _Trace] = {}
        for element, context in self._walk(ink, Context(), shown=True):
            if element.get("type") == "penUp":
                continue
            try:
                trace = self._trace(element, context)
            except ValueError as error:
                self._source.damaged(element.line, f"broken trace: {error}")
                continue
            prior = by_id.get(element.get("priorRef", "").removeprefix("#"))
            if prior and element.get("continuation") in ("middle", "end"):
                prior.parts += trace.parts
                trace = prior
            else:
                traces.append(trace)
            by_id[element.get("id")] = trace
        return traces

    def _walk(self, parent: Any, current: Context, shown: bool) -> Iterator[tuple[Any, Context]]:
        """Traces with their contexts. Those in <definitions> count only if a view shows them."""
        for element in parent:
            if element.tag == "definitions":
                yield from self._walk(element, Context(), shown=False)
            elif element.tag == "context" and shown:
                try:
                    current = self._definitions.context(element, current)
                except ValueError as error:  # no trace after it could be placed
                    self._source.damaged(element.line, error)
                    return
            elif element.tag in ("traceFormat", "brush") and shown:
                current = replace(current, **{element.tag: element})
            elif element.tag in ("trace", "traceGroup"):
                try:
                    context = self._definitions.inherited(element, current)
                    visible = shown or self._is_viewed(element)
                except ValueError as error:
                    self._source.damaged(element.line, error)
                    continue
                if element.get("brushRef"):
                    context = replace(context, brush=self._definitions.referred(element, "brush"))
                if element.tag == "traceGroup":
                    yield from self._walk(element, context, visible)
                elif visible:
                    yield element, context

    def _is_viewed(self, element: Any) -> bool:
        view = self._views.get(element.get("id"))
        if view is not None and view.attrib.keys() & {"from", "to"}:
            raise ValueError("a view of part of a defined trace is not read")
        return view is not None

    def _make_pen(self, context: Context) -> _Pen:
        named = channels(context.traceFormat, context.inkSource)
        if "X" not in named or "Y" not in named:
            raise ValueError("it has no X and Y")
        defaults = {c.index: c.default for c in named.values() if c.intermittent}
        place = placement(self._root, self._definitions, context, named)
        properties = self._definitions.brush_properties(context.brush)
        brush = Brush(properties, place, is_office(self._root, context))
        erases = context.brush is not None and "eraser" in context.brush.get("id", "").lower()
        return _Pen(named, len(named) - len(defaults), defaults, place, brush, erases)

    def _trace(self, element: Any, context: Context) -> _Trace:
        pen = self._pen(context)
        values = inkml_trace.decode(element.text or "", pen.required, pen.defaults)
        if context.traceFormat is None and values.shape[1] > 2 and self._has_formats:
            raise ValueError("it has more than x and y, but no contextRef to say what")
        # CROHME files declare channels that they then leave out.
        named = {name: c for name, c in pen.channels.items() if c.index < values.shape[1]}
        if "X" not in named or "Y" not in named:
            raise ValueError("it has no X and Y")

        table = np.ones((len(values), 6))
        table[:, _X], table[:, _Y] = values[:, named["X"].index], values[:, named["Y"].index]
        table[:, :_TIME] = table[:, :_TIME].dot(pen.placement.matrix[:, :2].T)
        table[:, :_TIME] += pen.placement.matrix[:, 2]
        if not np.isfinite(table[:, :_TIME]).all():
            first = np.isfinite(table[:, :_TIME]).all(1).argmin()
            raise ValueError(f"point {first} has no finite x and y")
        table[:, _TIME] = _time(element, context, named.get("T"), values)
        table[:, _PRESSURE] = np.maximum(values[:, named["F"].index], 0) if "F" in named else np.nan
        table[:, _WIDTH] = 0
        if width := named.get("W"):
            scale = (pen.placement.unit and width.millimetres) or pen.placement.scale
            table[:, _WIDTH] = np.nan_to_num(values[:, width.index] * scale, posinf=0)
        if element.get("type") == "indeterminate":
            if "S" in named:
                table[:, _DOWN] = values[:, named["S"].index]
            elif (table[:, _PRESSURE] > 0).any():
                table[:, _DOWN] = table[:, _PRESSURE] != 0
        return _Trace([table], pen)


def _time(element: Any, context: Context, clock: Channel | None, values: np.ndarray) -> Any:
    """Seconds from the T channel, or else from the trace's duration or a uniform sample rate."""
    offset = (positive(element.get("timeOffset")) or 0) * SECONDS["ms"]
    if clock is not None:
        time = values[:, clock.index] * (
            SECONDS.get(str(clock.unit), SECONDS["ms"]) / clock.per_unit
        )
        # Some writers count from the start of each trace, and others from that of the first.
        restarted = not clock.has_origin and len(time) and time[0] < offset / 2
        return time + offset if restarted else time
    if duration := positive(element.get("duration")):
        return offset + np.linspace(0, duration * SECONDS["ms"], len(values))
    rate = None if context.inkSource is None else context.inkSource.find("sampleRate")
    hertz = rate is not None and rate.get("uniform") != "false" and positive(rate.get("value"))
    return offset + np.arange(len(values)) / hertz if hertz else np.nan
