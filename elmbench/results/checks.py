"""Holding stored rows to their manifest and to themselves. A fault is a ValueError."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.results.manifest import DataRecord, MethodRecord

GMEAN_TOLERANCE = 1e-6  # it is stored with ten digits, and a spreadsheet may keep fewer


def sequences(rows: pd.DataFrame, column: str, length: int = -1) -> Floats:
    """A column of space-separated numbers as (row, position); NaN for an empty one."""
    codes, texts = pd.factorize(rows[column])
    words = [str(text) for text in texts.tolist()]
    length = length if length >= 0 else max((len(word.split()) for word in words), default=0)
    try:
        # The last line serves the code -1, and makes the parser hold every line to its length.
        distinct = np.loadtxt([*words, " ".join(["nan"] * max(length, 1))], comments=None, ndmin=2)
        return np.asarray(distinct.reshape(len(words) + 1, length)[codes])
    except ValueError:
        raise ValueError(f"{column} should hold {length} numbers in each row") from None


def confusion_counts(rows: pd.DataFrame, part: str, n_classes: int) -> Ints:
    """Laid out as `elmbench.metrics` wants them."""
    counts = np.zeros((len(rows), n_classes, n_classes + 1))
    accepted = sequences(rows, f"{part}_confusion", n_classes**2)
    counts[..., :-1] = accepted.reshape(-1, n_classes, n_classes)
    if f"{part}_rejected" in rows:
        counts[..., -1] = np.nan_to_num(sequences(rows, f"{part}_rejected", n_classes))
    if not ((counts >= 0) & (counts < 2**53) & (counts == counts.round())).all():
        raise ValueError(f"{part}_confusion does not hold counts in every row")
    return counts.astype(int)


def check_equal(rows: pd.DataFrame, column: str, expected: Any) -> None:
    """`expected` is one value, or one for each row."""
    if len(wrong := np.flatnonzero(rows[column] != expected)):
        raise ValueError(f"it has rows of the {column} {str(rows[column].iloc[wrong[0]])!r}")


def check_scores(rows: pd.DataFrame, data: DataRecord, parts: Iterable[str]) -> None:
    """The counts must add up to the fold's class sizes, and give the stored Gmean."""
    folds, n_classes = rows["fold"].to_numpy() - 1, len(data.classes)
    for part in parts:
        sizes = np.array(
            [
                split.test if part == "test" else split.validated or split.train
                for split in data.splits
            ]
        )
        counts = confusion_counts(rows, part, n_classes)
        if (counts.sum(axis=2) != sizes[folds]).any():
            raise ValueError(f"{part}_confusion does not fit the class sizes of {data.name}")
        stored, gmeans = _numbers(rows, f"{part}_gmean"), metrics.gmean(counts)
        if not np.allclose(stored, gmeans, rtol=0, atol=GMEAN_TOLERANCE, equal_nan=True):
            raise ValueError(f"{part}_gmean does not fit {part}_confusion")
        for name in ("fits", "seconds"):
            if not (_numbers(rows, f"{part}_{name}") >= 0).all():
                raise ValueError(f"{part}_{name} is missing or negative")
        if (rows["format"] > 1).any():
            _check_rankings(rows, part, data)


def _check_rankings(rows: pd.DataFrame, part: str, data: DataRecord) -> None:
    for name in ("roc_auc", "average_precision"):
        stored = _numbers(rows, f"{part}_{name}")
        if ((stored < 0) | (stored > 1)).any():
            raise ValueError(f"{part}_{name} is not between 0 and 1")
        if name == "roc_auc" and len(data.classes) == 2:
            continue
        by_class = sequences(rows, f"{part}_class_{name}", len(data.classes))
        expected = metrics.of_interest(by_class, data.rare_class)
        if not np.allclose(stored, expected, rtol=0, atol=GMEAN_TOLERANCE, equal_nan=True):
            raise ValueError(f"{part}_{name} does not fit {part}_class_{name}")


def _numbers(rows: pd.DataFrame, column: str) -> Floats:
    try:
        return np.asarray(rows[column], dtype=float)
    except ValueError:
        raise ValueError(f"{column} holds something other than numbers") from None


def with_typed_parameters(rows: pd.DataFrame, method: MethodRecord) -> pd.DataFrame:
    """Only the method's own parameters, from text to their types. Each must be in its grid."""
    typed = {}
    for name, axis in method.grid.items():
        codes, texts = pd.factorize(rows[f"param_{name}"], use_na_sentinel=False)
        values = _typed(name, [text if isinstance(text, str) else "" for text in texts], axis)
        if len(set(values)) > len(axis):
            raise ValueError(f"it has other values of {name} than the grid")
        typed[f"param_{name}"] = pd.Series(values).to_numpy()[codes]
    others = [name for name in rows if name.startswith("param_") and name not in typed]
    return rows.drop(columns=others).assign(**typed)


def _typed(name: str, texts: list[str], axis: list[Any]) -> list[Any]:
    if all(type(value) is bool for value in axis):
        known = {str(value).lower(): value for value in axis}
        words = [text.lower() for text in texts]
    elif all(type(value) in (int, float) for value in axis):
        known = {_digits(value): value for value in axis} | {repr(value): value for value in axis}
        words = [text if text in known else _digits(text) for text in texts]
    else:
        return texts
    values = [known.get(word) for word in words]
    if None in values:
        raise ValueError(f"it has {name} = {texts[values.index(None)]}, which is not in the grid")
    return values


def _digits(number: str | float) -> str:
    """As many as survive a spreadsheet."""
    try:
        return f"{float(str(number).replace(',', '.')):.9g}"
    except ValueError:
        return ""
