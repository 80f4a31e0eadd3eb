"""UNIPEN's statements, with included files in their place."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stream_seg.adapters.readers.channels import positive
from stream_seg.adapters.readers.source import MAX_BYTES, Source

# The format allows no include within an include; a data set's files have two or three.
MAX_INCLUDE_DEPTH, MAX_INCLUDES = 8, 1000

_KEYWORD = re.compile(r"\n\.([A-Z][A-Z_0-9]*)")


class Statement(NamedTuple):
    keyword: str
    body: str
    source: Source
    line: int

    @property
    def amount(self) -> float:
        """0 for one that is unknown, as "?" is."""
        return positive("".join(self.body.split()[:1])) or 0

    def error(self, cause: object, lines_on: int = 0) -> ValueError:
        return self.source.error(self.line + lines_on, cause)


def statements(source: Source) -> Iterator[Statement]:
    """An INCLUDE statement is passed on only when its file is missing."""
    includes = size = 0

    def expand(file: Source, text: str, depth: int) -> Iterator[Statement]:
        nonlocal includes, size
        if (size := size + len(text)) > MAX_BYTES:
            raise source.too_large()
        before, *parts = _KEYWORD.split("\n" + text)
        line = before.count("\n") + 1
        for keyword, body in zip(parts[::2], parts[1::2], strict=True):
            statement = Statement(keyword, body, file, line)
            line += body.count("\n") + 1
            if keyword != "INCLUDE" or not (path := _included(statement, source.name)):
                yield statement
                continue
            if depth == MAX_INCLUDE_DEPTH or (includes := includes + 1) > MAX_INCLUDES:
                limits = f"{MAX_INCLUDE_DEPTH} deep and {MAX_INCLUDES} in all"
                raise statement.error(f"includes go past the limit of {limits}")
            with path.open("rb") as stream:
                included = Source(str(path), stream)
                yield from expand(included, included.text(), depth + 1)

    return expand(source, source.text(), 0)


def _included(statement: Statement, recording: str) -> Path | None:
    if recording == "-" or not statement.body.split():
        return None
    with statement.source.blamed(statement.line):
        return find_include(statement.body.split()[0], Path(recording))


def find_include(name: str, recording: Path) -> Path | None:
    """Look in the recording's folder, and in the include/ that lies beside its data/ folder."""
    folder = recording.absolute().parent.resolve()
    data_sets = [above.parent for above in (folder, *folder.parents) if above.name == "data"]
    roots = [folder, *(top / "include" for top in (folder, *data_sets[:1]))]
    name = name.strip('"').replace("\\", "/")
    try:
        places = [(root / name).resolve() for root in roots]
        inside = [place for place in places if any(map(place.is_relative_to, roots))]
        found = next((place for place in inside if place.is_file()), None)
    except (OSError, RuntimeError):  # a name too long, or links in a loop
        return None
    if found is None and len(inside) < len(places):
        raise ValueError(f"the include {name!r} lies outside the data set")
    return found
