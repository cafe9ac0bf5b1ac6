"""Records the files that a user's method opens, since its results depend on them."""

import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any, Self

from elmbench.plugins.code_hash import is_installed
from elmbench.plugins.source import MethodSource
from elmbench.results.folder import Opened, path_from

Stamp = tuple[int, int, int] | None

_watching: list["FileWatch"] = []

ABSENT = "absent"
IN_FLUX = "changed while in use"


def stamp_of(path: Path) -> Stamp:
    """Changes whenever the file does; None if there is none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass
class Access:
    """What is known of one file."""

    stamp: Stamp = None  # when it was last opened
    written: bool = False
    callers: set[str] = field(default_factory=set)  # the source files whose code opened it


class FileWatch:
    """Collects, in every thread, from when it is entered until it is left."""

    def __init__(self) -> None:
        self.accesses: dict[Path, Access] = {}

    def __enter__(self) -> Self:
        _install_hook()
        _watching.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _watching.remove(self)

    def opened_by(self, code: Iterable[Path]) -> dict[Path, Access]:
        """The files that this code opened, directly or through a library, but no library's own."""
        names = set(map(str, code))
        return {
            path: access
            for path, access in self.accesses.copy().items()
            if access.callers & names and not is_installed(path) and not path.is_dir()
        }


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)  # which cannot be undone


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or not _watching:
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):  # a descriptor
        return
    if not (callers := _callers(sys._getframe(1))):
        return
    path = Path(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100 (links stay links)
    written = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    for watch in _watching:
        access = watch.accesses.setdefault(path, Access())
        access.stamp, access.written = stamp_of(path), access.written or written
        access.callers |= callers


def _callers(frame: FrameType | None) -> set[str]:
    """Up to the nearest import: what a module opens as it loads is not its importer's doing."""
    files = set()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        files.add(frame.f_code.co_filename)
        frame = frame.f_back
    return files


def start_watching(source: MethodSource) -> None:
    """Before a worker loads a method. One that has read a file that changed since starts anew."""
    if not source.is_own:
        return
    accesses = _watch().accesses
    stale = [p for p, a in _accesses(source).items() if not a.written and a.stamp != stamp_of(p)]
    for path in stale:
        accesses.pop(path, None)
    if stale:
        source.unload()


def opened_so_far(source: MethodSource) -> Opened:
    """By any task in this process, since the method may have kept what it read."""
    opened: Opened = {}
    for path, access in _accesses(source).items():
        name = path_from(source.home(), path)
        unchanged = access.stamp == stamp_of(path)
        opened[name] = None if access.written else content_of(path) if unchanged else IN_FLUX
    return opened


def changed_files(source: MethodSource, opened: Opened) -> list[str]:
    """Those that are no longer what they were."""
    return [
        name
        for name, content in opened.items()
        if content is not None and content != content_of(source.home() / name)
    ]


def content_of(path: Path) -> str:
    """A hash of the file."""
    return _hashed(path, stamp_of(path)) if path.is_file() else ABSENT


@lru_cache(maxsize=4096)
def _hashed(path: Path, stamp: Stamp) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except PermissionError:
        return ABSENT


@cache
def _watch() -> FileWatch:
    return FileWatch().__enter__()  # for the life of the worker


def _accesses(source: MethodSource) -> dict[Path, Access]:
    if not (code := source.own_files()):
        return {}
    folders = {file.parent for file in code}
    return {
        path: access
        for path, access in _watch().opened_by(code).items()
        # Warnings and tracebacks open the code itself, whose comments do not count.
        if path not in code and folders & {*path.parents, *path.resolve().parents}
    }
