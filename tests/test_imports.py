"""Imports point one way: down the layers of docs/architecture.md."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "dpverify"

# A part may import only those on earlier lines.
LAYERS = [
    "position settings grouping list_display",
    "errors proofs",
    "api outcomes",
    "sources lang events",
    "witness",
    "results",
    "running",
    "prove compute sample",
    "search beliefs leakage",
    "floats",
    "evidence",
    "stages",
    "check audit",
    "suite gallery report",
    "commands",
    "cli pytest_plugin",
    "__init__ __main__",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
DISPLAYS = ("__repr__", "_repr_html_", "plot")  # a result shows itself through a report


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for path in PACKAGE.rglob("*.py")}


def imported_by(node):
    """Every module of ours that the code names, inside functions and for type checkers too."""
    names = []
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    for name in names:
        if name.startswith("dpverify."):
            inner = name.removeprefix("dpverify.")
            yield inner if inner in FILES else inner.rpartition(".")[0] or "__init__"
    for child in ast.iter_child_nodes(node):
        if getattr(child, "name", None) not in DISPLAYS:
            yield from imported_by(child)


IMPORTS = {name: {*imported_by(ast.parse(path.read_text()))} for name, path in FILES.items()}


def test_imports_go_down_the_layers():
    upward = [
        f"{name} imports {other}"
        for name, others in IMPORTS.items()
        for other in others
        for mine, its in [(name.partition(".")[0], other.partition(".")[0])]
        if mine != its and LEVEL[its] >= LEVEL[mine]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    assert len([*graphlib.TopologicalSorter(IMPORTS).static_order()]) == len(FILES)


@pytest.mark.parametrize(
    "decider, heuristics",
    [
        ("prove.certificate.checker", ("prove.search", "prove.telling")),
        ("search.certify", ("search.",)),
    ],
)
def test_what_decides_a_verdict_imports_no_heuristic(decider, heuristics):
    reached = [decider]
    for name in reached:
        reached += IMPORTS[name] - {*reached}
    assert [name for name in reached[1:] if name.startswith(heuristics)] == []
