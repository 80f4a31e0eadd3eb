"""Pages on disk, from a loop in this process. tests/cli/test_listen_store.py kills real ones."""

import asyncio
import contextlib
import errno
import json
import os
from urllib.parse import unquote

import numpy as np
import pytest
import shapely
from live_ink import TOLERANCE, assert_stored, live, samples_of, source_of
from msgspec.structs import replace

import stream_seg
from stream_seg import Drawing, synthetic
from stream_seg.adapters.live import store as store_module
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.pages import with_marks
from stream_seg.adapters.live.store import Store
from stream_seg.adapters.readers.erasing import Eraser
from stream_seg.adapters.saved.cutting import cut
from stream_seg.live import PEN_UP, Batch, Feed, Loop, Sample
from stream_seg.live.records import Mark, Terms, ink_of

DASH = [Sample(0, 0), Sample(10, 0), PEN_UP]


def run(folder, items, tolerance=TOLERANCE):
    with contextlib.closing(SqliteJournal(folder / "state")) as journal:
        store = Store(folder / "pages", journal)
        asyncio.run(Loop(source_of(items), tolerance, journal=journal, store=store).run())


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def spans(path):
    strokes = [stroke for drawing in stream_seg.load(path) for stroke in drawing.strokes]
    return np.array([(s.segments[0].start[0], s.segments[-1].end[0]) for s in strokes])


def test_a_page_of_real_notes_that_grows_by_strokes_is_hardly_larger_than_one_packed_whole(ink):
    (page,) = stream_seg.read(ink / "notes" / "landscape.zip")
    file = b""
    for stroke in page.strokes:
        rows = np.full((len(stroke.points), 5), np.nan)
        rows[:, :2], rows[:, 3], rows[:, 4] = stroke.points, stroke.pressure, stroke.width
        terms = Terms(Feed(unit="mm", style=stroke.style), {"tolerance": TOLERANCE})
        file = with_marks(file, [Mark("ann", None, terms, rows.tobytes())])
    (stored,) = stream_seg.unpack(file)
    assert len(stored.strokes) == len(page.strokes)
    assert len(file) < 1.1 * len(stream_seg.pack(page.segment()))


def test_each_pen_and_page_has_a_file_and_a_return_to_a_page_adds_to_it(tmp_path):
    strokes = synthetic.page(1500).strokes[:4]
    for stroke, page in zip(strokes, [None, 1, "two", 1], strict=True):
        first, *rest = samples_of([stroke], None)
        run(tmp_path, [Batch("ann", [replace(first, page=page), *rest])])
    pages = tmp_path / "pages"
    assert files(pages) == [
        pages / "ann" / "1.sseg",
        pages / "ann" / "two.sseg",
        pages / "ann.sseg",
    ]
    assert_stored(pages / "ann.sseg", strokes[:1])
    assert_stored(pages / "ann" / "1.sseg", strokes[1::2])
    assert [drawing.drawing.id for drawing in stream_seg.load(pages)] == ["ann:1", "ann:two", "ann"]


def test_no_name_leads_outside_the_folder_or_to_another_names_file(tmp_path):
    names = ["..", "../up", str(tmp_path / "root"), "a\\..\\b", ".", "", " ", "\0", "C:x", "nul"]
    names += ["a", "a.sseg", "a/b", "a%2Fb", ".journal", "é" * 255, "é" * 256]
    batches = [Batch(name, DASH) for name in names]
    for name in filter(None, names):
        batches += [
            Batch(pen, [Sample(0, 0, page=name), PEN_UP]) for pen in dict.fromkeys([name, "a"])
        ]
    run(tmp_path, batches)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pages", "state"]
    assert (
        len(files(tmp_path / "pages")) == len(stream_seg.load(tmp_path / "pages")) == len(batches)
    )
    assert "../up.sseg" in [unquote(path.name) for path in files(tmp_path / "pages")]


@pytest.mark.parametrize("apart", [False, True])
def test_an_eraser_is_cut_out_of_what_came_before_it(tmp_path, apart):
    eraser = [Sample(4, -3, tool="eraser", width=2), Sample(4, 3), PEN_UP]
    blunt = [Sample(8, -3, tool="eraser"), Sample(8, 3), PEN_UP]
    for part in [DASH, eraser + blunt, DASH] if apart else [DASH + eraser + blunt + DASH]:
        run(tmp_path, [Batch("p", part)])
    left = spans(tmp_path / "pages" / "p.sseg")
    assert left == pytest.approx(np.array([(0, 3), (5, 10), (0, 10)]), abs=TOLERANCE)


def test_an_eraser_is_cut_out_of_saved_events_too():
    eraser = [Sample(4, -3, tool="eraser", width=2), Sample(4, 3), PEN_UP]
    events = live([Batch("p", eraser + DASH), Batch("q", DASH), Batch("p", eraser + DASH)])
    p, q = stream_seg.unpack("\n".join(map(json.dumps, events)).encode())
    ends = [s.segments[-1].end[0] for s in p.strokes + q.strokes]
    assert ends == pytest.approx([3, 10, 10, 10], abs=TOLERANCE)


@pytest.mark.parametrize("models", ["line,arc", "conic"])
def test_what_an_eraser_leaves_of_stored_curves_is_those_curves(models):
    page = Drawing("p", synthetic.page(900).strokes).segment(TOLERANCE, models=models)
    (page,) = stream_seg.unpack(stream_seg.pack(page))
    whole = [segment for stroke in page.strokes for segment in stroke.segments]
    path = np.array([segment.start for segment in whole[::9]])
    (left,) = stream_seg.unpack(stream_seg.pack(cut(page, [(Eraser(path, 0.8), np.inf)])))
    pieces = [segment for stroke in left.strokes for segment in stroke.segments]
    expected = shapely.multilinestrings(
        [shapely.linestrings(segment.flatten(1e-3)) for segment in whole]
    ).difference(shapely.linestrings(path).buffer(0.4))
    assert sum(piece.length for piece in pieces) == pytest.approx(expected.length, rel=0.02)
    for piece in pieces[::3]:
        point = tuple(piece.at(piece.parameter(0.5)))
        before = min(whole, key=lambda segment: segment.nearest(point)[1])
        assert before.nearest(point)[1] < 0.01 * TOLERANCE
        assert min(before.time) - 0.01 <= piece.time_at(0.5) <= max(before.time) + 0.01


def test_another_tolerance_adds_a_drawing_to_the_page(tmp_path):
    for tolerance in (0.1, 0.5):
        run(tmp_path, [Batch("p", DASH)], tolerance)
    assert [page.tolerance for page in stream_seg.load(tmp_path / "pages")] == [0.1, 0.5]


def test_a_stop_stores_every_page_though_a_sink_is_stuck(tmp_path):
    async def stuck(events):
        loop.stop()
        loop.leave_sinks()
        await asyncio.Future()

    with contextlib.closing(SqliteJournal(tmp_path / "state")) as journal:
        source = source_of([*(Batch(f"pen{n}", DASH) for n in range(40)), 600])
        loop = Loop(source, TOLERANCE, journal=journal, store=Store(tmp_path / "pages", journal))
        asyncio.run(loop.run(stuck))
    assert len(files(tmp_path / "pages")) == 40


class Crash(BaseException):
    pass


@pytest.mark.parametrize("failure", [Crash(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("turn", range(3))
def test_a_failure_at_any_step_stores_each_stroke_once(tmp_path, monkeypatch, failure, step, turn):
    ink = {pen: synthetic.page(600, seed).strokes[:2] for seed, pen in enumerate("abc")}
    firsts = [Batch(pen, samples_of(strokes[:1])) for pen, strokes in ink.items()]
    wholes = [Batch(pen, samples_of(strokes)) for pen, strokes in ink.items()]
    run(tmp_path, firsts)
    real, calls = getattr(os, step), iter(range(99))

    def failing(*arguments):
        if next(calls) == turn:
            raise failure
        return real(*arguments)

    with monkeypatch.context() as broken, pytest.raises(type(failure)):
        broken.setattr(store_module, "_sync_folders", lambda folders: None)
        broken.setattr(store_module.os, step, failing)
        run(tmp_path, wholes)
    assert {len(page.strokes) for page in stream_seg.load(tmp_path / "pages")} <= {1, 2}
    run(tmp_path, wholes)
    assert len(files(tmp_path / "pages")) == 3
    for pen, strokes in ink.items():
        assert_stored(tmp_path / "pages" / f"{pen}.sseg", strokes)


def test_a_damaged_page_is_named_and_left_alone_and_its_ink_waits(tmp_path):
    run(tmp_path, [Batch("p", DASH)])
    path = tmp_path / "pages" / "p.sseg"
    sound = path.read_bytes()
    path.write_bytes(sound[:-1])
    with pytest.raises(OSError, match=r"p\.sseg: cannot store"):
        run(tmp_path, [Batch("p", DASH)])
    assert path.read_bytes() == sound[:-1]
    path.write_bytes(sound)
    run(tmp_path, [])
    assert len(spans(path)) == 2


def test_a_stroke_that_cannot_be_packed_keeps_out_no_other(caplog):
    terms = Terms(Feed(), {"tolerance": TOLERANCE})
    inks = [DASH[:2], [Sample(0, 0), Sample(1e300, 0)], DASH[:2]]
    file = with_marks(b"", [Mark("p", None, terms, ink_of(ink)) for ink in inks])
    assert len(stream_seg.unpack(file)[0].strokes) == 2 and "is not stored" in caplog.text
