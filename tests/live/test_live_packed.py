import asyncio

import numpy as np
import pytest
from live_ink import (
    TOLERANCE,
    assert_shows,
    at_200_hz,
    live,
    packed_in_time,
    samples_of,
    source_of,
)

import stream_seg
from stream_seg import synthetic
from stream_seg.codec.wire import Viewer
from stream_seg.live import PEN_UP, Batch, Loop, Sample


def viewed(events):
    viewer = Viewer()
    for event in events:
        if event["event"] == "packed":
            viewer.take(event.get("pen", event["drawing"]), event["message"])
    return viewer.drawings


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize("name", ["landscape.zip", "version3.zip"])
def test_real_notes_take_at_most_four_bytes_a_sample(ink, name, size):
    strokes = [stroke for page in stream_seg.read(ink / "notes" / name) for stroke in page.strokes]
    sent = packed_in_time(samples_of(at_200_hz(strokes)), size)
    assert sum(len(message) for _, message in sent) <= 4 * sum(len(s.points) for s in strokes)


@pytest.mark.parametrize("size", [1, 3, 10])
def test_a_viewer_is_at_most_a_tenth_of_a_second_behind_the_messages(size):
    (stroke,) = at_200_hz([synthetic.handwriting(300)])
    viewer, reached = Viewer(), 0
    for now, message in packed_in_time(samples_of([stroke]), size):
        came = stroke.time[min(reached // size * size + size, 300) - 1]
        assert now - came <= 0.1
        viewer.take("p", message)
        reached = round(200 * now + 1) // size * size
        tip = viewer.drawings[0]["strokes"][0][-1]["end"]
        assert np.hypot(*(stroke.points[reached - 1] - tip)) <= TOLERANCE


def test_a_pen_that_rests_has_its_tail_sent():
    async def main():
        source = source_of([Sample(0, 0), Sample(5, 0), 600])
        async for event in Loop(source, TOLERANCE, packed=True, timeout=None):
            if event["event"] == "packed":
                return viewed([event])

    (drawing,) = asyncio.run(asyncio.wait_for(main(), 300))
    assert drawing["strokes"][0][-1]["end"] == pytest.approx([5, 0], abs=TOLERANCE)


def test_pages_and_erasers_reach_a_viewer():
    eraser = [Sample(4, -3, tool="eraser", width=2), Sample(4, 3), PEN_UP]
    ink = [Sample(0, 0), Sample(9, 0), PEN_UP, Sample(0, 0, page=2), Sample(9, 0), *eraser]
    events = live([Batch("p", [sample]) for sample in ink], packed=True)
    first, second = viewed(events)
    assert (first["drawing"], second["drawing"]) == ("p", "p:2")
    assert_shows(first, [event for event in events if event["drawing"] == "p"])
    _, (rub,) = second["strokes"]
    assert (rub["style"]["tool"], rub["style"]["width"]) == ("eraser", 2)
    assert [*rub["start"], *rub["end"]] == pytest.approx([4, -3, 4, 3], abs=TOLERANCE)
