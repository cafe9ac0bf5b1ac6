"""Keeping users' words from acting as formulas when a CSV is opened in a spreadsheet."""

import re

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(word: str) -> str:
    """`word`, behind an apostrophe if a spreadsheet would evaluate it. -1 stays a number."""
    risky = word.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(word)
    return f"'{word}" if risky else word
