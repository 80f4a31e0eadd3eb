"""Live samples for generated ink, and the offline events that they must give."""

import asyncio
import json
from itertools import groupby

import msgspec
import numpy as np

from stream_seg import Drawing, Stroke, load, pack, unpack
from stream_seg.live import PEN_UP, Batch, Feed, Loop, Sample
from stream_seg.live.desk import Desk
from stream_seg.live.loop import SHORT_TICK
from stream_seg.live.records import Terms
from stream_seg.live.scribe import Shared

TOLERANCE = 0.1


def samples_of(strokes, first_seq=0):
    """With a pen-up after each stroke, and `seq` unless `first_seq` is None."""
    samples = []
    for stroke in strokes:
        columns = (*stroke.points.T.tolist(), stroke.time.tolist(), stroke.pressure.tolist())
        samples += [*map(Sample, *columns), PEN_UP]
    if first_seq is None:
        return samples
    return [msgspec.structs.replace(s, seq=seq) for seq, s in enumerate(samples, first_seq)]


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def offline(pen, strokes, tolerance=TOLERANCE, **settings):
    return of_ink(Drawing(pen, strokes).segment(tolerance, **settings).events())


def assert_stored(path, strokes):
    """The file is one drawing, with just the segments that packing these strokes gives."""
    (page,) = load(path)
    (expected,) = unpack(pack(Drawing(page.drawing.id, strokes).segment(TOLERANCE)))
    assert of_ink(page.events()) == of_ink(expected.events())


def of_ink(events, pen=None):
    """As JSON holds them, without the epoch and the events that open a drawing."""
    return [
        {name: value for name, value in event.items() if name != "epoch"}
        for event in json.loads(json.dumps([*events]))
        if event["event"] != "drawing" and pen in (None, event["drawing"])
    ]


def assert_shows(drawing, events):
    """A viewer's drawing has the segments of these events, each once and in order."""
    shown = [segment for stroke in drawing["strokes"] for segment in stroke]
    told = [event for event in events if event["event"] == "segment"]
    assert [(s["stroke"], s["index"]) for s in shown] == [(e["stroke"], e["index"]) for e in told]
    assert np.allclose([s["end"] for s in shown], [e["end"] for e in told], atol=TOLERANCE / 100)


def once_each(events):
    """The first of each event that came at least once. A repeat that differs fails the test."""
    firsts = {}
    for event in events:
        key = tuple(event.get(name) for name in ("epoch", "event", "drawing", "stroke", "index"))
        assert firsts.setdefault(key, event) == event or event["event"] == "drawing"
    return [*firsts.values()]


def at_200_hz(strokes):
    """These strokes with a clock, a quarter of a second apart, and pressure but no width."""
    timed, began = [], 0.0
    for stroke in strokes:
        time = began + np.arange(len(stroke.points)) / 200
        timed.append(Stroke(stroke.points, time, stroke.pressure))
        began = time[-1] + 0.25
    return timed


def packed_in_time(samples, size):
    """Each packed message and its time, if samples come `size` at once by their own clock."""
    terms = Terms(Feed(unit="mm"), {"tolerance": TOLERANCE, "grid": True})
    desk, sent = Desk(Shared(lambda _: terms, packed=True), None, 1, False), []

    def round_at(now, *batches):
        desk.shared.now = now
        desk.take(batches)
        sent.extend((now, e["message"]) for e in desk.commit(0, False) if e["event"] == "packed")

    for _, stroke in groupby(samples, lambda sample: sample.down):
        for message in chunks([*stroke], size):
            comes = desk.shared.now if message[-1].t is None else message[-1].t
            while desk.is_waiting and desk.shared.now + SHORT_TICK < comes:
                round_at(desk.shared.now + SHORT_TICK)
            round_at(comes, Batch("p", message))
    return sent


def endings(events):
    strokes = (event for event in events if event["event"] == "stroke")
    return [(event["stroke"], event["samples"], event["ended"]) for event in strokes]


async def source_of(items):
    """Gives the items, and at each number among them sleeps for that long."""
    for item in items:
        if isinstance(item, int | float):
            await asyncio.sleep(item)
        else:
            yield item


def live(items, tolerance=TOLERANCE, **options):
    async def collect():
        return [event async for event in Loop(source_of(items), tolerance, **options)]

    return asyncio.run(collect())
