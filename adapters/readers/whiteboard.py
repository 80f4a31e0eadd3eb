"""IAM-OnDB's XML: a whiteboard session's strokes, each a list of points with times."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stream_seg.adapters.readers import rows, xml_tree
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.columns import named
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.samples import InkBatch


def read(source: Source) -> Iterator[InkBatch]:
    root: Any = xml_tree.parse(source, salvage=True)
    found = [
        (point.line, at == 0, *map(point.get, ("x", "y", "time")), stroke.get("colour"))
        for stroke in root.iter("Stroke")
        for at, point in enumerate(stroke.iter("Point"))
    ]
    lines, starts, *table = zip(*found, strict=True) if found else [()] * 6
    cells = named(dict(zip(("x", "y", "time_s", "colour"), map(list, table), strict=True)))
    block = Rows({**cells}, np.array(lines, int), starts=np.array(starts, bool))
    corners = [sensor.get("corner", "top_left") for sensor in root.iter("SensorLocation")]
    notes = tuple(
        f"its sensor was at the {corner[:20]} corner, but x was taken to run right and y down"
        for corner in corners[:1]
        if corner != "top_left"
    )
    label = "\n".join(line.get("text", "") for line in root.iter("TextLine")) or None
    like = source.drawing([], label=label, notes=notes)
    return rows.batches(source, [block], like, whole_strokes=True)
