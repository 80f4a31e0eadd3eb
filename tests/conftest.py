import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

INK = Path(os.environ.get("STREAM_SEG_INK", Path(__file__).parents[2] / "shared" / "ink"))


def pytest_collection_modifyitems(items):
    """A test is slow if it says so, reads the real recordings, or starts a process."""
    for item in items:
        if {"ink", "program", "cli"} & {*item.fixturenames} or "subprocess" in vars(item.module):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def ink():
    """The folder of real recordings, which are not part of the project."""
    if not INK.is_dir():
        pytest.skip("no real recordings: set STREAM_SEG_INK to their folder")
    return INK


@pytest.fixture(scope="session")
def program():
    """Find a program that a test starts. Where it is absent the test skips, or in CI fails."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
        if path is None:
            required = os.environ.get("STREAM_SEG_REQUIRE_PROGRAMS")
            (pytest.fail if required else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def cli():
    """Run `stream-seg` with these arguments and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "stream_seg", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run
