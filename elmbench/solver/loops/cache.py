"""Compiles the loops with Numba, and keeps its cache of them sound."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., object])

_SUMS = "loops.sums.json"
_cached_loops: list[Any] = []

# Sums may be reordered, which lets them use vector instructions; NaNs keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: F, **options: Any) -> F:
    """Compile a loop that Python calls."""
    options = _OPTIONS | {"nogil": True} | options
    try:
        loop = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no writable folder for the cache
        return cast(F, numba.njit(**options)(function))
    _cached_loops.append(loop)
    return cast(F, loop)


def compiled_exactly(function: F) -> F:
    """Compile a loop that rounds every operation as NumPy would."""
    return compiled(function, fastmath=False)


def inner(function: F) -> F:
    """Mark a loop that only other loops call. It compiles faster, and is cached with them."""
    return cast(F, register_jitable(**_OPTIONS)(function))


@contextmanager
def compiler_on() -> Iterator[None]:
    """Override NUMBA_DISABLE_JIT for a while, since vector instructions have no Python form."""
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = disabled


def load_checked(loop: Any, use: Callable[[], object]) -> None:
    """Call `use`, which loads or compiles `loop` and the others, through the cache if it works."""
    with event.install_listener("numba:compile", _Announcer()):
        if (place := loop.stats.cache_path) is not None:
            with suppress(OSError):  # as on a full disk, or with another user's files in the cache
                _load_through(Path(place), use)
                return
        for each in _cached_loops:
            each._cache.disable()  # Numba has no public switch for this
        use()


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, if Numba finds nothing in its cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("elmbench").warning(
                "\nCompiling the weight search for its first use, which takes about 15 seconds"
            )

    def on_end(self, ended: Any) -> None:
        pass


def _load_through(folder: Path, use: Callable[[], object]) -> None:
    """Call `use` with the cache in `folder`, which is emptied if it is damaged."""
    folder.mkdir(parents=True, exist_ok=True)
    # With the lock, one worker compiles and the others read what it wrote.
    with ExitStack() as held:
        with suppress(OSError):  # where files cannot be locked, each worker compiles
            held.enter_context(FileLock(folder / "loops.lock"))
        # Damaged machine code would crash the process, so it must be noticed before it is loaded.
        recorded, found = _recorded(folder), _sums(folder)
        if any(found.get(name, known) != known for name, known in recorded.items()):
            _clear(folder)
        try:
            use()
        except OSError:
            raise
        except Exception:  # unpickling a damaged file can raise anything
            _clear(folder)
            use()
        if (sums := _sums(folder)) != recorded:
            with suppress(OSError):
                (folder / _SUMS).write_text(json.dumps(sums))


def _sums(folder: Path) -> dict[str, str]:
    # The sources too: Numba does not notice a change in a loop that another file's loop calls.
    files = [*folder.glob("*.nbc"), *Path(__file__).parent.glob("*.py")]
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def _recorded(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _SUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _clear(folder: Path) -> None:
    for file in folder.glob("*.nb[ci]"):
        file.unlink(missing_ok=True)
