"""Opens one or more results folders and summaries as one comparison, or as a tidy DataFrame."""

import os
import warnings
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from elmbench import shell
from elmbench.datasets.conditions import CONDITIONS
from elmbench.datasets.names import OFFICIAL, PACKAGED, family_of
from elmbench.errors import InputError, listing, unknown
from elmbench.migrations.results import NO_RANKINGS, Rows, truthful_label
from elmbench.results import shipped
from elmbench.results.folder import MANIFEST, conflicts, folder_of, merged, read_manifest
from elmbench.results.grid import ResultGrid, count_of, stacked
from elmbench.results.manifest import SELECTION, THRESHOLD, DataRecord, MethodRecord, Opened
from elmbench.results.measures import MEASURES
from elmbench.results.names import GOALS, RULES
from elmbench.results.result import Result, Totals
from elmbench.results.rows import field
from elmbench.results.summary import (
    SHORTENED,
    SUMS,
    data_checksum,
    describe_run,
    read_summary,
    sums_of,
)

_FIRST = ("dataset", "method", "seed", "fold", "selection", "select_by")
_LAST = ("format", "data_checksum", SUMS, "description")
#: The columns that have a value for each test row.
BY_ROW = ("test_predictions", "test_labels", "test_scores")
_SCORES = {name.replace("-", "_"): MEASURES[name] for name in (*GOALS, "rejection")}


class Results:
    """The results at one or more paths, with data sets and methods in their configs' order."""

    def __init__(
        self,
        paths: Sequence[Path],
        select_by: str | None = None,
        positive: str | None = None,
        shipped_on: str = "packaged",
    ) -> None:
        """Open each path: a results folder, one of its manifests, a summary, or a shipped name.

        `shipped_on` is the `keel_source` whose summaries a shipped name stands for, unless the
        other paths decide that.
        """
        self.paths = list({path.resolve(): path for path in paths}.values())
        self.datasets: dict[str, DataRecord] = {}
        self.methods: dict[str, MethodRecord] = {}
        self.runs: dict[tuple[str, str], Result] = {}
        meant = {path: named for path in self.paths if (named := shipped.meant_by(path))}
        opened = {path: _open(path) for path in self.paths if path not in meant}
        users_datasets = [data for datasets, _ in opened.values() for data in datasets]
        select_by = select_by or shipped.goal_of(self.paths)
        for path in self.paths:
            found = opened.get(path) or meant[path].open(users_datasets, shipped_on, select_by)
            self._add(path, *found)
        #: The data sets on which some results lost seeds, since others lack those seeds' splits.
        self.narrowed = self._keep_shared_splits()
        if {"official", "packaged"} <= {data.keel_source for data in self.datasets.values()}:
            raise InputError(f"results on {OFFICIAL} and on {PACKAGED} cannot share a table")
        self.select_by = select_by or next(iter(self.runs.values())).manifest.select_by
        self.goal = MEASURES[self.select_by].about(positive)
        for pair, result in self.runs.items():
            if result.goal is not self.goal:  # or it keeps the cells that it has chosen already
                self.runs[pair] = replace(result, goal=self.goal)

    def _add(self, path: Path, datasets: list[DataRecord], runs: Sequence[Result]) -> None:
        for data in datasets:
            known = self.datasets.setdefault(data.name, data)
            if difference := _difference(known, data):
                raise InputError(
                    f"{path}: {data.name} has {difference}, so they cannot share a table"
                )
            if not known.family:
                self.datasets[data.name] = known.model_copy(update={"family": data.family})
        columns = _columns(runs)
        for column in columns:
            given, method = column[0].record.method, column[0].method
            label = truthful_label(given, method.method, method.revision)
            pasted = sum(other[0].record.method == given for other in columns) > 1
            place = path.resolve().name if path.is_dir() else path.stem
            while not _can_join(column, [r for (_, m), r in self.runs.items() if m == label]):
                label = f"{label} ({column[0].manifest.name if pasted else place})"
            self.methods.setdefault(label, column[0].method)
            self.runs |= {(result.record.dataset, label): result for result in column}

    def _keep_shared_splits(self) -> set[str]:
        """Drop each seed whose splits another result lacks, and name the data sets concerned."""
        shared: dict[str, set[int]] = {}
        for (dataset, _), result in self.runs.items():
            shared[dataset] = shared.get(dataset, result.draws) & result.draws
        narrowed = set()
        for (dataset, method), result in self.runs.items():
            if not shared[dataset]:
                raise InputError(
                    f"{listing(self.paths)}: each seed has its own splits of {dataset}, and the "
                    "results have no seed in common, so they cannot share a table"
                )
            if result.draws != shared[dataset]:
                self.runs[dataset, method] = result.with_seeds(shared[dataset])
                narrowed.add(dataset)
        return narrowed

    def keep_seeds(self, seeds: set[int]) -> None:
        """Narrow every result to these of its seeds."""
        self.runs = {pair: result.with_seeds(seeds) for pair, result in self.runs.items()}

    def family(self, dataset: str) -> str:
        """Give a data set's family, which all the sets that were cut from one table share."""
        data = self.datasets[dataset]
        return data.family or family_of(data.copy_of or dataset)

    @property
    def names(self) -> list[str]:
        """The names of the experiments."""
        return list(dict.fromkeys(result.manifest.name for result in self.runs.values()))

    @property
    def rules(self) -> list[str]:
        """The selection rules that at least one of the experiments supports."""
        validated = any(result.manifest.inner_folds for result in self.runs.values())
        return [rule for rule in RULES if validated or rule != "validated"]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The data set and method of each planned result, data set by data set."""
        return [(d, m) for d in self.datasets for m in self.methods if (d, m) in self.runs]

    def totals(self, dataset: str, method: str) -> Totals | None:
        """Give a result's time and number of fits, or None if it is unplanned or unfinished."""
        result = self.runs.get((dataset, method))
        return result.totals if result else None

    def chosen(self, dataset: str, method: str, rule: str) -> ResultGrid | None:
        """Give the cell that `rule` chooses for each seed and fold, or None if there is none."""
        result = self.runs.get((dataset, method))
        return result.chosen.get(rule) if result else None

    def inputs(self) -> Iterator[Path]:
        """Yield the results' paths and the files behind them, which no output may replace."""
        yield from self.paths
        for result in {id(result.manifest): result for result in self.runs.values()}.values():
            yield from result.inputs()
        for result in self.runs.values():
            yield from result.opened_files()


def _difference(known: DataRecord, data: DataRecord) -> str:
    """Say what keeps two uses of a data set from being compared, or give "" if nothing does."""
    if known.checksum != data.checksum or (
        known.costs and data.costs and known.costs != data.costs
    ):
        return (
            f"other rows, splits or costs here ({data.source}) "
            f"than in the other results ({known.source})"
        )
    if known.select_features != data.select_features:
        here, there = (record.select_features or "none" for record in (data, known))
        return f"select_features: {here} here, but {there} in the other results"
    return ""


def _columns(runs: Sequence[Result]) -> list[list[Result]]:
    """Group one path's results by method. A pasted summary may have several under one label."""
    columns: list[list[Result]] = []
    for result in runs:
        name = result.record.method, result.manifest.name
        alike = (col for col in columns if (col[0].record.method, col[0].manifest.name) == name)
        if column := next((col for col in alike if _same_method(col[:1], [result])), None):
            column.append(result)
        else:
            columns.append([result])
    return columns


def _can_join(one: Sequence[Result], other: Sequence[Result]) -> bool:
    """Tell whether both are results of one method, prepared alike, on different data sets."""
    if not other:
        return True
    prepared = [{_preparation(result) for result in column} for column in (one, other)]
    apart = not {r.record.dataset for r in one} & {r.record.dataset for r in other}
    return apart and prepared[0] == prepared[1] and _same_method(one, other)


def _same_method(one: Sequence[Result], other: Sequence[Result]) -> bool:
    versions = {
        (r.method.method, r.method.code, r.method.revision, r.manifest.runner_revision)
        for r in (one[0], other[0])
    }
    return len(versions) == 1 and not conflicts(_opened(one), _opened(other))


def _opened(runs: Sequence[Result]) -> Opened:
    return reduce(merged, (result.opened for result in runs), {})


def _preparation(run: Result) -> tuple[object, ...]:
    selection = run.data.select_features, run.record.revised.get(SELECTION)
    return *selection, *run.method.grid.get("scale_inputs", ()), run.record.revised.get(THRESHOLD)


def _open(path: Path) -> tuple[list[DataRecord], Sequence[Result]]:
    """Read a path's data sets in their order, and its results in the order of their methods."""
    if study := shipped.study_meant_by(path):
        return study
    file = path / MANIFEST if path.is_dir() else path
    if not file.is_file():
        command = "export" if ".csv" in path.suffixes else "run CONFIG"
        advice = f"make them with: elmbench {command} --out {shell.quoted(path)}"
        raise InputError(f"{path}: no results here; {advice}")
    if file.suffix != ".json":
        return read_summary(file)
    manifest = read_manifest(file)
    records = [r for m in manifest.methods for r in manifest.runs if r.method == m.label]
    folder = folder_of(file)
    return manifest.datasets, [Result(folder, manifest, record) for record in records]


def load_results(path: str | os.PathLike[str], selection: str | None = None) -> pd.DataFrame:
    """Load every current cell of a results folder or, with a rule, the rows of `elmbench export`.

    `selection` is "test-mean", "test-fold" or "validated". Scores run from 0 to 1. A summary
    serves too, but has only the chosen cells. An unfinished method is left out, with a warning.
    """
    results, found = Results([Path(path)]), {}
    if selection not in (None, *RULES):
        raise InputError(unknown("selection rule", selection, RULES))
    for pair in results.pairs:
        result = results.runs[pair]
        if grid := result.chosen.get(selection) if selection else result.grid():
            found[pair] = _tidy(pair, grid, selection, results.select_by)
    frame = _frame(results, list(found.values()), selection)
    if note := _left_out(results, found):
        warnings.warn(note, stacklevel=2)
    return frame.infer_objects()


def summary_text(results: Results, without: Container[str] = ()) -> tuple[str, list[str]]:
    """Give the CSV of `elmbench export`, but `without` some columns, and notes on what it lacks."""
    parts, found = [], set()
    for dataset, method in results.pairs:
        result = results.runs[dataset, method]
        if not (result.chosen and result.totals):
            continue
        found.add((dataset, method))
        place = list(results.datasets).index(dataset), list(results.methods).index(method)
        description = describe_run(result, result.totals, method, results.select_by, place)
        for rule, grid in result.chosen.items():
            rows = _tidy((field(dataset), field(method)), grid, rule, results.select_by)
            rows = {name: col for name, col in rows.items() if name not in without}
            sums = "{}" if SUMS in without else sums_of(rows, rule)
            for name, text in ((SUMS, sums), ("description", description)):
                rows[name] = np.array([text] + [None] * (count_of(rows) - 1), dtype=object)
            parts.append(rows)
    notes = [_left_out(results, found)]
    if any(result.totals and result.totals.lacks_rankings for result in results.runs.values()):
        notes.append(NO_RANKINGS)
    text = _frame(results, parts).to_csv(index=False, lineterminator="\n", float_format="%.10g")
    return text, [note for note in notes if note]


def _tidy(pair: tuple[str, str], grid: ResultGrid, rule: str | None, select_by: str) -> Rows:
    dropped = ["key", "block", *_FIRST[4:], *_SCORES, *(SHORTENED if rule else ())]
    # As objects, whole numbers stay whole beside a method that lacks the parameter.
    rows = {
        name: column.astype(object) if name.startswith("param_") else column
        for name, column in grid.rows.items()
        if name not in dropped
    }
    words = {"dataset": pair[0], "method": pair[1], "data_checksum": data_checksum(grid.data)}
    for name, measure in _SCORES.items():
        if name != "cost" or grid.data.costs is not None:
            rows[name] = measure.plain(grid, "test").ravel()
    rows |= {key: np.full(count_of(rows), grid.data.conditions.get(key, 0.0)) for key in CONDITIONS}
    if rule:
        words |= {"selection": rule, "select_by": select_by}
    return rows | {name: np.full(count_of(rows), word, object) for name, word in words.items()}


def _frame(results: Results, parts: list[Rows], rule: str | None = None) -> pd.DataFrame:
    if not parts:
        cause = "no method has finished on any data set"
        if rule == "validated" and rule not in results.rules:
            cause = "it has no validation; set `inner_folds: 3` in its config and run it"
        elif any(result.totals for result in results.runs.values()):
            cause = f"no cell was chosen by {results.goal.name}{f' under {rule}' if rule else ''}"
        raise InputError(f"{listing(results.paths)}: {cause}")
    rows = stacked(parts)
    parameters = [name for name in rows if name.startswith("param_")]
    first = [name for name in (*_FIRST, *_SCORES, *CONDITIONS, *parameters) if name in rows]
    last = [name for name in _LAST if name in rows]
    return pd.DataFrame(rows)[[*first, *(n for n in rows if n not in first + last), *last]]


def _left_out(results: Results, found: Container[tuple[str, str]]) -> str:
    if lacking := [f"{m} on {d}" for d, m in results.pairs if (d, m) not in found]:
        return f"left out, as unfinished or with no cell chosen: {listing(lacking, 4)}"
    return ""
