"""How many threads share a large batch. The kernels release the GIL, so each takes a core."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral

import numba

_LIMIT: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count(jobs: int | None) -> int:
    """Without `jobs`, one for each core that this process may use."""
    if jobs is None:
        return _LIMIT.get() or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if not (isinstance(jobs, Integral) and jobs > 0):
        raise ValueError(f"jobs must be a whole number above zero (got {jobs!r})")
    return int(jobs)


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """For a worker that is one of many: the count for calls in this block that name none."""
    before = _LIMIT.set(threads)
    try:
        yield
    finally:
        _LIMIT.reset(before)
