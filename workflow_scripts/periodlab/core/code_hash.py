"""Content hashes of code, since Snakemake misses edits to imported modules and reruns on a mere touch."""

import ast
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from periodlab.core.files import digest, file_digest, write_text
from periodlab.layout import PACKAGE, user_home

_METHOD = file_digest(Path(__file__))


class _Code(NamedTuple):
    digest: str
    imports: list[Path]


@cache
def code_hash(module: str) -> str:
    """Changes with `module` and any of our modules that it may import, but not with comments or docstrings."""
    return digest([_read(path).digest for path in sorted(reachable(module))])


def reachable(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = list(_files(module))
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _read(path).imports
    return found


@cache
def _read(path: Path) -> _Code:
    """Parsing is most of the time that a run with nothing to do takes, so each result is kept for the user."""
    source = path.read_text(encoding="utf-8")
    memo = user_home() / "code_hashes" / digest([source, _METHOD])
    try:
        meaning, *names = memo.read_text().split()
    except (OSError, ValueError):
        meaning, names = _parse(source)
        with suppress(OSError):
            write_text(memo, " ".join([meaning, *names]))
    return _Code(meaning, [file for name in names for file in _files(name)])


def _parse(source: str) -> tuple[str, list[str]]:
    """A hash of what the code does, and the dotted names that it imports."""
    tree, names = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return digest(_outline(tree)), names


def _outline(node: object) -> object:
    """Like `ast.dump`, but without empty fields, which differ between versions of Python."""
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        return [type(node).__name__, fields]
    return list(map(_outline, node)) if isinstance(node, list) else ascii(node)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _files(name: str) -> tuple[Path, ...]:
    """The files that importing a dotted name runs."""
    top, *parts = name.split(".")
    if top != PACKAGE.name:
        return ()
    stems = [PACKAGE.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
    return tuple(file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file())
