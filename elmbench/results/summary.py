"""Describes, reads and checks summaries: CSVs of the chosen cells, which stand in for a folder.

The first row of each data set, method and rule has a `description` with a manifest of that one
result, so a summary can be sorted, cut down to some of them, or pasted under another.

That row's `value_checks` tell whether the values are still where `export` put them. A hash would
not survive a spreadsheet, which rounds. So each column has a weighted sum, with a weight that
depends on the row's rule and its place among the seeds and folds.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from elmbench.arrays import Floats
from elmbench.errors import InputError, NotApplicableError
from elmbench.migrations.results import (
    FORMAT_VERSION,
    Rows,
    upgraded_manifest,
    upgraded_rows,
    upgraded_summary,
)
from elmbench.reading.sources import read_text
from elmbench.results.folder import RESULTS
from elmbench.results.grid import ResultGrid, count_of, parse, stacked, take
from elmbench.results.manifest import DataRecord, Manifest, Opened, sealed
from elmbench.results.measures import MEASURES
from elmbench.results.names import RULES
from elmbench.results.result import TOLERANCE, Result, Totals, cause_of, check_equal, checked
from elmbench.results.rows import field

#: Stored columns that a summary has only under their shorter names.
SHORTENED = {f"test_{name}": name for name in ("gmean", "roc_auc", "average_precision")}
SUMS = "value_checks"

_ADDRESS = ("dataset", "method", "seed", "fold", "selection")
_SUMS = TypeAdapter(dict[str, float])
# Any other row with this word has it in a name, and has a checksum too.
_HEADER = re.compile(r"^(?![^\n]*sha256:)(?=[^\n]*\bdata_checksum\b)", re.MULTILINE)


class _Beyond(Totals):
    """What a summary records beyond a manifest's fields, under the config's key `summary`."""

    place: tuple[int, int]  # of the data set and the method in their table
    opened: Opened = Field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SummarisedResult(Result):
    """A result that was read from a summary, so that only its chosen cells are known."""

    rows: Rows
    beyond: _Beyond
    whole: "SummarisedResult | None" = None  # that it was narrowed from, whose rows can be checked

    def with_seeds(self, seeds: set[int]) -> Result:
        """Narrow it to some of its seeds. Its totals stay the means over all."""
        return replace(self, manifest=super().with_seeds(seeds).manifest, whole=self)

    @property
    def opened(self) -> Opened:
        """The files that a user's method opened, as the results folder recorded them."""
        return self.beyond.opened

    def inputs(self) -> list[Path]:
        """List only the summary itself, which does not record where its inputs are."""
        return [self.path]

    def exhibit_file(self) -> Path | None:
        """Refuse if the data set has sample rows, since those stay in the results folder."""
        if self.data.exhibit:
            raise self._too_little("this figure needs sample rows")
        return None

    def grid(self) -> ResultGrid | None:
        """Give the grid of a method with one cell, and refuse for any other."""
        if self.record.n_cells > 1:
            raise self._too_little(f"this needs every cell of {self.record.method}")
        return next(iter(self.chosen.values()))

    @cached_property
    def _kept(self) -> tuple[dict[str, ResultGrid], Totals | None]:
        if self.record.n_cells > 1 and self.goal is not (used := MEASURES[self.manifest.select_by]):
            raise self._too_little(
                f"choosing by {self.goal.name}, not {used.name}, needs every cell"
            )
        if self.whole:
            grids, seeds = replace(self.whole, goal=self.goal).chosen, self.manifest.seeds
            return {rule: grid.with_seeds(seeds) for rule, grid in grids.items()}, self.beyond
        try:
            return self._checked_grids(), self.beyond
        except (ValueError, KeyError) as error:
            raise InputError(
                f"{self.path}: {self.record.method} on {self.record.dataset} is damaged "
                f"({cause_of(error)}); export it again"
            ) from None

    def _checked_grids(self) -> dict[str, ResultGrid]:
        rules = {rule: self.rows["selection"] == rule for rule in set(self.rows["selection"])}
        if "validated" in rules and not self.supports_validated:
            raise ValueError("it has validated rows, but the run had no validation")
        for rule, of_rule in rules.items():
            found = zip(self.rows["seed"][of_rule], self.rows["fold"][of_rule], strict=True)
            if of_rule.sum() != len(self.splits) or set(found) != set(self.splits):
                raise ValueError(f"of {rule} rows there must be one for each seed and fold")
        check_equal(self.rows, "data_checksum", data_checksum(self.data))
        rows = checked(self.rows, self.data, self.method, ["test"])
        grids = {
            rule: ResultGrid.of(self.data, take(rows, rules[rule]), self.manifest.seeds)
            for rule in RULES
            if rule in rules
        }
        chosen = {rule: grid.rows for rule, grid in grids.items()}
        by_gmean = self.manifest.select_by == "gmean"
        for rule, of_rule in upgraded_summary(
            chosen, self.manifest.format_version, by_gmean
        ).items():
            _check_sums(of_rule.pop(SUMS), of_rule, rule)
            grids[rule] = replace(grids[rule], rows=upgraded_rows(of_rule, self.record.n_cells))
        return grids

    def _too_little(self, need: str) -> NotApplicableError:
        if self.shipped_config:
            return NotApplicableError(
                f"{need}, but the shipped results have only the chosen cells; leave it out with "
                f"--method, or give --results {RESULTS / self.manifest.name} after: "
                f"elmbench run {self.shipped_config}"
            )
        return NotApplicableError(
            f"{need}, but {self.path} is a summary of the chosen cells alone; "
            "give --results the folder that it was made from"
        )


def data_checksum(data: DataRecord) -> str:
    """Give a short checksum of the data, prefixed so that no spreadsheet takes it for a number."""
    return f"sha256:{data.checksum[:12]}"


def describe_run(
    run: Result, totals: Totals, label: str, select_by: str, place: tuple[int, int]
) -> str:
    """Give a result's `description`: a manifest of that result alone, as JSON."""
    beyond = {"place": place, **totals.model_dump(include=set(Totals.model_fields))}
    record = {"method": label, "blocks": {"all": run.record.n_cells}}
    alone = {
        "format_version": FORMAT_VERSION,
        "config_file": None,
        "inputs": [],
        "config": {"select_by": select_by, "summary": beyond | {"opened": run.opened}},
        "datasets": [run.data],
        "methods": [run.method.model_copy(update={"label": label})],
        "runs": [run.record.model_copy(update=record)],
    }
    return json.dumps(sealed(run.manifest.model_copy(update=alone)), separators=(",", ":"))


def read_summary(path: Path) -> tuple[list[DataRecord], list[SummarisedResult]]:
    """Read a summary: each result's data set, in the sets' order, and the results by method."""
    try:
        rows = _read_rows(path)
        if lacking := [name for name in (*_ADDRESS, "description") if name not in rows]:
            raise ValueError(f"it has no column {lacking[0]!r}")
        if not count_of(rows) or any(pd.isna(rows[name]).any() for name in _ADDRESS):
            raise ValueError("it has no rows, or one that is cut short")
        if not set(rows["selection"]) <= set(RULES):
            raise ValueError("it has rows of an unknown selection rule")
        stored = {short: name for name, short in SHORTENED.items()}
        rows = {stored.get(name, name): column for name, column in rows.items()}
        pairs = defaultdict(list)
        for index, pair in enumerate(zip(rows["dataset"], rows["method"], strict=True)):
            pairs[pair].append(index)
        results = [
            _described(path, *pair, take(rows, np.array(indices)))
            for pair, indices in pairs.items()
        ]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error).splitlines()[0] if type(error) is ValueError else "it cannot be parsed"
        raise InputError(
            f"{path}: not a summary from `elmbench export`, or damaged ({cause})"
        ) from None
    datasets = [result.data for result in sorted(results, key=lambda result: result.beyond.place)]
    return datasets, sorted(results, key=lambda result: result.beyond.place[::-1])


def _read_rows(path: Path) -> Rows:
    """Read a summary's rows, even if a spreadsheet saved it or several were pasted into one."""
    text = read_text(path)
    parts = [part.strip("\ufeff") for part in _HEADER.split(text) if part.strip()]
    rows = stacked([_parsed(part) for part in parts or [text]])
    return take(rows, ~np.all([pd.isna(column) for column in rows.values()], axis=0))


def _parsed(text: str) -> Rows:
    separator = max(",;\t", key=text.partition("\n")[0].count)
    rows = parse(text.encode(), separator)
    # Times are the one column that is sure to have fractions.
    if any(isinstance(time, str) and "," in time for time in rows.get("test_seconds", ())):
        return parse(text.encode(), separator, decimal=",")
    return rows


def _described(path: Path, dataset: str, method: str, rows: Rows) -> SummarisedResult:
    descriptions = {text for text in rows.pop("description") if isinstance(text, str)}
    if len(descriptions) != 1:
        raise ValueError(f"{method} on {dataset} has {len(descriptions)} descriptions, not one")
    content = upgraded_manifest(json.loads(descriptions.pop()), path)
    manifest = Manifest.model_validate(content)
    (record,) = manifest.runs
    if (field(record.dataset), field(record.method)) != (dataset, method):
        described = f"{record.method} on {record.dataset}"
        raise ValueError(f"{method} on {dataset} is described as {described}")
    beyond = _Beyond.model_validate(manifest.config["summary"])
    return SummarisedResult(path, manifest, record, rows=rows, beyond=beyond)


def sums_of(rows: Rows, rule: str) -> str:
    """Compute the `value_checks` of one data set, method and rule, as JSON."""
    unchecked = (name for name in rows if name not in (*_ADDRESS, "data_checksum"))
    names = [name for name in unchecked if not pd.isna(rows[name]).all()]
    totals = _terms(rows, names, rule).sum(axis=1)
    sums = {name: float(f"{total:.9g}") for name, total in zip(names, totals, strict=True)}
    return json.dumps(sums, separators=(",", ":"))


def _check_sums(column: NDArray[Any], rows: Rows, rule: str) -> None:
    try:
        (text,) = column[~pd.isna(column)]
        sums = _SUMS.validate_json(text)
    except ValueError:
        raise ValueError(f"the {rule} rows must have one entry in {SUMS}, as exported") from None
    rows = {SHORTENED.get(name, name): values for name, values in rows.items()}
    names = [name for name in sums if name in rows]
    terms = _terms(rows, names, rule)
    errors = np.abs(terms.sum(axis=1) - [sums[name] for name in names])
    wrong = list(compress(names, ~(errors <= TOLERANCE * np.maximum(np.abs(terms), 2).sum(axis=1))))
    if "format" in wrong and "select_by" in wrong:  # which are the same in every row
        raise ValueError(f"the {rule} rows were exported under another rule")
    if wrong:
        raise ValueError(
            f"{wrong[0]} has other values under {rule} than were exported, or in other rows"
        )


def _terms(rows: Rows, names: Sequence[str], rule: str) -> Floats:
    """Give the terms of each column's weighted sum, as (column, row)."""
    places = np.argsort(np.lexsort((rows["fold"], rows["seed"])))
    weights = 1.5 + np.sin((places + 1) * (1 + _hashed(rule)))
    numbers = [_numbers(rows[name].tolist(), name.startswith("param_")) for name in names]
    return np.asarray(weights * np.reshape(numbers, (len(names), len(weights))))


def _numbers(values: list[Any], is_parameter: bool) -> list[float]:
    return [
        value
        if type(value) in (int, float) and not is_parameter and math.isfinite(value)
        else _number(value, is_parameter)
        for value in values
    ]


@lru_cache(maxsize=4096, typed=True)
def _number(value: Any, is_parameter: bool) -> float:
    if pd.isna(value):
        return -1.0
    text = str(value).replace(",", ".").casefold()
    try:
        number = float(text)
    except ValueError:
        return _hashed(text)
    # A grid spans many powers of ten, and its small values would vanish beside the large.
    return number if np.isfinite(number) and not is_parameter else _hashed(f"{number:.9g}")


def _hashed(text: str) -> float:
    return crc32(text.encode()) / 2**32
