"""A summary's CSV as people save it: from a spreadsheet, or several pasted into one."""

import re
from pathlib import Path

import pandas as pd

from elmbench.datasets.readers.text import decode, read_bytes
from elmbench.results.run_files import parse

# Any other row with this word has it in a name, and has a checksum too.
_HEADER = re.compile(r"^(?![^\n]*sha256:)(?=[^\n]*\bdata_checksum\b)", re.MULTILINE)


def read_rows(path: Path) -> pd.DataFrame:
    """All the rows that are not empty."""
    text, _ = decode(read_bytes(path), str(path))
    parts = [part.strip("\ufeff") for part in _HEADER.split(text) if part.strip()]
    return pd.concat(map(_parsed, parts or [text]), ignore_index=True).dropna(how="all")


def _parsed(text: str) -> pd.DataFrame:
    separator = max(",;\t", key=text.partition("\n")[0].count)
    rows = parse(text.encode(), separator)
    # Times are the one column that is sure to have fractions.
    if "test_seconds" in rows and rows["test_seconds"].astype(str).str.contains(",").any():
        return parse(text.encode(), separator, decimal=",")
    return rows
