"""The loop's defaults and limits. `--help` shows them, so nothing is imported here."""

DEFAULT_TIMEOUT = 10.0
"""Seconds of silence that end a stroke: longer than a pause in writing or a radio's dropout."""
DEFAULT_MAX_PENS = 10_000
"""Pens down at once, which is more than one process could keep up with at a tablet's pace."""
MAX_WAITING_BYTES = 1 << 30
"""Of events in a journal that a sink has not taken: some ten minutes of 500 busy pens."""
MAX_JOURNALLED_STROKE = 2_000_000
"""Samples, nearly three hours at 200 Hz. It bounds the journal of a pen that never lifts."""
