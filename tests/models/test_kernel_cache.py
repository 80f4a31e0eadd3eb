import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from stream_seg.models.jit import kernel
from stream_seg.models.plane import cross

MODELS = Path(__file__).parents[2] / "models"
CALLEE = (
    "from stream_seg.models.jit import routine\nN = {}\n@routine\ndef answer():\n    return N\n"
)
CALLER = "from stream_seg.models.jit import kernel\n{}\n@kernel\ndef ask():\n    return {}\n"


@pytest.fixture
def package(tmp_path):
    """A small package of the same name, with one kernel that calls into another file."""
    folder = tmp_path / "stream_seg"
    (folder / "models").mkdir(parents=True)
    for name in ("__init__.py", "jit.py", "kernel_cache.py"):
        shutil.copy(MODELS / name, folder / "models")
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER.format("from .callee import answer", "answer()"))
    return folder


def ask(package, cache="cache", before="", **switches):
    """The kernel's answer in a new process, and whether it said that it was compiling."""
    environment = os.environ | {"NUMBA_CACHE_DIR": ""}
    home = str(package.parent / cache)
    done = subprocess.run(
        [sys.executable, "-B", "-c", f"{before}\nfrom stream_seg.caller import ask; print(ask())"],
        cwd=package.parent,
        env=environment | {"XDG_CACHE_HOME": home, "HOME": home} | switches,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), "compiling" in done.stderr


@pytest.mark.parametrize(
    "use",
    [
        ("from .callee import answer", "answer()"),
        ("from stream_seg import callee", "callee.answer()"),
        ("from stream_seg.callee import N", "N"),
    ],
)
def test_a_kernel_is_compiled_once_and_again_when_its_callee_changes(package, use):
    (package / "caller.py").write_text(CALLER.format(*use))
    assert [ask(package), ask(package)] == [(1, True), (1, False)]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert ask(package) == (2, True)


def test_an_install_that_cannot_be_written_to_is_cached_elsewhere(package):
    (package / "models" / "__pycache__").touch()  # a file in the way stops even root
    assert [ask(package), ask(package)] == [(1, True), (1, False)]


def test_it_runs_with_nowhere_to_cache(package):
    (package / "models" / "__pycache__").touch()
    assert ask(package, cache="stream_seg/models/__pycache__") == (1, True)


@pytest.mark.parametrize(("files", "kept"), [("*.nbi", 0), ("*.nbc", 100)])
def test_a_damaged_cache_file_is_compiled_again(package, files, kept):
    ask(package)
    (file,) = package.rglob(files)
    file.write_bytes(file.read_bytes()[:kept])
    assert [ask(package), ask(package)] == [(1, True), (1, False)]


# Root may write anywhere, so the process is only told that it may not.
READ_ONLY = "import os; os.access = lambda p, m: '__pycache__' not in str(p)"


def test_a_cache_that_can_only_be_read_is_used_on_the_processor_that_it_is_for(package):
    ask(package)
    assert ask(package, before=READ_ONLY) == (1, False)
    assert ask(package, before=READ_ONLY, NUMBA_CACHE_DIR=str(package / "other")) == (1, False)
    other = [ask(package, before=READ_ONLY, NUMBA_CPU_NAME="generic") for _ in range(2)]
    assert other == [(1, True), (1, False)]


def test_a_full_disk_costs_only_the_saving(package):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert [ask(package, before=full), ask(package), ask(package)] == [(1, True)] * 2 + [(1, False)]


def test_what_else_was_imported_changes_nothing(package):
    (package / "other.py").touch()
    (package / "callee.py").write_text("import stream_seg\n" + CALLEE.format(1))
    assert [ask(package), ask(package, before="import stream_seg.other")] == [(1, True), (1, False)]


def test_only_folders_that_no_one_has_used_for_a_month_are_removed(package):
    def answer(number):
        (package / "callee.py").write_text(CALLEE.format(number))
        return ask(package)[1]

    assert [answer(1), answer(2)] == [True, True]
    for index in package.rglob("*.nbi"):
        assert len(str(index.relative_to(package))) < 80  # Windows allows 260 in all
        os.utime(index.parent, (0, 0))
    assert [answer(2), answer(3), answer(2), answer(1)] == [False, True, False, True]


def test_other_packages_keep_their_own_cache_folder():
    before = numba.config.CACHE_LOCATOR_CLASSES
    kernel(lambda: 1)
    assert before == numba.config.CACHE_LOCATOR_CLASSES


def test_a_routine_can_be_called_from_python():
    assert cross(1 + 0j, 2j) == 2
