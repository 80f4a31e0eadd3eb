"""XML as a tree that knows its lines, with no prefixes, and with limits on what it can cost."""

import functools
from collections.abc import Collection
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from stream_seg.adapters.readers.source import Source

# The MathML beside a long CROHME formula is about a hundred deep.
MAX_DEPTH = 500
# A notebook of a thousand full pages has about a million strokes, of two tags each.
MAX_TAGS = 4_000_000
MAX_EXPANSION = 100_000_000  # characters. Illustrator names namespaces and styles by entities.


class Element(ElementTree.Element):
    line: int


def parse(
    source: Source, salvage: bool = False, namespaces: Collection[str] | None = None
) -> Element:
    """The root. With `salvage`, broken XML is damage that costs only what follows it.

    Names lose their namespace, or, given some `namespaces`, all others keep it as "{uri}name".
    """
    data = source.data()
    if data.count(b"<") > MAX_TAGS:
        raise source.error(None, f"XML has more than the limit of {MAX_TAGS:,} tags")
    builder = _Builder(namespaces, references=data.count(b"&"))
    try:
        builder.parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = f"broken XML ({expat.ErrorString(error.code)})"
        if not (salvage and builder.rooted):
            raise source.error(error.lineno, cause) from None
        source.damaged(error.lineno, cause)
    except (ValueError, LookupError) as error:
        raise source.error(builder.parser.CurrentLineNumber, error) from None
    return builder.root


class _Builder:
    root: Element
    rooted = False

    def __init__(self, namespaces: Collection[str] | None, references: int) -> None:
        @functools.cache
        def name(qualified: str) -> str:
            space, _, local = qualified.rpartition("}")
            plain = not space or namespaces is None or space in namespaces
            return local if plain else "{" + qualified

        self._tree = ElementTree.TreeBuilder(element_factory=Element)
        self._name, self._depth, self._references = name, 0, references
        self.parser = parser = expat.ParserCreate(namespace_separator="}")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._tree.data
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._declare, self._undeclared

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError(f"XML is nested past the limit of {MAX_DEPTH}")
        if attributes:
            attributes = {self._name(name): value for name, value in attributes.items()}
        element: Any = self._tree.start(self._name(tag), attributes)
        element.line = self.parser.CurrentLineNumber
        if not self.rooted:
            self.root, self.rooted = element, True

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(self._name(tag))

    def _declare(self, name: str, is_parameter: bool, text: str | None, *_: object) -> None:
        """Plain text expands once for each reference, so the most that it can add is known."""
        if is_parameter or text is None or "&" in text or "<" in text:
            raise ValueError(f"XML entities are read only if they are plain text, unlike {name}")
        if len(text) * self._references > MAX_EXPANSION:
            raise ValueError(f"XML entities could expand past {MAX_EXPANSION:,} characters")

    def _undeclared(self, name: str, is_parameter: bool) -> None:
        raise ValueError(f"broken XML (the entity {name} is not declared)")
