"""Makes the table of a score by data set and method, with the best marked and ranks beneath."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.report import catalogue
from elmbench.report.formats import (
    INCOMPLETE,
    NOT_STORED,
    UNDEFINED,
    Cell,
    Detail,
    PaperScore,
    Score,
    Table,
    number,
    rows_of,
)
from elmbench.report.intervals import rank_intervals
from elmbench.report.view import View
from elmbench.results.measures import Measure
from elmbench.results.selection import mean_of_defined


@dataclass(frozen=True)
class Scores:
    """A measure's value for each (seed, fold), by data set and method, where there is one."""

    view: View
    values: Mapping[tuple[str, str], Floats]
    measure: Measure

    @classmethod
    def of(cls, view: View, measure: Measure, rule: str) -> "Scores":
        """Compute the measure on the test part of the cells that `rule` chooses."""
        measure = view.scoring(measure)
        values = {
            pair: measure.of(grid, "test")[..., 0]
            for pair, grid in view.chosen(rule).items()
            if not (measure.needs_rankings and grid.lacks_rankings)
        }
        return cls(view, values, measure)

    def mean(self, dataset: str, method: str) -> float:
        """Average a result's values over folds, then over seeds. Give NaN if it has none."""
        if (dataset, method) not in self.values:
            return np.nan
        return float(mean_of_defined(mean_of_defined(self.values[dataset, method], axis=1)))

    def by_seed(self, datasets: Sequence[str], method: str) -> dict[int, float]:
        """Give a method's mean over these sets' families, under each seed that all of them have."""
        each = []
        for dataset in datasets:
            means = mean_of_defined(self.values[dataset, method], axis=1)
            each.append(
                dict(zip(self.view.runs[dataset, method].manifest.seeds, means, strict=True))
            )
        seeds = [seed for seed in each[0] if all(seed in means for means in each)]
        matrix = np.array([[means[seed] for seed in seeds] for means in each])
        families = list(map(self.view.results.family, datasets))
        return dict(zip(seeds, family_means(matrix, families).mean(axis=0).tolist(), strict=True))

    @cached_property
    def matrix(self) -> Floats:
        """The means as (data set, method)."""
        return np.array([[self.mean(d, m) for m in self.view.methods] for d in self.view.datasets])

    def gap(self, dataset: str, method: str) -> str:
        """Give the word that stands in the place of an undefined mean."""
        if (dataset, method) in self.values:
            return UNDEFINED
        return self.view.gap(dataset, method, self.measure)


def ranks_by_row(merits: Floats) -> Floats:
    """Rank the columns within each row, 1 for the largest merit. Ties share their ranks."""
    signs = np.sign(merits[:, :, None] - merits[:, None, :])
    return np.asarray((merits.shape[1] + 1) / 2 - signs.sum(axis=2) / 2)


def ranked(merits: Floats) -> tuple[Floats, list[int]]:
    """Give each column's mean rank, 1 for the largest merit, and the columns from best to worst."""
    ranks = ranks_by_row(merits).mean(axis=0)
    return ranks, [int(index) for index in np.lexsort((-merits.mean(axis=0), ranks))]


def family_means(matrix: Floats, families: Sequence[str]) -> Floats:
    """Average the rows of each family's data sets, giving a row for each family."""
    each = np.array(families)
    return np.array([matrix[each == family].mean(axis=0) for family in dict.fromkeys(families)])


def score_table(
    view: View, measure: Measure, rule: str, *, compare: bool = False, spread: bool = False
) -> Table:
    """Tabulate the chosen cells' measure, optionally with its spread or the paper's scores."""
    caption = f"{view.title}{measure.title}. {view.selection(rule)}"
    if unranked := view.why_unranked(measure, rule):
        view = replace(view, remarks=(*view.remarks, f"{unranked}."))
    return _table(Scores.of(view, measure, rule), caption, compare, spread, marked=not unranked)


@catalogue.table("optimism", on_page=(10, "Optimism"), needs_validation=True)
def optimism_table(view: View) -> Table:
    """Tabulate how much choosing on test data flatters each method."""
    goal = view.scoring(view.results.goal)
    best, honest = (Scores.of(view, goal, rule).values for rule in ("test-mean", "validated"))
    gaps = {pair: goal.sign * (best[pair] - honest[pair]) for pair in honest}
    caption = (
        f"{view.title}Optimism: how much better {goal.name} is under test-mean than validated."
    )
    return _table(Scores(view, gaps, goal), caption, compare=False, spread=False, marked=False)


@dataclass(frozen=True)
class _Column:
    """One method's numbers for each data set, and last for their average."""

    method: str
    digits: int
    means: list[float]
    gaps: list[str]
    spreads: dict[str, list[float]]  # by the name of their kind
    paper: list[PaperScore]

    @classmethod
    def of(cls, scores: Scores, method: str, compare: bool, spread: bool) -> "_Column":
        """Collect one method's column. It has an average only if every data set has a mean.

        That way the averages of all columns can be compared.
        """
        view = scores.view
        means = _with_average(scores.matrix[:, view.methods.index(method)].tolist())
        gaps = [scores.gap(dataset, method) for dataset in view.datasets]
        gaps.append(next((gap for gap in (INCOMPLETE, NOT_STORED) if gap in gaps), UNDEFINED))
        paper = []
        if compare and not np.isnan(theirs := view.published(method)).all():
            paper = [PaperScore(p, ours - p) for ours, p in zip(means, theirs, strict=True)]
        spreads = _spread_over_folds(scores, method) if spread else {}
        if spread or paper:  # a gap means little until it exceeds what another seed changes
            spreads |= _spread_over_seeds(scores, method)
        return cls(method, scores.measure.digits, means, gaps, spreads, paper)

    def text(self, row: int) -> str:
        """Write a row's mean, or the word for why there is none."""
        return self.gaps[row] if np.isnan(self.means[row]) else number(self.means[row], self.digits)

    def cell(self, row: int, best: str | None) -> Cell:
        """Make a row's cell, marked if it is written the same as the row's `best`."""
        if np.isnan(self.means[row]):
            return self.gaps[row]
        spread = next((spreads[row] for spreads in self.spreads.values()), np.nan)
        return Score(self.means[row], self.digits, spread, self.text(row) == best)

    def for_programs(self) -> list[list[str]]:
        """Give the columns for CSV: one for each kind of number, with its heading first."""
        columns = [[self.method, *map(self.text, range(len(self.means)))]]
        for kind, spreads in self.spreads.items():
            columns.append([f"{self.method} {kind}", *(number(s, self.digits) for s in spreads)])
        if self.paper:
            columns.append([f"{self.method} published", *(number(p.published) for p in self.paper)])
            columns.append(
                [f"{self.method} gap", *(number(p.gap, signed=True) for p in self.paper)]
            )
        return columns


def _table(scores: Scores, caption: str, compare: bool, spread: bool, marked: bool) -> Table:
    view, sign = scores.view, scores.measure.sign
    columns = [_Column.of(scores, method, compare, spread) for method in view.methods]
    marked = marked and len(columns) > 1
    rows: list[list[Cell]] = []
    footer: list[list[Cell]] = []
    names = [*view.datasets, "average"]
    for row, name in enumerate(names if view.averaged else view.datasets):
        merits, best = sign * np.array([column.means[row] for column in columns]), None
        if marked and not np.isnan(merits).all():
            best = columns[np.nanargmax(merits)].text(row)
        part = rows if row < len(view.datasets) else footer
        mark = " †" * (name in view.designed_on)
        part.append([name + mark, *(column.cell(row, best) for column in columns)])
        if any(column.paper for column in columns):
            part.append(["(paper, gap)", *(c.paper[row] if c.paper else "" for c in columns)])
    standing, notes = _standing(scores) if marked and view.averaged else ([], [])
    if view.designed_on:
        notes.append(f"† {view.design} this set, so its score here may be optimistic.")
    notes += view.on_pooling(scores.measure)
    if spread and scores.measure.is_pooled:
        notes.append("± the standard deviation over seeds.")
    elif spread:
        notes.append(
            "± the standard deviation over folds, averaged over seeds; with one split, over seeds."
        )
    elif any(column.spreads for column in columns):
        notes.append("± the standard deviation over seeds, for the methods that have several.")
    if compare:
        notes.append("Under each score are that of Ri et al. (2018), and ours minus theirs.")
        if view.averaged and view.selects:
            notes.append(Detail(_both_test_rules(scores)))
    if scores.measure.by_class and scores.measure.positive is None:
        notes.append(_classes_note(view))
    notes += _gap_notes(scores, {c.text(row) for c in columns for row in range(len(view.datasets))})
    header, *plain = rows_of([["dataset", *names], *(p for c in columns for p in c.for_programs())])
    return Table(
        caption,
        ["Data set", *map(view.heading, view.methods)],
        rows,
        [*footer, *standing],
        [*notes, *view.origins(), *view.notes()],
        csv_header=header,
        csv_rows=plain if view.averaged else plain[:-1],
    )


def _with_average(values: list[float]) -> list[float]:
    return [*values, float(np.mean(values))]


def _deviation(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan


def _by_seed_and_fold(scores: Scores, method: str) -> list[Floats]:
    none = np.full((1, 1), np.nan)
    return [scores.values.get((dataset, method), none) for dataset in scores.view.datasets]


def _spread_over_folds(scores: Scores, method: str) -> dict[str, list[float]]:
    """Give each data set's standard deviation over folds, and their mean; nothing for one split."""
    each = _by_seed_and_fold(scores, method)
    spreads = [float(np.mean([_deviation(folds) for folds in by_seed])) for by_seed in each]
    return {} if np.isnan(spreads).all() else {"sd folds": _with_average(spreads)}


def _spread_over_seeds(scores: Scores, method: str) -> dict[str, list[float]]:
    """Give the standard deviation over seeds of each data set and of their average.

    The average's is well below that of a data set. With one seed, give nothing.
    """
    means = [mean_of_defined(values, axis=1) for values in _by_seed_and_fold(scores, method)]
    alike = len({len(by_seed) for by_seed in means}) == 1
    spreads = [*map(_deviation, means), _deviation(np.mean(means, axis=0)) if alike else np.nan]
    return {} if np.isnan(spreads).all() else {"sd seeds": spreads}


def _standing(scores: Scores) -> tuple[list[list[str]], list[str]]:
    """Make the footer rows of ranks and wins, and a note on them."""
    view, merits = scores.view, scores.measure.sign * scores.matrix
    whole = np.asarray(~np.isnan(merits).any(axis=1))
    shared = merits[whole].round(6)  # so that rounding noise is a tie
    if len(shared) < 2:
        return [], []
    ranks, order = ranked(shared)
    families = list(map(view.results.family, compress(view.datasets, whole)))
    lows, highs = zip(*rank_intervals(ranks_by_row(shared), families), strict=True)
    subject = view.methods.index(view.control) if view.control else order[0]
    signs = np.sign(shared[:, [subject]] - shared)
    records = ["/".join(str((column == sign).sum()) for sign in (1, 0, -1)) for column in signs.T]
    records[subject] = ""
    name = view.heading(view.methods[subject])
    note = (
        "A row's best is marked. Rank low and high are the mean rank's 95% interval. Wins, ties "
        f"and losses are those of {name} against each method, and count data sets."
    )
    label, caveat = "mean rank", ""
    if not whole.all():
        label += f" ({len(shared)} sets)"
        caveat = (
            f"The ranks and wins cover only the {len(shared)} data sets that every method has, "
            f"while an average covers all {len(merits)}."
        )
    numbers = {label: tuple(ranks), "rank low": lows, "rank high": highs}
    rows = [[heading, *map(number, values)] for heading, values in numbers.items()]
    return [*rows, ["wins/ties/losses", *records]], [Detail(f"{note} {caveat}".strip(), caveat)]


def _both_test_rules(scores: Scores) -> str:
    """Write a note with the averages under both test rules.

    The paper does not say which rule it used, and the two are points apart.
    """
    view = scores.view
    by_mean, by_fold = (
        Scores.of(view, scores.measure, rule).matrix.mean(axis=0)
        for rule in ("test-mean", "test-fold")
    )
    averages = (
        f"{view.heading(method)} {number(low)} / {number(high)}"
        for method, low, high in zip(view.methods, by_mean, by_fold, strict=True)
    )
    return (
        "The paper does not say how it chose C and l. Our averages under test-mean / test-fold: "
        f"{', '.join(averages)}."
    )


def _classes_note(view: View) -> str:
    datasets, parts = [view.results.datasets[name] for name in view.datasets], []
    if rare := dict.fromkeys(d.classes[d.rare_class] for d in datasets if len(d.classes) == 2):
        parts.append(f"The score is the rare class's: {listing(map(repr, rare), 4)}.")
    if any(len(data.classes) > 2 for data in datasets):
        parts.append("With three or more classes, the score is the mean of each against the rest.")
    return " ".join(parts)


def _gap_notes(scores: Scores, cells: set[str]) -> list[str]:
    view, measure, matrix = scores.view, scores.measure, scores.matrix
    notes = []
    if INCOMPLETE in cells:
        notes.append(f"{INCOMPLETE}: {view.unfinished()}.")
    if NOT_STORED in cells:
        notes.append(view.unstored(measure))
    if UNDEFINED in cells and (measure.needs_rankings or view.results.goal.needs_rankings):
        notes.append(f"{UNDEFINED}: the method gives labels, but no scores.")
    if UNDEFINED in cells and measure.if_undefined:
        notes.append(f"{UNDEFINED}: {measure.if_undefined}.")
    shared = ~np.isnan(matrix).any(axis=1)
    if not shared.all() and shared.any() and view.averaged:
        averages = (
            f"{view.heading(method)} {number(value, measure.digits)}"
            for method, value in zip(view.methods, matrix[shared].mean(axis=0), strict=True)
        )
        which = f"the {shared.sum()} of {len(matrix)} data sets that every method has"
        notes.append(f"Averages over {which}: {', '.join(averages)}.")
    return notes
