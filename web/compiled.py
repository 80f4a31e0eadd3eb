"""The package's compiled.js: the WebAssembly, and all else that JavaScript takes from Python."""

import json
import re
from typing import Any

import numba
import numpy as np

from stream_seg.codec import encoder, frames, strokes
from stream_seg.engine import feed, settings
from stream_seg.ink.chains import KIND_NAMES
from stream_seg.ink.rows import KNOT, SEGMENT
from web import files, fitting, pens
from web.wasm import webassembly

EXPORTS: dict[Any, str] = {
    pens.open_stroke: "void(uint32, int32, float64, float64, int32)",
    pens.push: "void(uint32, uint32, int32, int32, int32)",
    files.open_file: "void(uint32, int32, int32, float64, int32, int32, int32)",
    files.write: "int32(uint32, uint32, int32, float64, int32)",
}


def module_text() -> str:
    constants = {
        "SETTINGS": _settings(),
        "SEARCHES": fitting.SEARCHES,
        "ROW": _layout(SEGMENT),
        "KNOT": _layout(KNOT),
        "KINDS": KIND_NAMES,
        "OPENING": [*frames.SIGNATURE, 1],
    }
    for module, names in [
        (settings, "FINEST COARSEST"),
        (feed, "FARTHEST"),
        (encoder, "STILL_OPEN NO_GRID"),
        (strokes, "FREE_ITEMS ITEMS_A_BYTE MOST_ITEMS"),
        (frames, "MOST_BYTES"),
    ]:
        constants |= {name: getattr(module, name) for name in names.split()}
    exports = {f.__name__: numba.cfunc(kind, error_model="numpy")(f) for f, kind in EXPORTS.items()}
    lines = [f"export const {name} = {json.dumps(value)};\n" for name, value in constants.items()]
    return "".join([*lines, f'export const WASM = "{_as_text(webassembly(exports))}";\n'])


def _settings() -> dict[str, Any]:
    """Each one's default and, unless it is a number, its choices."""
    found = {}
    for name, field in settings.Settings.model_json_schema()["properties"].items():
        choices = (
            [False, True] if field["type"] == "boolean" else field.get("items", field).get("enum")
        )
        if "default" in field:
            found[name] = {"default": field["default"], "choices": choices}
    return found


def _layout(record: np.dtype) -> dict[str, float]:
    """In eights of bytes."""
    places = {name: field[1] / 8 for name, field in (record.fields or {}).items()}
    return places | {"size": record.itemsize / 8}


def _as_text(data: bytes) -> str:
    """A character a byte. Any bundler can carry that, and it compresses far better than base 64."""
    return re.sub(r'[\n\r"\\<]', lambda sign: f"\\x{ord(sign[0]):02x}", data.decode("latin-1"))
