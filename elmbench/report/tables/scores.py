"""Tables of a score by data set and method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.report.table import (
    INCOMPLETE,
    MIXED_MACHINES,
    NOT_RUN,
    NOT_STORED,
    UNDEFINED,
    Table,
    number,
)
from elmbench.report.tables.display import display
from elmbench.report.view import View, describe_values
from elmbench.results.measures import Measure
from elmbench.results.selection import mean_of_defined

#: The paper's figures by data set and built-in method.
Published = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Scores:
    """A value for each (seed, fold) of the pairs that have one."""

    view: View
    runs: Mapping[tuple[str, str], Floats]
    measure: Measure

    @classmethod
    def of(cls, view: View, measure: Measure, rule: str) -> "Scores":
        """The measure on the test part of the cells that `rule` chooses."""
        pairs = [(dataset, method) for dataset in view.datasets for method in view.methods]
        chosen = {pair: view.results.chosen(*pair, rule) for pair in pairs}
        runs = {
            pair: measure.of(grid, "test")[..., 0]
            for pair, grid in chosen.items()
            if grid and not (measure.needs_rankings and grid.lacks_rankings)
        }
        return cls(view, runs, measure)

    def mean(self, dataset: str, method: str) -> float:
        """Over folds, then over seeds. NaN if there is none."""
        if (dataset, method) not in self.runs:
            return np.nan
        return float(mean_of_defined(mean_of_defined(self.runs[dataset, method], axis=1)))

    def matrix(self) -> Floats:
        """The means as (data set, method)."""
        return np.array([[self.mean(d, m) for m in self.view.methods] for d in self.view.datasets])

    def cell(self, dataset: str, method: str, digits: int) -> str:
        """The mean, or why there is none."""
        if (dataset, method) not in self.runs:
            return self.view.gap(dataset, method, self.measure)
        return number(self.mean(dataset, method), digits)


def score_table(
    view: View,
    measure: Measure,
    rule: str,
    *,
    published: Published | None = None,
    spread: bool = False,
) -> Table:
    """The measure of the chosen cells, optionally with its spread or the paper's figures."""
    caption = f"{view.title}{measure.title}. {view.selection(rule)}"
    ranked = not view.mixes_machines(measure, rule)
    if not ranked:
        view = replace(view, remarks=(*view.remarks, f"{MIXED_MACHINES}."))
    return _table(
        Scores.of(view, measure, rule), caption, measure.digits, published, spread, ranked
    )


def optimism_table(view: View) -> Table:
    """How much choosing on test data flatters each method."""
    goal = view.results.goal
    best, honest = (Scores.of(view, goal, rule).runs for rule in ("test-mean", "validated"))
    gaps = {pair: goal.sign * (best[pair] - honest[pair]) for pair in honest}
    caption = (
        f"{view.title}Optimism: how much better {goal.name} is under test-mean than validated."
    )
    return _table(Scores(view, gaps, goal), caption, goal.digits)


def _table(
    scores: Scores,
    caption: str,
    digits: int,
    published: Published | None = None,
    spread: bool = False,
    ranked: bool = False,
) -> Table:
    view = scores.view
    header, by_method = ["dataset"], []
    columns = [[*view.datasets, "average"]]
    for method in view.methods:
        own = _own_column(scores, method, digits)
        extra = _spread_columns(scores, method, digits) if spread else {}
        if published is not None:
            extra |= _published_columns(scores, method, published)
        columns += [own, *extra.values()]
        header += [method, *(f"{method} {name}" for name in extra)]
        by_method.append((own, extra))
    *rows, average = (list(row) for row in zip(*columns, strict=True))
    merits = scores.measure.sign * scores.matrix() if ranked else None
    control = view.methods.index(view.control) if view.control else None
    headings = list(map(view.heading, view.methods))
    shown, notes = display(view.datasets, headings, by_method, merits, view.averaged, control)
    if spread:
        notes.append(
            "± the standard deviation over folds, averaged over seeds; with one split, over seeds."
        )
    if published is not None:
        notes.append("Under each score are the figure of Ri et al. (2018), and ours minus theirs.")
        notes += _both_test_rules(scores)
    if scores.measure.by_class and scores.measure.positive is None:
        notes.append(_classes_note(view))
    notes += _gap_notes(scores, digits)
    notes += [*view.sources(), *view.notes()]
    return Table(caption, header, rows, [average] * view.averaged, notes, display=shown)


def _own_column(scores: Scores, method: str, digits: int) -> list[str]:
    """The average is given only over all the rows, so that averages can always be compared."""
    datasets = scores.view.datasets
    cells = [scores.cell(dataset, method, digits) for dataset in datasets]
    average = number(float(np.mean([scores.mean(d, method) for d in datasets])), digits)
    return [*cells, next((gap for gap in (INCOMPLETE, NOT_STORED) if gap in cells), average)]


def _spread_columns(scores: Scores, method: str, digits: int) -> dict[str, list[str]]:
    def deviation(values: Floats) -> float:
        defined = values[~np.isnan(values)]
        return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan

    kinds: dict[str, Callable[[Floats], float]] = {
        "sd folds": lambda runs: float(np.mean([deviation(folds) for folds in runs])),
        "sd seeds": lambda runs: deviation(mean_of_defined(runs, axis=1)),
    }
    runs = [scores.runs.get((dataset, method)) for dataset in scores.view.datasets]
    columns = {}
    for name, kind in kinds.items():
        values = [np.nan if run is None else kind(run) for run in runs]
        if not np.isnan(values).all():  # as it is with one seed, or one split
            columns[name] = [number(value, digits) for value in [*values, float(np.mean(values))]]
    return columns


def _published_columns(scores: Scores, method: str, published: Published) -> dict[str, list[str]]:
    view = scores.view
    name = view.results.methods[method].method
    theirs = np.array([float(published.get(d, {}).get(name) or "nan") for d in view.datasets])
    if np.isnan(theirs).all():
        return {}
    theirs = np.append(theirs, float(published.get("average", {}).get(name) or theirs.mean()))
    ours = [scores.mean(dataset, method) for dataset in view.datasets]
    return {
        "published": [number(value) for value in theirs],
        "gap": [number(value, signed=True) for value in np.append(ours, np.mean(ours)) - theirs],
    }


def _both_test_rules(scores: Scores) -> list[str]:
    """The paper does not say which rule it used, and the two are points apart."""
    view = scores.view
    if not (view.averaged and view.selects):
        return []
    by_mean, by_fold = (
        Scores.of(view, scores.measure, rule).matrix().mean(axis=0)
        for rule in ("test-mean", "test-fold")
    )
    averages = (
        f"{view.heading(method)} {number(low)} / {number(high)}"
        for method, low, high in zip(view.methods, by_mean, by_fold, strict=True)
    )
    return [
        "The paper does not say how it chose C and l. Our averages under test-mean / test-fold: "
        f"{', '.join(averages)}."
    ]


def _classes_note(view: View) -> str:
    datasets = [view.results.datasets[name] for name in view.datasets]
    rare = dict.fromkeys(d.classes[d.rare_class] for d in datasets if len(d.classes) == 2)
    parts = [f"The score is the rare class's: {listing(map(repr, rare), 4)}."] * bool(rare)
    if any(len(data.classes) > 2 for data in datasets):
        parts.append("With three or more classes, the score is the mean of each against the rest.")
    return " ".join(parts)


def _gap_notes(scores: Scores, digits: int) -> list[str]:
    view, matrix = scores.view, scores.matrix()
    cells = {scores.cell(d, m, digits) for d in view.datasets for m in view.methods}
    notes = []
    if INCOMPLETE in cells:
        notes.append(f"{INCOMPLETE}: {view.unfinished()}.")
    if NOT_STORED in cells:
        notes.append(view.unstored(scores.measure))
    if UNDEFINED in cells and (scores.measure.needs_rankings or view.results.goal.needs_rankings):
        notes.append(f"{UNDEFINED}: the method gives labels, but no scores.")
    if UNDEFINED in cells and scores.measure.if_undefined:
        notes.append(f"{UNDEFINED}: {scores.measure.if_undefined}.")
    shared = ~np.isnan(matrix).any(axis=1)
    if cells & {INCOMPLETE, NOT_RUN, NOT_STORED} and shared.any() and view.averaged:
        averages = (
            f"{view.heading(method)} {number(value, digits)}"
            for method, value in zip(view.methods, matrix[shared].mean(axis=0), strict=True)
        )
        which = f"the {shared.sum()} of {len(matrix)} data sets that every method has"
        notes.append(f"Averages over {which}: {', '.join(averages)}.")
    return notes


def class_table(view: View, rule: str) -> Table:
    """Each class's accuracy, from the counts of all seeds and folds together."""
    rows = []
    for dataset in view.datasets:
        classes = view.results.datasets[dataset].classes
        columns = [[dataset] * len(classes), classes]
        for method in view.methods:
            if grid := view.results.chosen(dataset, method, rule):
                recalls = metrics.recalls(grid.counts().sum(axis=(0, 1, 2)))
                columns.append([number(100 * recall) for recall in recalls])
            else:
                columns.append([view.gap(dataset, method)] * len(classes))
        rows += [list(row) for row in zip(*columns, strict=True)]
    caption = (
        f"{view.title}Accuracy of each class (%) on accepted rows, pooled over seeds and folds. "
        f"{view.selection(rule)}"
    )
    notes = [*filter(None, [view.unstored()]), view.provenance(), *view.notes()]
    header = ["dataset", "class", *view.methods]
    return Table(caption, header, rows, notes=notes, text_columns=2)


def parameter_table(view: View, rule: str) -> Table:
    """The cell that the rule chooses most often."""
    rows = []
    for dataset in view.datasets:
        for method in view.methods:
            grid = view.results.chosen(dataset, method, rule)
            if grid is None:
                rows.append([dataset, method, view.gap(dataset, method), UNDEFINED])
                continue
            axes = view.results.sources[dataset, method].method.grid
            cells = [
                ", ".join(
                    f"{name} = {describe_values(name, [row[f'param_{name}']])}"
                    for name, values in axes.items()
                    if len(values) > 1
                )
                for row in grid.rows.to_dict("records")
            ]
            usual = max(cells, key=cells.count)
            rows.append(
                [dataset, method, usual or "one cell", f"{cells.count(usual)} of {len(cells)}"]
            )
    caption = f"{view.title}The cell chosen most often. {view.selection(rule)}"
    header, notes = (
        ["dataset", "method", "cell", "times chosen"],
        filter(None, [view.unstored(), view.provenance()]),
    )
    return Table(caption, header, rows, notes=list(notes), text_columns=3)
