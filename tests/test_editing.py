"""Results cannot be changed; `with_strokes` makes new ones, and every output shows the edit."""

import pickle

import numpy as np
import pytest
from drawn import drawing_of, random_segment
from msgspec import structs

import stream_seg
from stream_seg import Drawing, SegmentedStroke, as_bytes, pack, synthetic, unpack
from stream_seg.synthetic.demo_page import sketch


@pytest.fixture(scope="module")
def page():
    return sketch().segment()


@pytest.fixture(scope="module")
def unpacked(page):
    return unpack(pack(page))[0]


def geometry(drawing):
    return [stroke.segments for stroke in drawing.strokes]


@pytest.mark.parametrize(
    "edit",
    [
        "del page.strokes[0]",
        "page.strokes = []",
        "page.tolerance = 1",
        "page.strokes[0].segments.pop()",
        "page.strokes[0].segments = []",
        "del page.drawing.strokes[0]",
        "page.strokes[0].ink.points[0] = 0",
        "page.strokes[0].errors[:] = 0",
    ],
)
def test_a_result_cannot_be_changed_in_place(page, edit):
    with pytest.raises((TypeError, AttributeError, ValueError)):
        exec(edit)


def test_changing_the_samples_afterwards_leaves_a_result_alone():
    drawing = sketch()
    page = drawing.segment()
    before = as_bytes([page], "csv")
    drawing.strokes.pop().points[:] = 0
    assert as_bytes([page], "csv") == before
    assert len(page.drawing.strokes) == len(drawing.strokes) + 1


@pytest.mark.parametrize("format", ["jsonl", "csv", "svg", "sseg"])
@pytest.mark.parametrize("chosen", [slice(1, None), slice(None, None, -2), slice(0)])
def test_an_edited_page_is_written_as_if_it_had_been_drawn_so(page, format, chosen):
    drawn = sketch()
    drawn.strokes[:] = drawn.strokes[chosen]
    edited = page.with_strokes(page.strokes[chosen])
    assert as_bytes([edited], format) == as_bytes([drawn.segment(page.tolerance)], format)


def test_unpacked_strokes_keep_their_geometry_and_bytes(page, unpacked):
    assert pack(unpacked.with_strokes(unpacked.strokes)) == pack(page)
    shorter = unpacked.with_strokes(unpacked.strokes[1:])
    assert geometry(unpack(pack(shorter))[0]) == geometry(unpacked)[1:]
    assert len(pack(shorter)) < len(pack(page))


@pytest.mark.parametrize("times", [1, 0.37, 3.3])
def test_so_they_do_beside_strokes_of_another_tolerance(page, unpacked, times):
    other = synthetic.page(300).segment(times * page.tolerance)
    data = pack(unpacked.with_strokes(unpacked.strokes + other.strokes))
    (back,) = unpack(data)
    for before, after in zip(unpacked.strokes, back.strokes, strict=False):
        assert [(s.kind, s.end) for s in after.segments] == [
            (s.kind, s.end) for s in before.segments
        ]
        assert [s.time for s in after.segments] == [s.time for s in before.segments]
    assert pack(back) == data
    assert len(data) < 1.1 * (len(pack(page)) + len(pack(other)))


def test_strokes_with_and_without_samples_share_a_drawing(page, unpacked):
    mixed = unpacked.with_strokes(unpacked.strokes[:2] + page.strokes[2:])
    assert geometry(mixed) == geometry(unpacked)[:2] + geometry(page)[2:]
    assert np.isnan(mixed.strokes[0].errors).all()
    assert (mixed.strokes[2].errors == page.strokes[2].errors).all()
    assert [s.shape for s in mixed.strokes[2:]] == [s.shape for s in page.strokes[2:]]
    samples = [event["samples"] for event in mixed.events() if event["event"] == "stroke"]
    assert samples == [None, None, *(len(stroke.ink.points) for stroke in page.strokes[2:])]
    assert geometry(unpack(as_bytes([mixed], "jsonl"))[0]) == geometry(mixed)


def test_a_drawing_claims_only_what_is_true_of_all_its_strokes(page):
    other = synthetic.page(300).segment(3 * page.tolerance, models="line")
    heading = next(page.with_strokes(page.strokes + other.strokes).events())
    assert heading["tolerance"] == other.tolerance
    assert "models" not in heading["settings"] and "effort" in heading["settings"]


@pytest.mark.parametrize("kept", [slice(2), slice(2, None)])
def test_a_stroke_cut_short_stays_short(page, kept):
    whole = max(page.strokes, key=lambda stroke: len(stroke.segments))
    pieces = whole.segments[kept]
    short = page.with_strokes([SegmentedStroke(whole.ink, pieces)])
    for data in pack(short), as_bytes([short], "jsonl"):
        (back,) = geometry(unpack(data)[0])
        ends = np.array([back[0].start, back[-1].end])
        assert ends == pytest.approx(
            np.array([pieces[0].start, pieces[-1].end]), abs=page.tolerance
        )


def test_a_stroke_that_is_moved_stays_moved(page):
    drawn = Drawing("a", [[(0, 0), (5, 0), (9, 0)]]).segment(page.tolerance).strokes[0]
    moved = structs.replace(drawn.segments[0], start=(0.0, 7.0), end=(9.0, 7.0))
    (back,) = unpack(pack(page.with_strokes([SegmentedStroke(drawn.ink, [moved])])))
    assert back.strokes[0].segments[0].end == pytest.approx(moved.end, abs=page.tolerance)


def test_a_joint_between_samples_is_no_error():
    turn = np.linspace(0, 20, 30)
    sparse = Drawing("a", [np.column_stack([turn * np.cos(turn), turn * np.sin(turn)])])
    page = sparse.segment(0.3, grid=True)
    (stroke,) = page.strokes
    gaps = [np.hypot(*(stroke.ink.points[one.first] - one.start)) for one in stroke.segments]
    assert max(gaps) > 0.3 >= stroke.errors.max() > 0


def test_what_is_no_stroke_is_refused(page):
    with pytest.raises(ValueError, match="has no segments"):
        page.with_strokes(page.drawing.strokes)
    whole = max(page.strokes, key=lambda stroke: len(stroke.segments))
    with pytest.raises(ValueError, match="segment 1 does not start where"):
        SegmentedStroke(whole.ink, whole.segments[::2])


@pytest.mark.parametrize(
    "use", [Drawing.segment, Drawing.to_frame, stream_seg.measures, stream_seg.find_figures]
)
def test_ink_that_has_no_samples_is_refused(unpacked, use):
    for drawing in unpacked.drawing, Drawing("again", [unpacked.strokes[0].ink]):
        with pytest.raises(ValueError, match="without their samples"):
            use(drawing)


def test_a_stroke_is_pickled_without_its_page(page):
    data = pickle.dumps(page.strokes[1])
    assert pickle.loads(data).segments == page.strokes[1].segments
    assert len(data) < len(pickle.dumps(page)) / 2


def test_near_finds_the_strokes_that_come_that_close():
    rng = np.random.default_rng(0)
    segments = [random_segment(rng, 0.1) for _ in range(60)]
    page = drawing_of(*segments)
    traces = [one.at(np.linspace(0, 1, 2001)) for one in segments]
    for trace in traces:
        point = trace[rng.integers(2001)] + rng.normal(0, 0.05, 2) * np.ptp(trace, axis=0).max()
        gaps = np.array([np.hypot(*(other - point).T).min() for other in traces])
        exact = np.array([one.nearest(point)[1] for one in segments])
        for distance in np.sort(gaps)[[0, 5]] * 1.001:
            found = page.near(point, distance)
            assert {*np.flatnonzero(gaps <= distance)} <= {*found}
            assert (exact[found] <= distance * 1.001).all()


def test_near_takes_dots_and_refuses_nonsense():
    page = Drawing("a", [[(0, 0)], [], [(3, 0), (3, 9)]]).segment(0.1)
    assert [page.near((0, 4), distance) for distance in (2, 3, 4)] == [[], [2], [0, 2]]
    for point, distance in ((0, np.nan), 1), ((0, 0), -1), ((0, 0, 0), 1):
        with pytest.raises(ValueError):
            page.near(point, distance)


def test_threads_change_no_segment_and_name_the_same_bad_stroke():
    strokes = synthetic.page(45_000).strokes
    points, time = [one.points for one in strokes], [one.time for one in strokes]
    one, three = (
        stream_seg.segment_many(points, 0.1, time=time, return_knots=True, jobs=jobs)
        for jobs in (1, 3)
    )
    for first, second in zip(one, three, strict=True):
        for name in first.dtype.names:
            np.testing.assert_array_equal(first[name], second[name])
    with pytest.raises(ValueError, match=f"stroke {len(points)}: sample 1,"):
        stream_seg.segment_many([*points, [(0, 0), (np.nan, 0)]], 0.1, jobs=3)
    with pytest.raises(ValueError, match="jobs must be"):
        stream_seg.segment_many(points, 0.1, jobs=0)
