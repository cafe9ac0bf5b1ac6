"""Telling whether a summary's values are still in the rows where `export` put them.

A hash would not survive a spreadsheet, which rounds. So each column has a weighted sum, with a
weight that depends on the row's rule and its place among the seeds and folds.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from elmbench.arrays import Floats
from elmbench.results.grid import Grid

COLUMN = "value_checks"
TOLERANCE = 1e-6  # for each row; relative for values above 1

_SUMS = TypeAdapter(dict[str, float])
_CHECKED_ELSEWHERE = ("dataset", "method", "seed", "fold", "selection", "data_checksum")


def sums_of(rows: pd.DataFrame, rule: str) -> str:
    """Of one data set, method and rule."""
    names = [name for name in rows if name not in _CHECKED_ELSEWHERE and rows[name].notna().any()]
    sums = {name: float(f"{terms.sum():.9g}") for name, terms in _terms(rows, names, rule).items()}
    return json.dumps(sums, separators=(",", ":"))


def check_values(rows: pd.DataFrame, rule: str) -> None:
    """Raise a ValueError unless the rows fit the sums that stand among them."""
    stored = rows[COLUMN].dropna()
    try:
        (text,) = stored
        sums = _SUMS.validate_json(text)
    except ValueError:
        raise ValueError(f"they must have one entry in {COLUMN}, as it was exported") from None
    terms = _terms(rows, [name for name in sums if name in rows], rule)
    wrong = [
        name
        for name, own in terms.items()
        if not abs(own.sum() - sums[name]) <= TOLERANCE * np.maximum(np.abs(own), 2).sum()
    ]
    if "format" in wrong and "select_by" in wrong:  # which are the same in every row
        raise ValueError("they were exported under another rule")
    if wrong:
        raise ValueError(f"{wrong[0]} has other values than were exported, or in other rows")


def check_rules(chosen: Mapping[str, Grid], by_gmean: bool) -> None:
    """What can be told without sums, which format 2 lacks: each rule chose as it should have."""
    if mean := chosen.get("test-mean"):
        cells = mean.rows.filter(regex="^param_").to_numpy(dtype=str).reshape(*mean.shape[:2], -1)
        if (cells != cells[:, :1]).any():
            raise ValueError("the test-mean rows have several cells for one seed")
    for rule, column in (("test-fold", "test_gmean"), ("validated", "validation_gmean")):
        if by_gmean and rule in chosen:
            own = chosen[rule].values(column) + TOLERANCE
            if any((other.values(column) > own).any() for other in chosen.values()):
                raise ValueError(f"the {rule} rows are not the ones that {rule} would choose")


def _terms(rows: pd.DataFrame, names: Iterable[str], rule: str) -> dict[str, Floats]:
    places = np.argsort(np.lexsort((rows["fold"], rows["seed"])))
    weights = 1.5 + np.sin((places + 1) * (1 + _hashed(rule)))
    return {name: weights * _numbers(rows[name], name.startswith("param_")) for name in names}


def _numbers(column: pd.Series, is_parameter: bool) -> Floats:
    codes, values = pd.factorize(column)
    numbers = [_number(value, is_parameter) for value in values.tolist()]
    return np.asarray(np.take([*numbers, -1.0], codes))  # the last is for an empty cell


def _number(value: Any, is_parameter: bool) -> float:
    text = str(value).replace(",", ".").casefold()
    try:
        number = float(text)
    except ValueError:
        return _hashed(text)
    # A grid spans many powers of ten, and its small values would vanish beside the large.
    return number if np.isfinite(number) and not is_parameter else _hashed(f"{number:.9g}")


def _hashed(text: str) -> float:
    return crc32(text.encode()) / 2**32
