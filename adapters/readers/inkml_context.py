"""InkML contexts: which channels a trace has, in what units, and with what brush and canvas."""

from dataclasses import dataclass, replace
from typing import Any

from stream_seg.adapters.readers.channels import MILLIMETRES, positive

# Real contexts inherit from one other at most.
MAX_INHERITANCE = 100
_PARTS = ("traceFormat", "inkSource", "brush", "canvas", "canvasTransform")


@dataclass(frozen=True, slots=True)
class Context:
    """The elements in force. Without a format, the channels are X and Y."""

    traceFormat: Any = None
    inkSource: Any = None
    brush: Any = None
    canvas: Any = None
    canvasTransform: Any = None


class Definitions:
    """A document's elements by id. References never leave the document."""

    def __init__(self, root: Any) -> None:
        kinds = {"context", "mapping", *_PARTS}
        self._elements = {(e.tag, e.get("id")): e for e in root.iter() if e.tag in kinds}
        self._contexts: dict[str, Context] = {}

    def referred(self, element: Any, kind: str) -> Any:
        """What the element's `kind`Ref attribute names; None for the default or no attribute."""
        reference = element.get(f"{kind}Ref", "")
        id = reference.removeprefix("#")
        found = self._elements.get((kind, id))
        # A lost brush or canvas moves no ink.
        needed = id and not id.startswith("Default") and kind not in ("brush", "canvas")
        if found is None and needed:
            raise ValueError(f"{kind} {reference!r} is not in this file")
        return found

    def part(self, element: Any, kind: str) -> Any:
        """The element's child of this kind, or else the one that it refers to."""
        child = element.find(kind)
        return self.referred(element, kind) if child is None else child

    def inherited(self, element: Any, current: Context, depth: int = 0) -> Context:
        """The context that the element's contextRef names, or else the current one."""
        if not (reference := element.get("contextRef")):
            return current
        if depth > MAX_INHERITANCE:
            raise ValueError("contexts refer to each other without end")
        if reference not in self._contexts:
            named = self.referred(element, "context")
            meaning = Context() if named is None else self.context(named, Context(), depth + 1)
            self._contexts[reference] = meaning
        return self._contexts[reference]

    def context(self, element: Any, current: Context, depth: int = 0) -> Context:
        """The meaning of a <context> element."""
        changes = {
            kind: part
            for kind in _PARTS
            if (part := self.part(element, kind)) is not None or element.get(f"{kind}Ref")
        }
        if changes.get("inkSource") is not None:
            changes.setdefault("traceFormat", changes["inkSource"].find("traceFormat"))
        return replace(self.inherited(element, current, depth), **changes)

    def brush_properties(self, brush: Any) -> dict[str, Any]:
        """A brush's <brushProperty> elements by name, with those that it inherits."""
        properties: dict[str, Any] = {}
        for _ in range(MAX_INHERITANCE):
            if brush is None:
                break
            properties = {p.get("name"): p for p in brush.iter("brushProperty")} | properties
            brush = self.referred(brush, "brush")
        return properties


@dataclass(frozen=True, slots=True)
class Channel:
    index: int
    unit: str | None = None
    per_unit: float = 1.0
    reversed: bool = False
    has_origin: bool = False
    highest: float | None = None
    intermittent: bool = False
    default: str | None = None

    @property
    def millimetres(self) -> float | None:
        """In one step of its values, if it is a length."""
        return MILLIMETRES[self.unit] / self.per_unit if self.unit in MILLIMETRES else None


def channels(format: Any, source: Any = None) -> dict[str, Channel]:
    """A <traceFormat>'s channels by name, with the resolutions that an <inkSource> states."""
    if format is None:
        return {"X": Channel(0), "Y": Channel(1)}
    properties = [] if source is None else source.iter("channelProperty")
    resolutions = {p.get("channel"): p for p in properties if p.get("name") == "resolution"}
    regular = format.findall("channel")
    found = {}
    for index, element in enumerate(regular + format.findall("*/channel")):
        unit, per_unit = element.get("units"), 1.0
        if (resolution := resolutions.get(element.get("name"))) is not None:
            per_unit = positive(resolution.get("value")) or 0
            unit = resolution.get("units", "").removeprefix("1/") or unit
        found[element.get("name", "").upper()] = Channel(
            index,
            unit if per_unit else None,
            per_unit or 1,
            element.get("orientation") == "-ve",
            "respectTo" in element.attrib,
            positive(element.get("max")),
            index >= len(regular),
            element.get("default"),
        )
    return found
