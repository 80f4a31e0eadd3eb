"""Where a kernel's machine code is kept: in a folder named by everything that it was made from.

Numba's cache watches only the kernel's own file, and would miss a change in a callee's.
"""

import functools
import hashlib
import inspect
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np

_config: Any = numba.config
# The kinds of global whose value Numba builds into the code.
_CONSTANTS = (int, float, complex, str, bytes, tuple, np.ndarray, np.generic, np.dtype)


class Locator:
    """What Numba asks of a class in its CACHE_LOCATOR_CLASSES."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "Locator | None":
        folder = _folder_for(function)
        return folder and cls(folder)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return ""


def enable_caching(dispatcher: Any) -> bool:
    """Keep a kernel's code on disk, and leave other packages' caches alone. False if it cannot."""
    if _folder_for(dispatcher.py_func) is None:
        return False
    theirs, _config.CACHE_LOCATOR_CLASSES = _config.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
    try:
        dispatcher.enable_caching()
    finally:
        _config.CACHE_LOCATOR_CLASSES = theirs
    return True


def _folder_for(function: Callable[..., Any]) -> Path | None:
    root = _root()
    if root is None:
        return None
    folder = root / _fingerprint(sys.modules[function.__module__])
    if not all(map(_is_whole, folder.glob(f"*.{function.__name__}-*.nb[ic]"))):
        shutil.rmtree(folder, ignore_errors=True)
    return folder


@functools.cache
def _root() -> Path | None:
    """The first of NUMBA_CACHE_DIR, the install and the user's cache that can be written to."""

    def users_cache() -> Path:
        import platformdirs

        return platformdirs.user_cache_path("stream-seg")

    install = Path(__file__).parent
    for place in (lambda: _config.CACHE_DIR, lambda: install / "__pycache__", users_cache):
        with suppress(OSError):
            if parent := place():
                Path(parent, "kernels").mkdir(parents=True, exist_ok=True)
                if os.access(Path(parent, "kernels"), os.W_OK):
                    return Path(parent, "kernels")
    return None


def _is_whole(file: Path) -> bool:
    """A crash or a full disk can leave a file empty or cut short."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - 1))
        return stream.read() == pickle.STOP


def _fingerprint(module: ModuleType) -> str:
    """A hash of the text and constants of every module of ours that this one's globals lead to."""
    digest, reached = hashlib.sha256(), [module]
    for each in reached:
        text, others = _contents(each, len(vars(each)))
        digest.update(text)
        reached += [other for other in others if other not in reached]
    return digest.hexdigest()[:16]


@functools.cache
def _contents(module: ModuleType, names_so_far: int) -> tuple[bytes, list[ModuleType]]:
    digest = hashlib.sha256(Path(module.__file__).read_bytes() if module.__file__ else b"")
    others = {}
    for name, value in vars(module).items():
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if isinstance(value, _CONSTANTS) and not name.startswith("__"):
            digest.update(
                value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()
            )
        if isinstance(home, str) and home.partition(".")[0] == "stream_seg":
            others[home] = sys.modules[home]
    return digest.digest(), list(others.values())
