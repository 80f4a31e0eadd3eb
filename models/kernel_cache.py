"""Where a kernel's machine code is kept: in a folder named by everything that it was made from.

Numba's cache watches only the kernel's own file, and would miss a change in a callee's. It also
passes over a folder that it cannot write to, though the code may be there.
"""

import functools
import hashlib
import inspect
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm

STALE_SECONDS = 30 * 86400
"""Installs may share a root, so only age can tell that no one needs a folder."""

_config: Any = numba.config
# The kinds of global whose value Numba builds into the code.
_CONSTANTS = (int, float, complex, str, bytes, tuple, np.ndarray, np.generic, np.dtype)
_DIGITS = 16


class Locator:
    """What Numba asks of a class in its CACHE_LOCATOR_CLASSES."""

    def __init__(self, folder: Path, file: str) -> None:
        self._folder, self._py_file = folder, file

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "Locator | None":
        folder = folder_for(function)
        return None if folder is None else cls(folder, file)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        _prune(self._folder.parent)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return ""


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, kept in `folder_for` it. Other packages' caches are left alone."""
    theirs, _config.CACHE_LOCATOR_CLASSES = _config.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
    try:
        return numba.njit(cache=folder_for(function) is not None, **options)(function)
    finally:
        _config.CACHE_LOCATOR_CLASSES = theirs


@functools.cache
def folder_for(function: Callable[..., Any]) -> Path | None:
    """One that has its code, or else one that can take it."""
    if _config.OPT == 0:  # such code holds addresses
        return None
    name, writable = _fingerprint(sys.modules[function.__module__]), writable_root()
    for root in _roots():
        with suppress(OSError):
            files = [*(root / name).glob(f"*.{function.__name__}-*.nb[ic]")]
            if len(files) > 1 and all(map(_is_whole, files)):
                with suppress(OSError):
                    os.utime(root / name)
                return root / name
            for file in files:
                if not _is_whole(file):
                    file.unlink()
    return None if writable is None else writable / name


def _places() -> Iterator[Path]:
    yield from _first_places()
    import platformdirs

    yield platformdirs.user_cache_path("stream-seg", appauthor=False) / "kernels"


def _first_places() -> list[Path]:
    parents = _config.CACHE_DIR, Path(__file__).parent / "__pycache__"
    return [Path(parent, "stream-seg") for parent in parents if parent]


@functools.cache
def writable_root() -> Path | None:
    """The first of NUMBA_CACHE_DIR, the install and the user's cache that can be written to."""
    for root in _places():
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            if os.access(root, os.W_OK):
                return root
    return None


@functools.cache
def _roots() -> list[Path]:
    """Where code is looked for: in places that can only be read, and then in that one."""
    if (writable := writable_root()) is None:
        return [*_places()]
    return [*(root for root in _first_places() if not os.access(root, os.W_OK)), writable]


@functools.cache
def _prune(root: Path) -> None:
    for folder in root.glob("[0-9a-f]" * _DIGITS):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - STALE_SECONDS:
                shutil.rmtree(folder)


def _is_whole(file: Path) -> bool:
    """A crash or a full disk can leave a file empty or cut short."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - 1))
        return stream.read() == pickle.STOP


@functools.cache
def _compiler() -> bytes:
    """What else decides the code. A read-only folder made for another processor is no use."""
    features = _config.CPU_FEATURES
    processor = _config.CPU_NAME or llvm.get_host_cpu_name()
    with suppress(RuntimeError):  # LLVM cannot tell on every machine
        features = llvm.get_host_cpu_features().flatten() if features is None else features
    versions = sys.implementation.cache_tag, numba.__version__
    return repr((versions, processor, features, bool(_config.BOUNDSCHECK))).encode()


def _fingerprint(module: ModuleType) -> str:
    """A hash of the text and constants of every module of ours that this one's globals lead to."""
    digest, reached = hashlib.sha256(_compiler()), [module]
    for each in reached:
        text, others = _contents(each, len(vars(each)))
        digest.update(text)
        reached += [other for other in others if other not in reached]
    return digest.hexdigest()[:_DIGITS]


@functools.cache
def _contents(module: ModuleType, names_so_far: int) -> tuple[bytes, list[ModuleType]]:
    digest = hashlib.sha256(Path(module.__file__).read_bytes() if module.__file__ else b"")
    others: dict[str, ModuleType] = {}
    if hasattr(module, "__path__"):  # what a package holds depends on what was imported so far
        return digest.digest(), []
    for name, value in vars(module).items():
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if isinstance(value, _CONSTANTS) and not name.startswith("__"):
            digest.update(
                value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()
            )
        if isinstance(home, str) and home.partition(".")[0] == "stream_seg":
            others[home] = sys.modules[home]
    return digest.digest(), list(others.values())
