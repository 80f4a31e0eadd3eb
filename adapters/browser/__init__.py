"""stream-seg.js, which unpacks and draws ink. It is written as modules, and given out as one file.

They are joined end to end, so no two may have a top-level name in common, and none may rename what
it imports. `import NAME from "stream_seg/…"` stands for the text of that file of ours.
"""

import json
import re
from importlib.resources import files
from pathlib import Path

_LINK = re.compile(r'^(import|export) \{([^}]*)\} from "(\.[^"]*)";\n+', re.MULTILINE)
_TEXT = re.compile(r'^import (\w+) from "(stream_seg[^"]*)/([^"]*)";$', re.MULTILINE)


def module_text() -> str:
    entry = Path(__file__).with_name("stream-seg.js")
    bodies: dict[Path, str] = {}
    _gather(entry, bodies)
    public = ",".join(names.rstrip() for _, names, _ in _LINK.findall(entry.read_text("utf-8")))
    return "\n".join([bodies.pop(entry), *bodies.values(), f"export {{{public} }};\n"])


def _gather(path: Path, bodies: dict[Path, str]) -> None:
    """Add a module's code after that of all it imports."""
    if path in bodies:
        return
    source = source_of(path)
    for _, _, name in _LINK.findall(source):
        _gather((path.parent / name).resolve(), bodies)
    bodies[path] = re.sub(r"^export ", "", _LINK.sub("", source), flags=re.MULTILINE)


def source_of(path: Path) -> str:
    """A module, with any text that it imports written out."""
    return _TEXT.sub(_constant, path.read_text("utf-8"))


def _constant(found: re.Match[str]) -> str:
    name, folder, file = found.groups()
    text = files(folder.replace("/", ".")).joinpath(file).read_text("utf-8")
    return f"const {name} = {json.dumps(text)};"
