"""What a user can say about a file, to overrule each of the readers' guesses."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from elmbench import shell
from elmbench.errors import InputError

SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
TARGET_NAMES = ("class", "target", "label")  # of the class column, unless `target` names one


@dataclass(frozen=True)
class ReadOptions:
    """Each is a key of a config's data set, and an option of the commands that read a file."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    decimal: str | None = None
    sheet: str | None = None
    numeric: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int = 0
    missing: tuple[str, ...] = ()
    date_format: str | None = None
    group: str | Literal[False] | None = None  # None: find it out
    time: str | Literal[False] | None = None

    @classmethod
    def of_keywords(cls, **given: Any) -> "ReadOptions":
        """Take them as Python's users give them: a list or one value, and a name of any type."""
        for key, value in given.items():
            if key in ("ignore", "nominal", "numeric", "missing"):
                several = isinstance(value, Iterable) and not isinstance(value, str)
                given[key] = tuple(map(str, value if several else [value] * (value is not None)))
            elif value is not None and value is not False:
                given[key] = str(value)
        return cls(**given)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError('the decimal mark must be "." or ","')
        if self.separator is not None:
            separator = (SEPARATOR_NAMES | {"\\t": "\t"}).get(self.separator, self.separator)
            if len(separator) != 1 or separator in "\r\n\"'":
                names = ", ".join(SEPARATOR_NAMES)
                raise InputError(f"the separator must be one character or one of {names}")
            object.__setattr__(self, "separator", separator)
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            advice = "examples are utf-8, cp1251, gb18030 and shift_jis"
            raise InputError(f"unknown encoding {self.encoding!r}; {advice}") from None


#: For named data sets, whose published folds take every row as independent.
AS_PUBLISHED = ReadOptions(group=False, time=False)


_LONGEST_VALUE = 100  # characters that a message repeats
_in_python = ContextVar("in_python", default=False)


@contextmanager
def advising_keywords() -> Iterator[None]:
    """Have notes and errors name the options as keyword arguments, for a caller in Python."""
    token = _in_python.set(True)
    try:
        yield
    finally:
        _in_python.reset(token)


def option(key: str, value: object = None) -> str:
    """Say how to give an option: in a config and on the command line, or else in Python."""
    if isinstance(value, str) and (len(value) > _LONGEST_VALUE or not value.isprintable()):
        value = None
    if _in_python.get():
        return f"`{key}={'' if value is None else repr(value)}`"
    flag = f"--{key.replace('_', '-')}"
    if value is None:
        return f"`{key}:` (or {flag})"
    if isinstance(value, bool):
        return f"`{key}: {str(value).lower()}` (or {flag if value else f'--no-{key}'})"
    word = str(value)
    in_yaml = word if re.fullmatch(r"-?\w[\w./-]*", word) else "'" + word.replace("'", "''") + "'"
    return f"`{key}: {in_yaml}` (or {flag} {shell.quoted(word)})"
