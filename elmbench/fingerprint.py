"""Hashes that change when data, settings or code do, so that nothing stale is reused."""

import ast
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent


def digest(value: Any) -> str:
    """SHA-256 of plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """A hash of these elmbench modules and of all that they import from elmbench."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and name.split(".")[0] == "elmbench" and (module := _module(name)):
            found[name], imports = module
            waiting.extend(imports)
    return digest(found)


@cache
def _module(name: str) -> tuple[str, tuple[str, ...]] | None:
    path = _PACKAGE.joinpath(*name.split(".")[1:])
    for file in (path / "__init__.py", path.with_suffix(".py")):
        if name != "elmbench" and file.is_file():
            return read_code(file.read_bytes())
    return None


def read_code(source: bytes) -> tuple[str, tuple[str, ...]]:
    """A hash of the code, comments and docstrings aside, and the names that it imports."""
    tree = _parse(source)
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return digest(_outline(tree)), tuple(_imports(tree))


def _parse(source: bytes) -> ast.Module:
    # Python 3.11 raises SystemError if another thread, as in a Dask worker, parses at that moment.
    for _ in range(5):
        with suppress(SystemError):
            return ast.parse(source)
    return ast.parse(source)


def _outline(node: Any) -> Any:
    # ast.dump also lists empty fields, and which there are differs between Python versions.
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {
        key: _outline(value) for key, value in ast.iter_fields(node) if value not in ([], None)
    }
    return [type(node).__name__, fields]


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from filter(None, [node.module, *(prefix + alias.name for alias in node.names)])
