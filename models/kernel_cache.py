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


def enable_caching(dispatcher: Any) -> bool:
    """Keep a kernel's code on disk, and leave other packages' caches alone. False if it cannot."""
    folder = _folder_for(dispatcher.py_func)
    if folder is None:
        return False
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        _config.CACHE_DIR = theirs
    return True


def _folder_for(function: Callable[..., Any]) -> Path | None:
    root, module = _root(), sys.modules[function.__module__]
    if root is None:
        return None
    folder = root / f"{module.__name__}.{function.__name__}" / _fingerprint(module)
    try:
        if not (folder.is_dir() and all(map(_is_whole, folder.glob("*/*.nb[ic]")))):
            shutil.rmtree(folder.parent, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@functools.cache
def _root() -> Path | None:
    """The first of NUMBA_CACHE_DIR, the install and the user's cache that can be written to."""
    install = Path(__file__).parent
    name = "stream-seg-" + hashlib.sha256(os.fsencode(install)).hexdigest()[:8]

    def users_cache() -> Path:
        import platformdirs

        return platformdirs.user_cache_path("stream-seg")

    for place in (lambda: _config.CACHE_DIR, lambda: install / "__pycache__", users_cache):
        with suppress(OSError):
            if parent := place():
                Path(parent, name).mkdir(parents=True, exist_ok=True)
                if os.access(Path(parent, name), os.W_OK):
                    return Path(parent, name)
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
