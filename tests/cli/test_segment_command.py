import filecmp
import json
import os
import pty
import re
import resource
import subprocess
import termios
import time

import numpy as np
import pytest
from generated_files import SEGMENT, events, ndjson
from PIL import Image

import stream_seg
from stream_seg import synthetic
from stream_seg.cli import main
from stream_seg.synthetic.demo_page import sketch

CORNER = '{"key_id": "L", "word": "ell", "drawing": [[[0, 150, 300, 300], [0, 0, 0, 400]]]}\n'


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Run the command in this process and in a scratch folder: status, output, error lines."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corner.ndjson").write_text(CORNER)

    def run(*words):
        status = main(list(map(str, words)))
        out, err = capfd.readouterr()
        return status, out, [line for line in err.splitlines() if not line.startswith("compiling")]

    return run


def test_events_are_those_of_python_and_the_summary_counts_them(run, tmp_path):
    source = ndjson(tmp_path / "ink.ndjson", 2500)
    status, out, (summary,) = run("segment", source, "--tolerance", "0.1")
    drawings = [drawing.segment(0.1) for drawing in stream_seg.read(source)]
    assert status == 0
    assert [*map(json.loads, out.splitlines())] == [e for one in drawings for e in one.events()]

    smooth = sum(event.get("smooth", False) for event in events(out, "segment"))
    kinds, strokes = [event["kind"] for event in events(out, "segment")], events(out, "stroke")
    numbers = 2 * len(strokes) + sum({"dot": 0, "line": 2, "arc": 3, "conic": 5}[k] for k in kinds)
    numbers -= smooth
    largest = max(stroke.errors[:, 0].max() for one in drawings for stroke in one.strokes)
    assert f"3 drawings, {len(strokes)} strokes, 2,500 samples: {len(kinds)} segments" in summary
    assert f"{kinds.count('arc')} arcs" in summary
    assert f"{numbers / 5000:.1%} as many numbers as the samples" in summary
    assert f"largest error {largest:.4g} units" in summary


@pytest.mark.parametrize(
    ("options", "tolerance", "unit"),
    [
        ("", 5, None),
        ("--tolerance 0.5", 0.5, None),
        ("--tolerance 2%", 10, None),
        ("--resolution 10", 0.1, "mm"),
        ("--resolution 10 --tolerance 0.3mm", 0.3, "mm"),
        ("--resolution 10 --tolerance 2%", 1, "mm"),
    ],
)
def test_every_form_of_tolerance(run, options, tolerance, unit):
    _, out, _ = run("segment", "corner.ndjson", *options.split())
    (drawing,) = events(out, "drawing")
    assert (drawing["tolerance"], drawing["unit"]) == (pytest.approx(tolerance), unit)
    assert [event["kind"] for event in events(out, "segment")] == ["line", "line"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("corner.ndjson --tolerance 0", "tolerance must be a number above zero"),
        ("corner.ndjson --tolerance 1mm", "corner.ndjson: drawing L: .*--resolution"),
        ("corner.ndjson --tolerance 1e-14", "corner.ndjson: drawing L, stroke 0: "),
        ("corner.ndjson --models spline", "models"),
        ("corner.ndjson -o out.doc", "out.doc: "),
        ("corner.ndjson -o corner.ndjson", "one of the inputs"),
        (". -o corner.ndjson", "one of the inputs"),
        ("corner.ndjson -o absent/out.svg", "absent/out.svg: No such file"),
        ("corner.ndjson --overlay", "needs a picture"),
        ("absent.ndjson -o out.svg", "absent.ndjson: No such file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, tmp_path, words, cause):
    status, out, (line,) = run("segment", *words.split())
    assert (status, out) == (1, "")
    assert re.search(cause, line)
    assert [path.read_text() for path in tmp_path.iterdir()] == [CORNER]


def test_the_other_files_are_done_when_some_fail(run, tmp_path):
    (tmp_path / "cut.ndjson").write_text(CORNER.replace('"L"', '"before"') + CORNER[:50])
    files = ["absent.ndjson", "cut.ndjson", "corner.ndjson"]
    status, _, (absent, cut, summary) = run("segment", *files, "-o", "out.jsonl")
    done = events((tmp_path / "out.jsonl").read_text(), "drawing")
    assert status == 1
    assert [event["drawing"] for event in done] == ["before", "L"]
    assert "absent.ndjson" in absent and "cut.ndjson, line 2" in cut
    assert summary.endswith("2 of 3 files failed, in whole or in part")


@pytest.mark.parametrize("form", ["", "--tolerance 1%", "--tolerance 0.5", "--tolerance 0.1mm"])
def test_empty_ink_is_no_error_and_dots_are_dots(run, tmp_path, form):
    records = ["[]", "[[[], []]]", "[[[3, 3], [4, 4]]]"]
    (tmp_path / "few.ndjson").write_text("".join(f'{{"drawing": {r}}}\n' for r in records))
    status, out, _ = run("segment", "few.ndjson", *form.split())
    assert (status, len(events(out, "drawing"))) == (0, 3)
    assert [event["kind"] for event in events(out, "segment")] == ["dot"]


def test_a_folder_is_read_in_order_of_name(run, tmp_path):
    ndjson(tmp_path / "ink" / "b.ndjson", 50, seed=1)
    ndjson(tmp_path / "ink" / "a.ndjson", 50, seed=2)
    _, out, _ = run("segment", "ink")
    assert [event["drawing"] for event in events(out, "drawing")] == ["page-2", "page-1"]


@pytest.mark.parametrize(
    ("options", "start"),
    [("-o a.SVG", b"<svg"), ("-o a.png", b"\x89PNG"), ("-o a.svg --format dxf", b"  0\nSECTION")],
)
def test_the_extension_picks_the_format_unless_one_is_named(run, tmp_path, options, start):
    assert run("segment", "corner.ndjson", *options.split())[:2] == (0, "")
    assert (tmp_path / options.split()[1]).read_bytes().startswith(start)


def test_standard_input(cli, tmp_path):
    done = cli("segment", "-", input=CORNER)
    assert (done.returncode, len(events(done.stdout, "segment"))) == (0, 2)

    (source := tmp_path / "ink.ndjson").write_text(CORNER)
    with source.open() as redirected:
        assert "one of the inputs" in cli("segment", "-", "-o", source, stdin=redirected).stderr


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    command = [*SEGMENT, ndjson(tmp_path / "ink.ndjson", 50_000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(120), process.stderr.read()) == (141, b"")


def test_long_work_shows_a_bar_and_being_stopped_leaves_no_file(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [*SEGMENT, ndjson(tmp_path / "ink.ndjson", 30_000), "-", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown, deadline = b"", time.monotonic() + 120
        while b"30,000 samples" not in shown and time.monotonic() < deadline:
            shown += os.read(screen, 4096)
        process.terminate()
        assert process.wait(60) == 143
    os.close(screen)
    assert b"100%|" in shown
    assert os.listdir(tmp_path) == ["ink.ndjson"]


def test_the_demo_streams_the_same_segments_as_a_whole_drawing_gives(run, tmp_path):
    assert run("demo", "-o", "demo.jsonl")[0] == 0
    streamed = [json.loads(line) for line in (tmp_path / "demo.jsonl").read_text().splitlines()]
    assert streamed == list(sketch().segment().events())
    kinds = {event.get("kind") for event in streamed}
    assert kinds >= {"dot", "line", "arc", "conic"}


def test_the_demo_writes_a_picture(run, tmp_path):
    status, _, lines = run("demo")
    assert status == 0 and "demo.png" in lines[-1]
    assert Image.open(tmp_path / "demo.png").width >= 800


def test_every_real_format_in_one_run(run, ink):
    names = [line.split(",") for line in (ink / "formats/expected.csv").read_text().split()[1:]]
    status, out, _ = run("segment", *(ink / "formats" / name for name, *_ in names))
    assert status == 0
    assert len(events(out, "drawing")) == sum(int(drawings) for _, drawings, *_ in names)


@pytest.mark.parametrize("format", ["jsonl", "csv", "svg"])
def test_a_long_drawing_done_in_passages_is_the_same_as_done_whole(run, tmp_path, format):
    strokes = enumerate(synthetic.page(120_000).strokes)
    samples = ((n, np.column_stack([one.points, one.time, one.pressure])) for n, one in strokes)
    rows = (f"{n},{x},{y},{t},{p}\n" for n, table in samples for x, y, t, p in table.tolist())
    (tmp_path / "long.csv").write_text("stroke,x,y,time_s,pressure\n" + "".join(rows))
    _, _, (summary,) = run("segment", "long.csv", "-o", f"cut.{format}")
    stream_seg.read("long.csv")[0].segment().save(f"whole.{format}")
    assert filecmp.cmp(f"cut.{format}", f"whole.{format}", shallow=False)
    assert summary.startswith("1 drawing, ")


def test_a_bad_setting_is_not_blamed_on_the_ink():
    with pytest.raises(ValueError, match=r"^effort: "):
        sketch().segment(effort="most")


def test_a_sample_that_is_not_finite_is_named_under_a_tolerance_that_depends_on_it():
    drawing = stream_seg.Drawing("a", [stream_seg.Stroke(np.array([[0, 0], [1, np.nan]]))])
    for form in None, "1%":
        with pytest.raises(ValueError, match="stroke 0: sample 1"):
            drawing.segment(form)


def test_the_first_of_the_columns_can_be_skipped(run, tmp_path):
    (tmp_path / "from-r.txt").write_text('"x" "y"\n"1" 10 20\n"2" 30 40\n')
    assert "--columns" in run("segment", "from-r.txt")[2][0]
    _, out, _ = run("segment", "from-r.txt", "--columns", "-,x,y")
    assert events(out, "segment")[0]["end"] == pytest.approx([30, 40])


def drawn(path):
    return [event["drawing"] for event in events(path.read_text(), "drawing")]


def test_a_bad_record_costs_only_itself_also_in_a_file(run, tmp_path):
    far = CORNER.replace('"L"', '"far"').replace("400", "4e30")
    lines = [CORNER, CORNER[:50] + "\n", CORNER.replace('"L"', '"M"'), far, CORNER]
    (tmp_path / "ink.ndjson").write_text("".join(lines))
    status, _, errors = run("segment", "ink.ndjson", "--tolerance", 1, "-o", "out.jsonl")
    assert (status, drawn(tmp_path / "out.jsonl")) == (1, ["L", "M", "L"])
    assert "ink.ndjson, line 2" in errors[0] and "ink.ndjson: drawing far, stroke 0" in errors[1]
    assert errors[2].startswith("3 drawings, ")


def test_many_faults_in_one_file_are_counted(run, tmp_path):
    (tmp_path / "ink.ndjson").write_text(CORNER + '{"drawing": [\n' * 50 + CORNER)
    status, out, errors = run("segment", "ink.ndjson")
    assert (status, len(events(out, "drawing")), len(errors)) == (1, 2, 22)
    assert errors[20] == "stream-seg: ink.ndjson: 30 more faults"


def test_in_a_folder_a_damaged_recording_fails_and_a_readme_does_not(run, tmp_path):
    (tmp_path / "README.txt").write_text("Drawn in 2021 by 12 people.\n")
    assert run("segment", ".")[0] == 0
    (tmp_path / "cut.inkml").write_text("<ink><definitions")
    status, out, errors = run("segment", ".")
    assert (status, len(events(out, "stroke"))) == (1, 1)
    assert any("cut.inkml" in line for line in errors) and "1 of 2 files failed" in errors[-1]
    assert run("segment", "cut.inkml", "-o", "out.csv")[0] == 1 and not os.path.exists("out.csv")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("format", ["jsonl", "csv", "svg", "png", "dxf"])
def test_a_full_disk_is_named(run, format):
    status, _, errors = run("segment", "corner.ndjson", "-o", "/dev/full", "--format", format)
    assert (status, errors) == (1, ["stream-seg: /dev/full: No space left on device"])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_so_is_a_full_standard_output(run):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*SEGMENT, "corner.ndjson"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.endswith(b"stream-seg: standard output: No space left on device\n")


def test_a_file_that_cannot_grow_is_named_and_the_old_one_stays(run, tmp_path):
    ndjson(tmp_path / "ink.ndjson", 5000)
    assert run("segment", "ink.ndjson", "-o", "out.csv")[0] == 0
    before, limits = (tmp_path / "out.csv").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        status, _, errors = run("segment", "ink.ndjson", "-o", "out.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, errors) == (1, ["stream-seg: out.csv: File too large"])
    assert (tmp_path / "out.csv").read_bytes() == before and len(os.listdir(tmp_path)) == 3


@pytest.mark.parametrize("format", ["jsonl", "csv", "svg"])
def test_names_that_differ_in_undecodable_bytes_stay_apart(run, tmp_path, format):
    names = [os.fsdecode(name) for name in (b"m\xf6ller.csv", b"m\xfcller.csv")]
    for name in names:
        (tmp_path / name).write_text("x,y\n0,0\n5,5\n")
    status, out, _ = run("segment", *names, "--format", format)
    assert (status, len({*re.findall(r"m[^\s\",]+ller", out)})) == (0, 2)


def test_the_summary_says_what_was_left_out_or_not_used(run, tmp_path):
    ink = '<stroke tool="pen" color="#000000ff" width="1">0 0 9 9</stroke>'
    text = '<text font="Sans" size="9" x="0" y="0" color="#000000ff">typed</text>'
    page = f'<page width="99" height="99"><layer>{ink}{text}</layer></page>'
    for name in "a.xopp", "b.xopp":
        (tmp_path / name).write_text(f'<?xml version="1.0"?><xournal>{page * 2}</xournal>')
    status, _, (note, left_out, _) = run("segment", "a.xopp", "b.xopp", "--resolution", 3)
    assert status == 0 and note.startswith("a.xopp and 1 other file: --resolution was not used")
    assert re.fullmatch(r"left out: 4 .*text.*", left_out)


@pytest.mark.parametrize(("option", "y_up"), [("--y-up", True), ("--y-down", False)])
def test_the_direction_of_y_can_be_given(run, option, y_up):
    assert events(run("segment", "corner.ndjson", option)[1], "drawing")[0]["y_up"] is y_up


@pytest.mark.parametrize("words", ["--plain", "--feed 100 -o a.svg", "--size 9 -o a.dxf"])
def test_an_option_of_another_format_is_refused(run, words):
    status, _, (line,) = run("segment", "corner.ndjson", *words.split())
    assert status == 1 and f"{words.split()[0]} needs a p" in line


@pytest.mark.parametrize("format", ["jsonl", "csv", "svg", "sseg"])
@pytest.mark.parametrize("bad", [False, True])
def test_small_files_done_together_keep_their_own_names_and_faults(run, tmp_path, format, bad):
    names = [f"{number}.ndjson" for number in range(5)]
    for seed, name in enumerate(names):
        ndjson(tmp_path / name, 1100, seed)
    (tmp_path / "far.ndjson").write_text(CORNER.replace("400", "4e30"))
    given = [*names[:2], *["far.ndjson"] * bad, *names[2:]]
    status, _, errors = run("segment", *given, "--tolerance", 0.1, "-o", f"all.{format}")
    drawings = (drawing for name in names for drawing in stream_seg.read(name))
    stream_seg.save((drawing.segment(0.1) for drawing in drawings), f"each.{format}")
    assert filecmp.cmp(f"all.{format}", f"each.{format}", shallow=False)
    assert (status, errors[0].startswith("stream-seg: far.ndjson: drawing L")) == (bad, bad)


def test_a_setting_that_a_format_cannot_heed_is_one_fault(run):
    words = ["corner.ndjson"] * 2 + ["--format", "gcode", "--size", 50, "--models", "conic"]
    status, _, (line,) = run("segment", *words)
    assert status == 1 and "conic" in line
