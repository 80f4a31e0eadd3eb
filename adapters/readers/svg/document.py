"""An SVG file's elements, with their styles, lengths and links, and what could not be read."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import unquote

from stream_seg.adapters.readers import xml_tree
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.svg import values
from stream_seg.adapters.readers.svg.styles import INITIAL, Cascade, Computed
from stream_seg.adapters.readers.svg.values import Box, Colour, Link
from stream_seg.adapters.readers.xml_tree import Element

Value = TypeVar("Value")

_NAMESPACES = ("http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink")
_ACROSS = {"x", "x1", "x2", "cx", "rx", "width", "markerWidth", "refX"}
_DOWN = {"y", "y1", "y2", "cy", "ry", "height", "markerHeight", "refY"}
_GRADIENTS, _LONGEST_CHAIN = ("linearGradient", "radialGradient"), 10
_EXTENSIONS = {"http://www.w3.org/1999/xhtml", "http://www.w3.org/1998/Math/MathML"}


class Document:
    def __init__(self, source: Source) -> None:
        self.source, self.root = source, xml_tree.parse(source, namespaces=_NAMESPACES)
        self.left_out = Counter[str]()
        self.notes: dict[str, str] = {}
        """The first of each kind."""
        self.cascade = Cascade(self.root, self.report)
        self._styles: dict[Element, Computed] = {}
        self._damaged: set[Element] = set()

    def report(self, element: Element, name: str, text: str) -> None:
        what = " ".join(f"{name} {text[:60]}".split())
        self.notes.setdefault(name, f"line {element.line}: `{what}` was not applied")

    def damaged(self, element: Element, cause: str) -> None:
        if element not in self._damaged:
            self._damaged.add(element)
            self.source.damaged(element.line, cause)

    def parsed(
        self, element: Element, name: str, text: str | None, parse: Callable[..., Value], *more: Any
    ) -> Value | None:
        """None if the text is absent, or is not understood, which is reported."""
        try:
            return None if text in (None, "", "auto") else parse(text, *more)
        except ValueError:
            self.report(element, name, text or "")
            return None

    def length(
        self, element: Element, style: Computed, name: str, view: complex, text: str | None = None
    ) -> float | None:
        """Of a property or attribute, or of `text` as one, in a viewport of this size."""
        if not (text := text or style.get(name) or element.get(name)):
            return None
        if text.isascii() and text.replace(".", "", 1).isdigit() and len(text) < 30:  # as most are
            return float(text)
        whole = view.real if name in _ACROSS else view.imag if name in _DOWN else abs(view) / 2**0.5
        return self.parsed(element, name, text.strip(), values.length, whole, style["font-size"])

    def point(self, element: Element, style: Computed, x: str, y: str, view: complex) -> complex:
        return complex(*(self.length(element, style, name, view) or 0 for name in (x, y)))

    def view_box(self, element: Element) -> Box | None:
        return self.parsed(element, "viewBox", element.get("viewBox"), values.view_box)

    def linked(self, element: Element, target: str) -> Element | None:
        """Another file is never opened."""
        if target and not target.startswith("#"):
            self.report(element, "link to", target)
            return None
        return self._named.get(unquote(target[1:]))

    @cached_property
    def _named(self) -> dict[Any, Any]:
        return {element.get("id"): element for element in reversed([*self.root.iter()])}

    @cached_property
    def _parents(self) -> dict[Any, Any]:
        return {child: parent for parent in self.root.iter() for child in parent}

    def style_in_place(self, element: Element) -> Computed:
        """As it inherits from its own ancestors, and not from what refers to it."""
        if element not in self._styles:
            above = INITIAL if element is self.root else self.style_in_place(self._parents[element])
            self._styles[element] = self.cascade.style(element, above, self.root)
        return self._styles[element]

    def colours(self, element: Element, style: Computed, paint: Any) -> list[Colour]:
        """Those that a paint shows: none, one, or a gradient's."""
        if not isinstance(paint, Link):
            return [style["color"] if isinstance(paint, str) else paint] if paint else []
        server = self.linked(element, paint.target)
        if server is not None and server.tag == "pattern":
            self.report(element, "pattern", paint.target)
            return [Colour(None), Colour(None, 0)]
        if server is None or server.tag not in _GRADIENTS:
            return self.colours(element, style, paint.fallback)
        stops: list[Any] = []
        for _ in range(_LONGEST_CHAIN):
            if server is None or (stops := server.findall("stop")):
                break
            server = self.linked(server, server.get("href", ""))
        return [
            Colour(name, alpha * look["stop-opacity"])
            for look in map(self.style_in_place, stops)
            for name, alpha in self.colours(element, look, look["stop-color"])
        ]

    def repeats(self) -> int:
        """How many elements `use` adds, counted without making them."""
        sizes: dict[Element, int] = {}

        def size(element: Any) -> int:
            if element not in sizes:
                sizes[element] = 0  # in case it refers to itself
                used = (
                    self.linked(element, element.get("href", "")) if element.tag == "use" else None
                )
                sizes[element] = 1 + sum(map(size, element if used is None else [used]))
            return sizes[element]

        return size(self.root) - len(sizes) if self.root.find(".//use") is not None else 0


def is_chosen(element: Element) -> bool:
    """Whether it meets its conditions, in a browser that is set to English."""
    extensions, languages = element.get("requiredExtensions"), element.get("systemLanguage")
    if extensions is not None and not set(extensions.split() or [""]) <= _EXTENSIONS:
        return False
    return languages is None or any(
        language.strip().lower().partition("-")[0] == "en" for language in languages.split(",")
    )


NO_VIEW = complex(math.nan, math.nan)
"""The size of a picture that states none, and so takes its window's."""
