"""Turns a model's figures into counts of rows, which a reader who is no specialist can picture.

A case is a row of the class of interest.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from elmbench.arrays import Bools, Floats
from elmbench.model.aiming import Aiming
from elmbench.model.assessment import wilson
from elmbench.model.evaluating import Evaluation
from elmbench.model.predictor import Predictor

SCALES = (1_000, 10_000, 100_000, 1_000_000)
FEWEST_CASES = 10  # among the rows of a scale, and about in a band of probabilities
MOST_BANDS = 6

Range = tuple[float, float]


@dataclass(frozen=True)
class Tally:
    """The shares of all rows that are cases, that are flagged, and that are both."""

    cases: float
    flagged: float
    caught: float
    intervals: Mapping[str, Any]  # of the recall, the precision and the share flagged

    @classmethod
    def expected(cls, figures: Mapping[str, Any], rate: float) -> "Tally":
        """Tally cross-validated figures. The class's `rate` serves if they do not imply one."""
        caught = figures["flagged"] * (figures["precision"] or 0)
        implied = caught and not figures.get("skips_rejected")
        cases = caught / figures["recall"] if implied else max(rate, caught)
        return cls(cases, figures["flagged"], caught, figures["intervals"])

    @classmethod
    def promised(cls, predictor: Predictor) -> "Tally | None":
        """Tally what a model expects of new rows, if it has figures for one class."""
        if predictor.expected is None or predictor.positive is None:
            return None
        return cls.expected(predictor.expected, rate_of(predictor, predictor.positive))

    @classmethod
    def found(cls, found: Evaluation) -> "Tally | None":
        """Tally the evaluated rows, if their figures are about one class."""
        if (label := found.positive) is None:
            return None
        shares = found.answered.counts / len(found.answered.y)
        parts = shares[label].sum(), shares[:, label].sum(), shares[label, label]
        return cls(parts[0], parts[1], parts[2], found.figures["intervals"])

    @property
    def scale(self) -> int:
        """The round number of rows that has enough cases, and in which a catch does not vanish."""
        return max(scale_for(self.cases), scale_for(self.caught, 1), scale_for(self.flagged, 1))

    def counts(self, rows: int) -> dict[str, int]:
        """Count each kind among so many rows, rounded so that the parts add up to the wholes."""
        shares = self.cases, self.flagged, self.caught
        cases, flagged, caught = (round(rows * share) for share in shares)
        caught = min(caught, cases, flagged)
        wrong = {"false alarms": flagged - caught, "missed": cases - caught}
        return {"cases": cases, "flagged": flagged, "caught": caught} | wrong

    def ranges(self) -> dict[str, Range]:
        """Give the range of each kind's share that the intervals imply, at this rate of cases."""
        ranges: dict[str, Range] = {}
        recall, precision, flagged = map(self.intervals.get, ("recall", "precision", "flagged"))
        if recall:
            ranges["caught"] = self.cases * recall[0], self.cases * recall[1]
            ranges["missed"] = self.cases * (1 - recall[1]), self.cases * (1 - recall[0])
        if flagged:
            least, most = precision or (0, 0)  # without a case, every flag is false
            # Resamples of rows without a flag have none either, yet the recall's range needs some.
            ranges["flagged"] = flagged[0], max(flagged[1], ranges.get("caught", (0, 0))[1])
            ranges["false alarms"] = flagged[0] * (1 - most), flagged[1] * (1 - least)
        return ranges

    def cost(self, ratio: float) -> float:
        """Give the cost of a row in false alarms, where a miss costs `ratio` of them."""
        return ratio * (self.cases - self.caught) + self.flagged - self.caught

    def cost_range(self, ratio: float) -> Range:
        """Give the cost with the misses and false alarms both at their fewest, and their most."""
        ranges, misses, alarms = self.ranges(), self.cases - self.caught, self.flagged - self.caught
        missed = ranges.get("missed", (misses, misses))
        false = ranges.get("false alarms", (alarms, alarms))
        return ratio * missed[0] + false[0], ratio * missed[1] + false[1]


def rate_of(predictor: Predictor, label: int) -> float:
    """Give a class's share of the training rows."""
    return predictor.class_sizes[label] / sum(predictor.class_sizes)


def scale_for(share: float, least: int = FEWEST_CASES) -> int:
    """Give the smallest round number of rows of which a share is at least `least`."""
    return next((rows for rows in SCALES if not share or rows * share >= least), SCALES[-1])


@dataclass(frozen=True)
class Band:
    """Rows with similar probabilities: what the model said of them, and what happened."""

    rows: float
    said: float  # their mean probability
    happened: float  # the share of them that are cases
    interval: Range  # of that share


def held_out_bands(aiming: Aiming) -> list[Band]:
    """Put the rows of the cross-validation into bands by their probability."""
    tested = [trial.tested for trial in aiming.trials]
    middles = np.concatenate([each.log_odds + each.step / 2 for each in tested])
    y = np.concatenate([each.y for each in tested])
    sizes = np.concatenate([each.sizes for each in tested]).astype(float)
    weights = sizes if aiming.stands_for is None else sizes * aiming.stands_for[y]
    return _bands(expit(middles), y == aiming.label, sizes, weights)


def found_bands(found: Evaluation, label: int) -> list[Band]:
    """Put the evaluated rows into bands by their probability, if the model gives one."""
    if found.probabilities is None:
        return []
    ones = np.ones(len(found.answered.y))
    return _bands(found.probabilities[:, label], found.answered.y == label, ones, ones)


def _bands(said: Floats, cases: Bools, sizes: Floats, weights: Floats) -> list[Band]:
    """Cut the rows into bands that expect equally many cases. Equal probabilities stay together."""
    count = int(np.clip(sizes[cases].sum() // FEWEST_CASES, 2, MOST_BANDS))
    places = np.unique(said, return_inverse=True)[1]
    mass = np.bincount(places, said * weights)
    before = (mass.cumsum() - mass) / max(mass.sum(), 1e-300)
    numbers = np.minimum((count * before).astype(int), count - 1)[places]
    bands = []
    for number in np.unique(numbers):
        rows = numbers == number
        total, hits, others = weights[rows].sum(), rows & cases, rows & ~cases
        ends = np.array(wilson(sizes[hits].sum(), sizes[rows].sum()))
        # In a thinned table, the true odds of a case are this many times those of the counts.
        above, below = (
            weights[part].sum() / sizes[part].sum() if part.any() else 1.0
            for part in (hits if hits.any() else cases, others if others.any() else ~cases)
        )
        low, high = above * ends / (above * ends + below * (1 - ends))
        mean = said[rows] @ weights[rows] / total
        bands.append(Band(total, mean, weights[hits].sum() / total, (low, high)))
    return bands


def blocks(predictor: Predictor) -> list[dict[str, Any]]:
    """Give the held-out counts and figures of each block of dates, from the earliest."""
    if predictor.periods is None or (aiming := predictor.aiming) is None:
        return []
    weight = 1.0 if aiming.stands_for is None else aiming.stands_for[aiming.label]
    return [
        {"period": str(number), "rows": rows, "cases": cases, "flags": flags, "caught": caught}
        | {"recall": caught / cases if cases else None}
        | {"intervals": {"recall": wilson(caught / weight, cases / weight)} if cases else {}}
        for number, (rows, cases, flags, caught) in enumerate(predictor.periods.tolist(), 1)
    ]
