"""Changing a few objects of a PDF that PDFium has just saved, and so is plain and sound.

PDFium could add ink to a page itself, but it walks the whole document for each page that changes.
"""

import re
from collections.abc import Iterator
from typing import Any

import pydyf

_TOKEN = re.compile(
    rb"<<|>>|[][]|<\w*>|\((?:\\.|[^\\)])*\)|\d+ \d+ R|/[^][\s/<>()]*|[^][\s/<>()]+", re.DOTALL
)
_ROW = re.compile(rb"(\d+) (\d+)( [nf])?\s+")


class Objects:
    def __init__(self, pdf: bytes) -> None:
        table = int(pdf[pdf.rindex(b"startxref") :].split()[1])
        trailer, number = pdf.index(b"trailer", table), 0
        self._offsets: dict[int, int] = {}
        for first, _, use in _ROW.findall(pdf, table, trailer):
            if use == b" n":
                self._offsets[number] = int(first)
            number = number + 1 if use else int(first)
        self._pdf, self._end, self._size = pdf, table, max(self._offsets) + 1
        self._trailer = self._parsed(trailer + len(b"trailer"))
        self._held: dict[int, Any] = {}

    def read(self, value: Any) -> Any:
        """A copy of what a reference leads to, less any stream. Other values are as they were."""
        if not _is_reference(value):
            return value
        at = self._offsets.get(int(value.split()[0]))
        return None if at is None else self._parsed(self._pdf.index(b"obj", at) + len(b"obj"))

    def dictionary(self, owner: dict[bytes, Any], key: bytes) -> dict[bytes, Any]:
        """One of its owner's entries, made if need be. Changes to it are saved."""
        if not isinstance(found := self._hold(owner.get(key)), dict):
            found = owner[key] = pydyf.Dictionary()
        return found

    def pages(self) -> Iterator[tuple[dict[bytes, Any], dict[bytes, Any]]]:
        """In order, each with the node that has its resources: itself, or one above it."""
        waiting: list[Any] = [(self.read(self._trailer[b"Root"])[b"Pages"], None)]
        for _ in range(2 * self._size):  # a damaged tree may lead back to itself
            if not waiting:
                return
            reference, owner = waiting.pop()
            node = self._hold(reference) or {}
            owner = node if b"Resources" in node else owner
            if b"Kids" in node:
                waiting += [(kid, owner) for kid in reversed(self.read(node[b"Kids"]))]
            else:
                yield node, owner or node

    def add(self, stream: pydyf.Object) -> bytes:
        self._held[self._size], self._size = stream, self._size + 1
        return b"%d 0 R" % (self._size - 1)

    def saved(self) -> bytes:
        pdf = bytearray(memoryview(self._pdf)[: self._end])
        for number, value in self._held.items():
            self._offsets[number] = len(pdf)
            pdf += b"%d 0 obj\n%s\nendobj\n" % (number, value.data)
        table = len(pdf)
        pdf += b"xref\n0 %d\n" % self._size
        for at in map(self._offsets.get, range(self._size)):
            pdf += b"0000000000 65535 f \n" if at is None else b"%010d 00000 n \n" % at
        kept = {key: self._trailer[key] for key in (b"Root", b"Info") if key in self._trailer}
        trailer = pydyf.Dictionary({**kept, b"Size": self._size})
        return bytes(pdf + b"trailer\n%s\nstartxref\n%d\n%%%%EOF\n" % (trailer.data, table))

    def _hold(self, value: Any) -> Any:
        if not _is_reference(value):
            return value
        number = int(value.split()[0])
        if number not in self._held and isinstance(found := self.read(value), dict):
            self._held[number] = found
        return self._held.get(number)

    def _parsed(self, at: int) -> Any:
        """Anything but a dictionary or an array is left as its text."""
        nest: list[list[Any]] = [[]]
        for token in (found[0] for found in _TOKEN.finditer(self._pdf, at)):
            if token in (b"<<", b"["):
                nest.append([])
            elif token == b"]":
                nest[-2].append(pydyf.Array(nest.pop()))
            elif token == b">>":
                items = nest.pop()
                keys = (name[1:] for name in items[::2])
                nest[-1].append(pydyf.Dictionary(dict(zip(keys, items[1::2], strict=False))))
            else:
                nest[-1].append(token)
            if nest[0]:
                return nest[0][0]


def _is_reference(value: Any) -> bool:
    return isinstance(value, bytes) and value.endswith(b" R")
