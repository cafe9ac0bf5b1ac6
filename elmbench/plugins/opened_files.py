"""Records the files that a user's method opens, since its results depend on them.

Python's audit events show each file as it is opened, but not those that compiled code opens.
"""

import hashlib
import os
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from platformdirs import user_cache_path, user_config_path

from elmbench.plugins.code_hash import is_installed
from elmbench.plugins.source import MethodSource
from elmbench.results.manifest import Opened, path_from

ABSENT = "absent"
IN_FLUX = "changed while in use"

Stamp = tuple[int, int, int] | None

_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/private/etc", "/usr/lib", "/usr/share")


@dataclass
class _Access:
    """What this process knows of one file."""

    stamp: Stamp = None  # when it was last opened
    written: bool = False
    callers: set[str] = field(default_factory=set)  # the source files whose code opened it


_accesses: dict[Path, _Access] = {}
_temporary: set[Path] = set()  # the files and folders that `tempfile` has made


def start_watching(source: MethodSource) -> None:
    """Begin to record, before a worker loads the method. Unload one that has read stale files."""
    if not source.is_own:
        return
    _install_hook()
    read = {path: access for path, access in _opened_by(source).items() if not access.written}
    stale = [path for path, access in read.items() if access.stamp != _stamp_of(path)]
    for path in stale:
        _accesses.pop(path, None)
    if stale:
        source.unload()


def opened_so_far(source: MethodSource) -> Opened:
    """Hash the files that the method has opened in any task here, since it may have kept them."""
    opened: Opened = {}
    for path, access in _opened_by(source).items():
        name = path_from(source.home(), path)
        unchanged = access.stamp == _stamp_of(path)
        opened[name] = None if access.written else _content_of(path) if unchanged else IN_FLUX
    return opened


def changed_files(source: MethodSource, opened: Opened) -> list[str]:
    """List the recorded files whose content is no longer what it was."""
    return [
        name
        for name, content in opened.items()
        if content is not None and content != _content_of(source.home() / name)
    ]


def _opened_by(source: MethodSource) -> dict[Path, _Access]:
    """Give the user's files that the method's code opened, directly or through a library."""
    if not (code := source.own_files()):
        return {}
    names, folders = set(map(str, code)), frozenset(file.parent for file in code)
    return {
        path: access
        for path, access in _accesses.copy().items()
        # Warnings and tracebacks open the code itself, whose comments do not count.
        if access.callers & names and path not in code and _is_users(path, folders)
    }


@lru_cache(maxsize=4096)
def _is_users(path: Path, method_folders: frozenset[Path]) -> bool:
    """Tell a user's file from those of the system and the libraries, which differ by machine."""
    if is_installed(path) or path.is_dir():
        return False
    if method_folders & {*path.parents, *path.resolve().parents}:
        return True
    places = (path, *path.parents)
    hidden = (place for place in places if place.parent == _home() and place.name.startswith("."))
    foreign = {*hidden, *_library_folders().intersection(places)}
    # A project may itself lie in such a folder, and then so do its files.
    return all(any(folder.is_relative_to(top) for folder in method_folders) for top in foreign)


@cache
def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises if there is none)


@cache
def _library_folders() -> frozenset[Path]:
    numba_cache = filter(None, [os.environ.get("NUMBA_CACHE_DIR")])
    named = (*_SYSTEM_FOLDERS, sysconfig.get_path("stdlib"), *numba_cache)
    elmbench = Path(__file__).parents[1]  # which an editable install leaves outside site-packages
    return frozenset(
        {elmbench, user_cache_path(), user_config_path(), *(Path(n).absolute() for n in named)}
    )


def _stamp_of(path: Path) -> Stamp:
    """Give a value that changes whenever the file does, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _content_of(path: Path) -> str:
    return _hashed(path, _stamp_of(path)) if path.is_file() else ABSENT


@lru_cache(maxsize=4096)
def _hashed(path: Path, stamp: Stamp) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except PermissionError:
        return ABSENT


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)  # which cannot be undone


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
        _temporary.add(_absolute(arguments[0]))
    elif event == "open":
        _record(arguments[0], written=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
    elif event == "sqlite3.connect":
        _record(arguments[0], written=False)
    elif event == "os.rename":  # which is how a cache is written whole
        _record(arguments[1], written=True)
        _forget_scratch(arguments[0])
    elif event == "os.remove":
        _forget_scratch(arguments[0])


def _forget_scratch(name: Any) -> None:
    """Drop a file that this process wrote and has now removed, or the record would only grow."""
    if (access := _accesses.get(path := _absolute(name))) and access.written:
        _accesses.pop(path, None)


def _record(name: Any, written: bool) -> None:
    if not isinstance(name, str | bytes | os.PathLike):  # a descriptor
        return
    path = _absolute(name)
    if _temporary.isdisjoint((path, *path.parents)) and (callers := _callers(sys._getframe(2))):
        access = _accesses.setdefault(path, _Access())
        access.stamp, access.written = _stamp_of(path), access.written or written
        access.callers |= callers


def _absolute(name: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100 (links stay links)


def _callers(frame: FrameType | None) -> set[str]:
    """List the files on the stack up to the nearest import, which is not the importer's doing."""
    files = set()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        files.add(frame.f_code.co_filename)
        frame = frame.f_back
    return files
