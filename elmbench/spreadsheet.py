"""Keeping users' words from acting as formulas when a CSV is opened in a spreadsheet."""

import re

_HARMLESS = re.compile(r"[+-]|[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


def as_text(word: str) -> str:
    """`word`, behind an apostrophe if a spreadsheet would evaluate it. The labels -1 and + stay."""
    risky = word.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(word)
    return f"'{word}" if risky else word
