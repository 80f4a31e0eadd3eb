"""What columns and JSON fields mean, from their names."""

import functools
import logging
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from stream_seg.adapters.readers.channels import MILLIMETRES, SECONDS

# Each role's usual names, without case or punctuation. Of two columns, the earlier name wins.
_AXIS = (
    "{0} pos{0} {0}pos position{0} {0}position {0}coord {0}coordinate coord{0} coordinate{0} "
    "pen{0} point{0} abs{0} {0}axis axis{0} page{0} client{0} offset{0} screen{0} mouse{0}"
)
_NAMES = {
    "x": _AXIS.format("x"),
    "y": _AXIS.format("y") + " yup",
    "time": "time t elapsed elapsedtime timestamp ts utctimestamp unixtime epochtime datetime",
    "pressure": "pressure penpressure normalpressure press force p f",
    "stroke": "stroke strokeid strokenumber strokeno strokenum strokeindex strokeidx linenumber "
    "line lineid trace traceid pathid",
    "down": "down pendown isdown ispendown penstate penstatus contact touch touching onsurface "
    "buttonstatus isdrawing ispressed pressed mousedown ismousedown pointerdown istouching "
    "incontact pencontact tipswitch",
    "up": "up penup ispenup inair hover hovering",
    # These often hold the pen's state and often something else, so their values decide.
    "state": "pen state status button buttons event eventtype type action actionmasked phase "
    "touchphase touchtype",
    "first": "newstroke isnewstroke startofstroke strokestart isstart",
    "last": "endofstroke eos strokeend",
    "eraser": "eraser iseraser",
    "tool": "tool tooltype pointertype",
    "color": "color colour pencolor pencolour strokecolor strokecolour linecolor brushcolor",
    "width": "strokewidth linewidth penwidth brushwidth brushsize thickness width",
    "opacity": "opacity strokeopacity",
    "drawing": "drawing drawingid keyid page test testid trial trialid task taskid subject "
    "subjectid participant participantid writer writerid",
    "label": "label word",
}
MEASURED = ("x", "y", "time", "pressure", "width", "opacity")
NAMED = ("drawing", "label", "color", "tool")
_ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec millis millisecond milliseconds",
    "us": "μs usec micros microseconds",
    "ns": "nanos nanoseconds",
    "mm": "millimetres millimeters",
    "in": "inch inches",
    "px": "pixel pixels",
}
_UNITS = {unit: unit for unit in (*MILLIMETRES, *SECONDS, "px")} | {
    spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
# MindLogger (now Curious) exports drawings and trails under these, with the screen's y reversed.
_MINDLOGGER = {"linenumber", "utctimestamp", "epochtimeinsecondsstart"}
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_Cells = TypeVar("_Cells")


class Column(NamedTuple):
    position: int
    name: str
    role: str
    unit: str | None
    rank: int


def unit_named(text: str) -> str | None:
    return _UNITS.get("".join(_words(text)))


def _words(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).lower())


@functools.lru_cache(maxsize=4096)
def column_named(position: int, name: str) -> Column | None:
    """Reads "X", "pos_x", "x (mm)", "timeMs" and "seconds" alike."""
    words = _words(_BRACKETED.sub(" ", name))
    unit = unit_named(" ".join(_BRACKETED.findall(name)))
    if words and words[-1] in _UNITS:
        unit = _UNITS[words.pop()]
        if words[-1:] == ["in"]:
            words.pop()
        if not words and unit in SECONDS:
            words = ["time"]
    role, rank = _ROLES.get("".join(words), (None, 0))
    return Column(position, name.strip(), role, unit, rank) if role else None


@functools.lru_cache(maxsize=4096)
def role_of(name: str) -> str | None:
    column = column_named(0, name)
    return None if column is None else column.role


def y_runs_up(names: list[str]) -> bool:
    """Whether these are the columns of a table whose y grows towards the top of the page."""
    plain = [*map(plain_name, names)]
    if not any(name.startswith("yup") for name in plain):
        return _MINDLOGGER.issubset(plain)
    return any(c.role == "y" and plain[c.position].startswith("yup") for c in choose(names))


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return "".join(_words(name))


def choose(names: list[str]) -> list[Column]:
    """The best column for each role, and every one that tells drawings apart."""

    def merit(column: Column) -> tuple[bool, int]:
        return column.unit not in MILLIMETRES and column.unit not in SECONDS, column.rank

    columns = sorted(filter(None, map(column_named, range(len(names)), names)), key=merit)
    if "height" in map(str.lower, names):  # then a bare width is a canvas's or a fingertip's
        columns = [column for column in columns if column.name.lower() != "width"]
    best: dict[str, Column] = {}
    for column in columns:
        rival = best.setdefault(column.role, column)
        if rival is not column and column.role in ("x", "y") and merit(rival) == merit(column):
            places = f"{rival.position + 1} and {column.position + 1}"
            raise ValueError(f"columns {places} could both be {column.role}")
    return [c for c in columns if best[c.role] is c or c.role in ("drawing", "state")]


def named(table: Mapping[str, _Cells]) -> dict[Column, _Cells]:
    """The columns of a table whose names keep no order, so that a place follows from a name."""
    names = [*table]
    return {c._replace(position=c.rank): table[names[c.position]] for c in choose(names)}


def as_given(names: list[str], width: int | None = None) -> list[Column]:
    """The columns that `--columns` names, for a table of this many."""
    try:
        columns = choose(names)
    except ValueError as error:
        raise ValueError(f"in --columns, {error}") from None
    if not {"x", "y"} <= {column.role for column in columns}:
        raise ValueError("--columns must name x and y, as in x,y,-,pressure,time")
    if width not in (None, len(names)):
        raise ValueError(f"has {width} columns, but --columns names {len(names)}")
    for name in names:
        if name.strip() not in ("", "-", "_") and not column_named(0, name):
            logging.getLogger("stream_seg").warning("--columns: skipping unknown name %r", name)
    # Such a name was chosen on purpose, so the values need not vouch for it.
    events = _ROLES["event"][1]
    return [
        c._replace(role="down") if c.role == "state" and c.rank < events else c for c in columns
    ]
