"""Finding the strokes in a JSON value, however they are nested."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from stream_seg.adapters.readers import json_apps, tldraw
from stream_seg.adapters.readers.columns import MEASURED, role_of
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.traces import Sketch, Table, Trace, is_number

MAX_DEPTH = 32

# Fields that hold ink. An object's ink is in the first of these that it has, or else in any field.
_POINTS = ("points", "pts", "samples", "coords", "coordinates")
_GROUPS = ("layers", "groups", "children", "objects", "elements")
_HOLDERS = ("strokes", *_POINTS, "lines", "paths", "traces", *_GROUPS, "drawing", "ink", "pages")
_NOT_INK = ("bbox", "bounds", "boundingbox", "matrix", "transform", "redo", "undo", "deleted")
_SHAPES = ("rect", "rectangle", "ellipse", "circle", "text", "image")
_MODES = ("tool", "type", "mode", "compositeOperation", "globalCompositeOperation")
_STYLE = ("color", "width", "opacity", "tool")
_PLAIN = (*MEASURED, "down", "up", "state")  # roles under which no ink is sought
_POSITIONS = ("position", "pos", "point", "location")
_SCALARS = (str, int, float)


Found = Trace | Sketch | list[Sketch] | None


def _is_eraser(stroke: dict[str, Any]) -> bool:
    if stroke.get("isEraser") is True or stroke.get("drawMode") is False:  # react-sketch-canvas
        return True
    return any(stroke.get(name) in ("eraser", "erase", "destination-out") for name in _MODES)


class Finder:
    def __init__(self, source: Source) -> None:
        self.notes: list[str] = []
        self.left_out: Counter[str] = Counter()
        """Since it was last cleared."""
        self._source, self._line = source, 0

    def samples(self, values: list[Any]) -> Table | None:
        """The columns, if each value is a sample or a list of them. A null lifts the pen."""
        if {*map(type, values)} != {dict}:
            listed = (value if type(value) is list else [value] for value in values)
            values = [{} if value is None else value for value in chain.from_iterable(listed)]
            if not {*map(type, values)} <= {dict}:
                return None
        names = _field_names(values)
        others = [name for name in names if name != "seq" and role_of(name) not in _PLAIN]
        kinds = {type(item) for value in values[:1] for item in value.values()}
        kinds.update(*(map(type, map(dict.get, values, repeat(name))) for name in others))
        if {list, dict} & kinds and any(map(self._holds_ink, values)):
            return None
        return _as_table(values, names)

    def _holds_ink(self, value: Any) -> bool:
        """Damaged ink and shapes that are left out count."""
        damage: list[ValueError] = []
        trial = Finder(replace(self._source, on_damage=damage.append))
        return bool(trial.walk(value, 0) or damage or trial.left_out)

    def walk(self, value: Any, line: int) -> Found:
        self._line = line
        return self._walk(value, "", 0)

    def _walk(self, value: Any, under: str, depth: int) -> Found:
        if depth > MAX_DEPTH:
            raise self._source.error(self._line, f"JSON is nested past the limit of {MAX_DEPTH}")
        if type(value) not in (list, dict) or not value:
            return None
        items = value if type(value) is list else [value] if "typeName" in value else value.values()
        if tldraw.is_record(next(iter(items))):
            return tldraw.sketches([*items], self._line, partial(self._source.damaged, self._line))
        if type(value) is dict:
            return self._object(value, depth)
        if is_number(value[0]):
            if under in _POINTS and len(value) % 2 == 0:
                return Trace(self._line, {"x": value[::2], "y": value[1::2]})
            return Trace(self._line, {}, [value]) if depth == 0 else None
        if type(value[0]) is list and value[0] and is_number(value[0][0]):
            return Trace(self._line, {}, value, under)
        if type(value[0]) is dict and not any(map(_is_holder, value[0].items())):
            samples = [sample if type(sample) is dict else {} for sample in value]
            names = _field_names(samples)
            if not {"points", "strokes"} & {*names} and has_position(
                t := _as_table(samples, names)
            ):
                return Trace(self._line, t)
        if any(map(json_apps.is_excalidraw_element, value)):
            return self._excalidraw(value, {})
        return self._gather([self._walk(item, "", depth + 1) for item in value], under)

    def _gather(self, parts: list[Found], under: str) -> Found:
        """Strokes make a drawing. Lists of them make several, unless they are layers."""
        traces = [part for part in parts if isinstance(part, Trace)]
        if under in (*_GROUPS, "strokes") or len(traces) == sum(map(bool, parts)):
            traces = [*chain.from_iterable(map(traces_in, parts))]
            return Sketch(traces) if traces else None
        listed = (part if isinstance(part, list) else [part] for part in parts)
        sketches = [part for part in chain.from_iterable(listed) if isinstance(part, Sketch)]
        return sketches + [Sketch(traces)] * bool(traces)

    def _object(self, value: dict[str, Any], depth: int) -> Found:
        if str(value.get("type")).startswith("excalidraw") and type(value.get("elements")) is list:
            return self._excalidraw(value["elements"], value)
        if json_apps.is_excalidraw_element(value):
            return next(iter(self._excalidraw([value], {}).traces), None)
        if value.get("isDeleted") or value.get("deleted") is True or value.get("visible") is False:
            return None
        found = self._columns(value) or self._inside(value, depth)
        kind = str(value.get("tool") or value.get("type")).lower()
        # With more points than a shape has corners, "circle" is what someone drew.
        few_points = isinstance(found, Trace) and (found.size or len(found.lists)) <= 4
        if kind in _SHAPES and (few_points if found else "x" in value):
            self.left_out[kind if kind in ("text", "image") else "shape"] += 1
            return None
        if found:
            self._describe(found, value)
        return found

    def _columns(self, value: dict[str, Any]) -> Found:
        """A list for each axis: of numbers, or of a list for each stroke."""
        if type(value.get("columns")) is list and type(value.get("data")) is list:  # from pandas
            rows = [row for row in value["data"] if type(row) is list]
            value = dict(
                zip(map(str, value["columns"]), map(list, zip(*rows, strict=False)), strict=False)
            )
        table = _lists(value)
        axes = [table[name] for name in table if role_of(name) in ("x", "y")]
        if len(axes) < 2 or not any(axes):
            return None
        if not all(type(stroke) is list for stroke in axes[0]):
            return self._trace(table)
        strokes = range(max(map(len, axes)))
        tables = [{n: v[s] for n, v in table.items() if _is_list_at(v, s)} for s in strokes]
        return Sketch([*filter(None, map(self._trace, tables))])

    def _trace(self, table: Table) -> Trace | None:
        sizes = [len(table[name]) for name in table if role_of(name) in ("x", "y")]
        if len(sizes) < 2 or min(sizes) != max(sizes):
            self._source.damaged(self._line, "a stroke's x and y differ in length")
            return None
        return Trace(self._line, {n: v for n, v in table.items() if len(v) == sizes[0]})

    def _inside(self, value: dict[str, Any], depth: int) -> Found:
        names = [name for name, item in value.items() if type(item) in (list, dict)]
        known = [name for holder in _HOLDERS for name in names if name.lower() == holder]
        for name in known:
            if found := self._walk(value[name], name.lower(), depth + 1):
                if others := [other for other in known[known.index(name) + 1 :] if value[other]]:
                    self.notes.append(f"the ink in {name!r} was read, and not {others[0]!r}")
                return found
        others = [] if known else [name for name in names if not name.lower().startswith(_NOT_INK)]
        parts = {name: part for name in others if (part := self._walk(value[name], "", depth + 1))}
        if len(parts) < 2:
            return next(iter(parts.values()), None)
        for name, part in parts.items():
            if isinstance(part, Sketch):
                part.id = part.id or name
        return self._gather([*parts.values()], "")

    def _describe(self, found: Found, holder: dict[str, Any]) -> None:
        """Give the ink what the object that holds it says."""
        plain: dict[str, Any] = {
            name: item for name, item in holder.items() if isinstance(item, _SCALARS)
        }
        for name in ("style", "brush", "pen"):
            if type(holder.get(name)) is dict:
                plain |= {n: item for n, item in holder[name].items() if isinstance(item, _SCALARS)}
        if not isinstance(found, Trace) or "height" in plain:
            size = plain.pop("width", 0), plain.pop("height", 0)
            if isinstance(found, Sketch) and all(is_number(side) and side > 0 for side in size):
                found.page = float(size[0]), float(size[1])
        style = {role: item for name, item in plain.items() if (role := role_of(name)) in _STYLE}
        if isinstance(found, Trace):
            if is_number(plain.get("size")):
                style.setdefault("width", plain["size"])
            if isinstance(plain.get("stroke"), str):  # as in SVG and Konva
                style.setdefault("color", plain["stroke"])
            count = found.size or len(found.lists)
            found.table = {n: v for n, v in _lists(holder).items() if len(v) == count} | found.table
            if _is_eraser(plain):
                style["tool"] = "eraser"
            found.fields |= {
                n: item for n, item in plain.items() if role_of(n) in ("drawing", "label")
            }
        elif isinstance(found, Sketch):
            ids = (
                item for name, item in plain.items() if name == "id" or role_of(name) == "drawing"
            )
            labels = (item for name, item in plain.items() if role_of(name) == "label")
            found.id = found.id or next(map(str, ids), None)
            found.label = found.label or next(map(str, labels), None)
        traces = traces_in(found)
        for trace in traces:
            trace.fields = style | trace.fields
            json_apps.add_known_meanings(trace.table, plain)
        x, y = plain.get("x", ""), plain.get("y", "")
        if is_number(x) and is_number(y) and traces and (x or y):
            if _begins_at_origin(traces[0]):
                for trace in traces:
                    left, top = trace.origin or (0, 0)
                    trace.origin = left + x, top + y
            else:
                self.notes.append("points were taken as absolute, and not from their object's x, y")

    def _excalidraw(self, elements: list[Any], document: dict[str, Any]) -> Sketch:
        sketch = Sketch([], background=json_apps.excalidraw_background(document))
        for number, element in enumerate(elements):
            if type(element) is not dict or element.get("isDeleted"):
                continue
            if (kind := element.get("type")) != "freedraw":
                self.left_out[kind if kind in ("text", "image") else "shape"] += 1
                continue
            try:
                sketch.traces.append(json_apps.freehand(element, self._line))
            except (ValueError, TypeError, LookupError, ArithmeticError):
                self._source.damaged(self._line, f"element {number} has no sound points")
        return sketch


def traces_in(found: Found) -> list[Trace]:
    if isinstance(found, list):
        return [trace for sketch in found for trace in sketch.traces]
    return found.traces if isinstance(found, Sketch) else [found] if found else []


def _field_names(samples: list[dict[str, Any]]) -> list[str]:
    return sorted(set[str]().union(*samples))


def _as_table(samples: list[dict[str, Any]], names: list[str]) -> Table:
    """The fields that mean something."""
    table = {
        name: [*map(dict.get, samples, repeat(name))]
        for name in names
        if role_of(name) or name in ("seq", "boot", "height", *_POSITIONS)
    }
    for name in [name for name in _POSITIONS if name in table and "x" not in table]:
        pairs = [at if type(at) is dict else _as_pair(at) for at in table[name]]
        table |= {axis: [pair.get(axis) for pair in pairs] for axis in "xy"}
    return table


def _as_pair(value: Any) -> dict[str, Any]:
    return dict(zip("xy", value, strict=False)) if type(value) is list else {}


def has_position(table: Table) -> bool:
    return {"x", "y"} <= {*map(role_of, table)}


def _lists(value: dict[str, Any]) -> Table:
    """The fields that are columns, under their singular names. pandas writes each as an object."""
    return {
        singular: column if type(column) is list else [*column.values()]
        for name, column in value.items()
        if type(column) in (list, dict)
        for singular in [name if role_of(name) else name.removesuffix("s")]
        if role_of(singular) and name.lower() not in _HOLDERS
    }


def _is_list_at(values: list[Any], index: int) -> bool:
    return index < len(values) and type(values[index]) is list


def _is_holder(field: tuple[str, Any]) -> bool:
    name, value = field
    if type(value) is not list:
        return False
    nests = bool(value) and type(value[0]) in (list, dict)
    return nests or name.lower() in _HOLDERS or role_of(name.removesuffix("s")) == "x"


def _begins_at_origin(trace: Trace) -> bool:
    axes = [column for name, column in trace.table.items() if role_of(name) in ("x", "y")]
    return (trace.lists[0][:2] if trace.lists else [v for axis in axes for v in axis[:1]]) == [0, 0]
