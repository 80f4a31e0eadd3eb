import asyncio
import contextlib
import json
import random
import sqlite3
import struct
from itertools import chain
from math import cos, sin
from pathlib import Path
from shutil import copytree
from types import SimpleNamespace

import numpy as np
import pytest
from guarantee import assert_guarantee
from live_ink import TOLERANCE, chunks, endings, of_ink, offline, once_each, samples_of, source_of
from msgspec.structs import replace

from stream_seg import Segment, Segmenter, Stroke, synthetic
from stream_seg.adapters.live import journal as journal_module
from stream_seg.adapters.live.journal import FILE_NAME, WITNESS_NAME, SqliteJournal
from stream_seg.ink.drawing import Style
from stream_seg.ink.segment_kinds import Line
from stream_seg.live import PEN_UP, Batch, Feed, Loop, Sample, desk, outbox
from stream_seg.live.inbox import CAPACITY
from stream_seg.live.pen import Pen
from stream_seg.live.records import Terms, Tip, ink_of, scaled
from stream_seg.live.saving import step_of
from stream_seg.live.scribe import Shared
from stream_seg.live.stroke import OpenStroke, Spares


class Crash(Exception):
    pass


def run(folder, items, tolerance=TOLERANCE, deaf=False, **options):
    """One life of a listener, which fails after its last item. Returns what its sink got.

    A `deaf` sink fails instead, at the first events that come after that item.
    """
    events, done = [], False

    async def source():
        nonlocal done
        for item in items:
            if isinstance(item, Batch):
                yield item
            await asyncio.sleep(0 if isinstance(item, Batch) else item)
        done = True
        raise Crash

    async def sink(some):
        if done and deaf:
            raise Crash
        events.extend(some)

    with contextlib.closing(SqliteJournal(folder)) as journal, pytest.raises(Crash):
        asyncio.run(Loop(source(), tolerance, journal=journal, **options).run(sink))
    return events


def batches(pen, samples, size=10, **fields):
    return [Batch(pen, part, **fields) for part in chunks(samples, size)]


def restore(folder, dump):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name(dump).read_text())


def rows(folder, table):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as db:
        return db.execute(f"SELECT * FROM {table}").fetchall()


@pytest.mark.parametrize("summary_seconds", [1e-6, 0.002, 10])
@pytest.mark.parametrize("seed", range(3))
def test_crashes_anywhere_lose_and_change_nothing(tmp_path, monkeypatch, summary_seconds, seed):
    monkeypatch.setattr(journal_module, "SUMMARY_SECONDS", summary_seconds)
    rng = random.Random(seed)
    ink = {pen: synthetic.page(800, seed + n).strokes for n, pen in enumerate("abc")}
    queues = {pen: iter(batches(pen, samples_of(ink[pen]), rng.randint(3, 20))) for pen in ink}
    items = [batch for _ in range(3000) if (batch := next(queues[rng.choice("abc")], None))]
    events, place = [], 0
    while place < len(items):
        resent, place = max(0, place - rng.randint(0, 30)), place + rng.randint(1, 40)
        events += run(tmp_path, items[resent:place], deaf=rng.random() < 0.5)
    events += run(tmp_path, [])
    for pen, strokes in ink.items():
        assert of_ink(once_each(events), pen) == offline(pen, strokes)
    assert len({event["epoch"] for event in events}) == 1


def test_a_restart_repeats_nothing_that_was_delivered(tmp_path):
    strokes = [synthetic.handwriting(600)]
    items = batches("p", samples_of(strokes))
    events = run(tmp_path, items[:30]) + run(tmp_path, []) + run(tmp_path, items[30:])
    assert of_ink(events) == offline("p", strokes)
    assert [event["event"] for event in events].count("drawing") == 1


def test_an_open_stroke_keeps_its_settings_and_the_next_takes_the_new(tmp_path):
    strokes = [synthetic.handwriting(400, seed) for seed in (1, 2)]
    samples = samples_of(strokes)
    events = run(tmp_path, batches("p", samples[:200]))
    later = batches("p", samples[200:], feed=Feed(resolution=2))
    events += run(tmp_path, later, tolerance=0.3, models="line")
    halved = Stroke(strokes[1].points / 2, strokes[1].time, strokes[1].pressure)
    second = offline("p", [halved], 0.3, models="line")
    assert of_ink(events) == offline("p", strokes[:1]) + [e | {"stroke": 1} for e in second]


def test_a_timeout_stands_and_only_a_summary_stays(tmp_path):
    samples = samples_of([synthetic.handwriting(100)])
    events = run(tmp_path, [*batches("p", samples[:60]), 0.6], timeout=0.05)
    assert [len(rows(tmp_path, table)) for table in ("log", "ink", "outbox")] == [0, 0, 0]
    events += run(tmp_path, batches("p", samples))
    assert endings(events) == [(0, 60, "timeout"), (1, 40, "pen_up")]


def test_a_reboot_is_told_from_a_redelivery_across_a_crash(tmp_path):
    before = [Sample(x, 0, seq=x) for x in range(5)]
    after = [*before[:2], Sample(9, 9, seq=2), Sample(down=False, seq=3)]
    events = run(tmp_path, batches("p", before + after[:2], 1))
    events += run(tmp_path, batches("p", after[2:], 1))
    assert endings(events) == [(0, 5, "gap"), (1, 3, "pen_up")]


def test_it_is_pruned_around_a_pen_that_stays_down(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "SUMMARY_SECONDS", 1e-6)
    resting = Batch("resting", [Sample(1, 1)])
    busy = batches("busy", samples_of(synthetic.page(30_000).strokes), 1000)
    run(tmp_path, [resting, *(item for batch in busy for item in (batch, 0.01))])
    assert (tmp_path / FILE_NAME).stat().st_size < 400_000
    assert endings(run(tmp_path, [Batch("resting", [PEN_UP])])) == [(0, 1, "pen_up")]


def test_a_pen_that_never_lifts_is_cut_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(desk, "MAX_JOURNALLED_STROKE", 100)
    stroke = synthetic.handwriting(250)
    events = run(tmp_path, batches("p", samples_of([stroke], None)), echo=True)
    assert endings(events) == [(0, 100, "timeout"), (1, 100, "timeout"), (2, 50, "pen_up")]
    drawn = [point for event in events for point in event.get("points", ())]
    assert drawn == stroke.points.tolist()


def assert_one_whole_stroke(events, samples):
    *told, end = of_ink(once_each(events))
    segments = [Segment.from_dict(event) for event in told if event["event"] == "segment"]
    assert endings([end]) == [(0, len(samples), "pen_up")] and end["segments"] == len(segments)
    assert_guarantee([(sample.x, sample.y) for sample in samples], segments, TOLERANCE)
    for segment in segments:
        assert segment.time == (samples[segment.first].t, samples[segment.last].t)
    return segments


@pytest.mark.parametrize("seed", range(4))
def test_a_stroke_stays_whole_though_each_restart_brings_another_engine(
    tmp_path, monkeypatch, seed
):
    from stream_seg.live import stroke

    samples = samples_of([synthetic.handwriting(900, seed)])[:-1]
    events = []
    lives = ["line", "line,arc", "line,arc", "line,arc,conic", "line", "line,conic"]
    for models, part in zip(lives, chunks([*samples, PEN_UP], len(samples) // 6 + 1), strict=True):
        monkeypatch.setattr(
            stroke, "Segmenter", lambda m=models, **s: Segmenter(**s | {"models": m})
        )
        events += run(tmp_path, batches("p", part))
    assert len({segment.kind for segment in assert_one_whole_stroke(events, samples)}) > 1


def test_all_that_is_left_for_another_engine_may_be_a_dot():
    samples = [Sample(0, 0, 0), Sample(9, 0, 1), Sample(9, 0.05, 2), Sample(9, 0.05, 3)]
    ink = scaled(ink_of(samples), Feed())
    stroke = OpenStroke(Terms(Feed(), {"tolerance": TOLERANCE}), Spares())
    assert stroke.resume(ink, Tip(1, 1, (9, -0.05))) == ([], [])
    assert stroke.finish()[0] == [Line(1, 1, 3, (9, -0.05), (9, 0.05), (1, 3), None)]


def test_a_version_1_stroke_goes_on_from_the_segments_that_were_told(tmp_path):
    restore(tmp_path, "journal_version_1_in_mid_stroke.sql")
    samples = [
        Sample(k / 10 + 3 * cos(k / 6), 3 * sin(k / 6) + sin(k / 17), k / 100, seq=k)
        for k in range(200)
    ]
    told = run(tmp_path, [])
    assert len(told) > 2
    events = told + run(tmp_path, batches("p", samples[:150]))
    events += run(tmp_path, batches("p", [*samples[150:], PEN_UP]))
    assert_one_whole_stroke(events, samples)


def test_a_version_2_journal_opens_whole(tmp_path):
    """All its events are undelivered. Pen p is in mid-stroke, with only a part summed up."""
    restore(tmp_path, "journal_version_2.sql")
    samples = [
        Sample(k / 10 + 3 * cos(k / 6), 3 * sin(k / 6) + sin(k / 17), k / 100, seq=k)
        for k in range(200)
    ]
    a = [Sample(0.0, 4.0, seq=1), Sample(down=False, seq=2), Sample(7.0, 7.0, seq=3), PEN_UP]
    events = run(tmp_path, [Batch("a", a), *batches("p", [*samples[60:], PEN_UP])])
    assert {event["epoch"] for event in events} == {"a0390fd55fc9"}
    assert endings(of_ink(events, "a")) == [(0, 2, "pen_up"), (1, 1, "pen_up")]
    assert assert_one_whole_stroke(of_ink(events, "p"), samples)[0].style == Style("#ff0000")


def test_pens_that_began_together_are_summed_up_in_even_turns(tmp_path, monkeypatch):
    now, turns, sizes = 0.0, [], []
    monkeypatch.setattr(journal_module, "time", SimpleNamespace(monotonic=lambda: now))
    steps = {f"pen-{n}": step_of(Pen("", Shared(None))) for n in range(500)}
    with contextlib.closing(SqliteJournal(tmp_path)) as journal:
        for tenth in range(150):
            now = tenth / 10
            turns.append(due := journal.due_pens())
            journal.commit(steps, {pen: steps[pen] for pen in due}, 0, [])
            sizes.append(journal._db.execute("SELECT count(*) FROM log").fetchone()[0])
    assert max(map(len, turns)) <= 25  # an even share is 8
    assert all({*chain(*turns[first : first + 62])} == {*steps} for first in range(88))
    assert max(sizes) <= 61 and np.diff(sizes).min() >= -2


def test_pages_erasers_and_early_messages_outlast_a_crash(tmp_path):
    def dash(y, **fields):
        return [Sample(0, y, **fields), Sample(5, y), Sample(9, y), PEN_UP]

    ink = dash(0, page=1) + dash(1, page="b") + dash(2, tool="eraser", width=1) + dash(3, page=1)
    ink = [replace(sample, seq=seq) for seq, sample in enumerate(ink)]
    ink[5:7] = ink[6], ink[5]
    items = batches("p", ink, 1, may_repeat=True)
    events = [event for item in items for event in run(tmp_path, [item])]
    rubs = [(event["index"], event["points"]) for event in events if event["event"] == "eraser"]
    assert rubs == [(0, [[0, 2]]), (1, [[0, 2], [5, 2]]), (2, [[5, 2], [9, 2]])]
    assert endings(of_ink(events, "p:b")) == [(0, 3, "pen_up")]
    assert endings(of_ink(events, "p:1")) == [(0, 3, "pen_up"), (1, 3, "pen_up")]


def test_a_brush_and_widths_outlast_a_crash(tmp_path):
    samples = [Sample(x, 0, width=2 + 2 * abs(x - 10)) for x in range(21)]
    samples[0] = replace(samples[0], color="#ff0000")
    feed = Feed(resolution=2)
    events = run(tmp_path, batches("p", samples[:15], feed=feed))
    events += run(tmp_path, batches("p", [*samples[15:], PEN_UP], feed=feed))
    ink = np.array([(sample.x, sample.y, sample.width) for sample in samples]) / 2
    whole = Stroke(ink[:, :2], width=ink[:, 2], style=Style("#ff0000", width=11))
    assert of_ink(events) == offline("p", [whole])
    assert events[1]["style"] == {"color": "#ff0000", "width": 11}


def test_a_slow_sink_has_its_events_from_disk_and_holds_up_nobody(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "IN_MEMORY", 20)
    monkeypatch.setattr(journal_module, "READ_BYTES", 3000)
    strokes, quick, slow = synthetic.page(3000).strokes, [], []
    items = [item for batch in batches("p", samples_of(strokes), 50) for item in (batch, 0.001)]

    async def take_quickly(events):
        quick.extend(events)

    async def take_last(events):
        while len(endings(quick)) < len(strokes):
            await asyncio.sleep(0.01)
        slow.extend(events)

    with contextlib.closing(SqliteJournal(tmp_path)) as journal:
        loop = Loop(source_of(items), TOLERANCE, journal=journal)
        asyncio.run(asyncio.wait_for(loop.run(take_last, take_quickly), 120))
    assert slow == quick and of_ink(slow) == offline("p", strokes)
    assert rows(tmp_path, "outbox") == []


def test_at_the_limit_of_waiting_events_the_source_waits(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(journal_module, "MAX_WAITING_BYTES", 2000)
    strokes, events = synthetic.page(4 * CAPACITY).strokes, []

    async def sink(some):
        while "journal is full" not in caplog.text:
            await asyncio.sleep(0.01)
        if not events:
            await asyncio.sleep(0.3)
            assert loop.tally.samples < 1.1 * CAPACITY
        events.extend(some)

    with contextlib.closing(SqliteJournal(tmp_path)) as journal:
        loop = Loop(source_of(batches("p", samples_of(strokes), 100)), TOLERANCE, journal=journal)
        asyncio.run(loop.run(sink))
    assert of_ink(events) == offline("p", strokes)


@pytest.mark.parametrize("damage", ["early in the log", "late in the log", "no log", "witness"])
def test_a_journal_that_has_gone_back_never_gives_new_ink_an_old_key(
    tmp_path, monkeypatch, caplog, damage
):
    monkeypatch.setattr(journal_module, "ERASE_SECONDS", 600)
    live, crashed = tmp_path / "live", tmp_path / "crashed"

    def dashes(ys):
        return [Batch("p", [Sample(0, y), Sample(5, y), PEN_UP]) for y in ys]

    before = run(live, [*dashes([0]), Batch("open", [Sample(7, 7), Sample(8, 8)])])
    with monkeypatch.context() as killed:
        close = SqliteJournal.close
        killed.setattr(SqliteJournal, "close", lambda j: (copytree(live, crashed), close(j)))
        before += run(live, [item for dash in dashes(range(1, 5)) for item in (dash, 0.02)])
    path = crashed / (WITNESS_NAME if damage == "witness" else f"{FILE_NAME}-wal")
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 4 if "late" in damage else len(data) // 9] ^= 1
    path.write_bytes(b"" if damage == "no log" else data)
    after = run(crashed, dashes(range(5, 8))) + run(crashed, dashes(range(8, 10)))
    events = once_each(before + after)
    assert {round(e["start"][1]) for e in of_ink(events, "p") if "start" in e} == {*range(10)}
    assert len({event["epoch"] for event in events}) == 2
    assert endings(of_ink(events, "open")) == [(0, 2, "gap")]
    assert caplog.text.count("journal was damaged") == 1


@pytest.mark.parametrize("stops", [False, True])
def test_finished_ink_leaves_every_file_within_ten_seconds_or_at_a_stop(
    tmp_path, monkeypatch, stops
):
    now, secret = 0.0, 123.456789
    monkeypatch.setattr(journal_module, "time", SimpleNamespace(monotonic=lambda: now))
    ink = [*(Sample(secret, y % 7, seq=y) for y in range(300)), Sample(down=False, seq=300)]
    pens = [Batch(f"pen {n}", ink) for n in range(20)]

    def is_on_disk():
        files = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        return any(struct.pack(layout, secret)[2:] in files for layout in ("<d", ">d"))

    async def round_of(batch):
        done = asyncio.Event()
        yield replace(batch, receipt=SimpleNamespace(acknowledge=done.set))
        await done.wait()

    async def source():
        nonlocal now
        opening = [Batch("resting", [Sample(1, 1)]), *(replace(b, samples=ink[:-1]) for b in pens)]
        for batch in [*opening, *pens, *pens]:
            async for item in round_of(batch):
                yield item
        assert is_on_disk()
        while not stops and now < 10:
            async for item in round_of(Batch("busy", [Sample(now, 0)])):
                yield item
            now += 0.5
        assert stops or not is_on_disk()
        loop.stop()
        await asyncio.Future()

    with contextlib.closing(SqliteJournal(tmp_path)) as journal:
        loop = Loop(source(), TOLERANCE, journal=journal, timeout=None)
        asyncio.run(loop.run())
    assert not is_on_disk()
    assert endings(run(tmp_path, [Batch("resting", [PEN_UP])])) == [(0, 1, "pen_up")]


def test_a_version_1_journal_opens(tmp_path):
    """Pen a has a stroke undelivered. Pen b has five samples of its first, two summed up."""
    restore(tmp_path, "journal_version_1.sql")
    a = [Sample(0.0, 0.0, seq=0), Sample(0.0, 4.0, seq=1), Sample(down=False, seq=2)]
    a += [Sample(7.0, 7.0, seq=3), Sample(down=False, seq=4)]
    b = [
        *(Sample(float(x), 0.0, x / 8, 0.5, seq=x) for x in range(3, 7)),
        Sample(down=False, seq=7),
    ]
    events = run(tmp_path, [Batch("a", a), Batch("b", b)], tolerance=50)
    assert {event["epoch"] for event in events} == {"0123456789ab"}
    assert endings(of_ink(events, "a")) == [(0, 2, "pen_up"), (1, 1, "pen_up")]
    line, end = json.loads(json.dumps(of_ink(events, "b")))
    assert (line["kind"], line["time"], end["samples"]) == ("line", [0, 0.75], 7)
    assert line["end"] == pytest.approx([3, 0], abs=0.1)


def test_a_second_opener_is_refused_until_the_first_has_gone(tmp_path):
    first = SqliteJournal(tmp_path)
    with pytest.raises(OSError, match="in use by another process"):
        SqliteJournal(tmp_path)
    first.close()
    with contextlib.closing(SqliteJournal(tmp_path)) as second:
        assert second.epoch == first.epoch


def test_a_later_or_damaged_journal_is_refused_and_left_alone(tmp_path):
    path = tmp_path / FILE_NAME
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    for contents, words in ((path.read_bytes(), "later"), (b"rubbish" * 999, "not a database")):
        path.write_bytes(contents)
        with pytest.raises((OSError, ValueError), match=words):
            SqliteJournal(tmp_path)
        assert path.read_bytes() == contents
