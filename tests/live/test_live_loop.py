import asyncio
import contextlib
import itertools
import math

import numpy as np
import pytest
from live_ink import TOLERANCE, chunks, endings, live, of_ink, offline, samples_of, source_of
from msgspec.structs import replace

from stream_seg import Stroke, synthetic
from stream_seg.live import PEN_UP, Batch, Break, Doubt, Feed, Loop, Sample, ordering, scribe
from stream_seg.live.inbox import CAPACITY

DASH = [Sample(0, 0), Sample(5, 0)]


def ring():
    angles = np.linspace(0, 2 * math.pi, 120)
    points = 10 * np.column_stack([np.cos(angles), np.sin(angles)])
    return synthetic.record(points, np.random.default_rng(0))


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_pens_that_draw_at_once_each_give_their_offline_events(size):
    ink = {f"pen {n}": [*synthetic.page(600, n).strokes, ring()] for n in range(3)}
    feeds = [[Batch(pen, part) for part in chunks(samples_of(ink[pen]), size)] for pen in ink]
    events = live(
        [
            batch
            for turn in itertools.zip_longest(*feeds)
            for batch in (*turn, 0)
            if batch is not None
        ]
    )
    for pen, strokes in ink.items():
        assert of_ink(events, pen) == offline(pen, strokes)
    assert sum(event["event"] == "shape" for event in events) >= 3


def test_bare_samples_need_no_time_pressure_or_seq_and_settings_reach_the_engine():
    points = synthetic.handwriting(300).points
    events = live([*itertools.starmap(Sample, points), PEN_UP], models="line", effort="fast")
    assert of_ink(events) == offline("pen", [Stroke(points)], models="line", effort="fast")


def test_every_stroke_opens_with_what_its_feed_says():
    feeds = [Feed("a", "word", resolution=10, y_up=True), Feed("b", tolerance=2.0)]
    events = live([Batch("p", [*DASH, PEN_UP], feed) for feed in feeds], tolerance=None)
    facts = ["source", "label", "tolerance", "unit", "y_up"]
    opening = {"event": "drawing", "drawing": "p", "version": 1}
    assert [{name: event[name] for name in [*opening, *facts]} for event in events[::3]] == [
        opening | {"source": "a", "label": "word", "tolerance": 0.1, "unit": "mm", "y_up": True},
        opening | {"source": "b", "label": None, "tolerance": 2.0, "unit": None, "y_up": False},
    ]
    assert [event["end"][0] for event in events[1::3]] == pytest.approx([0.5, 5], abs=0.2)


def test_a_feed_with_no_resolution_asks_for_a_tolerance():
    with pytest.raises(ValueError, match="--tolerance"):
        live(DASH, tolerance=None)


def test_segments_come_while_the_pen_is_down_and_previews_cover_the_rest():
    samples = samples_of([synthetic.handwriting(500)])[:-1]
    items = [item for part in chunks(samples, 50) for item in (Batch("p", part), 0.005)]
    reached, points, previews = 0, [], []
    for event in live(items, previews=True, echo=True):
        if event["event"] == "samples":
            points += event["points"]
        elif event["event"] == "segment":
            reached = event["last"]
        elif event["event"] == "preview":
            assert event["segments"][0]["first"] == reached
            assert event["segments"][-1]["last"] == len(points) - 1
            previews.append(reached)
    assert points == [[sample.x, sample.y] for sample in samples]
    assert previews[-1] > 0


def test_a_gap_ends_the_stroke_and_is_not_bridged(caplog):
    line = [Sample(x, 0, seq=x) for x in range(30)]
    events = live([Batch("p", line[:10]), Batch("p", line[5:10]), Batch("p", line[20:])])
    assert endings(events) == [(0, 10, "gap"), (1, 10, "shutdown")]
    spans = [(event["start"][0], event["end"][0]) for event in events if "start" in event]
    assert np.allclose(spans, [(0, 9), (20, 29)], atol=TOLERANCE)
    assert "10 samples missing before seq 20" in caplog.text


def test_hovering_makes_no_strokes():
    assert endings(live([PEN_UP, PEN_UP, *DASH, PEN_UP, PEN_UP])) == [(0, 2, "pen_up")]


def test_a_sample_out_of_range_is_refused_alone(caplog):
    events = live([Batch("p", [DASH[0], Sample(1e300, 0), DASH[1], PEN_UP])])
    assert of_ink(events) == of_ink(live([Batch("p", [*DASH, PEN_UP])]))
    assert "skipped" in caplog.text


def test_silence_ends_a_stroke_and_the_pen_keeps_its_numbers():
    first, second = ([Sample(x, 0, seq=x) for x in xs] for xs in ((0, 1), (2, 3, 4)))

    async def main():
        ended = asyncio.Event()

        async def source():
            yield Batch("p", first)
            await ended.wait()
            yield Batch("p", first + second)

        async for event in Loop(source(), TOLERANCE, timeout=0.05):
            if event["event"] == "stroke":
                ended.set()
                events.append(event)

    events = []
    asyncio.run(main())
    assert endings(events) == [(0, 2, "timeout"), (1, 3, "shutdown")]


def test_silence_is_not_counted_while_the_source_is_behind():
    class Away:
        caught_up = False

        def __aiter__(self):
            return source_of([DASH[0], 0.4, DASH[1], PEN_UP])

    async def main():
        return [event async for event in Loop(Away(), TOLERANCE, timeout=0.05)]

    assert endings(asyncio.run(main())) == [(0, 2, "pen_up")]


def test_a_slow_sink_slows_the_source_and_no_ink_is_dropped():
    strokes = synthetic.page(6 * CAPACITY).strokes
    given, leads, events = 0, [], []

    async def source():
        nonlocal given
        for part in chunks(samples_of(strokes), 100):
            given += len(part)
            yield Batch("p", part)

    async def slow(some):
        await asyncio.sleep(0.05)
        leads.append(given - loop.tally.samples)
        events.extend(some)

    loop = Loop(source(), TOLERANCE, timeout=0.01)
    asyncio.run(loop.run(slow))
    assert max(leads) < 1.1 * CAPACITY
    assert of_ink(events) == offline("p", strokes)


@pytest.mark.parametrize("failure", [None, OSError("unplugged")])
def test_stopping_or_a_failing_source_finishes_the_open_stroke(failure):
    async def source():
        yield Batch("p", DASH)
        if failure:
            raise failure
        loop.stop()
        await asyncio.Future()

    async def keep(some):
        events.extend(some)

    loop, events = Loop(source(), TOLERANCE), []
    with pytest.raises(OSError, match="unplugged") if failure else contextlib.nullcontext():
        asyncio.run(loop.run(keep))
    assert endings(events) == [(0, 2, "shutdown")]


def test_the_limit_is_on_pens_that_are_down(caplog):
    stroke = [*DASH, PEN_UP]
    passing = [Batch(pen, stroke) for pen in "abcabc"]
    events = live([*passing, 0.01, *(Batch(pen, DASH) for pen in "abc")], max_pens=2)
    done = [(0, 2, "pen_up"), (1, 2, "pen_up")]
    assert endings(of_ink(events, "a")) == [*done, (2, 2, "shutdown")]
    assert endings(of_ink(events, "c")) == done
    assert "pen 'c': skipped: 2 other pens are down" in caplog.text


def test_a_flood_of_rubbish_is_counted_but_does_not_flood_the_log(caplog):
    loop = Loop(source_of([Batch("p\nq", (), problem="bad")] * 1000), TOLERANCE)
    asyncio.run(loop.run())
    assert loop.tally.refusals == 1000
    assert len(caplog.records) < 100 and "\n" not in caplog.messages[0]


@pytest.mark.parametrize("size", [1, 3, 99])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_pause_in_t_or_a_new_boot_ends_the_stroke(size, numbered):
    clock = [(0, 1), (10, 1), (None, 1), (20.5, 1), (21, 1), (22, 2), (23, 2), (1, 2)]
    samples = [
        Sample(x, 0, t, seq=x if numbered else None, boot=b) for x, (t, b) in enumerate(clock)
    ]
    events = live([Batch("p", part) for part in chunks(samples, size)])
    assert endings(events) == [(0, 3, "timeout"), (1, 2, "gap"), (2, 2, "gap"), (3, 1, "shutdown")]


def test_a_pause_in_a_recording_ends_nothing():
    batch = Batch("p", [Sample(0, 0, 0), Sample(5, 0, 99), PEN_UP], Feed(recorded=True))
    assert endings(live([batch])) == [(0, 2, "pen_up")]


@pytest.mark.parametrize(
    ("doubt", "after", "is_cut"),
    [
        (Doubt.NONE, Sample(500, 0), False),
        (Doubt.SOME, Sample(500, 0), True),
        (Doubt.SOME, Sample(500, 0, 5), True),
        (Doubt.SOME, Sample(11, 0, 5), False),
        (Doubt.GRAVE, Sample(10, 0), True),
        (Doubt.GRAVE, Sample(11, 0, 5), True),
        (Doubt.GRAVE, Sample(500, 0, 0.1), False),
        (Doubt.NONE, Sample(500, 0, 0), True),
    ],
)
def test_where_samples_may_be_missing_the_pens_motion_decides(doubt, after, is_cut):
    before = Batch("p", [Sample(x, 0, x / 100) for x in range(10)])
    events = live([before, Break(doubt), Batch("p", [after, PEN_UP])])
    assert endings(events)[0] == ((0, 10, "gap") if is_cut else (0, 11, "pen_up"))


def test_a_strokes_first_sample_gives_its_brush_and_the_echo_has_all_that_was_given():
    first = Sample(0, 0, 1, color="rgba(0, 255, 0, 0.5)", width=4)
    ink = [first, Sample(50, 0, color="#0000ff"), PEN_UP, Sample(0, 0, color="<b>"), PEN_UP]
    events = live([Batch("p", ink, Feed(resolution=10))], echo=True)
    style = {"color": "#00ff00", "opacity": 0.5, "width": 0.4}
    assert [event.get("style") for event in events if "kind" in event] == [style, None]
    assert not any("widths" in event for event in events)
    echo = events[1]
    assert (echo["time"], echo["width"], echo["style"]) == ([1, None], [0.4, None], style)


def test_a_page_starts_a_drawing_and_a_return_to_one_goes_on_with_its_numbers():
    pages = [None, 1, None, "x/#", "1"]
    ink = [
        s for y, page in enumerate(pages) for s in (Sample(0, y, page=page), Sample(5, y), PEN_UP)
    ]
    ink[-1:] = [Sample(7, 7, page=2), PEN_UP]
    strokes = [event for event in live([Batch("p", ink)]) if event["event"] == "stroke"]
    assert [(e["drawing"], e["stroke"], e["samples"], e.get("pen")) for e in strokes] == [
        ("p", 0, 2, None),
        ("p:1", 0, 2, "p"),
        ("p:1", 1, 2, "p"),
        ("p:x/#", 0, 2, "p"),
        ("p:1", 2, 2, "p"),
        ("p:2", 0, 1, "p"),
    ]


def test_past_the_pages_that_are_remembered_no_two_strokes_share_a_number(monkeypatch):
    monkeypatch.setattr(scribe, "MOST_PAGES", 2)
    events = live([Batch("p", [Sample(0, 0, page=page) for page in "abcdcadbc"])])
    assert len({(e["drawing"], e["stroke"]) for e in events if e["event"] == "stroke"}) == 9


def test_an_eraser_is_never_ink_and_its_path_is_told():
    rubbing = [Sample(20, -10, tool="Eraser", width=5), Sample(20, 10)]
    marker = [Sample(0, 0, tool="highlighter"), Sample(50, 0), PEN_UP]
    parts = [DASH + rubbing, [Sample(30, 10), *marker], [Sample(1, 1, tool="eraser")]]
    events = live([Batch("p", part, Feed(resolution=10)) for part in parts])
    assert endings(events) == [(0, 2, "pen_up"), (1, 2, "pen_up")]
    assert [e.get("style") for e in events if "kind" in e] == [None, {"tool": "highlighter"}]
    assert [
        (e["stroke"], e["index"], e["points"], e["width"]) for e in events if "points" in e
    ] == [
        (1, 0, [[2, -1]], 0.5),
        (1, 1, [[2, -1], [2, 1]], 0.5),
        (1, 2, [[2, 1], [3, 1]], 0.5),
        (2, 3, [[0.1, 0.1]], None),
    ]


def messages_of(samples):
    return [Batch("p", part, may_repeat=True) for part in chunks(samples, 10)]


@pytest.mark.parametrize("first_seq", [0, None])
@pytest.mark.parametrize("seed", range(3))
def test_messages_that_overtake_each_other_are_put_back(first_seq, seed):
    strokes = synthetic.page(900, seed).strokes
    samples = samples_of(strokes, first_seq)
    for place, sample in enumerate(samples):
        if not sample.down:
            samples[place] = replace(sample, t=samples[place - 1].t)
    messages, rng = messages_of(samples), np.random.default_rng(seed)
    order = np.argsort(np.arange(len(messages)) + rng.uniform(0, 4, len(messages)))
    assert of_ink(live([messages[place] for place in order])) == offline("p", strokes)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_message_that_comes_too_late_is_a_stroke_of_its_own(numbered, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_WAITING", 15)
    line = [Sample(x, 0, x / 100, seq=x if numbered else None) for x in range(50)]
    a, late, c, d, e = messages_of(line)
    events = live([a, c, d, late, e])
    spans = [(round(e["start"][0]), round(e["end"][0])) for e in events if "start" in e]
    assert spans == [*([(0, 9), (20, 39)] if numbered else [(0, 39)]), (10, 19), (40, 49)]


def test_an_early_message_waits_only_a_moment():
    a, _, c = messages_of([*(Sample(x, 0, seq=x) for x in range(29)), PEN_UP])

    async def main():
        async for event in (loop := Loop(source_of([a, c, 600]), TOLERANCE, timeout=None)):
            if event.get("ended") == "pen_up":
                loop.stop()
        return loop.tally.gaps

    assert asyncio.run(asyncio.wait_for(main(), 60)) == 1
