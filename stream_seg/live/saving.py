"""A pen as the steps that a journal stores, and back."""

import math

import numpy as np
from msgspec.structs import replace

from stream_seg.live.ordering import Early
from stream_seg.live.pen import Pen
from stream_seg.live.protocols import Batch
from stream_seg.live.records import COLUMNS, Step
from stream_seg.live.samples import Sample
from stream_seg.live.scribe import Shared
from stream_seg.live.trail import LENGTH

BEFORE_THESE_SETTINGS = {"joints": "free"}
"""What a stroke was begun under, if its terms do not say."""


def step_of(pen: Pen) -> Step:
    """What has changed since the last call."""
    count, scribe = pen.sequencer, pen.scribe
    step = _state(pen, count.unsaved)
    step.ink, step.repeats = bytes(scribe.unsaved_ink), count.repeats
    if scribe.has_unsaved_terms:
        step.terms = scribe.terms
    if scribe.has_unsaved_pages:
        step.pages = scribe.pages
    scribe.has_unsaved_terms, scribe.has_unsaved_pages, count.unsaved = False, False, 0
    scribe.unsaved_ink.clear()
    return step


def summary_of(pen: Pen) -> Step:
    """All that is worth keeping, apart from the open stroke's ink."""
    step = _state(pen, len(pen.sequencer.seen))
    step.pages = pen.scribe.pages
    return step


def _state(pen: Pen, unsaved: int) -> Step:
    count, scribe, waiting = pen.sequencer, pen.scribe, pen.lobby.waiting
    return Step(
        stroke=scribe.ended,
        terms=None,
        ink=b"",
        tip=scribe.stroke.tip if scribe.stroke else None,
        seen=bytes(count.seen[-unsaved:]) if unsaved else b"",
        expected=count.expected,
        highest=count.highest,
        repeats=[],
        left_off=count.left_off,
        boot=count.boot,
        clock=count.clock,
        columns=len(COLUMNS),
        page=scribe.page,
        number=scribe.narrator.stroke,
        erasers=scribe.erasers,
        early=[(at, [*b.samples], b.feed) for at, _, b in waiting] if waiting else [],
    )


def restored(name: str, shared: Shared, steps: list[Step], rolled_back: bool = False) -> Pen:
    """The pen that took these steps. It tells nothing that it told before."""
    pen = Pen(name, shared)
    if not steps:
        return pen
    latest, count, scribe = steps[-1], pen.sequencer, pen.scribe
    scribe.ended, scribe.erasers = latest.stroke, latest.erasers
    scribe.open_page(latest.page, latest.stroke if latest.number is None else latest.number)
    count.expected, count.highest, count.left_off = latest.expected, latest.highest, latest.left_off
    count.boot, count.clock = latest.boot, latest.clock
    count.repeats = [Sample(**fields) for fields in latest.repeats]
    for place, samples, feed in latest.early:
        batch = Batch(name, [Sample(**fields) for fields in samples], feed, may_repeat=True)
        pen.lobby.waiting.append(Early(place, 0.0, batch))
    for step in steps:
        count.remember(step.seen)
        scribe.pages = step.pages or scribe.pages
    count.unsaved = 0
    current = [step for step in steps if step.stroke == latest.stroke]
    if (terms := next((step.terms for step in current if step.terms), None)) is None:
        return pen
    terms = replace(terms, settings=BEFORE_THESE_SETTINGS | terms.settings)
    rows = np.concatenate([*map(_rows, current)])
    if rolled_back:
        scribe.salvage(terms, rows.tobytes(), latest.tip)
        return pen
    scribe.resume(terms, rows.tobytes(), latest.tip)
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
