"""Imports run one way: a part of the package may use only those listed for it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "memrt"
BASE = {"errors", "extras", "files", "limits", "__version__"}
MAY_IMPORT = {
    "text": {"_native", "_text"},
    "nn": {"text"},
    "models": {"nn", "text"},
    "training": {"models", "nn", "text"},
    "runtime": {"_native", "text"},
    "exporting": {"runtime", "training", "nn", "text", "_native"},
    "bench": {"runtime", "text", "_attention", "_native"},
}
ONLY_THESE_USE_TORCH = {"nn", "models", "training", "exporting", "bench"}


def imports_of(part):
    for path in (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_from_below(part):
    used = {name[1] for name in imports_of(part) if name[0] == "memrt" and name[1:]}
    assert used and used <= BASE | MAY_IMPORT[part] | {part}


def test_every_part_is_listed():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*MAY_IMPORT, "cli"}


@pytest.mark.parametrize("part", sorted({*MAY_IMPORT, "cli"} - ONLY_THESE_USE_TORCH))
def test_answering_needs_neither_torch_nor_onnx(part):
    assert not {name[0] for name in imports_of(part)} & {"torch", "onnx"}
