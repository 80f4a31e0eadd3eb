"""On a first run to `.sseg`, compile the coder on another core while the engine compiles."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from stream_seg.engine.feed import feed
from stream_seg.models.kernel_cache import writable_root

_REHEARSE = "from stream_seg.cli.rehearsals import rehearse; rehearse('the coder')"


class _Companion(event.Listener):
    """Its process only fills the cache of kernels, so nothing is lost if it fails."""

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] is feed and self.process is None and writable_root():
            command, nowhere = [sys.executable, "-P", "-c", _REHEARSE], subprocess.DEVNULL
            with suppress(OSError):
                self.process = subprocess.Popen(
                    command, stdin=nowhere, stdout=nowhere, stderr=nowhere
                )

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] is feed and self.process and not sys.exception():
            self.process.wait()  # or the same kernels would be compiled here too


@contextmanager
def coder_compiled_alongside() -> Iterator[None]:
    companion = _Companion()
    try:
        with event.install_listener("numba:compile", companion):
            yield
    finally:
        if companion.process:
            companion.process.kill()
            companion.process.wait()
