"""Reads the numbers printed in Ri et al. (2018), under KEEL's names, for comparison only."""

import csv
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

_SCORE_TABLES = (3, 4, 7, 9)

#: A table's cells by row and column, as printed.
Published = Mapping[str, Mapping[str, str]]


def published(table: int) -> Published:
    """Give the paper's table of this number."""
    return _read(f"table{table}.csv")


def published_figure(figure: int) -> Published:
    """Give what the paper's text says of Figure 3 (iterations) or 4 (DE-WELM's wins of ten)."""
    return _read(f"figure{figure}.csv")


@cache
def _read(name: str) -> Published:
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return {row.pop("dataset"): row for row in csv.DictReader(text.splitlines())}


def published_scores(datasets: Sequence[str]) -> Published:
    """Give the paper's Gmeans for the data sets that it has, and a whole table's average."""
    rows = {name: row for table in _SCORE_TABLES for name, row in published(table).items()}
    found = {name: rows[name] for name in datasets if name in rows and name != "seconds"}
    for table in map(published, _SCORE_TABLES):
        # The printed averages differ from the means of the printed rows in the last digit.
        if set(table) == {*datasets, "average"}:
            found["average"] = table["average"]
    return found
