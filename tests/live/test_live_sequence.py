from itertools import dropwhile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_ink import chunks

from stream_seg.live import PEN_UP, Sample
from stream_seg.live.sequence import REMEMBERED, Sequencer


def life(y, start, stop):
    return [Sample(seq, y, seq=seq) for seq in range(start, stop)]


def sort(*messages):
    """The samples that count, and each jump with the `seq` that follows it."""
    sequencer = Sequencer()
    runs = [run for message in messages for run in sequencer.sort(message)]
    kept = [sample for _, run in runs for sample in run]
    return kept, [(jump, run[0].seq) for jump, run in runs if jump]


def test_a_pen_may_be_joined_at_any_number():
    assert sort(life(0, 70, 80), life(0, 80, 90)) == (life(0, 70, 90), [])


def test_a_jump_is_a_gap_even_inside_a_message():
    ink = life(0, 0, 5) + life(0, 8, 12)
    assert sort(ink) == (ink, [(3, 8)])


def test_samples_without_seq_all_count():
    assert sort([Sample(1, 1)] * 3, [Sample(1, 1)]) == ([Sample(1, 1)] * 4, [])


def test_a_lower_seq_with_new_contents_is_a_reboot():
    assert sort(life(0, 0, 9), life(1, 0, 20)) == (life(0, 0, 9) + life(1, 0, 20), [(-9, 0)])


def test_a_rebooted_pen_that_starts_where_it_did_before_loses_nothing():
    before, after = life(0, 0, 9), life(0, 0, 3) + life(1, 3, 20)
    assert sort(before, *chunks(after, 1)) == (before + after, [(-9, 0)])


@pytest.mark.parametrize("size", [1, 4, 99])
def test_a_rebooted_pen_may_lift_under_the_same_number_as_before(size):
    up = Sample(0, 0, down=False, seq=9)
    ink = [*life(1, 0, 9), up, *life(2, 0, 9), up]
    assert sort(*chunks(ink, size), [up]) == (ink, [(-10, 0)])


@pytest.mark.parametrize("size", [1, 7, 99])
def test_sending_everything_again_after_a_gap_adds_only_what_was_missing(size):
    kept, _ = sort(life(0, 0, 10), life(0, 20, 30), *chunks(life(0, 0, 40), size))
    assert [sample.seq for sample in kept] == [
        *range(10), *range(20, 30), *range(10, 20), *range(30, 40)
    ]  # fmt: skip


def test_a_new_boot_makes_the_same_ink_new():
    again = [Sample(seq, 0, seq=seq, boot=7) for seq in range(9)]
    assert sort(life(0, 0, 9), again) == (life(0, 0, 9) + again, [(-9, 0)])


def test_an_old_batch_that_carries_the_number_now_expected_is_still_a_redelivery():
    sent = [life(0, 0, 10), life(0, 10, 20), life(0, 20, 30), life(1, 0, 10)]
    kept, jumps = sort(*sent, *sent[1:], life(1, 10, 20))
    assert (kept, jumps) == (life(0, 0, 30) + life(1, 0, 20), [(-30, 0)])


def test_redeliveries_are_known_as_far_back_as_stated():
    ink = life(0, 0, 3 * REMEMBERED)
    assert sort(*chunks(ink, 100), ink[-REMEMBERED:]) == (ink, [])


@given(st.lists(st.integers(2, 40), min_size=1, max_size=4), st.data())
def test_any_rewinding_over_any_reboots_counts_each_sample_once(lengths, data):
    ink = [sample for y, length in enumerate(lengths) for sample in life(y, 0, length)]
    messages, place = [], 0
    while place < len(ink):
        size = data.draw(st.integers(1, 12))
        back = data.draw(st.integers(0, place))
        messages += chunks(ink[place - back : place + size], data.draw(st.integers(1, 12)))
        place += size
    assert sort(*messages) == (ink, [(-length, 0) for length in lengths[:-1]])


def timed(y, start, stop, began=0):
    return [Sample(x, y, began + x / 100) for x in range(start, stop)]


def sort_messages(*messages):
    sequencer = Sequencer()
    return [s for message in messages for _, run in sequencer.sort(message, True) for s in run]


@pytest.mark.parametrize("seq", [None, 0, 2, 7])
def test_a_new_boot_is_a_jump_with_or_without_seq(seq):
    before = [Sample(x, 0, seq=seq if seq is None else x, boot=1) for x in range(2)]
    after = [Sample(9, 9, seq=seq, boot=2), Sample(8, 8)]
    for messages in ([before + after], [before, after]):
        kept, [(jump, _)] = sort(*messages)
        assert kept == before + after and jump < 0


def test_with_neither_seq_nor_t_nothing_is_dropped():
    messages = [[Sample(1, 1)], [PEN_UP], [Sample(1, 1), Sample(2, 2), PEN_UP]] * 3
    assert sort_messages(*messages) == [sample for message in messages for sample in message]


@given(st.integers(1, 12), st.data())
def test_without_seq_a_broker_may_go_back_to_any_message_that_has_a_time(size, data):
    ink = [*timed(0, 0, 9), PEN_UP, *timed(1, 9, 12), PEN_UP, *timed(2, 12, 40), PEN_UP]
    messages, sent = chunks(ink, size), []
    for place, message in enumerate(messages):
        again = messages[data.draw(st.integers(0, place)) : place]
        sent += [*dropwhile(lambda old: old == [PEN_UP], again), message]
    assert sort_messages(*sent) == ink


def test_old_messages_that_come_again_alone_are_dropped_but_never_the_next_pen_up():
    first, second = timed(0, 0, 5), timed(1, 5, 9)
    sent = [first, [PEN_UP], second, first, [PEN_UP], timed(2, 9, 12)]
    assert sort_messages(*sent) == [*first, PEN_UP, *second, PEN_UP, *timed(2, 9, 12)]


def test_a_message_that_begins_with_the_end_of_the_last_counts_once():
    assert sort_messages(timed(0, 0, 9), timed(0, 5, 20)) == timed(0, 0, 20)


@pytest.mark.parametrize("size", [1, 4])
def test_the_same_ink_at_other_times_is_new(size):
    slower = [Sample(x, 0, x / 90) for x in range(9)]  # its first sample is as it was
    ink = [*timed(0, 0, 9), *timed(0, 0, 9, began=0.001), *slower]
    assert sort_messages(*chunks(ink, size)) == ink


def test_a_retrace_within_one_tick_of_a_coarse_clock_is_ink():
    ink = [Sample(0, 0, 1), Sample(5, 0, 1), Sample(0, 0, 1), Sample(0, 5, 2)]
    assert sort_messages(*chunks(ink, 1)) == ink


def test_a_redelivery_just_before_a_new_boot_stays_one():
    old = [Sample(x, 0, x, boot=1) for x in range(6)]
    new = [Sample(9, 9, 0, boot=2)]
    assert sort_messages(old[:3], old[3:], old[:3], new) == old + new
