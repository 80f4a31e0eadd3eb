import csv
import json

import pytest
from PIL import Image

import stream_seg
from stream_seg.cli import main
from stream_seg.figures.drawings import find_figures
from stream_seg.synthetic import handwriting
from stream_seg.synthetic.complex_figure import complex_figure


@pytest.fixture
def copies(tmp_path):
    path = tmp_path / "copies.ndjson"
    with path.open("w") as file:
        for seed in range(3):
            strokes = [stroke.points.T.tolist() for stroke in complex_figure(seed).strokes]
            print(json.dumps({"key_id": f"=c{seed}", "word": "Rey", "drawing": strokes}), file=file)
    return path


def run(*arguments):
    return main(["figures", *map(str, arguments)])


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_events_are_those_of_find_figures(copies, tmp_path, capsys):
    assert run(copies, "-o", tmp_path / "out.jsonl") == 0
    wanted = [event for each in stream_seg.read(copies) for event in find_figures(each).events()]
    assert events_in(tmp_path / "out.jsonl") == wanted
    assert {event["event"] for event in wanted} == {"drawing", "figure", "relation"}
    assert "63 figures (54 lines, 3 circles, 6 quadrilaterals)" in capsys.readouterr().err


def test_the_table_has_a_row_for_each_figure_and_relation(copies, tmp_path):
    assert run(copies, "-o", tmp_path / "out.jsonl") == run(copies, "-o", tmp_path / "out.csv") == 0
    events = [event for event in events_in(tmp_path / "out.jsonl") if event["event"] != "drawing"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [*csv.DictReader(file)]
    for event, row in zip(events, rows, strict=True):
        assert (row["drawing"], row["label"]) == ("'" + event["drawing"], "Rey")
        assert row["strokes"].split() == [*map(str, event.get("strokes", []))]
        assert [int(row[end]) for end in ("first", "second") if row[end]] == event.get(
            "between", []
        )
        for name in "radius", "angle", "gap", "overshoot":
            assert (float(row[name]) if row[name] else None) == event.get(name)
        if "squared" in event:
            assert [float(row["squared4_x"]), float(row["squared4_y"])] == event["squared"][3]


def test_a_picture_has_grey_ink_and_coloured_figures(copies, tmp_path):
    find_figures(complex_figure()).save(tmp_path / "out.png")
    colors = {
        color for _, color in Image.open(tmp_path / "out.png").convert("RGB").getcolors(10**6)
    }
    assert {(0xA8, 0xA8, 0xA8), (0, 0x72, 0xB2), (0xD5, 0x5E, 0), (0, 0, 0)} <= colors
    assert run(copies, "-o", tmp_path / "out.svg") == 0
    assert "#0072b2" in (tmp_path / "out.svg").read_text()


def test_relations_can_be_left_out(copies, tmp_path):
    assert run(copies, "--no-relations", "-o", tmp_path / "out.jsonl") == 0
    assert {event["event"] for event in events_in(tmp_path / "out.jsonl")} == {"drawing", "figure"}


def test_workers_write_the_same(copies, tmp_path, cli):
    assert run(copies, copies, "-o", tmp_path / "out.jsonl") == 0
    assert (
        cli("figures", copies, copies, "--jobs", 2).stdout == (tmp_path / "out.jsonl").read_text()
    )


@pytest.mark.parametrize("name", ["out.dxf", "out.txt"])
def test_other_formats_are_refused(copies, tmp_path, capsys, name):
    assert run(copies, "-o", tmp_path / name) == 1
    assert "from jsonl, csv, svg, png, pdf" in capsys.readouterr().err
    assert not (tmp_path / name).exists()


def test_it_says_what_became_of_the_ink(tmp_path, capsys):
    word = {"key_id": "word", "drawing": [handwriting(1500).points.T.tolist()]}
    (path := tmp_path / "word.ndjson").write_text(json.dumps(word) + "\n")
    for options, shares in ([], ("1.0", "0.0")), (["--no-writing"], ("0.0", "1.0")):
        assert run(path, *options, "-o", tmp_path / "out.csv") == 0
        (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
        assert (row["event"], row["writing"], row["unexplained"]) == ("drawing", *shares)
    assert "100.0% of the ink was taken for writing, 0.0% is unexplained" in capsys.readouterr().err


def test_the_table_has_all_of_a_polygons_corners(tmp_path):
    house = {"key_id": "house", "drawing": [[[0, 40, 40, 20, 0, 0], [0, 0, 40, 50, 40, 0]]]}
    (path := tmp_path / "house.ndjson").write_text(json.dumps(house) + "\n")
    assert run(path, "-o", tmp_path / "out.csv") == 0
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["shape"], row["samples"], row["corners"].count("(")) == ("polygon", "0[0-5]", 5)
