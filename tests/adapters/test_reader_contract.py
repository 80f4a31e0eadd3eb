"""What every reader must do."""

import csv
import gzip
import io
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from reading import points, read, refusal, salvage
from recording_files import FORMATS, scribbles, zipped

import stream_seg
from stream_seg.adapters.readers import find_recordings, source, split

INK = scribbles(3, 12)
every_format = pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
TEXT = {name: format for name, format in FORMATS.items() if format.text}
every_text_format = pytest.mark.parametrize("format", TEXT.values(), ids=TEXT)


@every_format
def test_ink_time_pressure_units_and_direction_are_kept(format, tmp_path):
    path = tmp_path / "misleading.txt"
    path.write_bytes(format.write(INK))
    (drawing,) = stream_seg.read(path)
    assert drawing.source == str(path)
    assert (drawing.unit, drawing.y_up) == ("mm" if format.millimetres else None, format.y_up)
    for stroke, written in zip(drawing.strokes, INK, strict=True):
        assert stroke.points.dtype == float and stroke.points.flags.c_contiguous
        assert stroke.points == pytest.approx(written[:, :2] * (format.millimetres or 1))
        assert stroke.time == (pytest.approx(written[:, 2] / 1000) if format.time else None)
        assert stroke.pressure == (
            format.pressure and pytest.approx(written[:, 3] * format.pressure)
        )


@every_format
def test_a_given_resolution_applies_only_where_none_is_stated(format):
    (drawing,) = read(format.write(INK), resolution=4)
    assert drawing.unit == "mm"
    assert drawing.strokes[0].points == pytest.approx(INK[0][:, :2] * (format.millimetres or 0.25))


@every_format
def test_standard_input_and_parts_give_what_the_file_does(format, tmp_path, monkeypatch):
    path = tmp_path / "ink"
    path.write_bytes(format.write(INK))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    expected = [points(drawing) for drawing in stream_seg.read(path)]
    for name, size in (path, path.stat().st_size), ("-", 0):
        (part,) = pickle.loads(pickle.dumps(list(split(name))))
        assert [points(drawing) for drawing in part.drawings()] == expected
        assert part.size == size


@every_text_format
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_line_ends_a_byte_order_mark_and_blank_lines_change_nothing(format, line_end):
    clean = format.write(INK)
    bare = clean.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    saved = b"\xef\xbb\xbf" + (bare + b"\n\n").replace(b"\n", line_end)
    assert points(*read(saved)) == points(*read(clean))


@every_text_format
def test_a_spoilt_number_is_reported_with_its_line(format):
    data = format.write(INK)
    x = INK[1][0, 0]
    number = str(x / 100 if format is FORMATS["SVC, millimetres"] else x).encode()
    line = data[: data.index(number)].count(b"\n") + 1
    assert refusal(data.replace(number, b"1z2", 1)).startswith(f"ink, line {line}: ")


@every_format
@pytest.mark.filterwarnings("error")
def test_damage_gives_sound_ink_or_an_error_that_names_the_file(format):
    data, chance = format.write(INK), random.Random(0)
    for _ in range(120):
        at = chance.randrange(len(data))
        junk = chance.choice([b"\0", b"\xff\xff\xff\x7f", b'"', b",", b"\n", b"e999", b"-", b" "])
        rest = chance.choice([b"", data[at + 9 :], junk + data[at + len(junk) :]])
        try:
            drawings = read(data[:at] + rest, "damaged")
        except ValueError as error:
            assert "damaged" in str(error).split(":")[0]
            continue
        for stroke in (stroke for drawing in drawings for stroke in drawing.strokes):
            assert np.isfinite(stroke.points).all()
            for values in stroke.time, stroke.pressure:
                assert values is None or values.shape == (len(stroke.points),)


@pytest.mark.parametrize("name", ["InkML", "UNIPEN", "Quick, Draw!", "Xournal++, zip"])
def test_size_is_limited(name, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 500)
    assert "over the limit" in refusal(FORMATS[name].write(INK))


def test_an_empty_file_and_an_unknown_one_are_errors():
    assert refusal("") == "ink: is empty"
    assert "no known format" in refusal("Dear reader,\nthis is a letter.")
    assert "UTF-8" in refusal("x,y\n1,2".encode("utf-16"))


def _npz():
    np.savez(file := io.BytesIO(), x=[1, 2])
    return file.getvalue()


@pytest.mark.parametrize(
    "content, name",
    [
        (gzip.compress(b'{"version": "0.9", "data": {"engine_snapshot": {}}}'), "Rnote"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "spreadsheet"),
        (_npz(), "NumPy"),
        (b"\x89PNG\r\n", "picture"),
        (b"\x89SG\x01", "stream-seg convert"),
        ('{"event": "drawing", "drawing": "a"}\n', "stream-seg convert"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_refused_by_name(content, name):
    assert name in refusal(content)


@every_format
def test_no_option_is_silently_ignored(format):
    content = format.write(INK)
    for y_up in True, False:
        assert read(content, y_up=y_up)[0].y_up is y_up
    noted = any("--resolution" in note for note in read(content, resolution=4)[0].notes)
    assert noted == bool(format.millimetres)
    ink, messages = salvage(content, columns="y,x")
    if not messages and ink == [points(*read(content))]:
        pahaw = format is FORMATS["SVC, PaHaW"]
        assert pahaw or "--columns" in read(content, columns="y,x")[0].notes[0]


def test_formats_load_only_when_needed(tmp_path):
    path = tmp_path / "ink"
    path.write_bytes(FORMATS["Quick, Draw!"].write(INK))
    code = "import sys, stream_seg; stream_seg.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"rmscene", "tinycss2", "stream_seg.adapters.readers.table"} & {*loaded}


def test_a_folder_gives_its_recordings_and_passes_over_the_rest(tmp_path):
    suffixes = [".xopp" if "Xournal" in name else ".dat" for name in FORMATS]
    wanted = [tmp_path / "set" / f"{number:02}{end}" for number, end in enumerate(suffixes)]
    wanted[0].parent.mkdir()
    for path, format in zip(wanted, FORMATS.values(), strict=True):
        path.write_bytes(format.write(INK))
    others = {
        "README.txt": "Ink from 12 writers, 2020.\nColumns:\nx, y\n1, 2\n",
        "about.txt": "Each file has\nx y time\nin that order.\nRecorded in\n2019, 2020\n",
        "window.json": '{"x": 10, "y": 20}',
        "packed.sseg": "\x89SG",
        "writers.csv": "name,age,height\nA,30,170\n",
        "picture.svg": '<svg xmlns="http://www.w3.org/2000/svg"></svg>',
        "settings.json": '{"rate": 200}',
        "events.jsonl": '{"event": "drawing", "drawing": "a"}\n',
        ".hidden.csv": "x,y\n1,2\n",
    }
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    damaged = {
        "a.inkml": "lost",
        "b.csv": "\0" * 99 + "1,2",
        "c.csv": "",
        "d.json": '{"strokes": [[',
    }
    for name, text in damaged.items():
        (tmp_path / name).write_text(text)
    assert find_recordings([tmp_path]) == [*(tmp_path / name for name in damaged), *wanted]
    damage = []
    assert len(stream_seg.read(tmp_path, on_damage=damage.append)) == len(wanted)
    assert len(damage) == len(damaged)
    assert len(stream_seg.read(tmp_path / "set")) == len(wanted)


def test_a_folder_with_no_ink_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="no recordings"):
        find_recordings([tmp_path])


def test_real_files_have_their_counts(ink):
    # expected.csv counts one pass of an eraser in this, and an eraser leaves no ink.
    erased = {"evemu/cintiq-12wx.events": 113}
    with (ink / "formats/expected.csv").open() as table:
        _, *rows = csv.reader(table)
    for name, *counts in rows:
        if name == "xournal/strokes.xopp":  # its white-out cuts one stroke into four
            counts = [1, 14, 1129]
        if name == "xournal/zipped.xopp":  # one stroke's last step has no width
            counts = [1, 7, 1218]
        drawings = stream_seg.read(ink / "formats" / name)
        sizes = [len(stroke.points) for drawing in drawings for stroke in drawing.strokes]
        sizes += [erased[name]] if name in erased else []
        assert [len(drawings), len(sizes), sum(sizes)] == [*map(int, counts)], name


def test_files_that_were_once_misread_have_their_counts(ink):
    if not (folder := ink.parent / "misread").is_dir():
        pytest.skip("no folder of misread files beside the real recordings")
    with (folder / "expected.csv").open() as table:
        for row in csv.DictReader(table):
            damage = []
            drawings = stream_seg.read(folder / row["file"], on_damage=damage.append)
            counts = [len(drawings), sum(len(drawing.strokes) for drawing in drawings)]
            assert counts == [int(row[name] or 0) for name in ("drawings", "strokes")], row
            assert [row["says"] in str(error) for error in damage] == [True] * bool(row["says"])


def test_real_spirals_are_read_by_the_columns_that_the_error_suggests(ink):
    path = ink / "formats/table/uci-spiral.txt"
    columns = refusal(path.read_bytes()).split("--columns ")[1].split()[0]
    (drawing,) = stream_seg.read(path, columns=columns)
    assert [len(stroke.points) for stroke in drawing.strokes] == [2578, 3222]


@pytest.mark.parametrize(
    "options", [{"resolution": 0}, {"resolution": "4"}, {"columns": ["x"]}, {"y_up": "yes"}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        read("x,y\n1,2", **options)
