"""What an install needs, which a clone does not show to be missing."""

import ast
import tomllib
from pathlib import Path

import stream_seg

ROOT = Path(__file__).parents[1]


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(["stream_seg", *path.parent.relative_to(ROOT).parts]).replace(".stream_seg", "")
        for folder in ("stream_seg", "models", "adapters")
        for path in (ROOT / folder).rglob("*.py")
    }
    assert {*listed} == found


def test_every_public_name_loads_and_is_known_to_type_checkers():
    tree = ast.parse(Path(stream_seg.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert typed == {getattr(stream_seg, name).__name__ for name in dir(stream_seg)}
