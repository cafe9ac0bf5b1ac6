"""Defines the errors that the command line shows as one line, and helps to word them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ElmbenchError(Exception):
    """An error that kept work from being finished. The exit code is 1."""

    exit_code = 1


class InputError(ElmbenchError, ValueError):
    """An error in a file, key or argument. The exit code is 2."""

    exit_code = 2


class NotApplicableError(InputError):
    """An error for sound results that lack what a table or figure needs. A page leaves that out."""


class MissingInputError(InputError):
    """An error for data or an extra that is not on this machine. It says how to get it."""

    def __init__(self, cause: str, advice: str = "", place: str = "") -> None:
        self.cause, self.advice = cause, advice
        self.reason = f"{cause}; {advice}" if advice else cause
        super().__init__(f"{place}: {self.reason}" if place else self.reason)

    def at(self, place: str) -> "MissingInputError":
        """Give the same error, naming the part of a config that needs the input."""
        return MissingInputError(self.cause, self.advice, place)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the items with commas, and cut the list short after `most`."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(kind: str, given: object, choices: Iterable[str]) -> str:
    """Say that `given` is no `kind`, with the nearest choice or else all of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(str(given).casefold(), by_folded, n=1)
    if nearest:
        return f"unknown {kind} {given!r}; did you mean {by_folded[nearest[0]]!r}?"
    return f"unknown {kind} {given!r}; choose from {listing(by_folded.values(), 20) or 'none'}"


def describe(error: BaseException) -> str:
    """Describe an exception from other people's code in one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


@contextmanager
def blamed(kind: type[ElmbenchError], where: str) -> Iterator[None]:
    """Turn whatever a user's code raises, even SystemExit, into one line. Ctrl-C passes."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise kind(f"{where}: {describe(error)}") from None
