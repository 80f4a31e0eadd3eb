import json
import subprocess

import pytest

from stream_seg.adapters.browser import module_text

READ = 'import { readFileSync } from "node:fs"; const given = JSON.parse(readFileSync(0));'


@pytest.fixture
def in_node(program, tmp_path):
    """Runs a script that may import ./stream-seg.mjs. It has `given`, and prints JSON."""
    (tmp_path / "stream-seg.mjs").write_text(module_text())

    def run(script, given):
        command = [program("node"), "--input-type=module", "-e", READ + script]
        printed = subprocess.check_output(command, input=json.dumps(given), text=True, cwd=tmp_path)
        return json.loads(printed)

    return run
