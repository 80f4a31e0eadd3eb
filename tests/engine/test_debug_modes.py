"""Numba's switches are read when it is imported, so each of these starts a process."""

import json
import os
import subprocess
import sys
from pathlib import Path

from guarantee import assert_guarantee, assert_smooth_where_stated

from stream_seg import Segment
from stream_seg.synthetic import handwriting

PLAIN_PYTHON = {"NUMBA_DISABLE_JIT": "1"}


def run(script, switches):
    tests = Path(__file__).parents[1]
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    done = subprocess.run(command, cwd=tests, env=os.environ | switches, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_as_plain_python_the_engine_keeps_the_guarantee():
    script = """if True:
        import inspect, guarantee, scribbles
        from stream_seg.engine.feed import feed
        assert inspect.isfunction(feed)
        for seed, search in enumerate(4 * list(scribbles.SEARCHES.values())):
            points = scribbles.awkward_stroke(seed, 30)
            if seed % 5 == 0:
                points[-1] = points[0]
            segments, moments = guarantee.pushed(points, 1, **search)
            guarantee.assert_guarantee(points, segments, 1)
            guarantee.assert_smooth_where_stated(segments)
            assert guarantee.longest_delay(segments, moments) <= 4
    """
    run(script, PLAIN_PYTHON)


def test_as_plain_python_the_command_keeps_the_guarantee(cli, tmp_path):
    points, path = handwriting(120).points, tmp_path / "word.ndjson"
    path.write_text(json.dumps({"drawing": [points.T.tolist()]}))
    done = cli("segment", path, "--tolerance=0.1", "--format=jsonl", env=os.environ | PLAIN_PYTHON)
    assert done.returncode == 0, done.stderr
    assert "compiling" not in done.stderr
    events = map(json.loads, done.stdout.splitlines())
    segments = [Segment.from_dict(event) for event in events if event["event"] == "segment"]
    assert any(piece.smooth for piece in segments)
    assert_guarantee(points, segments, 0.1)
    assert_smooth_where_stated(segments)


def test_no_index_leaves_its_array(tmp_path):
    """Compiled code checks no bounds unless it is asked to, which takes a compilation."""
    script = """if True:
        import numpy as np, scribbles
        from stream_seg.engine.workspace import Workspace
        from stream_seg.engine.settings import Settings
        searches = list(scribbles.SEARCHES.values())
        subsets = 4 * ["line,arc,conic"] + ["line", "arc", "conic", "line,conic"]
        for seed in range(3000):
            rng = np.random.default_rng(seed)
            points = scribbles.awkward_stroke(seed, rng.choice([12, 12, 100, 600]))
            if seed % 5 == 0:
                points[-1] = points[0]
            how = {"models": subsets[rng.integers(8)], "tradeoff": rng.choice([0, 0.95])}
            how["grid"] = seed % 3 == 0 and "line,arc" in how["models"]
            settings = Settings(tolerance=1, **how, **searches[seed // 8 % 6])
            # With little room, final ink is often dropped, and the arrays end just past the pen.
            workspace = Workspace(settings, 4)
            for chunk in np.array_split(points, 5):
                workspace.feed(chunk, 1.0, False)
                workspace.count = 0
                workspace.preview(1.0)
    """
    run(script, {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)})
