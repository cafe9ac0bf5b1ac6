"""Writes files that are either whole or absent, even while other programs have them open."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".partial"
#: Seconds between tries. Windows moves or deletes no file that is open, if only in a virus scanner.
PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


@contextmanager
def replacing(path: Path, *, durable: bool = True, patient: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            if durable:  # or a power cut could leave the new name on an empty file
                os.fsync(file.fileno())
        move(partial, path, patient=patient)
    except OSError as error:
        if error.filename == str(partial):  # a name that means nothing to the user
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):  # which would hide the real error
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write the text atomically, as UTF-8 with Unix line ends."""
    with replacing(path) as file:
        file.write(text.encode())


def move(source: Path, target: Path, *, patient: bool = True) -> None:
    """Rename a file, replacing any that has the new name. If `patient`, retry while it is open."""
    _once_closed(lambda: source.replace(target), target if target.exists() else source, patient)


def remove(path: Path) -> None:
    """Delete the file if there is one."""
    _once_closed(lambda: path.unlink(missing_ok=True), path, patient=True)


def _once_closed(change: Callable[[], object], path: Path, patient: bool) -> None:
    for pause in PAUSES if patient else ():
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    try:
        change()
    except PermissionError as error:
        advice = "if another program has it open, close it there and run the command again"
        raise PermissionError(error.errno, f"{error.strerror}; {advice}", str(path)) from None
