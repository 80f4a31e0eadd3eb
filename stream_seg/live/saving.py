"""A pen as the steps that a journal stores, and back."""

import math

import numpy as np

from stream_seg.live.pen import Pen, Shared, scaled
from stream_seg.live.records import COLUMNS, Step, Terms
from stream_seg.live.samples import Sample
from stream_seg.live.trail import LENGTH

BEFORE_THESE_SETTINGS = {"joints": "free"}
"""What a stroke was begun under, if its terms do not say."""


def step_of(pen: Pen) -> Step:
    """What has changed since the last call."""
    count = pen.sequencer
    step = _state(pen, pen.unsaved_terms, bytes(pen.unsaved_ink), count.unsaved, count.repeats)
    pen.unsaved_terms, count.unsaved = None, 0
    pen.unsaved_ink.clear()
    return step


def summary_of(pen: Pen) -> Step:
    """All that is worth keeping, apart from ink."""
    return _state(pen, None, b"", len(pen.sequencer.seen), [])


def _state(pen: Pen, terms: Terms | None, ink: bytes, unsaved: int, repeats: list[Sample]) -> Step:
    count, tip = pen.sequencer, pen.stroke.tip if pen.stroke else None
    seen = bytes(count.seen[-unsaved:]) if unsaved else b""
    place = count.expected, count.highest, repeats, count.left_off, count.boot, count.clock
    return Step(pen.narrator.stroke, terms, ink, tip, seen, *place, len(COLUMNS))


def restored(name: str, shared: Shared, steps: list[Step], rolled_back: bool = False) -> Pen:
    """The pen that took these steps. It tells nothing that it told before."""
    pen = Pen(name, shared)
    if not steps:
        return pen
    latest, count = steps[-1], pen.sequencer
    pen.narrator.stroke = latest.stroke
    count.expected, count.highest, count.left_off = latest.expected, latest.highest, latest.left_off
    count.boot, count.clock = latest.boot, latest.clock
    count.repeats = [Sample(**fields) for fields in latest.repeats]
    for step in steps:
        count.remember(step.seen)
    count.unsaved = 0
    current = [step for step in steps if step.stroke == latest.stroke]
    if (terms := next((step.terms for step in current if step.terms), None)) is None:
        return pen
    terms = Terms(terms.feed, BEFORE_THESE_SETTINGS | terms.settings)
    rows, tip = np.concatenate([*map(_rows, current)]), latest.tip
    if rolled_back:
        # How the stroke went on is lost. What may not have been told opens the new epoch.
        pen.open(terms)
        pen.draw(rows[tip.last if tip else 0 :])
        pen.finish("gap")
        return pen
    stroke = pen.open(terms, announce=False)
    pen.unsaved_terms = None
    pen.narrator.segments_told = tip.segments if tip else 0
    shared.events += pen.narrator.segments(stroke.resume(scaled(rows, terms.feed), tip))
    places = rows[-LENGTH:, :3].tolist()
    if lately := [Sample(x, y, None if math.isnan(t) else t) for x, y, t in places]:
        pen.trail.pauses(lately, math.inf)
        pen.trail.extend(lately)
    return pen


def _rows(step: Step) -> np.ndarray:
    stored = np.frombuffer(step.ink, "<f8").reshape(-1, step.columns)
    rows = np.full((len(stored), len(COLUMNS)), np.nan, "<f8")
    rows[:, : step.columns] = stored
    return rows
