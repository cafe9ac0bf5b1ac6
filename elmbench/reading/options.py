"""Declares the options by which a user overrules the readers' guesses about a file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from elmbench import shell
from elmbench.errors import InputError, unknown

SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
TARGET_NAMES = ("class", "target", "label")  # of the class column, unless `target` names one


#: What an option is about: a training table's columns, the text of cells, or a file's layout.
COLUMNS, CELLS, LAYOUT = "columns", "cells", "layout"


@dataclass(frozen=True)
class Declaration:
    """Describes one read option to the command line, the config and the Python functions."""

    about: str
    kind: Literal["text", "names", "markers", "count", "switch", "column or off"]
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    help_for_off: str = ""  # of its --no-… form
    default: Any = None

    @property
    def takes_several(self) -> bool:
        """Whether its value is a tuple. Markers, unlike names, may be empty or the word null."""
        return self.kind in ("names", "markers")


def _option(about: str, kind: Any, help: str, metavar: str | None = None, **more: Any) -> Any:
    declaration = Declaration(about, kind, help, metavar, **more)
    default = () if declaration.takes_several else declaration.default
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True)
class ReadOptions:
    """Overrules the readers' guesses. An option that is None is found out from the data.

    Each field is also a key of a config's data set and an option of the commands that read a
    file. Those that apply to a DataFrame are keywords of `AutoWELMClassifier` and `load_model`.
    """

    target: str | None = _option(COLUMNS, "text", "The class column, by name or number.", "COLUMN")
    ignore: tuple[str, ...] = _option(COLUMNS, "names", "A column to leave out.", "COLUMN")
    nominal: tuple[str, ...] = _option(COLUMNS, "names", "A column of categories.", "COLUMN")
    numeric: tuple[str, ...] = _option(
        COLUMNS, "names", "A column of numbers, or of dates to count in days.", "COLUMN"
    )
    group: str | Literal[False] | None = _option(
        COLUMNS,
        "column or off",
        "Rows that share it stay on one side of a split.",
        "COLUMN",
        help_for_off="Let no repeated ID or copy bind rows together.",
    )
    time: str | Literal[False] | None = _option(
        COLUMNS,
        "column or off",
        "Every split tests on rows that are later by it.",
        "COLUMN",
        help_for_off="Let no column of dates order the splits.",
    )
    missing: tuple[str, ...] = _option(CELLS, "markers", "What marks a missing value.", "TEXT")
    decimal: str | None = _option(CELLS, "text", "The decimal mark.", choices=(".", ","))
    date_format: str | None = _option(
        CELLS, "text", "The format of the dates, such as %d/%m/%Y.", "FORMAT"
    )
    sheet: str | None = _option(LAYOUT, "text", "The sheet of a workbook.", "NAME")
    encoding: str | None = _option(LAYOUT, "text", "The text's encoding, such as cp1251.", "NAME")
    separator: str | None = _option(
        LAYOUT, "text", "What parts the values, or the word tab or space.", "CHARACTER"
    )
    quote: str | None = _option(LAYOUT, "text", "The mark around values.", choices=('"', "'"))
    header: bool | None = _option(LAYOUT, "switch", "Whether a row names the columns.")
    skip_rows: int | None = _option(LAYOUT, "count", "The number of lines above the table.", "N")
    skip_footer: int = _option(
        LAYOUT, "count", "The number of lines below the table.", "N", default=0
    )

    @classmethod
    def of_keywords(cls, **given: Any) -> "ReadOptions":
        """Make the options from Python's keywords: a list or one value, and names of any type."""
        for key, value in given.items():
            if (declaration := declared().get(key)) is None:
                raise TypeError(unknown("option", key, declared()))
            if declaration.takes_several:
                several = isinstance(value, Iterable) and not isinstance(value, str)
                given[key] = tuple(map(str, value if several else [value] * (value is not None)))
            elif value is None:
                given[key] = declaration.default
            elif value is not False and declaration.kind not in ("count", "switch"):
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


def declared(*about: str) -> dict[str, Declaration]:
    """Give the options that are about any of these things, or all options, by name."""
    every = {option.name: option.metadata["declaration"] for option in fields(ReadOptions)}
    return {key: found for key, found in every.items() if not about or found.about in about}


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


def flag(key: str, value: object = None) -> str:
    """Say how to give an option that no config has: on the command line, or else in Python."""
    if _in_python.get():
        return option(key, value)
    words = [] if value is None else [shell.quoted(str(value))]
    return " ".join([f"--{key.replace('_', '-')}", *words])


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
