import csv
import io
import json

import pytest
from PIL import Image, ImageColor

import stream_seg
from stream_seg.cli import main
from stream_seg.copies.comparison import COLORS
from stream_seg.synthetic.copies import copy_of, model


def written(path, *drawings):
    records = [
        {"key_id": d.id, "drawing": [s.points.T.tolist() for s in d.strokes]} for d in drawings
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def files(tmp_path):
    (study := tmp_path / "study").mkdir()
    for seed in range(3):
        written(study / f"{seed}.ndjson", copy_of("cube", seed, missing=seed, extra=1))
    return written(tmp_path / "model.ndjson", model("cube"), model("pentagons")), study


def run(*arguments):
    return main(["compare", *map(str, arguments)])


def in_python(files):
    return [stream_seg.compare(files[0], path) for path in sorted(files[1].iterdir())]


def test_the_table_has_a_row_a_copy(files, cli):
    done = cli("compare", *files, "--jobs", 2)
    rows = [*csv.DictReader(io.StringIO(done.stdout.lstrip("\ufeff")))]
    assert [(row["drawing"], row["parts"], row["missing"], row["extra"]) for row in rows] == [
        (f"cube {seed}", "12", str(seed), "1") for seed in range(3)
    ]
    assert rows == [
        {name: "" if value is None else str(value) for name, value in each.to_dict().items()}
        for each in in_python(files)
    ]
    assert "against a model of 12 parts" in done.stderr


def test_events_are_those_of_compare(files, tmp_path):
    assert run(*files, "-o", tmp_path / "out.jsonl") == 0
    events = [*map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())]
    assert events == [event for each in in_python(files) for event in each.events()]
    assert [e["event"] for e in events[:15]] == ["drawing", "comparison", *["part"] * 12, "extra"]


def test_a_picture_shows_what_is_missing_and_extra(files, tmp_path):
    assert run(files[0], files[1] / "2.ndjson", "-o", tmp_path / "out.png") == 0
    colors = {
        color for _, color in Image.open(tmp_path / "out.png").convert("RGB").getcolors(10**6)
    }
    assert {ImageColor.getrgb(COLORS[status]) for status in ("missing", "extra")} <= colors


def test_the_model_is_never_written_over(files, tmp_path, capsys):
    art = tmp_path / "model.svg"
    model("cube").segment().save(art, plain=True)
    before = art.read_bytes()
    assert run(art, files[1], "-o", art) == 1
    with pytest.raises(ValueError, match=r"model\.svg"):
        stream_seg.compare(art, copy_of("cube", 0)).save(art)
    assert art.read_bytes() == before


def test_a_blank_model_is_named(files, tmp_path, capsys):
    assert run(written(tmp_path / "dot.ndjson", stream_seg.Drawing("a", [[(1, 1)]])), files[1]) == 1
    assert "dot.ndjson: the model has no line to copy" in capsys.readouterr().err
