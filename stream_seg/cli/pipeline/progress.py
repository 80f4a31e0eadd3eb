"""A progress bar on a terminal, once work has gone on long enough to want one."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

DELAY_SECONDS = 1.0
REFRESH_SECONDS = 0.2


class Progress:
    """Drawn by a thread of its own, so that its clock runs even during one long drawing."""

    def __init__(self, paths: Sequence[str], hidden: bool) -> None:
        self._paths = paths
        self._bytes = self._samples = 0
        self._bar: Any = None
        self._drawing = threading.Lock()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._shown = sys.stderr.isatty() and not hidden

    def __enter__(self) -> "Progress":
        if self._shown:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._shown:
            self._thread.join()

    def advance(self, size: int, samples_so_far: int) -> None:
        self._bytes += size
        self._samples = samples_so_far

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Clear the bar's line for a message."""
        with self._drawing:
            if self._bar is not None:
                self._bar.clear()
            yield

    def _show(self) -> None:
        if self._finished.wait(DELAY_SECONDS):
            return
        from tqdm import tqdm

        total = sum(os.path.getsize(path) for path in self._paths if os.path.isfile(path))
        with self._drawing:
            self._bar = tqdm(
                total=total or None, initial=self._bytes, unit="B", unit_scale=True, leave=False
            )
        with self._bar as bar:
            while not self._finished.wait(REFRESH_SECONDS):
                with self._drawing:
                    bar.n = self._bytes
                    bar.set_postfix_str(f"{self._samples:,} samples")
