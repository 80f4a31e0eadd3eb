import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def test_python_started_in_a_clone_finds_all_three_folders():
    """-S leaves out site-packages, and with it the install that would find them."""
    script = (
        "import stream_seg.adapters as a, stream_seg.models as m; print(a.__file__, m.__file__)"
    )
    clone = Path(__file__).resolve().parents[1]
    found = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=clone, text=True)
    assert (
        found.strip() == f"{clone / 'adapters' / '__init__.py'} {clone / 'models' / '__init__.py'}"
    )


def test_no_other_folder_of_a_clone_is_part_of_the_package():
    assert find_spec("stream_seg.tests") is None
    assert find_spec("stream_seg.benchmarks") is None
