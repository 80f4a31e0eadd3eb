"""Optional dependencies, and what to tell a user who lacks one."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtra(ImportError):
    """A feature needs an extra that is not installed."""


@contextmanager
def needs(extra: str = "", *, package: str = "") -> Iterator[None]:
    """Wrap the imports that an extra provides, or a package that is in none."""
    try:
        yield
    except ModuleNotFoundError as error:
        wanted = package or f'"stream-seg[{extra}]"'
        raise MissingExtra(f"{error.name} is not installed; run: pip install {wanted}") from error
