"""Vector art is plotted accurately by default, in the lines and arcs that it was drawn with."""

import re

import numpy as np
import pytest
from generated_art import Artist
from guarantee import assert_guarantee, assert_smooth_where_stated

import stream_seg
from stream_seg.cli import main

PIXELS, MILLIMETRES = 'viewBox="0 0 100 100"', 'width="100mm" height="100mm" viewBox="0 0 100 100"'
ROUNDED = '<rect x="5" y="5" width="90" height="70" rx="8"/>'
AS_BEZIERS = (
    '<path d="M13 5H87c4.418 0 8 3.582 8 8V67c0 4.418-3.582 8-8 8H13c-4.418 0-8-3.582-8-8V13'
    'c0-4.418 3.582-8 8-8z"/>'
)


def art(path, body, size):
    path.write_text(f'<svg {size} fill="none" stroke="black">{body}</svg>')
    return str(path)


def moves(tmp_path, body, size, *options):
    output = tmp_path / "a.gcode"
    assert not main(["segment", art(tmp_path / "a.svg", body, size), "-o", str(output), *options])
    return "".join(re.findall(r"G([123]) X", output.read_text()))


@pytest.mark.parametrize("shape", [ROUNDED, AS_BEZIERS])
@pytest.mark.parametrize("turn", [0, 7])
@pytest.mark.parametrize("size", [[PIXELS, "--size", "150"], [MILLIMETRES]])
def test_a_rounded_rectangle_is_four_lines_and_four_arcs(tmp_path, shape, turn, size):
    assert moves(tmp_path, f'<g transform="rotate({turn} 50 40)">{shape}</g>', *size) == "12" * 4


def test_small_teeth_on_a_large_outline_survive(tmp_path):
    teeth = '<path d="M0 0V100l2-2 2 2 2-2 2 2 2-2 2 2H100"/>'
    assert moves(tmp_path, teeth, PIXELS, "--size", "150") == "1" * 8


@pytest.mark.parametrize(("size", "expected"), [(MILLIMETRES, 0.02), (PIXELS, 0.0228)])
def test_without_a_size_art_has_a_finer_tolerance_than_a_hand(tmp_path, size, expected):
    (drawing,) = stream_seg.read(art(tmp_path / "a.svg", ROUNDED, size))
    segmented = drawing.segment()
    assert segmented.tolerance == pytest.approx(expected, rel=0.001)
    segments = segmented.strokes[0].segments
    assert [piece.smooth for piece in segments] == [False] + [True] * 7
    assert np.allclose([piece.radius for piece in segments[1::2]], 8)


@pytest.mark.parametrize("seed", range(12))
def test_generated_art_keeps_the_guarantee(tmp_path, seed):
    (tmp_path / "a.svg").write_text(Artist(seed).picture())
    segmented = stream_seg.read(tmp_path / "a.svg")[0].segment([None, 0.5, 3][seed % 3])
    for stroke in segmented.strokes[:30]:
        assert_guarantee(stroke.ink.points, stroke.segments, segmented.tolerance)
        assert_smooth_where_stated(stroke.segments)
