"""JSON samples as named columns, which take the names that a table's do."""

from itertools import repeat
from typing import Any

from stream_seg.adapters.readers.cells import Cells
from stream_seg.adapters.readers.columns import Column, choose, role_of
from stream_seg.adapters.readers.source import Source

Table = dict[str, list[Any]]
_POSITIONS = ("position", "pos", "point", "location")


def field_names(samples: list[dict[str, Any]]) -> list[str]:
    return sorted(set[str]().union(*samples))


def as_table(samples: list[dict[str, Any]], names: list[str]) -> Table:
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


def cells_of(source: Source, table: Table) -> dict[Column, Cells]:
    names = [*table]
    try:
        columns = choose(names)
    except ValueError as error:
        raise source.error(None, error) from None
    cells = {}
    for column in columns:
        values = table[names[column.position]]
        if column.name == "down":  # as on a live feed, the pen is down unless a sample says not
            values = [1.0 if state is None else state for state in values]
        # Objects keep no order, so a field's place must follow from its name alone.
        cells[column._replace(position=column.rank)] = Cells.of(values, column)
    return cells
