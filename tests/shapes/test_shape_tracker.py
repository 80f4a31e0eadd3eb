import tracemalloc

import numpy as np
import pytest

from stream_seg.shapes import ShapeTracker, find_shape
from stream_seg.shapes.choice import recognise
from stream_seg.shapes.thinning import CAPACITY, thin
from stream_seg.synthetic.sketches import CLOSED, sketch

SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]


def resampled(points, count):
    along = np.linspace(0, len(points) - 1, count)
    return np.column_stack([np.interp(along, range(len(points)), axis) for axis in points.T])


@pytest.mark.parametrize("count", [150, CAPACITY - 1, CAPACITY, CAPACITY + 1, 6000])
@pytest.mark.parametrize("chunk", [1, 10, 777])
def test_chunks_give_the_shape_of_the_whole_stroke(count, chunk):
    tracker = ShapeTracker()
    for name in ("circle", "ellipse", "triangle", "box"):
        points = resampled(sketch(name, 2), count)
        for start in range(0, count, chunk):
            tracker.extend(points[start : start + chunk])
        shape = tracker.pen_up()
        assert shape.kind == CLOSED[name][0]
        assert shape == find_shape(points)
    assert tracker.pen_up() is None


def test_memory_is_bounded_and_freed_at_pen_up():
    chunks = np.random.default_rng(0).normal(size=(300, 1000, 2))
    find_shape(SQUARE)
    tracker = ShapeTracker()
    tracemalloc.start()
    try:
        for chunk in chunks:
            tracker.extend(chunk)
        peak = tracemalloc.get_traced_memory()[1]
        assert tracker.pen_up() is None
        left = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert left < 8_000 < peak < 40_000


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_sample_that_is_not_finite_is_named_and_changes_nothing(bad):
    tracker = ShapeTracker()
    tracker.extend(SQUARE[:2])
    with pytest.raises(ValueError, match="sample 3 is not finite"):
        tracker.extend([[500, 500], [1, bad]])
    tracker.extend([])
    tracker.extend(SQUARE[2:])
    assert tracker.pen_up() == find_shape(SQUARE)


@pytest.mark.parametrize("points", [[1, 2], [[1, 2, 3]], np.zeros((2, 2, 2))])
def test_points_of_the_wrong_shape_are_refused(points):
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        find_shape(points)


def test_any_kind_of_array_is_left_alone_and_needs_no_more_compiling():
    frozen = np.array(SQUARE, float)
    frozen.flags.writeable = False
    plain = frozen.copy()
    for points in (plain, frozen, np.asfortranarray(plain), plain.astype(np.int16)):
        assert np.array(find_shape(points).corners) == pytest.approx(plain[:4])
        assert points.tolist() == SQUARE
    assert len(thin.signatures) == len(recognise.signatures) == 1
