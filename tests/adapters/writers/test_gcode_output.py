"""G-code as pygcode reads it, and as GRBL would follow it."""

import json

import numpy as np
import pygcode
import pytest
from guarantee import distances, plane
from scribbles import awkward_stroke

import stream_seg
from stream_seg import Drawing, Stroke, Style
from stream_seg.adapters.writers import as_bytes
from stream_seg.cli import main

F = np.float32


def arc_points(start, end, offset, clockwise, tolerance):
    """After the checks of GRBL 1.1's gcode.c, in its single precision, and as its mc_arc turns."""
    x, y = (
        F(end.real) - F(start.real) - F(offset.real),
        F(end.imag) - F(start.imag) - F(offset.imag),
    )
    radius = np.hypot(F(offset.real), F(offset.imag))
    gap = abs(np.hypot(x, y) - radius)
    assert gap <= 0.005 or gap <= min(0.5, 0.001 * radius)
    turn = np.angle((end - start - offset) / -offset)
    assert abs(turn) > 1e-5  # or rounding could make it a whole turn
    turn = turn % -(2 * np.pi) if clockwise else turn % (2 * np.pi)
    steps = 2 + int(abs(turn) * np.sqrt(abs(offset) / (8e-4 * tolerance)))
    return [*(start + offset - offset * np.exp(1j * np.linspace(0, turn, steps)[1:-1])), end]


def plotted(text, tolerance):
    """For each sheet, the strokes drawn while Z is 0; and the count of moves that draw."""
    sheets, at, down, moves = [[]], 0j, False, 0
    for line in text.decode("ascii").splitlines():
        assert len(line) < 80
        words = {word.letter: word.value for word in pygcode.Line(line).block.words}
        if words.get("M") == 0:
            sheets.append([])
        elif "Z" in words:
            down = words["Z"] == 0
            sheets[-1] += [[at]] if down else []
        elif "X" in words:
            start, at = at, complex(words["X"], words["Y"])
            assert down == (words["G"] != 0)
            if words["G"] in (2, 3):
                offset = complex(words["I"], words["J"])
                sheets[-1][-1] += arc_points(start, at, offset, words["G"] == 2, tolerance)
            elif down:
                sheets[-1][-1].append(at)
            moves += down
    assert (down, words) == (False, {"M": 2})
    return [[np.array(stroke) for stroke in sheet] for sheet in sheets], moves


def assert_follows(sheet, strokes, tolerance, scale=1, y_up=False):
    """The ink's lower left corner stands one tolerance in from the origin."""
    upright = [plane(points) if y_up else plane(points).conj() for points in strokes]
    every = np.concatenate(upright)
    corner = complex(every.real.min(), every.imag.min()) - tolerance * (1 + 1j)
    for drawn, points in zip(sheet, upright, strict=True):
        drawn, points = drawn / scale + corner, points
        for part in np.array_split(points, 1 + len(points) // 100):
            assert distances(part, drawn).max() <= tolerance
        assert distances(drawn[:: 1 + len(drawn) // 300], points).max() <= tolerance
        assert min((drawn - corner).real.min(), (drawn - corner).imag.min()) >= 0


@pytest.mark.parametrize("seed", range(16))
def test_the_plot_is_within_the_tolerance(seed):
    tolerance, y_up = [0.01, 0.1, 2][seed % 3], seed % 2 == 0
    strokes = [awkward_stroke(seed + 16 * k, 80) * tolerance for k in range(2)]
    drawing = Drawing("a", [*map(Stroke, strokes)], unit="mm", y_up=y_up)
    (sheet,), _ = plotted(as_bytes([drawing.segment(tolerance)], "gcode"), tolerance)
    assert_follows(sheet, strokes, tolerance, y_up=y_up)


@pytest.mark.parametrize(
    ("radius", "sweep", "moves"),
    [(20, 2 * np.pi, 2), (20, -15, 3), (1e4, 0.02, 1), (1e5, 0.004, 64)],
)
def test_whole_turns_are_split_and_arcs_too_flat_for_firmware_become_lines(radius, sweep, moves):
    angle = np.linspace(0, sweep, 400)
    points = radius * np.column_stack([np.cos(angle), np.sin(angle)])
    segmented = Drawing("a", [Stroke(points)], unit="mm").segment(0.1, models="arc")
    (sheet,), count = plotted(as_bytes([segmented], "gcode"), 0.1)
    assert_follows(sheet, [points], 0.1)
    assert count <= moves


def test_ink_with_conics_and_samples_is_plotted_in_as_few_moves_as_without():
    angle = np.linspace(0, 4, 300)
    drawing = Drawing("a", [np.column_stack([30 * np.cos(angle), 9 * np.sin(angle)])], unit="mm")
    segmented = drawing.segment(0.05)
    assert "conic" in {piece.kind for piece in segmented.strokes[0].segments}
    arcs = drawing.segment(0.05, models="line,arc")
    assert as_bytes([segmented], "gcode") == as_bytes([arcs], "gcode")


def test_packed_ink_with_conics_is_plotted_without_its_samples():
    angle = np.linspace(0, 4, 300)
    points = np.column_stack([30 * np.cos(angle), 9 * np.sin(angle)])
    packed = stream_seg.pack([Drawing("a", [Stroke(points)], unit="mm").segment(0.05)])
    (unpacked,) = stream_seg.unpack(packed)
    segments = unpacked.strokes[0].segments
    assert "conic" in {piece.kind for piece in segments}
    ((drawn,),), moves = plotted(as_bytes([unpacked], "gcode"), 0.05)
    drawn = (drawn - drawn[0]).conj() + complex(*segments[0].start)
    assert distances(plane(points), drawn).max() <= 0.05
    assert moves < 200


def recording(path, *labels):
    record = {"drawing": [[[0, 300, 300], [0, 0, 100]], [[5], [5]]]}
    lines = [
        json.dumps({"key_id": str(n), "word": word, **record}) for n, word in enumerate(labels)
    ]
    path.write_text("\n".join(lines))
    return str(path)


def test_each_drawing_is_a_sheet_of_the_size_asked_for_and_labels_stay_comments(tmp_path):
    source = recording(tmp_path / "a.ndjson", "a)\nG0 Z-9 (\r!~?\x18é" + "x" * 99, "b")
    assert not main(
        ["segment", source, "-o", str(tmp_path / "a.nc"), "--size", "30", "--tolerance", "1"]
    )
    text = (tmp_path / "a.nc").read_bytes()
    assert not set(text) & set(b"!~?()\x18\r")
    sheets, _ = plotted(text, 0.1)
    assert [[stroke.tolist() for stroke in sheet] for sheet in sheets] == 2 * [
        [[0.1 + 10.1j, 30.1 + 10.1j, 30.1 + 0.1j], [0.6 + 9.6j] * 2]
    ]


def test_ink_keeps_its_place_on_its_page():
    drawing = Drawing("a", [Stroke([(10, 20), (50, 20)])], unit="mm", page=(210, 297))
    ((stroke,),), _ = plotted(as_bytes([drawing.segment()], "gcode"), 0.1)
    assert stroke.tolist() == [10 + 277j, 50 + 277j]


def test_the_pens_commands_and_the_feed_are_the_users():
    drawing = Drawing("a", [Stroke([(0, 0), (9, 0)])], unit="mm").segment(1)
    text = as_bytes([drawing], "gcode", pen_up="M5", pen_down=r"M3 S50 (50%)\nG4 P0.2", feed=900)
    assert [line for line in text.decode().splitlines() if line[0] != ";"] == [
        *("G21", "G90", "G17", "G94", "G1 F900", "M5", "G0 X1.0000 Y1.0000"),
        *("M3 S50 (50%)", "G4 P0.2", "G1 X10.0000 Y1.0000 F900", "M5", "G0 X0 Y0", "M2"),
    ]


def test_a_pen_for_each_colour_draws_the_same_strokes_in_the_same_place():
    styles = [Style("#ff0000"), None, Style("#0000ff"), Style("#ff0000", 0.5), Style("#000000")]
    lines = [Stroke([(n, 0), (9, n), (0, 9)], style=style) for n, style in enumerate(styles)]
    drawing = Drawing("a", lines, unit="mm").segment()
    (whole,), _ = plotted(as_bytes([drawing], "gcode", size=50), 0.1)
    text = as_bytes([drawing], "gcode", size=50, pen_change="M0")
    pens = [[stroke.tolist() for stroke in pen] for pen in plotted(text, 0.1)[0]]
    assert pens == [[whole[n].tolist() for n in pen] for pen in ([], [0, 3], [1, 4], [2])]
    assert b"G0 Z5\nG0 X0 Y0\n; pen 3 of 3: #0000ff\nM0\n" in text


@pytest.mark.parametrize("unit", [[], ["--resolution", "7"]])
@pytest.mark.parametrize(("given", "expected"), [([], "0.1"), (["--tolerance", "0.3mm"], "0.3")])
def test_with_a_size_millimetres_are_on_the_paper(tmp_path, unit, given, expected):
    source, output = recording(tmp_path / "a.ndjson", "a"), tmp_path / "a.gcode"
    assert not main(["segment", source, "-o", str(output), "--size", "150", *unit, *given])
    assert f"tolerance {expected} mm" in output.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--size"),
        (["--size", "9", "--models", "line,conic"], "no conics"),
        (["--size", "9", "--keep", "time"], "--keep"),
        (["--size", "9", "--pen-up", " "], "--pen-up"),
        (["--size", "9", "--pen-change", " "], "--pen-change"),
        (["--size", "1e9", "--tolerance", "1"], "at most"),
        (["--size", "1e-9", "--tolerance", "1"], "at least"),
    ],
)
def test_what_cannot_be_plotted_is_refused(tmp_path, capsys, options, message):
    output = tmp_path / "a.gcode"
    assert main(["segment", recording(tmp_path / "a.ndjson", "a"), "-o", str(output), *options])
    assert message in capsys.readouterr().err
    assert not output.exists()


def test_words_take_at_most_six_tenths_of_douglas_peuckers_moves(ink, tmp_path):
    from simplification.cutil import simplify_coords

    words, output = ink / "corpus" / "words.ndjson", tmp_path / "words.gcode"
    assert not main(
        ["segment", str(words), "-o", str(output), "--size", "100", "--tolerance", "0.2%"]
    )
    moves, baseline = sum(output.read_text().count(f"G{n} X") for n in "123"), 0
    for drawing in stream_seg.read(words):
        strokes = [stroke.points for stroke in drawing.strokes]
        tolerance = 0.002 * np.hypot(*np.ptp(np.vstack(strokes), axis=0))
        baseline += sum(len(simplify_coords(points, tolerance)) - 1 for points in strokes)
    assert moves <= 0.6 * baseline
