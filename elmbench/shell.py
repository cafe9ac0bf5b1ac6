"""Writes and reads command lines for the user's shell: POSIX, or PowerShell and cmd on Windows."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import PurePath

WINDOWS = sys.platform == "win32"


def quoted(word: str | PurePath) -> str:
    """Quote one argument of a command that the user may paste.

    A path gets forward slashes, which every shell takes.
    """
    word = word.as_posix() if isinstance(word, PurePath) else word
    if not WINDOWS:
        return shlex.quote(word)
    if re.fullmatch(r"[\w%+=:./-]+", word):
        return word
    if re.search(r'[$`"“”„]|\\$', word):  # no spelling suits both, so this one is PowerShell's
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


def in_turn(commands: Iterable[str]) -> str:
    """Join commands that are to be run in turn.

    On Windows they are joined in words, since its PowerShell has no `&&`, and cmd has no `;`.
    """
    return (", then " if WINDOWS else " && ").join(commands)


def arguments() -> list[str]:
    """Give this program's arguments, expanding the ~ of a path, which Windows shells leave."""
    return [
        os.path.expanduser(word) if WINDOWS and word.startswith(("~/", "~\\")) else word  # noqa: PTH111
        for word in sys.argv[1:]
    ]
