"""What is particular to SVC, evemu and IAM-OnDB files."""

import random
from itertools import groupby

import numpy as np
import pytest
import recording_files as files
from reading import ink_of, points, read, refusal, salvage

import stream_seg
from stream_seg.adapters.pen_decoder import PenDecoder

INK = files.scribbles(2, 5)


def test_svc2004_without_pressure_starts_a_stroke_at_button_0():
    assert ink_of("3\n1 2 0 0\n3 4 10 1\n5 6 20 0\n") == [[[1, 2], [3, 4]], [[5, 6]]]


def test_svc_that_begins_with_hover_is_not_taken_for_svc2004():
    assert ink_of("2\n1 2 0 0 0 0 0\n3 4 8 1 0 0 50\n") == [[[4, 3]]]


def test_svc_that_is_cut_short_says_so():
    assert refusal("3\n1 2 0 0\n3 4 10 1\n") == "ink, line 3: ends after 2 of its 3 samples"


def test_evemu_1_1_has_its_resolution_in_comments():
    limits = "".join(f"#   {name} 0\n" for name in ("Value", "Min", "Max", "Fuzz", "Flat"))
    text = files.evemu(INK).decode().replace(" 0 0 100\n", " 0 0\n")
    assert read(text)[0].unit is None
    notes = "".join(
        f"# Event code {c} (ABS_{'XY'[c]})\n{limits}#   Resolution 10\n" for c in (0, 1)
    )
    assert read(notes + text)[0].strokes[0].points == pytest.approx(INK[0][:, :2] / 10)


def test_a_recorded_keyboard_is_no_tablet():
    assert "no tablet" in refusal("E: 0.000000 0001 001e 0001\n")


def test_evemu_damage_ends_a_stroke_and_costs_no_other():
    text = files.evemu(files.scribbles(2, 20))
    at = text.index(b"E: 0.040000")
    (strokes,), (message,) = salvage(text[:at] + b"# " + bytes(500) + text[at + 502 :])
    assert "NUL bytes" in message
    assert [len(stroke) for stroke in strokes] == [5, 10, 20]


def svc(first, second, pressure=500):
    rows = [f"{first[i]} {second[i]} {8 * i} 1 0 0 {pressure}" for i in range(len(first))]
    return "\n".join([str(len(rows)), *rows, ""])


ALONG, ACROSS = range(100, 1000, 100), [7, 9] * 4 + [7]


@pytest.mark.parametrize(
    "text, options, start, note",
    [
        (svc(ACROSS, ALONG), {}, [100, 7], "y first"),
        (svc(ALONG, ACROSS), {}, [100, 7], "x first"),
        (svc(ACROSS, ALONG, pressure=9000), {}, [7, 100], None),
        (svc(ACROSS, ALONG), {"columns": "x,y"}, [7, 100], None),
        (svc(ALONG, ACROSS), {"columns": "y,x,time,down,-,-,pressure"}, [7, 100], None),
    ],
)
def test_svc_says_which_axis_it_assumed_first_unless_it_knows(text, options, start, note):
    (drawing,) = read(text, **options)
    assert points(drawing)[0][0] == start and drawing.strokes[0].time[1] == 0.008
    assert [note in sentence for sentence in drawing.notes] == [True] * bool(note)


def test_svc_refuses_more_names_than_columns_and_a_short_row():
    assert "--columns names 8" in refusal(svc(ALONG, ACROSS), columns="x,y,-,-,-,-,-,-")
    assert "line 3: has 2 values" in refusal("3\n1 2 0 0\n3 4\n5 6 20 1\n")


def test_real_svc_runs_left_to_right_and_lipitk_runs_down(ink):
    for name in "more/x-first.svc", "formats/svc/pahaw.svc":
        strokes = stream_seg.read(ink / name)[0].strokes
        wide, high = np.ptp(np.concatenate([stroke.points for stroke in strokes]), axis=0)
        assert wide > 2 * high
    (two,) = stream_seg.read(ink / "more/lipitk-2.txt")
    assert not two.y_up and np.isfinite(two.strokes[0].time).sum() == 2


def test_a_whiteboard_s_colours_and_transcription_are_kept():
    text = files.whiteboard(INK).replace(b"black", b"red", 1)
    (drawing,) = read(text.replace(b"<StrokeSet>", b'<TextLine text="A move"/><StrokeSet>'))
    assert drawing.label == "A move"
    assert [stroke.style.color for stroke in drawing.strokes] == ["#ff0000", "#000000"]


@pytest.mark.parametrize("first", ["9 9 0 2 0 0 0\n1 2 0 0", "1 2 0 2", "1 2 0 0"])
def test_a_barrel_button_leaves_svc2004_as_it_is(first):
    rows = f"{first} 0 0 400\n3 4 10 3 0 0 400\n5 6 20 2 0 0 400\n7 8 30 1 0 0 400\n"
    assert ink_of(f"4\n{rows}") == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]


@pytest.mark.parametrize("seed", range(20))
def test_evemu_gives_what_a_live_tablet_would(seed):
    chance = random.Random(seed)
    kinds = [(0, 0)] * 30 + [(3, 0), (3, 1), (3, 0x18)] * 9 + [(0, 3), (1, 0x140), (1, 0x141)]
    kinds += [(1, 0x14A)] * (seed % 2) * 3
    events = [(*chance.choice(kinds), chance.randrange(4), at / 100) for at in range(2000)]
    decoder = PenDecoder({0: 0, 1: 0, 0x18: 0}, {code for type, code in kinds if type == 1})
    samples = filter(None, (decoder.feed(*event) for event in events))
    runs = [[*run] for down, run in groupby(samples, lambda sample: sample.down) if down]
    text = "".join(f"E: {t:f} {type:04x} {code:04x} {value}\n" for type, code, value, t in events)
    assert runs and ink_of(text) == [[[sample.x, sample.y] for sample in run] for run in runs]
