"""The package's public names, which load on first use. Nothing else here may reach above `ink`.

Methods such as `Drawing.plot` call them as a user would.
"""

from typing import Any


def __getattr__(name: str) -> Any:
    import stream_seg

    return getattr(stream_seg, name)
