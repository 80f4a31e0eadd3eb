import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_seg
from benchmarks.copies import counted_right, sketches_matched
from stream_seg import Drawing, Stroke, compare
from stream_seg.copies.comparing import Model, comparisons_of
from stream_seg.ink.samples import InkBatch
from stream_seg.synthetic.copies import MODELS, copy_of, model

HOUSE = [0, 40], [40, 40 + 30j], [40 + 30j, 20 + 50j], [20 + 50j, 30j], [30j, 0], [10, 10 + 15j]
TURNS = np.linspace(0, 6 * math.pi, 600)
SPIRAL = TURNS * np.exp(1j * TURNS)


def strokes(paths, move=lambda z: z):
    inks = [move(np.array(path, complex)) for path in paths]
    return [np.column_stack([z.real, z.imag]) for z in inks]


def counts(comparison):
    return comparison.parts, comparison.missing, comparison.misplaced, comparison.extra


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("scale", [1e-50, 0.3, 1e50])
def test_an_exact_copy_scores_one_at_any_place_size_slant_order_and_direction(name, scale):
    def moved(z):
        return (z[::-1] + 900 - 70j) * scale * np.exp(0.5j)

    found = compare(model(name), strokes(MODELS[name][::-1], moved))
    assert counts(found) == (len(MODELS[name]), 0, 0, 0)
    assert (found.score, found.stretch) == pytest.approx((1, 1), abs=1e-3)
    assert (found.scale / scale, found.rotation) == pytest.approx((1, 0.5), abs=1e-3)
    assert found.distance < 0.01 * scale


def test_a_copy_may_be_upside_down_but_a_symmetric_one_is_taken_as_upright():
    assert compare(
        strokes(HOUSE), strokes(HOUSE, lambda z: z * np.exp(3j))
    ).rotation == pytest.approx(3)
    square = [[0, 1, 1 + 1j, 1j, 0]]
    turned = strokes(square, lambda z: z * np.exp(0.2j) * 1j)
    assert compare(strokes(square), turned).rotation == pytest.approx(0.2, abs=1e-3)


def test_a_stretched_copy_is_matched_and_pays_for_it():
    found = compare(strokes(HOUSE), strokes(HOUSE, lambda z: 1.5 * z.real + 1j * z.imag))
    assert counts(found) == (6, 0, 0, 0)
    assert (found.stretch, found.score) == pytest.approx((1.5, 1.5 ** (-1 / 3)), abs=0.01)


def test_the_way_that_y_runs_is_heeded():
    upright = Drawing("", strokes(HOUSE, np.conj), y_up=True)
    assert compare(strokes(HOUSE), upright).score == 1
    assert compare(strokes(HOUSE), replace(upright, y_up=False)).score < 0.95


def test_each_part_has_its_ink_its_times_and_its_errors():
    door = 10 + 7.5j + 9j * np.exp(0.1j) * np.array([-1, 0, 1])
    paths = [[0, 22], [40, 18], [40, 40 + 30j, 20 + 50j, 30j], [30j, 0], [0, 30j], door + 1]
    copy = [Stroke(z, time=10.0 * n + np.arange(len(z))) for n, z in enumerate(strokes(paths))]
    found = compare(strokes(HOUSE), copy)
    assert counts(found) == (6, 0, 0, 0)
    floor, wall, roof, _, twice, door = found.matches
    assert (floor.strokes, floor.start_time, floor.end_time) == ((0, 1), 0, 11)
    assert (wall.samples, roof.samples, twice.strokes) == (((2, 0, 1),), ((2, 1, 2),), (3, 4))
    assert (door.length_ratio, door.angle) == pytest.approx((1.2, 0.1), abs=0.01)
    assert door.offset == pytest.approx(1, abs=0.15)
    assert (twice.offset, twice.length_ratio, twice.angle) == pytest.approx((0, 1, 0), abs=0.15)


def test_missing_misplaced_and_extra_parts_are_named():
    found = compare(strokes(HOUSE), strokes([*HOUSE[1:5], [18, 18 + 15j], [25 + 20j, 35 + 28j]]))
    assert [part.status for part in found.matches] == ["missing", *["drawn"] * 4, "misplaced"]
    assert (
        found.matches[0].to_dict().items() >= dict.fromkeys(["offset", "angle", "end_time"]).items()
    )
    assert found.matches[5].offset == pytest.approx(8, abs=0.5)
    assert [(part.shape.kind, part.strokes) for part in found.extras] == [("line", (5,))]


@pytest.mark.parametrize("name", MODELS)
def test_missing_and_extra_are_counted_in_generated_copies(name):
    assert np.mean(counted_right(name, range(1000, 1100))) >= 0.95


@pytest.mark.parametrize("name", MODELS)
def test_the_score_falls_with_wobble_and_with_omissions(name):
    def mean_score(**faults):
        copies = InkBatch.of(*(copy_of(name, seed, **faults) for seed in range(8)))
        return np.mean(
            [c.score for c in comparisons_of(Model.of(InkBatch.of(model(name))), copies)]
        )

    assert (np.diff([mean_score(slip=slip) for slip in (0, 0.5, 1, 2, 4)]) < 0).all()
    assert (np.diff([mean_score(missing=missing) for missing in range(6)]) < 0).all()


def test_a_tremor_lowers_the_score_and_loses_no_part():
    def trembling(part, height):
        along = np.append(0, np.abs(np.diff(part)).cumsum())
        ink = np.interp(steps := np.arange(0, along[-1], 0.25), along, part)
        return ink + height * 1j * np.sign(np.gradient(ink)) * np.sin(steps * 1.2)

    name = "complex figure"
    copies = ([trembling(part, height) for part in MODELS[name]] for height in (0, 0.2, 0.4, 0.8))
    found = [compare(model(name), strokes(copy)) for copy in copies]
    assert {counts(each) for each in found} == {(27, 0, 0, 0)}
    assert (np.diff([each.score for each in found]) < -0.02).all()


def test_a_model_may_be_packed_ink(tmp_path):
    model("cube").segment(0.05).save(tmp_path / "cube.sseg")
    assert compare(tmp_path / "cube.sseg", model("cube")).score > 0.99


@pytest.mark.parametrize("height", [0, 0.2, 0.6])
def test_a_spiral_has_no_parts_but_has_its_distance(height):
    along = np.linspace(0, 6 * math.pi, 5000)
    wavy = (along + height * np.sin(along**2 / 1.3)) * np.exp(1j * along)
    found = compare(strokes([SPIRAL]), strokes([wavy], lambda z: 3j * z + 50))
    assert counts(found) == (0, 0, 0, 0)
    assert found.distance == pytest.approx(3 * height / math.sqrt(2), rel=0.15, abs=0.1)
    assert (found.scale, found.rotation) == pytest.approx((3, math.pi / 2), abs=0.2)


def test_a_model_may_be_vector_art(tmp_path):
    (art := tmp_path / "model.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 200" fill="none" stroke="black">'
        '<rect x="10" y="10" width="150" height="100"/><circle cx="60" cy="60" r="20"/>'
        '<path d="M40 110 v40 a25 25 0 0 0 50 0 v-40"/></svg>'
    )
    box = [10 + 10j, 160 + 10j, 160 + 110j, 10 + 110j, 10 + 10j]
    found = compare(art, strokes([box, 60 + 60j + 20 * np.exp(1j * TURNS[:201])]))
    assert [(part.shape.kind, part.status) for part in found.matches] == [
        *[("line", "drawn")] * 4,
        ("circle", "drawn"),
        *[(kind, "missing") for kind in ("line", "arc", "line")],
    ]


def test_a_blank_copy_lacks_everything_and_a_blank_model_is_refused():
    for blank in [], [[]], [[(1, 1)] * 3]:
        found = compare(strokes(HOUSE), blank)
        assert (found.score, found.scale, found.distance, counts(found)) == (
            0,
            None,
            None,
            (6, 6, 0, 0),
        )
        with pytest.raises(ValueError, match="the model has no line"):
            compare(blank, strokes(HOUSE))


def test_a_copy_gives_the_same_in_any_company():
    copies = [copy_of("cube", 0, 2, 1), Drawing("blank", []), copy_of("cube", 1, 1, 2)]
    together = comparisons_of(Model.of(InkBatch.of(model("cube"))), InkBatch.of(*copies))
    assert [[*each.events()] for each in together] == [
        [*compare(model("cube"), c).events()] for c in copies
    ]


SCRIBBLES = st.lists(st.lists(st.tuples(*[st.integers(-3, 3)] * 2), max_size=6), max_size=5)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(SCRIBBLES, SCRIBBLES)
def test_any_strokes_give_finite_events(one, other):
    found = compare([[(0, 0), (1, 2)], *one], other)
    json.dumps([*found.events()], allow_nan=False)
    assert 0 <= found.score <= 1


def test_recorded_sketches_are_most_like_their_own_model(ink):
    assert np.mean(sketches_matched(stream_seg.read(ink / "figures/sketches.ndjson"))) >= 0.9
