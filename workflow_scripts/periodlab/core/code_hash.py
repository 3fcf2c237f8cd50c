"""Content hashes of code, since Snakemake misses edits to imported modules and reruns on a mere touch."""

import ast
from functools import cache
from pathlib import Path

from periodlab.core.files import digest
from periodlab.layout import PACKAGE


def code_hash(module: str) -> str:
    """Changes when `module`, or any of our modules that it may import, changes."""
    return digest([path.read_text(encoding="utf-8") for path in sorted(reachable(module))])


def reachable(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = _files(module)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imports(path)
    return found


@cache
def _imports(path: Path) -> list[Path]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [file for name in names for file in _files(name)]


def _files(name: str) -> list[Path]:
    """The files that importing a dotted name runs."""
    top, *parts = name.split(".")
    if top != PACKAGE.name:
        return []
    stems = [PACKAGE.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
    return [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()]
