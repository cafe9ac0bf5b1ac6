"""The figures printed in Ri et al. (2018), under KEEL's names. They are only ever compared with."""

import csv
from importlib.resources import files


def published(table: int) -> dict[str, dict[str, str]]:
    """A table's cells by row and column, as printed."""
    text = files(__package__).joinpath(f"table{table}.csv").read_text(encoding="utf-8")
    return {row.pop("dataset"): row for row in csv.DictReader(text.splitlines())}
