"""Writes a task's scores as the rows of its CSV. docs/reference/files.md describes them."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.migrations.results import FORMAT_VERSION
from elmbench.spreadsheet import as_text


@dataclass(frozen=True)
class Scored:
    """A task's scores on its test or validation part, with an entry for each cell.

    `roc_auc` and `average_precision` have a value for each class, NaN if the method gives no
    scores.
    """

    counts: Ints
    fits: Ints
    seconds: Floats
    roc_auc: Floats
    average_precision: Floats


@dataclass(frozen=True)
class Answers:
    """The test rows' true classes, and each cell's predictions, scores, times and extras."""

    labels: Ints
    predictions: Ints
    scores: Sequence[Floats | None]
    predict_seconds: Sequence[float | None]
    alone_seconds: Floats  # NaN for a cell whose work cannot be told from the others'
    extras: Sequence[Mapping[str, Any]]


def to_csv(
    address: Mapping[str, Any],
    parameters: Sequence[Mapping[str, Any]],
    parts: Mapping[str, Scored],
    answers: Answers,
    rare_class: int,
    keep_predictions: bool,
) -> str:
    """Write a line for each cell, with its scores on the test and validation `parts`.

    The `address` names the task and the machine. Each line repeats it, so that a misplaced file is
    noticed.
    """
    size = len(parameters)
    columns: dict[str, Sequence[Any]] = {
        name: [field(address[name])] * size for name in ("dataset", "method", "seed", "fold")
    }
    for name in parameters[0]:
        columns[f"param_{name}"] = [field(cell[name]) for cell in parameters]
    for part, scored in parts.items():
        columns |= _count_columns(part, scored)
    if answers.predict_seconds[0] is not None:
        columns["predict_seconds"] = [f"{seconds:.4g}" for seconds in answers.predict_seconds]
    if not np.isnan(answers.alone_seconds).all():
        columns["alone_seconds"] = _rounded(answers.alone_seconds, 4)
    for name in dict.fromkeys(name for extras in answers.extras for name in extras):
        columns[f"extra_{name}"] = [_extra(extras.get(name, "")) for extras in answers.extras]
    if keep_predictions:
        columns["test_predictions"] = _joined(answers.predictions)
        columns["test_labels"] = _joined(answers.labels[None]) * size
        columns["test_scores"] = [
            "" if scores is None else _joined(scores.reshape(1, -1))[0] for scores in answers.scores
        ]
    for part, scored in parts.items():
        columns |= _ranking_columns(part, scored, rare_class)
    last = {
        "machine": address["machine"],
        "format": FORMAT_VERSION,
        "key": address["key"],
        "block": address["block"],
    }
    columns |= {name: [value] * size for name, value in last.items()}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def _count_columns(part: str, scored: Scored) -> dict[str, Sequence[Any]]:
    counts = scored.counts
    columns: dict[str, Sequence[Any]] = {
        f"{part}_gmean": _rounded(metrics.gmean(counts), 10),
        f"{part}_confusion": _joined(counts[..., :-1].reshape(len(counts), -1)),
        f"{part}_fits": scored.fits.tolist(),
        f"{part}_seconds": _rounded(scored.seconds, 4),
    }
    if counts[..., -1].any():
        columns[f"{part}_rejected"] = _joined(counts[..., -1])
    return columns


def _ranking_columns(part: str, scored: Scored, rare_class: int) -> dict[str, Sequence[Any]]:
    rankings = {"roc_auc": scored.roc_auc, "average_precision": scored.average_precision}
    columns: dict[str, Sequence[Any]] = {
        f"{part}_{name}": _rounded(metrics.of_interest(values, rare_class), 10)
        for name, values in rankings.items()
    }
    if scored.roc_auc.shape[1] == 2:
        del rankings["roc_auc"]  # two classes have the same
    for name, values in rankings.items():
        form = " ".join(["%.10g"] * values.shape[1])
        defined = np.asarray(~np.isnan(values).all(axis=1))
        columns[f"{part}_class_{name}"] = [
            form % tuple(row) if known else ""
            for row, known in zip(values.tolist(), defined.tolist(), strict=True)
        ]
    return columns


def _rounded(values: Floats, digits: int) -> list[str]:
    form = f"%.{digits}g"
    return ["" if value != value else form % value for value in values.tolist()]


def _joined(rows: Ints | Floats) -> list[str]:
    form = " ".join(["%r"] * rows.shape[1])
    return [form % tuple(row) for row in rows.tolist()]


def _extra(value: Any) -> Any:
    """Give an extra as it is written in a CSV. A list of numbers has spaces between them."""
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(items, list | tuple) and all(isinstance(item, Real) for item in items):
        return " ".join(str(field(item)) for item in items)
    return field(value)


def field(value: Any) -> Any:
    """Give a name or a parameter's value as it is written in a CSV."""
    if type(value) in (int, float):
        return value
    if isinstance(value, np.generic):
        return field(value.item())
    if isinstance(value, str):
        return as_text(value.replace("\r", " ").replace("\n", " "))
    return json.dumps(value, default=repr)
