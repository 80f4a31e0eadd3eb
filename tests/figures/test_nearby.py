import numpy as np
import pytest

from stream_seg.figures.nearby import overlapping, pairs_between


def boxes_of(count, seed):
    random = np.random.default_rng(seed)
    low = random.uniform(0, 100, (count, 2))
    return np.hstack([low, low + random.lognormal(0.5, 1.5, (count, 2))])


def every_pair(boxes, drawings):
    touch = (boxes[:, None, :2] <= boxes[None, :, 2:]).all(2)
    return np.argwhere(np.triu(touch & touch.T & (drawings[:, None] == drawings), 1)).tolist()


@pytest.mark.parametrize("count", [0, 1, 2, 3, 64, 65, 700])
@pytest.mark.parametrize("drawings", [1, 4])
def test_it_finds_what_trying_every_pair_finds(count, drawings):
    boxes, owners = boxes_of(count, count), np.arange(count) % drawings
    first, second, crowded = overlapping(boxes, owners, 1000)
    assert np.column_stack([first, second]).tolist() == every_pair(boxes, owners)
    assert not len(crowded)


@pytest.mark.parametrize("most", [1, 3, 10, 30])
def test_it_says_when_it_passed_over_a_pair(most):
    boxes, owners = boxes_of(300, most), np.zeros(300, int)
    first, second, crowded = overlapping(boxes, owners, most)
    found, wanted = [*zip(first, second, strict=True)], {*map(tuple, every_pair(boxes, owners))}
    assert len(found) == len({*found}) <= 2 * most * 300
    assert {*found} <= wanted
    assert {*found} == wanted or crowded.tolist() == [0]


def test_a_frame_finds_all_that_it_holds():
    small = np.array([(x, y, x + 0.5, y + 0.5) for x in range(40) for y in range(40)])
    frame, held = pairs_between(
        np.array([[-1, -1, 41, 41]]), np.zeros(1, int), small, np.zeros(1600, int)
    )
    assert (frame.tolist(), held.tolist()) == ([0] * 1600, [*range(1600)])
