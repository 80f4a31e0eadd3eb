"""Results in pandas, Matplotlib and Jupyter."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import stream_seg
from stream_seg import Drawing, Stroke, Style, synthetic
from stream_seg.synthetic.demo_page import sketch


def test_a_frame_of_segments_holds_what_the_csv_does(tmp_path):
    drawings = [sketch(), Drawing("blank", []), *synthetic.pages(600, 200)]
    results = [drawing.segment() for drawing in drawings]
    stream_seg.save(results, tmp_path / "out.csv")
    saved, frame = pd.read_csv(tmp_path / "out.csv"), stream_seg.to_frame(results)
    assert [*frame] == [*saved]
    for name in frame.dropna(axis=1, how="all"):
        pd.testing.assert_series_equal(frame[name], saved[name], check_dtype=False)
    assert frame.length.dtype == float and frame.smooth.dtype == bool
    assert len(results[0].to_frame()) == sum(len(one.segments) for one in results[0].strokes)
    assert results[1].to_frame().shape == stream_seg.to_frame([]).shape == (0, len([*saved]))


def test_the_array_of_many_strokes_becomes_a_frame():
    frame = stream_seg.to_frame(stream_seg.segment_many([[(0, 0), (3, 4)], [(7, 7)]], 0.1))
    assert frame[["stroke", "kind", "end_x", "end_y"]].to_numpy().tolist() == [
        [0, "line", 3, 4],
        [1, "dot", 7, 7],
    ]


def test_a_frame_of_samples_is_read_back_as_the_same_ink():
    drawings = [*synthetic.pages(700, 400)]
    back = stream_seg.read(stream_seg.to_frame(drawings))
    for ours, theirs in zip(drawings, back, strict=True):
        assert theirs.id.endswith(ours.id)
        pd.testing.assert_frame_equal(*(one.to_frame().iloc[:, 1:] for one in (ours, theirs)))


def painted(drawing, **options):
    """The picture, and a function from a point of the ink to its pixel's row and colour."""
    figure = Figure(figsize=(3, 3))
    ax = drawing.plot(figure.subplots(), **options)
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())

    def at(x, y):
        column, height = ax.transData.transform((x, y))
        row = int(len(pixels) - height)
        return row, pixels[row, int(column), :3].tolist()

    return ax, at


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("segmented", [False, True])
def test_a_plot_is_upright_in_the_inks_colours_and_shows_dots(y_up, segmented):
    angle = np.linspace(0, np.pi, 60)
    bow = Stroke(10 * np.column_stack([np.cos(angle), np.sin(angle)]), style=Style("#ff0000"))
    drawing = Drawing("a", [bow, Stroke([(0, 3)], style=Style("#0000ff")), Stroke([])], y_up=y_up)
    _, at = painted(drawing.segment(0.05) if segmented else drawing, linewidth=4)
    assert [at(0, 10)[1], at(0, 3)[1], at(0, 6)[1]] == [[255, 0, 0], [0, 0, 255], [255] * 3]
    assert (at(0, 10)[0] < at(0, 3)[0]) == y_up


def test_an_overlay_has_a_legend_and_blank_ink_plots():
    ax, _ = painted(sketch().segment(), overlay=True)
    assert {*ax.get_legend_handles_labels()[1]} >= {"sample", "line", "arc", "joint"}
    for blank in Drawing("a", []), Drawing("a", []).segment():
        assert painted(blank)[0].get_aspect() == 1


def test_a_drawing_has_a_short_repr_and_a_picture():
    drawing = Drawing("a", [Stroke([(0, 0), (5, 5)])], label="x", unit="mm")
    assert repr(drawing) == "<Drawing 'a' ('x'): 1 strokes, 2 samples, in mm>"
    assert ElementTree.fromstring(drawing._repr_svg_()).find(".//{*}path") is not None
    assert Drawing("a", [Stroke([(0, np.nan)])])._repr_svg_() is None


def test_neither_library_is_needed_until_it_is_asked_for():
    program = """
import sys
sys.modules.update(pandas=None, matplotlib=None)
from stream_seg import *
for method in Drawing.to_frame, Drawing.plot:
    try:
        method(Drawing("a", []))
    except ImportError as error:
        print(str(error).split("run: ")[1])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["pip install pandas", "pip install matplotlib"], done.stderr
