"""Defines the measures that a table can show and that a selection rule can optimise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, NotApplicableError, unknown
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import DataRecord


@dataclass(frozen=True)
class Measure:
    """A score, cost or time with a value for each (seed, fold, cell) of a result's grid."""

    name: str
    compute: Callable[[ResultGrid, str], Floats]  # with one more axis if `by_class`
    unit: str = "%"
    sign: int = 1  # -1 if lower is better
    digits: int = 2
    by_class: bool = False
    needs_rankings: bool = False
    positive: str | None = None  # the class of interest, if not the rare one
    skips_rejected: bool = False  # whether it covers only the rows that got an answer
    timed: bool = False  # whether it depends on the machine
    if_undefined: str = ""  # why a method may have no value
    from_counts: bool = False  # whether the confusion counts alone decide it
    is_pooled: bool = False  # whether it has one value for all of a seed's folds

    @property
    def point(self) -> float:
        """The smallest difference that matters: a point of a percentage, and otherwise any."""
        return float(self.unit == "%")

    @property
    def title(self) -> str:
        """The capitalised name with the unit, for captions and axes."""
        return f"{self.name[0].upper()}{self.name[1:]}" + (f" ({self.unit})" if self.unit else "")

    def about(self, positive: str | None) -> "Measure":
        """Give this measure for the class labelled `positive`, if it is about one class."""
        if positive is None or not self.by_class:
            return self
        return replace(self, name=f"{self.name} of class {positive!r}", positive=positive)

    def pooled(self) -> "Measure":
        """Give this measure of each seed's counts summed over the folds, if counts decide it."""
        if self.is_pooled or not self.from_counts:
            return self
        return replace(self, name=f"pooled {self.name}", is_pooled=True)

    def plain(self, grid: ResultGrid, part: str) -> Floats:
        """Compute the values on the test or validation `part`, with shares from 0 to 1."""
        values = self.compute(grid.with_folds_pooled(part) if self.is_pooled else grid, part)
        if not self.by_class:
            return values
        if self.positive is None:
            return metrics.of_interest(values, grid.data.rare_class)
        return values[..., positive_class(grid.data, self.positive)]

    def of(self, grid: ResultGrid, part: str) -> Floats:
        """Compute the values on the test or validation `part`, in the measure's unit."""
        return self.plain(grid, part) * (100 if self.unit == "%" else 1)


def positive_class(data: DataRecord, label: str) -> int:
    """Give the index of the class that --positive names."""
    if label not in data.classes:
        raise InputError(f"--positive: {data.name}: {unknown('class', label, data.classes)}")
    return data.classes.index(label)


def _of_counts(score: Callable[[Ints], Floats]) -> Callable[[ResultGrid, str], Floats]:
    return lambda grid, part: grid.scored(score, part)


def _of_answers(name: str, score: Callable[[Ints], Floats], *, by_class: bool = False) -> Measure:
    return Measure(
        name, _of_counts(score), by_class=by_class, skips_rejected=True, from_counts=True
    )


def _ranking(name: str, column: str) -> Measure:
    return Measure(
        name, lambda grid, part: grid.rankings(part, column), by_class=True, needs_rankings=True
    )


def _cost(grid: ResultGrid, part: str) -> Floats:
    if grid.data.costs is None:
        raise NotApplicableError(
            f"{grid.data.name} was run without costs; add `costs:` to the config"
        )
    return grid.scored(partial(metrics.average_cost, costs=np.array(grid.data.costs)), part)


def _query_time(grid: ResultGrid, part: str) -> Floats:
    rows = grid.scored(lambda counts: counts.sum(axis=(1, 2)), "test")
    return np.asarray(1e3 * grid.values("predict_seconds") / rows)


def _fitness(grid: ResultGrid, part: str) -> Floats:
    if "extra_history" not in grid.rows:
        return np.full(grid.shape, np.nan)
    last = [str(history).rpartition(" ")[2] for history in grid.rows["extra_history"]]
    return replace(grid, rows={"last": np.array(last, dtype=object)}).values("last")


MEASURES = {
    "gmean": Measure(
        "Gmean",
        lambda grid, part: grid.values(f"{part}_gmean"),
        skips_rejected=True,
        from_counts=True,
    ),
    "accuracy": _of_answers("accuracy", metrics.accuracy),
    "balanced-accuracy": _of_answers("balanced accuracy", metrics.balanced_accuracy),
    "f1": _of_answers("macro F1", metrics.f1),
    "mcc": _of_answers("MCC", metrics.mcc),
    "roc-auc": _ranking("ROC AUC", "roc_auc"),
    "average-precision": _ranking("average precision", "average_precision"),
    "precision": _of_answers("precision", metrics.precisions, by_class=True),
    "recall": _of_answers("recall", metrics.recalls, by_class=True),
    "f-measure": _of_answers("F-measure", metrics.f_measures, by_class=True),
    "cost": Measure("average cost", _cost, "", sign=-1, digits=3, from_counts=True),
    "rejection": Measure(
        "rejection rate", _of_counts(metrics.rejection_rate), sign=-1, from_counts=True
    ),
    "fitness": Measure("search fitness", _fitness),
    "query-time": Measure(
        "prediction time per query", _query_time, "ms", sign=-1, digits=3, timed=True
    ),
    "fit-time": Measure(
        "CPU time to fit and test the chosen cell alone",
        lambda grid, _: 1e3 * grid.values("alone_seconds"),
        "ms",
        sign=-1,
        timed=True,
        if_undefined="its cell was not timed alone, as the cells of its grid share their work; "
        "run the cell that --metric parameters names as a method of its own",
    ),
    "src-share": Measure(
        "queries sent to SRC", lambda grid, _: grid.values("extra_src_share"), sign=-1
    ),
}
