"""Packed ink in messages: both viewers show what the segmenter said, however they come."""

import json

import numpy as np
import pytest
from packed import PEN, assert_alike, assert_keeps, assert_stands_for
from scribbles import awkward_stroke

from stream_seg import Segment, Segmenter
from stream_seg.codec.wire import RUN, Sender, Viewer, eraser_message
from stream_seg.ink.events import Narrator
from stream_seg.synthetic import handwriting

SCRIPT = """
import { Viewer } from "./stream-seg.mjs";
console.log(JSON.stringify(given.map((messages) => {
  const viewer = new Viewer();
  for (const hex of messages) {
    try { viewer.take("pen", Buffer.from(hex, "hex")); } catch {}
    viewer.drawings;
  }
  return viewer.drawings;
})));
"""
HEADING = Narrator("pen").heading(
    source="", label=None, tolerance=0.1, unit="mm", y_up=False, page=None, background="#fffff0"
)


def written(points, stroke=0, page="", epoch=7, every=12, grid=True, **tracks):
    """A stroke's messages, and after each the segments that there were, final or not."""
    segmenter, sender = Segmenter(0.1, grid=grid), Sender(HEADING, page, stroke, epoch, PEN)
    messages, shown, final = [], [], []
    for at in range(0, len(points), every):
        chunk = slice(at, at + every)
        new = segmenter.extend(points[chunk], **{name: v[chunk] for name, v in tracks.items()})
        messages.append(sender.message(new, tail := segmenter.preview()))
        shown.append((final := final + new) + tail)
    messages.append(sender.message(new := segmenter.pen_up(), [], "pen_up"))
    return messages, [*shown, final + new]


@pytest.fixture(scope="module")
def word():
    ink = handwriting(600)
    return ink, *written(ink.points, time=1.7e9 + ink.time, pressure=ink.pressure)


def seen(messages):
    viewer = Viewer()
    for message in messages:
        viewer.take("pen", message)
    return viewer.drawings


def strokes_in(drawing):
    return [[*map(Segment.from_dict, stroke)] for stroke in drawing["strokes"]]


def assert_same_curves(found, expected):
    assert [(s.index, s.kind, s.smooth) for s in found] == [
        (s.index, s.kind, s.smooth) for s in expected
    ]
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one.at([0, 0.5, 1]), other.at([0, 0.5, 1]), atol=2e-4)


def test_after_each_message_the_viewer_has_the_ink_with_its_tail(word):
    (ink, messages, shown), viewer = word, Viewer()
    for message, expected in zip(messages, shown, strict=True):
        viewer.take("pen", message)
        (drawing,) = viewer.drawings
        (found,) = strokes_in(drawing)
        assert_same_curves(found, expected)
    assert (drawing["drawing"], drawing["unit"], found[0].style) == ("pen", "mm", PEN)
    assert_stands_for(ink.points, found, 0.1)
    assert_keeps(ink.points, found, 0.1, time=1.7e9 + ink.time, pressure=ink.pressure)


@pytest.mark.parametrize("seed", range(12))
def test_awkward_ink_arrives_whole_on_the_grid_or_off_it(seed):
    points = awkward_stroke(seed, 150) / 10
    messages, shown = written(points, every=1 + 3 * seed, grid=seed % 4 > 0)
    (found,) = strokes_in(*seen(messages))
    assert abs(np.subtract([s.end for s in found], [s.end for s in shown[-1]])).max() < 2e-4
    if seed % 4:
        assert_stands_for(points, found, 0.1)


def jumbled(messages):
    order = np.argsort(
        np.tile(range(len(messages)), 2) + np.random.default_rng(0).normal(0, 9, 2 * len(messages))
    )
    return [messages[at % len(messages)] for at in order]


def test_order_and_repeats_change_nothing(word):
    _, messages, _ = word
    for part in (messages, messages[:21]):
        assert seen(jumbled(part)) == seen(part[::-1]) == seen(part)


def test_a_late_viewer_starts_at_the_next_key_and_a_lost_message_leaves_a_hole(word):
    _, messages, shown = word
    (late,) = strokes_in(*seen(messages[3:]))
    assert late[0].index <= len(shown[RUN - 1])
    assert_same_curves(late, shown[-1][late[0].index :])
    before, after = strokes_in(*seen(messages[:10] + messages[11:]))
    assert before[-1].index + 1 < after[0].index
    assert_same_curves(before + after, [shown[-1][s.index] for s in before + after])


def test_a_listener_that_starts_again_may_tell_a_stroke_again(word):
    _, messages, shown = word
    again = Sender(HEADING, "", 0, 7, PEN).message(shown[-1], [], "pen_up")
    assert_same_curves(*strokes_in(*seen([*messages[:9], again, *messages[9:20]])), shown[-1])


def board():
    points = handwriting(100).points
    return [
        *written(points, 1, "one")[0],
        eraser_message(HEADING, "one", 1, 0, [(0, 0), (0.01, 0), (5, 5), (9, 0)], 2.0, 7),
        *written(points + 1, 0, "one")[0],
        *written(points, 0, "two")[0][:-1],
        eraser_message(HEADING, "two", 1, 1, [(3, 3)], None, 7),
        *written(points + 2, 0, "one", epoch=8)[0],
    ]


def test_pages_erasers_and_epochs_keep_their_order():
    one, two = seen(board())
    assert (one["drawing"], two["drawing"]) == ("pen:one", "pen:two")
    firsts = [stroke[0] for stroke in one["strokes"]]
    assert [first["stroke"] for first in firsts] == [0, 1, 1, 0]
    assert firsts[1]["style"] == {"color": "#fffff0", "width": 2.0, "tool": "eraser"}
    assert [s["end"] for s in one["strokes"][1]] == [[5, 5], [9, 0]]
    assert [s["kind"] for s in two["strokes"][1]] == ["dot"]


def test_a_damaged_message_is_refused_or_drawn_and_costs_no_other_stroke(word):
    rng, viewer = np.random.default_rng(0), Viewer()
    for count in range(500):
        message = bytearray(word[1][0][: rng.integers(1, 60)])
        message[rng.integers(len(message))] = rng.integers(256)
        try:
            viewer.take(str(count), message)
        except ValueError as error:
            assert str(error).startswith("packed ink: ")
    for message in word[1]:
        viewer.take("pen", message)
    assert viewer.drawings[-1] == seen(word[1])[0]


def test_javascript_shows_the_same(word, in_node):
    messages = word[1]
    cases = [messages, messages[:13], messages[3:], jumbled(messages[:30]), board()]
    cases.append(messages[:10] + messages[11:])
    found = in_node(SCRIPT, [[message.hex() for message in case] for case in cases])
    assert_alike(found, json.loads(json.dumps([*map(seen, cases)])))
