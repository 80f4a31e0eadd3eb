"""Build dist/stream-seg-VERSION.tgz, and beside it the example as one file that needs no other."""

import gzip
import io
import json
import logging
import os
import re
import sys
import tarfile
from pathlib import Path
from urllib.parse import quote

# Numba reads these as it is imported. See wasm.py.
os.environ.update(
    NUMBA_OPT="0", NUMBA_CPU_NAME="generic", NUMBA_DISABLE_JIT="0", NUMBA_BOUNDSCHECK="0"
)

import stream_seg
from stream_seg.adapters import browser
from stream_seg.models import jit
from web import wasm

jit.inlined = wasm.inlined_later

from web import compiled  # noqa: E402

SOURCES = Path(__file__).with_name("package")


def build(folder: Path) -> Path:
    paths = [*SOURCES.iterdir(), *Path(browser.__file__).parent.rglob("*.js")]
    # The package has no folders.
    files = {p.name: re.sub(r'from "\.[^"]*/', 'from "./', browser.source_of(p)) for p in paths}
    assert len(files) == len(paths), "two modules have the same name"
    manifest = {"version": stream_seg.__version__} | json.loads(files["package.json"])
    files["package.json"] = json.dumps(manifest, indent=2)
    files["compiled.js"] = compiled.module_text()
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        for name, text in sorted(files.items()):
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "example.html").write_text(_standing_alone(files), "utf-8")
    package = folder / f"stream-seg-{stream_seg.__version__}.tgz"
    package.write_bytes(gzip.compress(tar.getvalue(), mtime=0))
    return package


def _standing_alone(files: dict[str, str]) -> str:
    """A page that is opened from the disk may import no file, so this one holds its modules."""
    bare = {name: re.sub(r'from "\./', 'from "', text) for name, text in files.items()}
    modules = (name for name in bare if name.endswith(".js"))
    imports = {name: f"data:text/javascript;charset=utf-8,{quote(bare[name])}" for name in modules}
    script = f'<script type="importmap">{json.dumps({"imports": imports})}</script>\n'
    return bare["example.html"].replace("<script", f"{script}<script", 1)


if __name__ == "__main__":
    logging.disable()  # what it would say of the kernels' cache does not hold here
    print("compiling to WebAssembly, which takes about a minute", flush=True)
    built = build(Path(*sys.argv[1:] or ["dist"]))
    print(f"{built}: {built.stat().st_size:,} bytes")
