"""`convert` and `load`, on packed ink and on saved events."""

import json
from pathlib import Path

import numpy as np
import pytest
from packed import as_lines, ink_of, varied
from scribbles import awkward_stroke

import stream_seg
from stream_seg.cli import main

HERE = Path(__file__).parent


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


@pytest.fixture
def packed(tmp_path):
    stream_seg.save(varied(), tmp_path / "ink.sseg")
    return tmp_path / "ink.sseg"


def test_convert_prints_the_events_that_load_gives(packed, capfdbinary):
    assert convert(packed) == 0
    printed = [json.loads(line) for line in capfdbinary.readouterr().out.splitlines()]
    assert printed == [json.loads(line) for line in as_lines(stream_seg.load(packed)).splitlines()]


@pytest.mark.parametrize("format", ["svg", "csv", "sseg"])
def test_convert_writes_what_save_does(packed, tmp_path, format):
    assert convert(packed, "-o", tmp_path / f"one.{format}") == 0
    stream_seg.save(stream_seg.load(packed), tmp_path / f"other.{format}")
    assert (tmp_path / f"one.{format}").read_bytes() == (tmp_path / f"other.{format}").read_bytes()


def test_jobs_give_the_same_bytes_and_a_long_drawing_comes_back_whole(tmp_path):
    strokes = [awkward_stroke(seed % 40).round(2).T.tolist() for seed in range(900)]
    records = [{"key_id": "long", "drawing": strokes}, {"key_id": "short", "drawing": strokes[:2]}]
    source = tmp_path / "long.ndjson"
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    for jobs in "12":
        out = str(tmp_path / f"{jobs}.sseg")
        assert main(["segment", str(source), "--tolerance", "1", "--jobs", jobs, "-o", out]) == 0
    data = (tmp_path / "1.sseg").read_bytes()
    assert data == (tmp_path / "2.sseg").read_bytes()
    assert data == stream_seg.pack(drawing.segment(1) for drawing in stream_seg.read(source))
    assert convert(tmp_path / "1.sseg", "--jobs", 2, "-o", tmp_path / "again.sseg") == 0
    assert (tmp_path / "again.sseg").read_bytes() == data
    assert convert(tmp_path / "1.sseg", "-o", tmp_path / "back.jsonl") == 0
    closed = [e["stroke"] for e in events_in(tmp_path / "back.jsonl") if e["event"] == "stroke"]
    assert closed == [*range(900), 0, 1]


def test_a_cut_file_is_converted_as_far_as_it_goes(packed, tmp_path, capfd):
    packed.write_bytes(packed.read_bytes()[:-5])
    assert convert(packed, "-o", tmp_path / "out.jsonl") == 1
    assert f"{packed}: it is cut short" in capfd.readouterr().err
    assert sum(event["event"] == "drawing" for event in events_in(tmp_path / "out.jsonl")) == 3


def test_each_command_points_to_the_other(packed, tmp_path, capfd):
    (tmp_path / "pen.csv").write_text("x,y\n0,0\n1,1\n")
    assert main(["segment", str(packed)]) == 1
    assert "convert" in capfd.readouterr().err
    assert convert(tmp_path / "pen.csv") == 1
    assert "use `segment`" in capfd.readouterr().err


@pytest.mark.parametrize("way", ["up", "down"])
def test_the_direction_of_y_can_be_overruled(packed, tmp_path, way):
    assert convert(packed, f"--y-{way}", "-o", tmp_path / "out.sseg") == 0
    assert {one.drawing.y_up for one in stream_seg.load(tmp_path / "out.sseg")} == {way == "up"}


def test_figures_are_refused_by_name():
    text = json.dumps(heading("a") | {"tolerance": None}, separators=(",", ":"))
    with pytest.raises(ValueError, match="holds figures"):
        stream_seg.unpack(text.encode())


def test_a_folder_gives_its_packed_ink_and_events(packed, tmp_path):
    (tmp_path / "more.jsonl").write_bytes(as_lines(varied()[:1]))
    (tmp_path / "pen.csv").write_text("x,y\n0,0\n1,1\n")
    assert len(stream_seg.load(tmp_path)) == 5


def test_saved_events_come_back_as_they_were(tmp_path):
    (tmp_path / "in.jsonl").write_bytes(
        b"\xef\xbb\xbf" + as_lines(varied()).replace(b"\n", b"\r\n")
    )
    assert convert(tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl") == 0
    assert events_in(tmp_path / "out.jsonl") == [*map(json.loads, as_lines(varied()).splitlines())]


def test_events_of_the_last_release_open_whole_and_keep_their_shapes_when_packed(tmp_path):
    saved = events_in(HERE / "events_0.1.jsonl")
    assert convert(HERE / "events_0.1.jsonl", "-o", tmp_path / "out.jsonl") == 0
    assert events_in(tmp_path / "out.jsonl") == saved
    assert convert(HERE / "events_0.1.jsonl", "-o", tmp_path / "out.sseg") == 0
    back = stream_seg.load(tmp_path / "out.sseg")[0].events()
    assert any(event["event"] == "shape" for event in saved)
    for was, now in zip(saved, back, strict=True):
        assert now == was if was["event"] == "shape" else now.get("kind") == was.get("kind")
        for name in {"start", "end", "time", "pressure"} & was.keys():
            assert np.allclose(now[name], was[name], rtol=0, atol=1e-3)


def heading(pen):
    fields = {"version": 1, "source": "feed", "label": None, "tolerance": 1.0, "unit": None}
    return {"event": "drawing", "drawing": pen, **fields, "y_up": False}


def line(pen, stroke, index):
    place = {"drawing": pen, "stroke": stroke, "index": index, "first": index, "last": index + 1}
    ends = {"start": [10 * index, stroke], "end": [10 * index + 10, stroke]}
    return {"event": "segment", "kind": "line", **place, **ends}


def closing(pen, stroke, segments, ended="pen_up"):
    counts = {"samples": segments + 1, "segments": segments}
    return {"event": "stroke", "drawing": pen, "stroke": stroke, **counts, "ended": ended}


def read_back(*events):
    text, faults = "\n".join(e if isinstance(e, str) else json.dumps(e) for e in events), []
    drawings = stream_seg.unpack(text.encode(), on_damage=faults.append)
    sizes = [(d.drawing.id, [len(stroke.segments) for stroke in d.strokes]) for d in drawings]
    return drawings, sizes, [*map(str, faults)]


def test_a_live_feed_is_sorted_by_pen():
    preview = {"event": "preview", "drawing": "a", "stroke": 0, "segments": []}
    drawings, sizes, faults = read_back(
        *(heading("a"), line("a", 0, 0), heading("b"), line("b", 7, 0), preview, line("a", 0, 1)),
        *(line("a", 0, 1), closing("a", 0, 2, "timeout"), closing("b", 7, 1)),
        *(heading("a"), line("a", 1, 0), closing("a", 1, 1)),
        *(heading("a"), line("a", 0, 0)),  # the listener has started again
    )
    assert (sizes, faults) == ([("a", [2, 1]), ("b", [1]), ("a", [1])], [])
    back = ink_of(stream_seg.unpack(stream_seg.pack(drawings)))
    endings = [event["ended"] for event in back if event["event"] == "stroke"]
    assert endings == ["timeout", "pen_up", "pen_up", "gap"]


def test_events_that_are_delivered_again_add_no_ink():
    first = [heading("a"), line("a", 0, 0), line("a", 0, 1), closing("a", 0, 2)]
    second, third = ([heading("a"), line("a", k, 0), closing("a", k, 1)] for k in (1, 2))
    assert read_back(*first, *second, *third, *second, *third)[1:] == ([("a", [2, 1, 1])], [])


def test_a_lost_segment_is_reported_and_not_drawn_over():
    _, sizes, faults = read_back(heading("a"), line("a", 0, 0), line("a", 0, 2), line("a", 0, 3))
    assert sizes == [("a", [1, 2])]
    assert faults == ["packed ink, line 3: stroke 0 lacks the segment before this one"]


@pytest.mark.parametrize(
    "bad",
    [
        '{"event": "segment", "drawing": "a", "str',
        "[1, 2]",
        line("nobody", 0, 0),
        heading("c") | {"tolerance": -1},
        heading("c") | {"version": 2},
        line("a", 0, 1) | {"kind": "arc", "center": [0, 0], "radius": 1, "sweep": 1},
        line("a", 0, 1) | {"end": "far"},
    ],
    ids=range(7),
)
def test_a_bad_line_costs_only_itself(bad):
    _, sizes, (fault,) = read_back(heading("a"), line("a", 0, 0), bad, line("a", 0, 1))
    assert sizes == [("a", [2])]
    assert "line 3: " in fault
