"""Makes a leaderboard's tables: where each method stands in all, by imbalance and by family."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from elmbench.arrays import Floats
from elmbench.datasets.names import BINARY
from elmbench.errors import NotApplicableError
from elmbench.reading.yaml_file import Document, shipped_configs
from elmbench.report import catalogue
from elmbench.report.formats import Cell, Score, Table, number, rows_of
from elmbench.report.scores import Scores, family_means, ranked
from elmbench.report.view import MIXED_MACHINES, View
from elmbench.results.measures import MEASURES

#: Rows of the largest class for each row of the smallest. KEEL parts its collection at 9.
BANDS = {"under 9:1": (0, 9), "9 to 30:1": (9, 30), "over 30:1": (30, math.inf)}
_BY_FAMILY = "Sets cut from one table are a family, which counts once, by its mean score."


def with_design_marked(view: View) -> View:
    """Mark the data sets that auto-welm was designed on, where it has an advantage."""
    if all(view.results.methods[method].method != "auto-welm" for method in view.methods):
        return view
    development = Document.read(shipped_configs()["development"]).value["datasets"]
    designed_on = {*BINARY, *development}
    return replace(view, designed_on=frozenset(d for d in view.datasets if d in designed_on))


@dataclass(frozen=True)
class _Field:
    """The methods' scores on the data sets on which all of them have a Gmean."""

    view: View
    rule: str

    @classmethod
    def of(cls, view: View, rule: str) -> "_Field":
        view.check_ranked(MEASURES["gmean"], rule, "table")
        whole = np.asarray(~np.isnan(cls(view, rule).gmeans).any(axis=1))
        if not whole.any():
            raise NotApplicableError(
                "no data set has results of every method; narrow the table with --method"
            )
        remarks = list(view.remarks)
        if not whole.all():
            remarks.append(f"Only {whole.sum()} of {len(whole)} data sets have every method.")
        datasets = list(compress(view.datasets, whole))
        return cls(replace(view, datasets=datasets, remarks=tuple(remarks)), rule)

    def scores(self, measure: str) -> Floats:
        return Scores.of(self.view, MEASURES[measure], self.rule).matrix

    @cached_property
    def gmeans(self) -> Floats:
        return self.scores("gmean")

    @cached_property
    def families(self) -> list[str]:
        return list(map(self.view.results.family, self.view.datasets))

    @cached_property
    def order(self) -> list[int]:
        """The indices of the methods, from the best mean rank to the worst."""
        return ranked(family_means(self.gmeans, self.families).round(6))[1]

    def means(self, measure: str) -> Floats:
        return np.asarray(family_means(self.scores(measure), self.families).mean(axis=0))

    def ranks(self, among: NDArray[np.bool_]) -> Floats:
        """Give the mean ranks over the families of the sets in `among`. Rounding noise is a tie."""
        means = family_means(self.gmeans[among], list(compress(self.families, among)))
        return ranked(means.round(6))[0]

    def parts(self) -> dict[str, NDArray[np.bool_]]:
        """Give a mask for each group of data sets that gets its own column of ranks."""
        view = self.view
        sizes = [view.results.datasets[name].sizes for name in view.datasets]
        ratios = np.array([max(counts) / max(min(counts), 1) for counts in sizes])
        parts = {name: (low <= ratios) & (ratios < high) for name, (low, high) in BANDS.items()}
        if view.designed_on:
            parts["unmarked"] = np.array([name not in view.designed_on for name in view.datasets])
        return {name: among for name, among in parts.items() if among.any()}

    def seconds(self, method: str) -> float:
        return sum(r.totals.seconds for r in self.view.runs_of(method) if r.totals)

    @property
    def over(self) -> str:
        return _counted(self.families)


@catalogue.table("standings", under_a_rule=True)
def standings_table(view: View, rule: str) -> Table:
    """Tabulate each method's ranks, scores and time, with the best mean rank on top."""
    field = _Field.of(view, rule)
    view, parts = field.view, field.parts()
    columns: dict[str, list[Cell]] = {
        "method": list(map(view.heading, view.methods)),
        "mean rank": _best_marked(field.ranks(np.ones(len(view.datasets), bool)), min),
        "Gmean": _best_marked(field.means("gmean"), max),
        "AP": _best_marked(field.means("average-precision"), max),
        "cells": [str(max(view.grid_sizes(method).values())) for method in view.methods],
        "CPU s": [number(field.seconds(method), 0) for method in view.methods],
        **{name: _best_marked(field.ranks(among), min) for name, among in parts.items()},
    }
    rows = rows_of(columns.values())
    sizes = (
        f"{name}, {_counted(list(compress(field.families, among)))}"
        for name, among in parts.items()
    )
    notes = [
        f"{_BY_FAMILY} Ranks are by Gmean, and 1 is best. Gmean and average precision (AP) are in "
        "percent. To test the differences, add --stats.",
        f"The columns after the time are mean ranks on a part of the sets: {'; '.join(sizes)}. "
        "A ratio is of the largest class to the smallest.",
        "The time is for every cell on all folds, per seed. It leaves out the inner folds, which "
        "a method with several cells needs as well.",
    ]
    if len({(bool(result.shipped_config), *result.hardware) for result in view.runs.values()}) > 1:
        notes.append(f"{MIXED_MACHINES}.")
    if "unmarked" in parts:
        notes.append(
            "The unmarked sets are those that auto-welm was not designed on, though it was on "
            "others of their families. --metric gmean shows each set, with its mark."
        )
    caption = f"{view.title}Standings over {field.over}. {view.selection(rule)}"
    ordered = [rows[index] for index in field.order]
    return Table(caption, list(columns), ordered, notes=[*notes, *view.origins(), *view.remarks])


@catalogue.table("family-ranks", under_a_rule=True)
def family_ranks_table(view: View, rule: str) -> Table:
    """Tabulate the rank of each method's mean Gmean, with a row for each family."""
    field = _Field.of(view, rule)
    view, families = field.view, np.array(field.families)
    rows: list[list[Cell]] = []
    for family in dict.fromkeys(field.families):
        ranks = field.ranks(among := families == family)[field.order]
        rows.append([family, str(among.sum()), *_best_marked(ranks, min, digits=1)])
    caption = (
        f"{view.title}Each method's rank by Gmean in each family; 1 is best, and ties share "
        f"their ranks. {view.selection(rule)}"
    )
    headings = ["family", "sets", *(view.heading(view.methods[index]) for index in field.order)]
    return Table(caption, headings, rows, notes=[_BY_FAMILY, view.provenance(), *view.remarks])


def _best_marked(
    values: Floats, best_of: Callable[[list[float]], float], digits: int = 2
) -> list[Cell]:
    """Make a cell of each value, and mark all that equal the best once rounded."""
    defined = values[~np.isnan(values)].tolist()
    best = number(best_of(defined), digits) if len(defined) > 1 else None
    return [Score(value, digits, best=number(value, digits) == best) for value in values.tolist()]


def _counted(families: list[str]) -> str:
    """Say how many data sets and families there are, given the family of each set."""
    sets, distinct = len(families), len(set(families))
    return (
        f"{sets} data {'set' if sets == 1 else 'sets'} in "
        f"{distinct} {'family' if distinct == 1 else 'families'}"
    )
