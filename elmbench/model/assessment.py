"""Computes the figures that `fit` and `evaluate` report, with their bootstrap intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from elmbench import metrics
from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Grouping
from elmbench.datasets.splits import BLOCKS, stretches
from elmbench.results.selection import mean_of_defined
from elmbench.seeds import Seeds

CONFIDENCE = 0.95
RESAMPLES = 500
RESAMPLED_SCORES = 5e6  # in all; a large table gets fewer resamples, down to FEWEST_RESAMPLES
FEWEST_RESAMPLES = 200
WEIGHTS_AT_ONCE = 2**20
TITLES = {
    "gmean": "Gmean",
    "recall": "recall",
    "precision": "precision",
    "flagged": "share flagged",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
}
OF_ANSWERS = ("gmean", "recall", "precision", "flagged")  # the others depend only on the ranking
OF_A_CLASS = ("recall", "precision", "roc_auc", "average_precision")

#: The saved model is another fit than the trials, on more rows, which resampling their answers does
#: not show. This, over the folds less one, is added to the variance; see benchmarks/promises.py.
#: Blocks of dates alone are so few that their intervals allow for it already.
OTHER_FIT = 2.0


@dataclass(frozen=True)
class Answered:
    """Rows with their true classes and a model's answers."""

    y: Ints
    predictions: Ints
    scores: Floats  # (row, class), each column fit to rank the rows
    fit: Ints  # which fitted model answered each row
    stands_for: Floats | None = None  # by class, the rows of a longer table behind each row
    repeats: Ints | None = None  # how many rows each entry counts, if not one

    def take(self, rows: Ints) -> "Answered":
        """Give only these rows, with their answers."""
        y, predictions, scores = self.y[rows], self.predictions[rows], self.scores[rows]
        return Answered(y, predictions, scores, self.fit[rows], self.stands_for, self.sizes[rows])

    @property
    def sizes(self) -> Ints:
        """The number of rows that each entry counts."""
        return np.ones(len(self.y), dtype=int) if self.repeats is None else self.repeats

    @property
    def weights(self) -> Floats:
        """The number of rows of the whole table that each entry stands for."""
        return self.sizes * (1.0 if self.stands_for is None else self.stands_for[self.y])

    @property
    def counts(self) -> Ints:
        """The confusion matrix: a row for each true class, and a last column for rejected rows."""
        counts = np.zeros((self.scores.shape[1], self.scores.shape[1] + 1), dtype=int)
        np.add.at(counts, (self.y, self.predictions), self.sizes)  # REJECT is the last column
        return counts


class Ranking:
    """Rows in the order of their scores, which is found once for any number of weightings."""

    def __init__(self, scores: Floats, members: Bools) -> None:
        limits = np.unique(scores[members])
        self._n_steps = len(limits)
        # Each member's score has three bins: the others below it, those that tie, and the members.
        below = limits.searchsorted(scores)
        self._bins = 3 * below + (limits.searchsorted(scores, "right") > below) + members

    def areas(self, weights: Floats) -> tuple[Floats, Floats]:
        """Give the ROC AUC and average precision for each row of `weights`.

        Both are NaN unless the class's members and the other rows both have some weight.
        """
        sums = _sums(self._bins, weights, 3 * self._n_steps + 3).reshape(len(weights), -1, 3)
        under, tied, member_weights = sums[:, ::-1].transpose(2, 0, 1)  # from the best score down
        hits, rivals = member_weights.cumsum(axis=1), (under + tied).cumsum(axis=1) - under
        n_members, n_others = hits[:, -1], (under + tied).sum(axis=1)
        n_members = np.where(n_members * n_others > 0, n_members, np.nan)
        precisions = np.divide(
            hits, hits + rivals, out=np.zeros_like(hits), where=member_weights > 0
        )
        area = 1 - np.vecdot(member_weights, rivals - tied / 2) / (n_members * n_others)
        return area, np.vecdot(member_weights, precisions) / n_members


def _sums(bins: Ints, weights: Floats, n_bins: int) -> Floats:
    return np.array([np.bincount(bins, weighting, n_bins) for weighting in weights], dtype=float)


class _Figures:
    """The figures of some answers, ready to be computed under any weighting of the rows.

    They are those of the class `positive` or, with None, the mean of each class against the rest.
    """

    def __init__(self, answered: Answered, positive: int | None) -> None:
        y, scores, fits = answered.y, answered.scores, np.unique(answered.fit)
        self._n_classes, self._positive = scores.shape[1], positive
        self._labels = list(range(self._n_classes)) if positive is None else [positive]
        width, self._weights = self._n_classes + 1, answered.weights
        self._cells = y * width + answered.predictions % width  # REJECT comes last
        self._pooled = [Ranking(scores[:, k], y == k) for k in self._labels]
        parts = [np.flatnonzero(answered.fit == fit) for fit in fits] if len(fits) > 1 else []
        self._by_fit = [
            (rows, [Ranking(scores[rows, k], y[rows] == k) for k in self._labels]) for rows in parts
        ]

    def by_class(self, weights: Floats) -> dict[str, Floats]:
        """Give each figure as (weighting, class). Gmean covers all classes, and has one column."""
        n, labels, weights = self._n_classes, self._labels, weights * self._weights
        counts: Any = _sums(self._cells, weights, n * (n + 1)).reshape(-1, n, n + 1)
        counts = metrics.with_rejections_missed(counts)
        area, precision = _areas(self._pooled, weights)
        if self._by_fit:  # whose rows are not compared, unless no fit has both kinds of row
            areas = [_areas(rankings, weights[:, rows])[0] for rows, rankings in self._by_fit]
            apart = mean_of_defined(np.array(areas), axis=0)
            area = np.where(np.isnan(apart), area, apart)
        flagged = counts.sum(axis=1)[:, labels] / weights.sum(axis=1, keepdims=True)
        return {
            "gmean": metrics.gmean(counts)[:, None],
            "recall": metrics.recalls(counts)[:, labels],
            "precision": metrics.precisions(counts)[:, labels],
            "flagged": np.full_like(flagged, np.nan) if self._positive is None else flagged,
            "roc_auc": area,
            "average_precision": precision,
        }

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        """Give each figure for each row of `weights`."""
        return {
            name: mean_of_defined(values, axis=1) for name, values in self.by_class(weights).items()
        }


def _areas(rankings: Sequence[Ranking], weights: Floats) -> Floats:
    """Give the ROC AUCs and then the average precisions, as (figure, weighting, class)."""
    return np.stack([ranking.areas(weights) for ranking in rankings], axis=-1)


def figures(answered: Answered, positive: int | None) -> dict[str, float]:
    """Give the figures of the class `positive` or, with None, their means over the classes."""
    found = _Figures(answered, positive)(np.ones((1, len(answered.y))))
    return {name: float(values[0]) for name, values in found.items()}


def each_class(answered: Answered, classes: Sequence[str]) -> dict[str, Any]:
    """Give the `per_class` entry of the figures, or no entry if there are only two classes."""
    if len(classes) <= 2:
        return {}
    found = _Figures(answered, None).by_class(np.ones((1, len(answered.y))))
    sizes = answered.counts.sum(axis=1).tolist()
    return {
        "per_class": {
            label: {"rows": sizes[k]} | {name: _defined(found[name][0, k]) for name in OF_A_CLASS}
            for k, label in enumerate(classes)
        }
    }


def assess(answered: Answered, positive: int | None, all_units: Sequence[Ints]) -> dict[str, Any]:
    """Give the figures, None where undefined, their `intervals`, and the `rejected` row count.

    `all_units` are as `units_of` gives them. Without any, the rows are independent.
    """
    found, weighted = figures(answered, positive), _Figures(answered, positive)
    size = answered.scores.size if positive is None else len(answered.y)
    count = int(np.clip(RESAMPLED_SCORES / size, FEWEST_RESAMPLES, RESAMPLES))
    ends: dict[str, list[float]] = {name: [] for name in found}
    kinds: Sequence[Ints | None] = list(all_units) or [None]
    for units in kinds:
        drawn = list(map(weighted, _resampled(answered, units, count)))
        for name in found:
            values = np.concatenate([batch[name] for batch in drawn])
            if not np.isnan(found[name]) and not np.isnan(values).all():
                ends[name] += _ends(name, values[~np.isnan(values)], answered, positive, units)
    intervals = {
        name: [float(min(found[name], *bounds)), float(max(found[name], *bounds))]
        for name, bounds in ends.items()
        if bounds
    }
    plain = {name: _defined(value) for name, value in found.items()}
    rejected = int(answered.counts[:, -1].sum())
    return {
        "rows": int(answered.sizes.sum()),
        "rejected": rejected,
        **plain,
        "intervals": intervals,
    }


def _resampled(answered: Answered, units: Ints | None, count: int) -> Iterator[Floats]:
    """Give, in batches, the factor by which each resample weighs each entry."""
    sizes, width = answered.sizes, answered.counts.size
    if units is not None or sizes.max() == 1:
        yield from resamples(np.arange(len(sizes)) if units is None else units, count, width)
        return
    rng, step = Seeds(("bootstrap",)).rng(), max(1, WEIGHTS_AT_ONCE // width)
    for first in range(0, count, step):
        yield rng.multinomial(sizes.sum(), sizes / sizes.sum(), min(step, count - first)) / sizes


def for_new_rows(
    found: dict[str, Any], folds: int, only_blocks: bool, later: dict[str, Any] | None
) -> dict[str, Any]:
    """Widen a cross-validation's intervals to hold for the saved model, and under any drift.

    `later` are the figures of the last dates, if they drift. The intervals then cover those, and
    as large a change again.
    """
    if not only_blocks:
        found = _stretched(found, np.sqrt(1 + OTHER_FIT / max(folds - 1, 1)))
    if not later:
        return found
    carried_on = {
        name: np.clip(np.add(ends, later[name] - found[name]), 0, 1).tolist()
        for name, ends in later["intervals"].items()
        if found[name] is not None
    }
    return widened(widened(found, later), {"intervals": carried_on})


def period_counts(answered: Answered, label: int, periods: Ints) -> Floats:
    """Count, for each period with rows: all rows, the class's, the flagged, and those in both."""
    members, flagged = answered.y == label, answered.predictions == label
    kinds = (1, members, flagged, members & flagged)
    counts = np.column_stack([np.bincount(periods, answered.weights * kind) for kind in kinds])
    return np.asarray(counts[counts[:, 0] > 0])


def widened(expected: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Give the `expected` figures with intervals that take in the `other`'s as well."""
    intervals = {}
    for name, interval in expected["intervals"].items():
        ends = [*interval, *other["intervals"].get(name, ())]
        intervals[name] = [min(ends), max(ends)]
    return expected | {"intervals": intervals}


def _stretched(expected: dict[str, Any], factor: float) -> dict[str, Any]:
    """Give the `expected` figures with each interval's ends `factor` times as far from them."""
    intervals = {
        name: np.clip(expected[name] + factor * np.subtract(ends, expected[name]), 0, 1).tolist()
        for name, ends in expected["intervals"].items()
    }
    return expected | {"intervals": intervals}


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def units_of(grouping: Grouping | None) -> list[Ints]:
    """Number the rows so that those which are one piece of evidence share a number.

    There is one such numbering for the time, and one for each kind of group.
    """
    if grouping is None:
        return []
    units = stretches(grouping.keys, BLOCKS) if grouping.in_blocks else grouping.ranked().keys
    return [units, *units_of(grouping.groups)]


def resamples(units: Ints, count: int, width: int = 1) -> Iterator[Floats]:
    """Give, in batches, how often each of `count` resamples of the units draws each row."""
    rng, n_units = Seeds(("bootstrap",)).rng(), int(units.max()) + 1
    step = max(1, WEIGHTS_AT_ONCE // max(len(units), width))
    for first in range(0, count, step):
        draws = (rng.integers(n_units, size=n_units) for _ in range(min(step, count - first)))
        yield np.array([np.bincount(draw, minlength=n_units)[units] for draw in draws], dtype=float)


def _ends(
    name: str, resampled: Floats, answered: Answered, positive: int | None, units: Ints | None
) -> list[float]:
    """Give the resamples' quantiles and, for a recall or a precision, Wilson's ends too."""
    ends = list(np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]))
    if name == "flagged" and not np.ptp(resampled):  # none or all, which more rows might not be
        n_units = answered.sizes.sum() if units is None else len(np.unique(units))
        return [*ends, *wilson(ends[0] * n_units, n_units)]
    if positive is None or name not in ("recall", "precision"):
        return ends
    members, flagged = answered.y == positive, answered.predictions == positive
    tried = members if name == "recall" else flagged
    if not tried.any():
        return [0.0, 1.0]
    # Resamples say too little if the units are few, and nothing with ten rows of ten caught.
    rows, z = answered.sizes, ndtri((1 + CONFIDENCE) / 2)
    n_tried = n_units = rows[tried].sum()
    share = rows[members & flagged].sum() / n_tried
    if units is not None:
        sizes = np.bincount(units[tried], rows[tried])
        n_units = n_tried**2 / (sizes @ sizes)
    # A thinned table's odds of a hit are this many times the true ones.
    others = tried & ~members if (tried & ~members).any() else ~members
    inflation = 1.0
    if name == "precision" and answered.stands_for is not None and others.any():
        inflation = (
            answered.weights[others].sum() / rows[others].sum() / answered.stands_for[positive]
        )
    trials, resampled = float(n_units), _with_odds_times(inflation, resampled)
    if n_units < n_tried and resampled.var() > 1e-12:
        few = (z / stdtrit(max(n_units - 1, 1), (1 + CONFIDENCE) / 2)) ** 2 * (1 - 1 / n_units)
        trials = np.clip(few * share * (1 - share) / resampled.var(), n_units, n_tried)
    wilsons = np.array(wilson(share * trials, trials))
    return [*ends, *_with_odds_times(1 / inflation, wilsons)]


def wilson(hits: float, tries: float) -> tuple[float, float]:
    """Give Wilson's interval for a share of independent tries."""
    z = float(ndtri((1 + CONFIDENCE) / 2))
    centre, reach = hits + z**2 / 2, z * (hits * (1 - hits / tries) + z**2 / 4) ** 0.5
    low, high = (centre - reach) / (tries + z**2), (centre + reach) / (tries + z**2)
    return low if hits else 0.0, high if hits < tries else 1.0


def _with_odds_times(factor: float, shares: Floats) -> Floats:
    return np.asarray(factor * shares / (1 + (factor - 1) * shares))
