"""Stored results as tidy DataFrames, for `elmbench export` and for Python."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from elmbench.errors import InputError, listing, unknown
from elmbench.results import value_checks
from elmbench.results.grid import Grid
from elmbench.results.joined import Results
from elmbench.results.measures import MEASURES
from elmbench.results.names import GOALS, RULES
from elmbench.results.rows import field
from elmbench.results.summary import SHORTENED, data_checksum, describe_run

_FIRST = ("dataset", "method", "seed", "fold", "selection", "select_by")
_LAST = ("format", "data_checksum", value_checks.COLUMN, "description")
_SCORES = {name.replace("-", "_"): MEASURES[name] for name in (*GOALS, "rejection")}


def load_results(path: str | os.PathLike[str], selection: str | None = None) -> pd.DataFrame:
    """Every current cell of a results folder or, with a rule, the rows of `elmbench export`.

    `selection` is "test-mean", "test-fold" or "validated". Scores run from 0 to 1. A summary
    serves too, but has only the chosen cells. An unfinished method is left out, with a warning.
    """
    results = Results([Path(path)])
    if selection is None:
        grids = {pair: grid for pair in results.pairs if (grid := results.grid(*pair))}
        frames, found = [_tidy(*pair, grid) for pair, grid in grids.items()], set(grids)
    elif selection in RULES:
        frames, found = _chosen_frames(results, [selection], described=False)
    else:
        raise InputError(unknown("selection rule", selection, RULES))
    rows = _stacked(results, frames, selection)
    if note := _left_out(results, found):
        warnings.warn(note, stacklevel=2)
    return rows.infer_objects()


def summary_text(results: Results) -> tuple[str, list[str]]:
    """The CSV of `elmbench export`, and notes on what it lacks."""
    frames, found = _chosen_frames(results, list(RULES), described=True)
    rows = _stacked(results, frames, None)
    for name in ("dataset", "method"):
        rows[name] = rows[name].map(field)
    notes = [_left_out(results, found)]
    old = (results.sources[p] for p in found if (e := results.entry(*p)) and e.lacks_rankings)
    for advice in sorted({source.rankings_advice for source in old}):
        notes.append(f"ROC AUC and average precision are not stored; to add them, run: {advice}")
    text: str = rows.to_csv(index=False, lineterminator="\n", float_format="%.10g")
    return text, [note for note in notes if note]


def _chosen_frames(
    results: Results, rules: Sequence[str], described: bool
) -> tuple[list[pd.DataFrame], set[tuple[str, str]]]:
    frames, found = [], set()
    for dataset, method in results.pairs:
        entry, source = results.entry(dataset, method), results.sources[dataset, method]
        for rule in rules:
            if entry is None or rule not in entry.chosen:
                continue
            rows = _tidy(dataset, method, entry.chosen[rule])
            rows = rows.drop(columns=list(SHORTENED), errors="ignore")
            rows = rows.assign(selection=rule, select_by=results.select_by)
            if described:
                place = list(results.datasets).index(dataset), list(results.methods).index(method)
                description = describe_run(source, method, entry, results.select_by, place)
                once = {
                    value_checks.COLUMN: value_checks.sums_of(rows, rule),
                    "description": description,
                }
                for name, text in once.items():
                    rows[name] = [text] + [None] * (len(rows) - 1)
            frames.append(rows)
            found.add((dataset, method))
    return frames, found


def _tidy(dataset: str, method: str, grid: Grid) -> pd.DataFrame:
    scores = {
        name: measure.plain(grid, "test").ravel()
        for name, measure in _SCORES.items()
        if name != "cost" or grid.data.costs is not None
    }
    rows = grid.rows.drop(columns=["key", "block", *_FIRST[4:], *_SCORES], errors="ignore")
    # As objects, whole numbers stay whole beside a method that lacks the parameter.
    rows = rows.astype({name: object for name in rows if name.startswith("param_")})
    names = {"dataset": dataset, "method": method, "data_checksum": data_checksum(grid.data)}
    return rows.assign(**names, **scores)


def _stacked(results: Results, frames: list[pd.DataFrame], rule: str | None) -> pd.DataFrame:
    if not frames:
        cause = "no method has finished on any data set"
        if rule == "validated" and rule not in results.rules:
            cause = "it has no validation; set `inner_folds: 3` in its config and run it"
        elif any(results.entry(*pair) for pair in results.pairs):
            cause = f"no cell was chosen by {results.goal.name}{f' under {rule}' if rule else ''}"
        raise InputError(f"{listing(results.paths)}: {cause}")
    rows = pd.concat(frames, ignore_index=True)
    parameters = [name for name in rows if name.startswith("param_")]
    first = [name for name in (*_FIRST, *_SCORES, *parameters) if name in rows]
    last = [name for name in _LAST if name in rows]
    return rows[[*first, *(name for name in rows if name not in first + last), *last]]


def _left_out(results: Results, found: Iterable[tuple[str, str]]) -> str:
    lacking = [f"{m} on {d}" for d, m in results.pairs if (d, m) not in set(found)]
    return f"left out, as unfinished or with no cell chosen: {listing(lacking, 4)}" * bool(lacking)
