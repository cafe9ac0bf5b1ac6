"""How well answers fit the truth, with intervals: the figures of `fit` and of `evaluate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Grouping
from elmbench.ranking import ranking_metrics
from elmbench.results.selection import mean_of_defined
from elmbench.seeds import Seeds

CONFIDENCE = 0.95
RESAMPLES = 500
RESAMPLED_SCORES = 5e6  # in all; a large table gets fewer resamples, down to FEWEST_RESAMPLES
FEWEST_RESAMPLES = 200
TITLES = {
    "gmean": "Gmean",
    "recall": "recall",
    "precision": "precision",
    "flagged": "share flagged",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
}


@dataclass(frozen=True)
class Answered:
    """Rows with their true classes and a model's answers."""

    y: Ints
    predictions: Ints
    scores: Floats  # (row, class), each column fit to rank the rows
    fit: Ints  # which fitted model answered each row

    def take(self, rows: Ints) -> "Answered":
        """Only these rows."""
        return Answered(self.y[rows], self.predictions[rows], self.scores[rows], self.fit[rows])

    @property
    def counts(self) -> Ints:
        """As `elmbench.metrics` lays them out."""
        return metrics.confusion(self.y, self.predictions, self.scores.shape[1])


def figures(answered: Answered, positive: int | None) -> dict[str, float]:
    """Of the class `positive` or, with None, the mean of each class against the rest."""

    def ranked(rows: Answered) -> Floats:
        if positive is None:
            return np.array(ranking_metrics(rows.y, rows.scores[None]))[:, 0]
        members = (rows.y == positive).astype(np.intp)
        return np.array(ranking_metrics(members, rows.scores[None, :, [positive]]))[:, 0, 1:]

    def of_interest(values: Floats) -> float:
        return float(mean_of_defined(values) if positive is None else values[positive])

    counts, fits = answered.counts, np.unique(answered.fit)
    pooled = ranked(answered)
    # Rows of different fits are not compared, unless no fit has both kinds of row.
    areas = [
        ranked(answered.take(np.flatnonzero(answered.fit == fit)))[0]
        for fit in fits[len(fits) < 2 :]
    ]
    area = mean_of_defined(np.array(areas), axis=0) if areas else pooled[0]
    found = {
        "gmean": float(metrics.gmean(counts)),
        "recall": of_interest(metrics.recalls(counts)),
        "precision": of_interest(metrics.precisions(counts)),
        "flagged": np.nan if positive is None else counts[:, positive].sum() / counts.sum(),
        "roc_auc": float(mean_of_defined(np.where(np.isnan(area), pooled[0], area))),
        "average_precision": float(mean_of_defined(pooled[1])),
    }
    return {name: float(value) for name, value in found.items()}


def assess(answered: Answered, positive: int | None, grouping: Grouping | None) -> dict[str, Any]:
    """The figures, None where undefined, and their `intervals`.

    The bootstrap draws whole groups, or else whole times, since their rows are alike.
    """
    found, n_rows = figures(answered, positive), len(answered.y)
    units = grouping.groups if grouping and grouping.groups and grouping.groups.column else grouping
    codes = np.arange(n_rows) if units is None else units.ranked().keys
    rng, n_units = Seeds(("bootstrap",)).rng(), int(codes.max()) + 1
    drawn = []
    size = answered.scores.size if positive is None else n_rows
    for _ in range(int(np.clip(RESAMPLED_SCORES / size, FEWEST_RESAMPLES, RESAMPLES))):
        times = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)[codes]
        drawn.append(figures(answered.take(np.repeat(np.arange(n_rows), times)), positive))
    intervals = {}
    for name, value in found.items():
        values = np.array([own[name] for own in drawn])
        if not np.isnan(value) and not np.isnan(values).all():
            ends = np.nanquantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
            # With ten rows of ten caught, every resample says 100%.
            ends = np.append(ends, [value, *_binomial_ends(name, answered.counts, positive)])
            intervals[name] = [float(ends.min()), float(ends.max())]
    plain = {name: None if np.isnan(value) else value for name, value in found.items()}
    return {"rows": n_rows, **plain, "intervals": intervals}


def _binomial_ends(name: str, counts: Ints, positive: int | None) -> list[float]:
    from scipy.stats import binomtest

    def wilson(hits: int, trials: int) -> list[float]:
        test = binomtest(int(hits), int(trials)) if trials else None
        return list(test.proportion_ci(CONFIDENCE, "wilson")) if test else [0.0, 1.0]

    if positive is None or name not in ("recall", "precision"):
        return []
    trials = counts[positive, :-1] if name == "recall" else counts[:, positive]
    return wilson(counts[positive, positive], trials.sum())
