"""The walk through a document that places its shapes on the page, in the order of painting."""

import cmath
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stream_seg.adapters.readers.svg import path_data, values
from stream_seg.adapters.readers.svg.areas import Area
from stream_seg.adapters.readers.svg.document import Document, is_chosen
from stream_seg.adapters.readers.svg.lines import TooLarge, extent, vertices
from stream_seg.adapters.readers.svg.marks import Context, Mark, Painter
from stream_seg.adapters.readers.svg.shapes import SHAPES, WITH_MARKERS, path_of
from stream_seg.adapters.readers.svg.styles import MARKERS, Computed
from stream_seg.adapters.readers.svg.values import IDENTITY, Affine, Box, Link, moved, turned
from stream_seg.adapters.readers.xml_tree import Element

MOST_REPEATS = 1_000_000
TOO_MANY_REPEATS = f"SVG repeats over {MOST_REPEATS:,} elements"

_NOT_INK = dict.fromkeys(("text", "flowRoot", "foreignObject"), "text box") | {"image": "image"}
_DRAWN = {*SHAPES, *_NOT_INK, "a", "g", "svg", "switch", "use"}
_MASK_REGION = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}


class _Styled(NamedTuple):
    element: Element
    style: Computed


class Scene:
    def __init__(self, document: Document, painter: Painter) -> None:
        self._document, self._painter = document, painter
        self._open: set[Element] = set()
        self._stencils: dict[tuple[Element, Affine], Area] = {}
        self._visits_left = MOST_REPEATS + sum(1 for _ in document.root.iter())
        if document.repeats() > MOST_REPEATS:
            raise TooLarge(TOO_MANY_REPEATS)

    def page(self, style: Computed, size: complex, context: Context) -> list[Mark]:
        """The marks of the whole picture, which is of this size in pixels."""
        root = _Styled(self._document.root, style)
        if style["display"] == "none":
            return []
        context = self._transformed(root, context._replace(view=size))
        inner = self._in_viewport(root, Box(0j, size), context, clipped=False)
        self._page_view = inner.view if inner else size
        return self._children(root, self._restricted(root, inner)) if inner else []

    def _marks(
        self, element: Element, above: Computed, context: Context, use: _Styled | None = None
    ) -> list[Mark]:
        self._visits_left -= 1
        if self._visits_left < 0:
            raise TooLarge(TOO_MANY_REPEATS)
        if not (
            (element.tag in _DRAWN or (use and element.tag == "symbol")) and is_chosen(element)
        ):
            return []
        node = _Styled(element, style := self._document.cascade.style(element, above, context.tree))
        if style["display"] == "none" and element.tag != "symbol":
            return []
        context = self._transformed(node, context)
        if element.tag == "use":
            corner = self._document.point(element, style, "x", "y", context.view)
            context = context.within(moved(corner))
        if not context.matrix.is_sound or (style["opacity"] == 0 and context.purpose == "paint"):
            return []
        if context.purpose == "measure":  # as in browsers, a group's box is round its children's
            box = self._box(node, context, use)
            return [Mark(Area.of_square(context.matrix @ box.frame).outline)] if any(box) else []
        return self._content(node, self._restricted(node, context), use)

    def _content(self, node: _Styled, context: Context, use: _Styled | None = None) -> list[Mark]:
        element, style = node
        if element.tag in SHAPES:
            return self._shape(node, context)
        if element.tag in _NOT_INK:
            if style["visibility"] == "visible" and context.purpose != "measure":
                self._document.left_out[_NOT_INK[element.tag]] += 1
            return []
        if element.tag == "use":
            return self._used(node, context)
        if element.tag in ("svg", "symbol") and element is not self._document.root:
            inner = self._in_viewport(node, self._viewport(node, use, context.view), context)
            return self._children(node, inner) if inner else []
        return self._children(node, context)

    def _children(self, node: _Styled, context: Context) -> list[Mark]:
        children: Any = node.element
        if node.element.tag == "switch":
            children = [one for one in children if one.tag in _DRAWN and is_chosen(one)][:1]
        marks = []
        for child in children:
            marks += self._marks(child, node.style, context)
        return marks

    @contextmanager
    def _following(self, element: Element, link: Link | None, tag: str = "") -> Iterator[Any]:
        """What a link leads to, or None if it leads nowhere, or round in a circle."""
        found = self._document.linked(element, link.target) if link else None
        if link and found in self._open:
            self._document.damaged(element, f"{link.target} refers to itself")
        if found is None or found in self._open or (tag and found.tag != tag):
            yield None
            return
        self._open.add(found)
        yield _Styled(found, self._document.style_in_place(found)) if tag else found
        self._open.remove(found)

    def _used(self, use: _Styled, context: Context) -> list[Mark]:
        with self._following(use.element, Link(use.element.get("href", "").strip())) as used:
            context = context._replace(tree=used, painted_like=use.style)
            return [] if used is None else self._marks(used, use.style, context, use)

    def _transformed(self, node: _Styled, context: Context) -> Context:
        (element, style), parsed = node, self._document.parsed
        if not (text := style["transform"] or element.get("transform")):
            return context
        fitting = style["transform-box"] != "view-box"
        box = self._box(node, context) if fitting else Box(0j, context.view)
        parse = values.transform if style["transform"] else values.transform_attribute
        matrix = parsed(element, "transform", text, parse, box.size) or IDENTITY
        origin = style["transform-origin"] or ("center" if element is self._document.root else None)
        pivot = parsed(element, "transform-origin", origin, values.origin, box.size) or 0
        if pivot := pivot + box.corner:
            matrix = moved(pivot) @ matrix @ moved(-pivot)
        return context.within(matrix)

    def _box(self, node: _Styled, context: Context, use: _Styled | None = None) -> Box:
        """Round the node's geometry, painted or not, in its own coordinates."""
        matrix = turned(max(abs(context.matrix.x), abs(context.matrix.y)) or 1)  # for the accuracy
        alone = Context(matrix, context.view, context.tree, purpose="measure")
        marks = self._content(node, alone, use)
        if not marks:
            return Box(0j, 0j)
        left, top, right, bottom = extent(np.concatenate([mark.lines.points for mark in marks]))
        return Box(complex(left, top) / matrix.x, complex(right - left, bottom - top) / matrix.x)

    def _viewport(self, node: _Styled, use: _Styled | None, view: complex) -> Box:
        def side(name: str, whole: float) -> float:
            given = (self._document.length(*one, name, view) for one in (use, node) if one)
            return next((length for length in given if length is not None), whole)

        size = complex(side("width", view.real), side("height", view.imag))
        return Box(self._document.point(*node, "x", "y", view), size)

    def _in_viewport(
        self, node: _Styled, port: Box, context: Context, clipped: bool = True
    ) -> Context | None:
        """None if it shows nothing."""
        view = self._document.view_box(node.element)
        if cmath.isnan(port.size):  # it is as large as the window
            return context.within(moved(port.corner))
        if port.is_empty or (view and view.is_empty):
            return None
        if clipped and node.style["overflow"] not in ("visible", "auto"):
            context = context.clipped(Area.of_square(context.matrix @ port.frame))
        view = view or Box(0j, port.size)
        fit = values.fitted(view, port, node.element.get("preserveAspectRatio", ""))
        return context.within(fit)._replace(view=view.size)

    def _restricted(self, node: _Styled, context: Context) -> Context:
        """By the node's opacity, clip and mask."""
        style = node.style
        if style["opacity"] < 1:
            context = context._replace(opacity=context.opacity * style["opacity"])
        if style["mix-blend-mode"] != "normal":
            context = context._replace(blends=True)
        for name, tag in ("clip-path", "clipPath"), ("mask", "mask"):
            if style[name]:
                with self._following(node.element, style[name], tag) as stencil:
                    context = self._stencilled(node, stencil, context) if stencil else context
        return context

    def _stencilled(self, node: _Styled, stencil: _Styled, context: Context) -> Context:
        element, is_mask = stencil.element, stencil.element.tag == "mask"
        if unread := [one.tag for one in element.iter() if one.tag in _NOT_INK]:
            self._document.report(element, element.tag, f"with {unread[0]}")
            return context
        inner = Context(context.matrix, self._page_view, self._document.root)
        inner = inner if is_mask else self._transformed(stencil, inner._replace(purpose="clip"))
        if element.get("maskContentUnits" if is_mask else "clipPathUnits") == "objectBoundingBox":
            inner = inner.within(self._box(node, context).frame)
        if (area := self._stencils.get((element, inner.matrix))) is None:
            marks = self._children(stencil, inner)
            if is_mask:
                area = self._painter.mask(marks, by_alpha=stencil.style["mask-type"] == "alpha")
            else:
                area = Area.joining([mark.clipped_area(self._painter.slack) for mark in marks])
            self._stencils[element, inner.matrix] = area
        if is_mask:
            return context.clipped(area, self._mask_region(node, stencil, context))
        with self._following(element, stencil.style["clip-path"], "clipPath") as outer:
            return (self._stencilled(node, outer, context) if outer else context).clipped(area)

    def _mask_region(self, node: _Styled, mask: _Styled, context: Context) -> Area:
        in_box = mask.element.get("maskUnits") != "userSpaceOnUse"
        view = 1 + 1j if in_box else context.view
        x, y, width, height = (
            self._document.length(*mask, name, view, mask.element.get(name, default)) or 0
            for name, default in _MASK_REGION.items()
        )
        matrix = context.matrix @ self._box(node, context).frame if in_box else context.matrix
        return Area.of_square(matrix @ Box(complex(x, y), complex(width, height)).frame)

    def _shape(self, node: _Styled, context: Context) -> list[Mark]:
        element, style = node
        if style["visibility"] != "visible" and context.purpose != "measure":
            return []
        length = partial(self._document.length, element, style, view=context.view)
        pieces, whole = path_data.parse(path_of(element, style, length))
        if not whole:
            self._document.damaged(element, f"broken {element.tag}")
        marks = self._painter.marks(element, style, pieces, context)
        if context.purpose == "paint" and element.tag in WITH_MARKERS:
            marks += self._markers(node, pieces, context)
        return marks

    def _markers(self, node: _Styled, pieces: np.ndarray, context: Context) -> list[Mark]:
        links = [node.style[name] for name in MARKERS]
        if not (any(links) and len(pieces)):
            return []
        places, marks = [*vertices(pieces)], []
        context = context._replace(tree=self._document.root, painted_like=node.style)
        for kind, own in enumerate((places[:1], places[1:-1], places[-1:])):
            with self._following(node.element, links[kind], "marker") as marker:
                for point, direction in own if marker else ():
                    there = context.within(moved(point))
                    marks += self._marker(node, marker, there, direction, at_start=kind == 0)
        return marks

    def _marker(
        self, node: _Styled, marker: _Styled, context: Context, direction: complex, at_start: bool
    ) -> list[Mark]:
        document, element = self._document, marker.element
        if (orient := element.get("orient")) == "auto-start-reverse":
            direction *= -1 if at_start else 1
        elif orient != "auto":
            direction = cmath.rect(1, document.parsed(element, "orient", orient, values.angle) or 0)
        if element.get("markerUnits") != "userSpaceOnUse":
            direction *= document.length(*node, "stroke-width", context.view) or 0
        width, height = (
            document.length(*marker, name, context.view, element.get(name, "3")) or 0
            for name in ("markerWidth", "markerHeight")
        )
        port = Box(0j, complex(width, height))
        fit = self._in_viewport(marker, port, context._replace(matrix=IDENTITY), clipped=False)
        if not (fit and direction):
            return []
        anchor = fit.matrix(document.point(*marker, "refX", "refY", fit.view))
        inner = self._in_viewport(marker, port, context.within(turned(direction) @ moved(-anchor)))
        return self._children(marker, self._restricted(marker, inner)) if inner else []
