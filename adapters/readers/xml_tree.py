"""XML as a tree that knows its lines, with no namespaces, entities or unbounded nesting."""

import math
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from stream_seg.adapters.readers.source import Source

# The MathML beside a long CROHME formula is about a hundred deep.
MAX_DEPTH = 500
# A notebook of a thousand full pages has about a million strokes, of two tags each.
MAX_TAGS = 4_000_000


class Element(ElementTree.Element):
    line: int


def parse(source: Source, salvage: bool = False) -> Element:
    """The root. With `salvage`, broken XML is damage that costs only what follows it."""
    builder = _Builder()
    parser = DefusedXMLParser(target=builder)
    builder.expat = parser.parser
    data = source.data()
    if data.count(b"<") > MAX_TAGS:
        raise source.error(None, f"XML has more than the limit of {MAX_TAGS:,} tags")
    try:
        parser.feed(data)
        root: Element = parser.close()
    except ElementTree.ParseError as error:
        cause = f"broken XML ({expat.ErrorString(error.code)})"
        if not salvage or builder.root is None:
            raise source.error(error.position[0], cause) from None
        source.damaged(error.position[0], cause)
        return builder.root
    except (ValueError, LookupError) as error:
        entity = isinstance(error, DefusedXmlException)
        cause = "XML that declares entities is refused" if entity else str(error)
        raise source.error(builder.expat.CurrentLineNumber, cause) from None
    return root


def positive(element: Any, attribute: str) -> float | None:
    """An attribute's value, if it is a number above zero."""
    try:
        value = float(element.get(attribute, ""))
    except ValueError:
        return None
    return value if 0 < value < math.inf else None


def _local(name: str) -> str:
    return name.rpartition("}")[2]


class _Builder:
    expat: Any
    root: Element | None = None

    def __init__(self) -> None:
        self._tree = ElementTree.TreeBuilder(element_factory=Element)
        self._depth = 0
        self.data, self.close = self._tree.data, self._tree.close

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError(f"XML is nested past the limit of {MAX_DEPTH}")
        element: Any = self._tree.start(_local(tag), {_local(k): v for k, v in attributes.items()})
        element.line = self.expat.CurrentLineNumber
        if self._depth == 1:
            self.root = element

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(_local(tag))
