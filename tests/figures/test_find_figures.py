import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stream_seg
from benchmarks.figures import charts, score_sketches, symbols_right
from stream_seg import Drawing, Stroke, synthetic
from stream_seg.figures.drawings import completed_figure, figures_of, find_figures
from stream_seg.ink.samples import InkBatch
from stream_seg.synthetic import complex_figure as rey
from stream_seg.synthetic.pieced import KINDS, pieced


def path(*corners):
    along = np.linspace(0, len(corners) - 1, 30 * len(corners) - 29)
    ink = np.interp(along, range(len(corners)), np.array(corners, complex))
    return np.column_stack([ink.real, ink.imag])


def arc(center, radius, start=0.0, sweep=math.tau):
    ink = center + radius * np.exp(1j * (start + np.linspace(0, sweep, 200)))
    return np.column_stack([ink.real, ink.imag])


def box(corner, width, height):
    return path(corner, corner + width, corner + width + height * 1j, corner + height * 1j, corner)


def told(strokes):
    return [(figure.shape.kind, figure.strokes) for figure in find_figures(strokes)]


def relations(*strokes):
    return [relation.to_dict() for relation in find_figures(strokes).relations]


def near(value):
    return pytest.approx(np.array(value), abs=0.1)


def test_a_line_and_an_arc_have_their_geometry():
    line, bow = find_figures([path(5, 45 + 30j), arc(200, 30, 1, -2.5)])
    assert np.array([line.shape.start, line.shape.end]) == near([(5, 0), (45, 30)])
    assert np.array([*bow.shape.center, bow.shape.radius]) == near([200, 0, 30])
    assert bow.shape.sweep == pytest.approx(-2.5, abs=0.01)
    assert np.array([bow.shape.start, bow.shape.end]) == near(arc(200, 30, 1, -2.5)[[0, -1]])


def test_a_box_has_gaps_overshoots_a_side_drawn_twice_and_one_added_later():
    strokes = [path(-8, 108), path(60j, 6j), path(100 + 65j, 100 - 5j), path(300, 350 + 70j)]
    strokes += [path(0.5 + 55j, 0.5 + 9j), path(94 + 60j, 5 + 60j)]
    assert told(strokes) == [("quadrilateral", (0, 1, 2, 4, 5)), ("line", (3,))]
    corners = np.array(sorted(np.round(find_figures(strokes)[0].shape.corners).tolist()))
    assert corners == pytest.approx(np.array([(0, 0), (0, 60), (100, 0), (100, 60)]), abs=1)


def test_a_figure_that_is_gone_over_whole_is_one():
    assert told([arc(0, 50), arc(1, 51, 2), arc(0, 40)]) == [("circle", (0, 1)), ("circle", (2,))]
    twice = [box(0, 80, 50), path(1, 81, 81 + 49j), path(1, 1 + 49j, 81 + 49j)]
    assert told(twice) == [("quadrilateral", (0, 1, 2))]
    assert told([np.vstack([box(0, 80, 50)] * 100)]) == [("quadrilateral", (0,))]
    assert told([arc(0, 50)] * 300) == [("circle", (*range(300),))]


def test_a_crowd_is_related_in_part_and_says_so():
    heap = np.random.default_rng(0).random((1500, 2, 2))
    crowd, few = figures_of(
        InkBatch.of(*(Drawing("", [*map(Stroke, heap[:n])]) for n in (1500, 9)))
    )
    assert (crowd.complete, few.complete) == (False, True)
    assert 0 < len(crowd.relations) < 40 * len(crowd)
    assert few.relations == find_figures(heap[:9]).relations


def test_one_stroke_can_hold_several_figures():
    assert told([path(0, 60, 60 + 40j)]) == [("line", (0,))] * 2
    assert told([path(-90j, 0, 60 - 30j, 60 + 30j, 0)]) == [("line", (0,)), ("triangle", (0,))]
    with_arc = np.vstack([path(-30 - 80j, 30 + 0j), arc(0, 30, 0, -3)])
    assert told([with_arc]) == [("line", (0,)), ("arc", (0,))]


def regular(sides):
    return 30 * np.exp(2j * np.pi * np.arange(sides) / sides)


POLYGONS = {
    **{f"{sides} sides": regular(sides) for sides in (5, 6, 7, 8, 10, 11)},
    "house": np.array([0, 40, 40 + 40j, 20 + 50j, 40j]),
    "L": np.array([0, 40, 40 + 20j, 20 + 20j, 20 + 40j, 40j]),
    "star": regular(10) * np.tile([1, 0.4], 5),
    "cross": np.outer(1j ** np.arange(4), [30 - 10j, 30 + 10j, 10 + 10j]).ravel(),
    "cog": regular(24) * np.tile([1, 0.7], 12),
}


@pytest.mark.parametrize("name", POLYGONS)
@pytest.mark.parametrize("way", [1, -1])
def test_a_polygon_has_its_corners_however_it_is_drawn(name, way):
    corners = POLYGONS[name][::way]
    whole, middle = path(*corners, corners[0]), corners[:2].mean()
    assert stream_seg.find_shape(whole) is None
    for strokes in (
        [whole],
        [whole[:: 30 if len(corners) < 10 else 6]],
        [path(0.2 * corners[0] + 0.8 * middle, *corners[1:], corners[0], middle)],
        [path(*corners, corners[0], middle)],
        [path(*corners, *corners, corners[0])],
        [*map(path, corners, np.roll(corners, -1))],
    ):
        (figure,) = find_figures(strokes)
        assert (figure.shape.kind, figure.gap) == ("polygon", 0)
        assert np.array(figure.shape.corners) @ [1, 1j] == pytest.approx(corners, abs=0.3)


def test_a_path_that_crosses_itself_is_no_polygon():
    assert told([path(*regular(5)[[0, 2, 4, 1, 3, 0]])]) == [("line", (0,))] * 5


def test_polygons_cross_as_often_as_they_do():
    cog = POLYGONS["cog"]
    found = relations(path(*cog, cog[0]), path(*np.append(cog, cog[0]) * np.exp(1j * np.pi / 12)))
    assert Counter(each["relation"] for each in found) == {"crosses": 24}


def test_a_blunt_hexagon_is_no_circle():
    sharp = path(*regular(6), 30)[:-1] @ [1, 1j]
    blunt = sum(np.roll(sharp, shift) for shift in range(-4, 5)) / 9
    stroke = np.column_stack([blunt.real, blunt.imag])
    assert stream_seg.find_shape(stroke) is None
    assert [len(figure.shape.corners) for figure in find_figures([stroke])] == [6]


def test_stairs_and_alternating_sequences_are_their_lines():
    stairs = np.cumsum([0, *[6j, 30] * 4])
    alternating = np.cumsum([0, *[15j, 15, -15j, 5, 7.5 + 15j, 7.5 - 15j, 5] * 5])
    for corners in stairs, alternating:
        ends = [complex(*figure.shape.end) for figure in find_figures([path(*corners)])]
        assert ends == pytest.approx(corners[1:], abs=0.3)


def trembling(stroke, height, wavelength):
    ink = stroke @ [1, 1j]
    along = np.append(0, np.abs(np.diff(ink)).cumsum())
    ink = np.interp(
        along := np.arange(0, along[-1], 0.2), np.append(0, np.abs(np.diff(ink)).cumsum()), ink
    )
    ink += height * np.sin(along * math.tau / wavelength) * 1j * np.gradient(ink) / 0.2
    return np.column_stack([ink.real, ink.imag])


@pytest.mark.parametrize(("height", "wavelength"), [(0.4, 3), (0.8, 10), (1.5, 6), (1.8, 4)])
def test_a_trembling_figure_is_that_figure_with_a_larger_error(height, wavelength):
    figures = {
        "line": path(0, 60),
        "arc": arc(0, 30, 0, 3),
        "circle": arc(0, 30),
        "quadrilateral": box(0, 60, 45),
    }
    for kind, stroke in figures.items():
        (figure,) = find_figures([trembling(stroke, height, wavelength)])
        assert figure.shape.kind == kind
        assert figure.rms_error == pytest.approx(height / math.sqrt(2), rel=0.2)


def test_wavy_sides_do_not_erase_their_neighbours():
    corners = regular(8)
    sides = [
        path(0.9 * a + 0.1 * b, 0.1 * a + 0.9 * b)
        for a, b in zip(corners, np.roll(corners, -1), strict=True)
    ]
    found = find_figures([*(trembling(side, 1.5, 16) for side in sides[:2]), *sides[2:]])
    assert {("line", (n,)) for n in range(2, 8)} <= {(f.shape.kind, f.strokes) for f in found}
    assert found.writing == 0


def test_a_figure_names_its_samples_and_its_gap():
    hook, rest = find_figures([path(200, 260, 260 + 40j)])
    assert (hook.samples, rest.samples, rest.gap) == (((0, 0, 30),), ((0, 30, 60),), None)
    (circle,) = find_figures([arc(0, 50, 1, math.tau - 0.2)])
    assert (circle.samples, circle.gap) == (((0, 0, 199),), near(100 * math.sin(0.1)))
    assert find_figures([arc(0, 50, 1, 7)])[0].gap == 0
    (open_box,) = find_figures([path(3, 80, 80 + 50j), path(4j, 50j, 85 + 50j)])
    assert (open_box.samples, open_box.gap) == (((0, 0, 60), (1, 0, 60)), near(5))


def test_the_shares_of_writing_and_of_unexplained_ink():
    word, turns = synthetic.handwriting(1500).points, np.linspace(1, 20, 900)
    length = np.hypot(*np.diff(word, axis=0).T).sum()
    found = find_figures([word, path(1000j, 1000j + length)])
    assert (found.writing, found.unexplained) == (pytest.approx(0.5, abs=0.05), 0)
    spiral = np.column_stack([turns * np.cos(turns), turns * np.sin(turns)])
    heading, *_ = find_figures([spiral, path(100, 302)], writing=False).events()
    assert (heading["writing"], heading["unexplained"]) == (0, pytest.approx(0.5, abs=0.05))
    assert find_figures([word], writing=False).unexplained > 0


def test_drawing_backwards_changes_only_the_direction():
    for name in KINDS:
        strokes = pieced(name, 7)
        forth, back = find_figures(strokes), find_figures([each[::-1] for each in strokes])
        assert sorted(f.rms_error for f in forth) == pytest.approx(
            sorted(f.rms_error for f in back)
        )


def test_lines_are_joined_only_where_they_are_one():
    assert told([path(0, 50), path(100, 53), path(20 + 0.5j, 80)]) == [("line", (0, 1, 2))]
    for other in path(8j, 100 + 8j), path(130, 230), path(100, 200 + 40j):
        assert told([path(0, 100), other]) == [("line", (0,)), ("line", (1,))]


@pytest.mark.parametrize("name", KINDS)
def test_rough_figures_in_several_strokes(name):
    drawings = [Drawing("", [*map(Stroke, pieced(name, seed))]) for seed in range(1000, 1060)]
    right = [
        [(figure.shape.kind, len(figure.strokes)) for figure in found]
        == [(KINDS[name], len(ink.strokes))]
        for ink, found in zip(drawings, figures_of(InkBatch.of(*drawings)), strict=True)
    ]
    assert np.mean(right) >= (0.8 if name in ("arc", "arrowhead") else 0.93)


@pytest.mark.parametrize(
    ("corners", "nearly"),
    [
        ([0, 100 + 2j, 98 + 60j, 1 + 58j], "rectangle"),
        ([0, 60, 61 + 63j, 62j], "square"),
        ([0, 40 + 40j, 80j, -40 + 40j], "square"),
        ([0, 100, 120 + 60j, 20 + 60j], None),
        ([0, 100, 85 + 60j, 15 + 60j], None),
        ([0, 50 + 30j, 60j, -50 + 30j], None),
    ],
)
@pytest.mark.parametrize("way", [1, -1])
def test_squaring_up(corners, nearly, way):
    (figure,) = find_figures([path(*corners, corners[0])[::way]])
    assert figure.nearly == figure.to_dict().get("nearly") == nearly
    squared, drawn = (np.array(each.corners) @ [1, 1j] for each in (figure.tidied, figure.shape))
    assert np.abs(squared - drawn).max() <= (2 if nearly else 0)
    if nearly:
        sides = np.diff(squared, append=squared[0])
        assert (sides[1:] / sides[:-1]).real == pytest.approx(0, abs=1e-12)
        assert math.isclose(abs(sides[0]), abs(sides[1])) == (nearly == "square")


@pytest.mark.parametrize(("end", "gap", "overshoot"), [(4j, 4, 0), (0, 0, 0), (-5j, 0, 5)])
def test_a_meeting_has_its_gap_or_overshoot(end, gap, overshoot):
    meets, square = relations(path(-50, 50), path(60j, end))
    assert (meets["relation"], square["relation"]) == ("meets", "perpendicular")
    assert np.array([*meets["at"], meets["gap"], meets["overshoot"]]) == near(
        [0, 0, gap, overshoot]
    )
    assert meets["angle"] == square["angle"] == pytest.approx(math.pi / 2, abs=1e-3)


def test_two_ends_make_one_meeting():
    (meets,) = relations(path(-3, 80), path(-5 * np.exp(1j), 80 * np.exp(1j)))
    assert np.array([meets["angle"], meets["gap"], meets["overshoot"]]) == near([1, 0, 5])


def test_crossings_have_their_places_and_angles():
    crossings = relations(arc(0, 50), path(-90 + 25j, 90 + 25j))
    assert [each["relation"] for each in crossings] == ["crosses"] * 2
    assert np.array(sorted(each["at"] for each in crossings)) == near([(-43.3, 25), (43.3, 25)])
    assert [each["angle"] for each in crossings] == pytest.approx([math.pi / 3] * 2, abs=0.005)


def test_parallels_have_their_angle_and_distance():
    (parallel,) = relations(path(0, 100), path(100 + 22j, 18j))
    assert parallel["relation"] == "parallel"
    assert parallel["angle"] == pytest.approx(math.atan(0.04), abs=1e-3)
    assert parallel["gap"] == near(20)
    assert relations(path(0, 100), path(20j, 100 + 60j)) == []
    assert relations(path(0, 100), path(500j, 100 + 500j)) == []


def test_inside_names_the_inner_figure_first():
    found = relations(arc(50 + 50j, 20), box(0, 100, 100), path(45 + 45j, 55 + 55j), arc(300, 9))
    assert [(each["relation"], each["between"]) for each in found] == [
        ("inside", [0, 1]),
        ("inside", [2, 0]),
        ("inside", [2, 1]),
    ]


def test_closed_figures_meet_where_they_nearly_touch():
    diamond = path(32, 62 + 30j, 92, 62 - 30j, 32)
    for other in diamond, arc(62, 30):
        (meets,) = relations(arc(0, 30), other)
        assert (meets["relation"], meets["gap"]) == ("meets", near(2))


def test_a_figure_like_reys():
    for seed in range(100, 110):
        found = find_figures(rey.complex_figure(seed))
        # The two upright lines in the middle are one.
        lines = {"line": len(rey.LINES) - 1}
        kinds = Counter(figure.nearly or figure.shape.kind for figure in found)
        assert kinds == {"rectangle": 1, "quadrilateral": 1, "circle": 1} | lines
        names = [figure.nearly or figure.shape.kind for figure in found]
        pairs = Counter((r.relation, *(names[at] for at in r.between)) for r in found.relations)
        assert pairs["inside", "circle", "rectangle"] == 1
        assert pairs["crosses", "line", "line"] >= 6 + 4 + 1  # the middle, the ticks, the cross


@pytest.mark.parametrize("scale", [1e-60, 1e-3, 1e60])
def test_size_place_angle_and_order_play_no_part(scale):
    def summary(found):
        kinds = [figure.shape.kind for figure in found]
        return Counter(kinds + [relation.relation for relation in found.relations])

    strokes = [stroke.points @ [1, 1j] for stroke in rey.complex_figure(1).strokes]
    moved = [(ink[::-1] + 5000) * scale * np.exp(2j) for ink in strokes[::-1]]
    before, after = (
        summary(find_figures([np.c_[z.real, z.imag] for z in each])) for each in (strokes, moved)
    )
    assert after == pytest.approx(before, abs=1)
    assert [after[kind] for kind in KINDS.values()] == [before[kind] for kind in KINDS.values()]


def test_a_drawing_gives_the_same_in_any_company():
    drawings = [rey.complex_figure(0), Drawing("none", []), rey.complex_figure(1)]
    for drawing, found in zip(drawings, figures_of(InkBatch.of(*drawings)), strict=True):
        alone = find_figures(drawing)
        assert (found.figures, found.relations) == (alone.figures, alone.relations)


def test_writing_is_left_alone_and_the_box_round_it_is_not():
    word = synthetic.handwriting(1500).points
    low, size = word.min(axis=0), np.ptp(word, axis=0)
    frame = box(complex(*low - 2 * size.min()), *size + 4 * size.min())
    assert told([word]) == []
    assert told([word, frame]) == [("quadrilateral", (1,))]


def test_shading_is_no_figure():
    assert told([path(*(np.arange(20) + 30j * (np.arange(20) % 2)))]) == []
    assert told([path(0, 90, 1j, 90 + 1j)]) == [("line", (0,))]


def test_an_arrows_head_is_no_triangle():
    assert "triangle" not in dict(told([path(0, 100), path(100 - 8j, 118, 100 + 8j, 100 - 8j)]))
    assert "triangle" in dict(told([path(80, 100), path(100 - 30j, 170, 100 + 30j, 100 - 30j)]))


def test_empty_strokes_and_dots_keep_their_numbers():
    assert told([]) == told([[]]) == told([[(1, 1)] * 3]) == []
    assert told([[], [(1, 1)], path(0, 9), []]) == [("line", (2,))]


def test_bad_ink_is_named():
    with pytest.raises(ValueError, match=r"^page: stroke 1: sample 1 is not finite"):
        find_figures(Drawing("page", [Stroke(path(0, 1)), Stroke([(0, 0), (0, math.nan)])]))
    with pytest.raises(ValueError, match=r"^stroke 0: .*shape \(n, 2\)"):
        find_figures(path(0, 1))


@pytest.mark.filterwarnings("error")
@given(st.lists(st.lists(st.tuples(*[st.integers(-3, 3)] * 2), max_size=6), max_size=6))
def test_any_strokes_give_finite_events(strokes):
    found = find_figures(strokes)
    _, *events = found.events()
    assert "null" not in json.dumps(events, allow_nan=False)
    assert all(max(relation.between) < len(found) for relation in found.relations)


def test_ink_without_samples_gives_its_figures(tmp_path):
    drawing = rey.complex_figure(2)
    drawing.segment(0.05).save(tmp_path / "saved.jsonl")
    (loaded,) = stream_seg.load(tmp_path / "saved.jsonl")
    assert told(loaded) == told(drawing)


def test_the_figure_that_a_pen_completes():
    strokes = [path(0, 80 + 1j), path(200, 260), path(81, 80 + 50j, 49j), path(50j, 1)]
    figure = completed_figure(strokes)
    assert (figure.strokes, figure.nearly) == ((0, 2, 3), "rectangle")
    assert completed_figure(strokes[:2]).shape.kind == "line"
    assert completed_figure(strokes[:3]) is None
    assert completed_figure([]) is None


def test_recorded_writing(ink):
    words = [each for each in stream_seg.read(ink / "corpus/words.ndjson") if each.label > "task3"]
    assert len(words) > 30
    assert sum(map(len, figures_of(InkBatch.of(*words)))) <= 1
    (page,) = stream_seg.read(ink / "notes/tools-v5.rm")
    assert [kind for kind, _ in told(page)] == ["quadrilateral"]  # round its title


def test_recorded_flowcharts(ink):
    found, wanted, claimed = symbols_right(charts())
    assert found / max(wanted, claimed) >= 0.96


def test_recorded_sketches(ink):
    empty, rounded = score_sketches(stream_seg.read(ink / "figures/sketches.ndjson")).values()
    assert np.mean(empty) <= 0.02
    assert np.mean(rounded) <= 0.15
