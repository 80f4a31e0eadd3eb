"""IAM-OnDB's XML: a whiteboard session's strokes, each a list of points with times.

Every sample is an element, so it is taken as it passes and no tree is built.
"""

from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

import numpy as np

from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.channels import filled
from stream_seg.adapters.readers.columns import named
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.samples import InkBatch


def read(source: Source) -> Iterator[InkBatch]:
    parser, samples, others = expat.ParserCreate(), list[Any](), list[tuple[str, int, Any]]()

    def take(tag: str, fields: dict[str, str]) -> None:
        if tag == "Point" or tag.endswith(":Point"):
            get = fields.get
            samples.extend((get("x"), get("y"), get("time"), parser.CurrentLineNumber))
        else:
            others.append((tag.rpartition(":")[2], len(samples) // 4, fields))

    def refuse_entity(*_: object) -> None:
        raise ValueError("XML that declares entities is refused")

    parser.StartElementHandler, parser.EntityDeclHandler = take, refuse_entity
    data = source.data()
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        source.damaged(error.lineno, f"broken XML ({expat.ErrorString(error.code)})")
    except (ValueError, LookupError) as error:
        raise source.error(parser.CurrentLineNumber, error) from None

    lines = np.array(samples[3::4], int)
    starts, colours = np.zeros(len(lines) + 1, bool), np.full(len(lines) + 1, None)
    texts, corner = [], "top_left"
    for tag, at, fields in others:
        if tag == "Stroke":
            starts[at], colours[at] = True, fields.get("colour")
        elif tag == "TextLine":
            texts.append(fields.get("text", ""))
        elif tag == "SensorLocation":
            corner = fields.get("corner", corner)
    table = {"x": samples[::4], "y": samples[1::4], "time_s": samples[2::4]}
    colours = filled(colours, starts)[:-1]
    block = Rows(named({**table, "colour": colours}), lines, starts=starts[:-1])
    note = f"its sensor was at the {corner[:20]} corner, but x was taken to run right and y down"
    like = source.drawing(
        [], label="\n".join(texts) or None, notes=(note,) * (corner != "top_left")
    )
    return rows.batches(source, [block], like, whole_strokes=True)
