"""Helpers for the tests of readers."""

import tempfile
from pathlib import Path

import pytest

import stream_seg


def read(content, name="ink", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return stream_seg.read(path, **options)


def points(drawing):
    return [stroke.points.tolist() for stroke in drawing.strokes]


def ink_of(content, **options):
    (drawing,) = read(content, **options)
    return points(drawing)


def refusal(content, name="ink", **options):
    """The message, from the file's name on."""
    with pytest.raises(ValueError, match=name) as caught:
        read(content, name, **options)
    message = str(caught.value)
    assert "\n" not in message
    return message[message.index(f"/{name}") + 1 :]


def salvage(content, name="ink", **options):
    """The ink of each drawing that could be read, and each message from the file's name on."""
    damage = []
    drawings = read(content, name, on_damage=damage.append, **options)
    return [*map(points, drawings)], [str(error).split(f"/{name}", 1)[1] for error in damage]
