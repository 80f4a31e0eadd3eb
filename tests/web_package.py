"""Build the npm package, install it, and run scripts with it. The benchmark uses this too."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]


def install(folder):
    """Returns the folder that it was built in: that which STREAM_SEG_DIST names, or a new one."""
    if not (dist := os.environ.get("STREAM_SEG_DIST")):
        subprocess.run([sys.executable, "-m", "web", dist := folder / "dist"], cwd=ROOT, check=True)
    with tarfile.open(max(Path(dist).glob("stream-seg-*.tgz"), key=os.path.getmtime)) as archive:
        archive.extractall(folder / "node_modules", filter="data")
    (folder / "node_modules/package").rename(folder / "node_modules/stream-seg")
    return Path(dist).absolute()


def run(folder, body, given=None, node="node"):
    """What a function's body returns. It has the package as `ink`, ready, and `given`."""
    script = f"""import * as ink from "stream-seg";
        import {{ readFileSync }} from "node:fs";
        const given = JSON.parse(readFileSync(0));
        await ink.ready();
        console.log(JSON.stringify(await (async () => {{ {body} }})()));"""
    command = [node, "--input-type=module", "-e", script]
    text = json.dumps(given, default=lambda array: np.where(np.isnan(array), None, array).tolist())
    return json.loads(subprocess.check_output(command, input=text, text=True, cwd=folder))
