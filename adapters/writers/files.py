"""Output files that appear whole or not at all, and whose faults name them."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


class Output(io.BufferedIOBase):
    """Counts what is written, and puts the file's name in an error such as a full disk's."""

    def __init__(self, file: IO[bytes], name: str | os.PathLike[str]) -> None:
        self._file, self.name, self._size = file, os.fspath(name), 0

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._file.isatty()

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        with _blaming(self.name):
            count = self._file.write(data)
        self._size += count
        return count


@contextmanager
def _blaming(name: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = os.fspath(name), None
        raise


def refuse_to_replace(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | int]
) -> None:
    """Raise if `path` is, under any name, one of these files or file descriptors."""
    for source in inputs if os.path.isfile(path) else ():
        with suppress(OSError):
            if os.path.samefile(path, source):
                raise ValueError(f"{path}: this is one of the inputs; write to another file")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Any]:
    """An `Output` that takes the place of `path` only if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must stay one
        with _finishing(open(path, "wb"), path) as output:
            yield output
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".stream-seg-{secrets.token_hex(6)}.part")
    try:
        with _blaming(path):
            file = open(draft, "xb")  # noqa: SIM115
        with _finishing(file, path) as output:
            with _blaming(path):
                if target.exists():
                    shutil.copymode(target, draft)
            yield output
            with _blaming(path):
                file.flush()
                os.fsync(file.fileno())
        with _blaming(path):
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def standard_output() -> Iterator[Any]:
    """An `Output` with a buffer of its own, so that Python does not retry a failure at exit."""
    sys.stdout.flush()
    with _finishing(open(sys.stdout.fileno(), "wb", closefd=False), "standard output") as output:
        yield output


@contextmanager
def _finishing(file: IO[bytes], name: str | os.PathLike[str]) -> Iterator[Output]:
    try:
        yield Output(file, name)
        with _blaming(name):
            file.close()
    finally:
        with suppress(OSError):  # it would hide the first fault
            file.close()
