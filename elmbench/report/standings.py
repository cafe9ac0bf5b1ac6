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
from elmbench.datasets.raw_tables import RDATASETS
from elmbench.errors import NotApplicableError
from elmbench.reading.yaml_file import Document, shipped_configs
from elmbench.report import catalogue
from elmbench.report.formats import Cell, Detail, Score, Table, number, rows_of
from elmbench.report.intervals import rank_intervals
from elmbench.report.scores import Scores, family_means, ranked, ranks_by_row
from elmbench.report.view import MIXED_MACHINES, View
from elmbench.results.measures import MEASURES, Measure

#: Rows of the largest class for each row of the smallest. KEEL parts its collection at 9.
BANDS = {"under 9:1": (0, 9), "9 to 30:1": (9, 30), "over 30:1": (30, math.inf)}
TIME_NOTE = (
    "The time is for every cell on all folds, per seed. It leaves out the inner folds, which a "
    "method with several cells needs as well."
)


def with_design_marked(view: View) -> View:
    """Mark the data sets that auto-welm was designed on, where it has an advantage."""
    if all(view.results.methods[method].method != "auto-welm" for method in view.methods):
        return view
    development = Document.read(shipped_configs()["development"]).value["datasets"]
    # satimage has the rows of landsat, which is one of the larger tables of the design.
    names = {*BINARY, *development, "satimage"}
    records = map(view.results.datasets.__getitem__, view.datasets)
    marked = (
        data.name
        for data in records
        # Which sixteen tables of Rdatasets shaped it was not recorded, so none is ruled out.
        if (data.keel_files and data.plain_name in names) or data.source.startswith(RDATASETS)
    )
    return replace(view, designed_on=frozenset(marked))


@dataclass(frozen=True)
class Field:
    """The methods' scores on the data sets on which all of them have the one that ranks them."""

    view: View
    rule: str
    ranked_by: Measure

    @classmethod
    def of(cls, view: View, rule: str, ranked_by: Measure) -> "Field":
        """Narrow the view to those data sets, with a remark if that leaves any out."""
        view.check_ranked(ranked_by, rule, "table")
        whole = np.asarray(~np.isnan(cls(view, rule, ranked_by).scores).any(axis=1))
        if not whole.any():
            raise NotApplicableError(
                "no data set has results of every method; narrow the table with --method"
            )
        remarks = list(view.remarks)
        if not whole.all():
            remarks.append(f"Only {whole.sum()} of {len(whole)} data sets have every method.")
        datasets = list(compress(view.datasets, whole))
        return cls(replace(view, datasets=datasets, remarks=tuple(remarks)), rule, ranked_by)

    @cached_property
    def scores(self) -> Floats:
        """The scores that rank the methods, as (data set, method)."""
        return Scores.of(self.view, self.ranked_by, self.rule).matrix

    @cached_property
    def families(self) -> list[str]:
        """Each data set's family."""
        return list(map(self.view.results.family, self.view.datasets))

    @cached_property
    def order(self) -> list[int]:
        """The indices of the methods, from the best mean rank to the worst."""
        return ranked(self.ranked_by.sign * family_means(self.scores, self.families).round(6))[1]

    def means(self, measure: Measure) -> Floats:
        """Give each method's mean of a measure over the families."""
        scores = Scores.of(self.view, measure, self.rule).matrix
        return np.asarray(family_means(scores, self.families).mean(axis=0))

    def ranks(self, among: NDArray[np.bool_]) -> Floats:
        """Rank the methods in each family of the sets in `among`. Rounding noise is a tie."""
        means = family_means(self.scores[among], list(compress(self.families, among)))
        return ranks_by_row(self.ranked_by.sign * means.round(6))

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
        """Give a method's CPU time on these data sets, as `TIME_NOTE` describes it."""
        return sum(r.totals.seconds for r in self.view.runs_of(method) if r.totals)

    @property
    def on_families(self) -> str:
        """A sentence on how families count, if any has several data sets."""
        said = "Sets cut from one table are a family, which counts once, by its mean score. "
        return said * (len(set(self.families)) < len(self.families))

    @property
    def over(self) -> str:
        """The numbers of data sets and families, in words."""
        return _counted(self.families)


@catalogue.table("standings", under_a_rule=True)
def standings_table(view: View, rule: str) -> Table:
    """Tabulate each method's ranks, scores and time, with the best mean rank on top."""
    goal = view.results.goal
    field = Field.of(view, rule, goal)
    view, parts = field.view, field.parts()
    overall = field.ranks(np.ones(len(view.datasets), bool))
    by_part = {name: field.ranks(among) for name, among in parts.items()}
    plain: dict[str, list[Cell]] = {
        "method": list(map(view.heading, view.methods)),
        "mean rank": _best_marked(overall.mean(axis=0), min),
        "Gmean": _best_marked(field.means(MEASURES["gmean"]), max),
        "AP": _best_marked(field.means(MEASURES["average-precision"]), max),
        **_column_of_goal(field),
        "cells": [str(max(view.grid_sizes(method).values())) for method in view.methods],
        "CPU s": [number(field.seconds(method), 0) for method in view.methods],
        **{name: _best_marked(ranks.mean(axis=0), min) for name, ranks in by_part.items()},
    }
    shown = [*list(plain)[:2], "rank low", "rank high", *list(plain)[2:]]
    for name, ranks in {"rank": overall, **by_part}.items():
        lows, highs = zip(*rank_intervals(ranks), strict=True)
        plain |= {f"{name} low": list(map(number, lows)), f"{name} high": list(map(number, highs))}
    sizes = (
        f"{name}, {_counted(list(compress(field.families, among)))}"
        for name, among in parts.items()
    )
    notes: list[str] = [
        Detail(
            f"{field.on_families}Ranks are by {goal.name}, and 1 is best. Rank low and high are "
            "the mean rank's 95% interval. Gmean and average precision (AP) are in percent. To "
            "test the differences, add --stats.",
            "Rank 1 is best. The columns after the time are mean ranks on a part of the sets.",
        ),
        Detail(
            "The columns after the time are mean ranks on a part of the sets: "
            f"{'; '.join(sizes)}. A ratio is of the largest class to the smallest. Their "
            "intervals, which are wider, are in --format csv."
        ),
        Detail(TIME_NOTE),
        *view.cautions(MEASURES["gmean"]),
    ]
    if view.planned_on_several_machines:
        notes.append(f"{MIXED_MACHINES}.")
    if "unmarked" in parts:
        notes.append(Detail(_on_unmarked(field)))
    by = view.scoring(goal).name
    caption = f"{view.title}Standings by {by} over {field.over}. {view.selection(rule)}"
    rows, csv_rows = (rows_of(plain[name] for name in names) for names in (shown, plain))
    for row, method in zip(rows, view.methods, strict=True):
        if view.designed_on and view.results.methods[method].method == "auto-welm":
            row[0] = f"{row[0]} †"
    return Table(
        caption,
        shown,
        [rows[index] for index in field.order],
        notes=[*notes, *view.origins(), *view.remarks],
        csv_header=list(plain),
        csv_rows=[list(map(str, csv_rows[index])) for index in field.order],
    )


def _column_of_goal(field: Field) -> dict[str, list[Cell]]:
    """Give a column of the measure that ranks, unless the standings always show it."""
    goal = field.ranked_by
    if goal in (MEASURES["gmean"], MEASURES["average-precision"]):
        return {}
    return {goal.name: _best_marked(field.means(goal), max if goal.sign > 0 else min, goal.digits)}


def _on_unmarked(field: Field) -> str:
    view = field.view
    marked = set(map(view.results.family, view.designed_on))
    kin = sum(view.results.family(d) in marked for d in {*view.datasets} - view.designed_on)
    though = f", though {kin} of them share a family with a marked one" * bool(kin)
    return (
        f"The unmarked sets are those that auto-welm was not designed on{though}. --metric gmean "
        "shows each set, with its mark."
    )


@catalogue.table("family-ranks", under_a_rule=True)
def family_ranks_table(view: View, rule: str) -> Table:
    """Tabulate the rank of each method's mean score, with a row for each family."""
    field = Field.of(view, rule, view.results.goal)
    goal = view.scoring(field.ranked_by)
    view, families = field.view, np.array(field.families)
    rows: list[list[Cell]] = []
    for family in dict.fromkeys(field.families):
        ranks = field.ranks(among := families == family)[0, field.order]
        rows.append([family, str(among.sum()), *_best_marked(ranks, min, digits=1)])
    caption = (
        f"{view.title}Each method's rank by {goal.name} in each family; 1 is best, and ties share "
        f"their ranks. {view.selection(rule)}"
    )
    headings = ["family", "sets", *(view.heading(view.methods[index]) for index in field.order)]
    notes = [field.on_families.strip(), *view.cautions(goal), view.provenance(), *view.remarks]
    return Table(caption, headings, rows, notes=list(filter(None, notes)))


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
    within = f" in {distinct} {'family' if distinct == 1 else 'families'}" * (distinct < sets)
    return f"{sets} data {'set' if sets == 1 else 'sets'}{within}"
