"""Imports point one way, so that each package can be read knowing only those below it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"models"},
    {"ink"},
    {"engine", "shapes", "measure", "synthetic"},
    {"codec", "figures"},
    {"live", "kinematics", "copies"},
    {"adapters"},
    {"cli"},
    {"__main__"},
]
LEVELS = {package: level for level, layer in enumerate(LAYERS) for package in layer}


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts).removeprefix("stream_seg.").removesuffix(".__init__")


FILES = {
    module_name(file): file
    for folder in ("stream_seg", "models", "adapters")
    for file in (ROOT / folder).rglob("*.py")
    if file != ROOT / "stream_seg" / "__init__.py"
}


def imported(node):
    """Our modules that it imports, inside functions too; but not those that only name types."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):  # the cache of kernels does not follow this form
        assert not any(alias.name.startswith("stream_seg.") for alias in node.names)
    if isinstance(node, ast.ImportFrom) and node.module.startswith("stream_seg."):
        home = node.module.removeprefix("stream_seg.")
        for alias in node.names:
            yield name if (name := f"{home}.{alias.name}") in FILES else home
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


GRAPH = {name: {*imported(ast.parse(file.read_bytes()))} for name, file in FILES.items()}


def test_a_package_imports_only_itself_and_those_below():
    def points_up(module, other):
        own, theirs = module.split(".")[0], other.split(".")[0]
        return own != theirs and LEVELS[theirs] >= LEVELS[own]

    assert [(a, b) for a, others in GRAPH.items() for b in others if points_up(a, b)] == []


def test_no_modules_import_one_another_in_a_circle():
    assert len([*TopologicalSorter(GRAPH).static_order()]) == len(FILES)
