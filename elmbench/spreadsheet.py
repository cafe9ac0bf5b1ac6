"""Keeps users' words from acting as formulas when a CSV is opened in a spreadsheet."""

import re

_HARMLESS = re.compile(r"[+-]|[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


def as_text(word: str) -> str:
    """Put an apostrophe before a word that a spreadsheet would evaluate.

    Numbers and lone signs, such as the labels -1 and +, stay as they are.
    """
    risky = word.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(word)
    return f"'{word}" if risky else word
