"""On a first run, compile what follows the engine on another core, while the engine compiles."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from stream_seg.engine.feed import feed

_CALL_FROM_STDIN = "import pickle, sys; pickle.load(sys.stdin.buffer)()"


class _Companion(event.Listener):
    """Its process only fills the cache of kernels, so nothing is lost if it fails."""

    def __init__(self, warm_up: Callable[[], None]) -> None:
        self._warm_up = warm_up
        self.process: subprocess.Popen[bytes] | None = None

    def on_start(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] is feed and self.process is None:
            command, nowhere = [sys.executable, "-P", "-c", _CALL_FROM_STDIN], subprocess.DEVNULL
            with suppress(OSError):
                self.process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere
                )
                assert self.process.stdin is not None
                with self.process.stdin as pipe:
                    pickle.dump(self._warm_up, pipe)

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] is feed and self.process and not sys.exception():
            self.process.wait()  # or the same kernels would be compiled here too


@contextmanager
def alongside_the_engine(warm_up: Callable[[], None]) -> Iterator[None]:
    """Call `warm_up` in another process if the engine has to be compiled within this block."""
    if os.cpu_count() == 1:
        yield
        return
    companion = _Companion(warm_up)
    try:
        with event.install_listener("numba:compile", companion):
            yield
    finally:
        if companion.process:
            companion.process.kill()
            companion.process.wait()
