"""Live ink: one asyncio loop between any source of samples and any sinks for events."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stream_seg.live.samples import PEN_UP, Sample

if TYPE_CHECKING:
    from stream_seg.live.loop import Loop, warm_up
    from stream_seg.live.protocols import Batch, Break, Doubt, Feed, Sink, Source

__all__ = [
    "PEN_UP",
    "Batch",
    "Break",
    "Doubt",
    "Feed",
    "Loop",
    "Sample",
    "Sink",
    "Source",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    # These load on first use, so that the wire format can be had without NumPy and Numba.
    if name not in __all__:
        raise AttributeError(f"module 'stream_seg.live' has no attribute {name!r}")
    home = "loop" if name in ("Loop", "warm_up") else "protocols"
    return getattr(import_module(f"stream_seg.live.{home}"), name)
