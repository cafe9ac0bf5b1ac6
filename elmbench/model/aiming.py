"""Sets a model's threshold for an aim, and gives the figures to expect of it, without any data.

`fit` counts its held-out rows by score and class, and the model keeps those counts. `fit` and
`aim` both set the threshold from them, and so they agree exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.model.assessment import (
    OF_ANSWERS,
    Answered,
    assess,
    each_class,
    figures,
    for_new_rows,
    period_counts,
    widened,
)
from elmbench.model.operating_point import Aim, OperatingPoint, operating_point
from elmbench.saving import saved_as
from elmbench.seeds import Seeds

STEPS = 1024  # at least, across the usual range of a fit's log-odds
BUNDLES = 20, 100  # the fewest and the most that groups are dealt into; between them, five to each


@saved_as("score-counts")
@dataclass(frozen=True)
class ScoreCounts:
    """Held-out rows, counted by their rounded log-odds and their class. Each entry is a count.

    The log-odds are rounded down, and a threshold lies on such a value, so the counts on either
    side of it are exact.
    """

    step: float
    log_odds: Floats
    y: Ints
    unflagged: Ints  # the answer if the row is not flagged
    units: Ints  # as (entry, kind): the block of dates, and the bundle of groups
    sizes: Ints

    @classmethod
    def of(
        cls,
        log_odds: Floats,
        y: Ints,
        unflagged: Ints | None = None,
        units: Sequence[Ints] = (),
        step: float | None = None,
    ) -> "ScoreCounts":
        """Count the rows, on the grid of `step` or on one that suits these log-odds."""
        step = step or _step_for(log_odds)
        steps = np.floor(log_odds / step).astype(np.int64)
        rows = np.column_stack([steps, y, y * 0 if unflagged is None else unflagged, *units])
        cells, sizes = np.unique(rows, axis=0, return_counts=True)
        rest = cells[:, 1:].astype(np.int32)
        return cls(step, step * cells[:, 0], rest[:, 0], rest[:, 1], rest[:, 2:], sizes)

    def share_from(self, log_odds: float) -> float:
        """Give the share of the rows that reach these log-odds."""
        return float(self.sizes[self.log_odds >= log_odds].sum() / max(self.sizes.sum(), 1))

    def flagging(self, share: float) -> float:
        """Give the log-odds that this share of the rows reach."""
        if not (share and len(self.sizes)):
            return np.inf
        below = (1 - share) * (self.sizes.sum() - 1)
        return float(self.log_odds[np.cumsum(self.sizes).searchsorted(round(below), "right")])


def _step_for(log_odds: Floats) -> float:
    usual = np.ptp(np.quantile(log_odds, [0.005, 0.995])) if len(log_odds) else 0
    spread = max(usual, 1e-3 * np.ptp(log_odds)) if len(log_odds) else 0
    return float(2.0 ** np.floor(np.log2(max(spread, 1e-9) / STEPS)))


def bundled(units: Ints) -> Ints:
    """Deal groups at random into bundles, which a bootstrap can draw and which single out none."""
    distinct, numbers = np.unique(units, return_inverse=True)
    count = int(np.clip(len(distinct) // 5, *BUNDLES))
    return np.asarray(Seeds(("bundles",)).rng().permutation(len(distinct))[numbers] % count)


@saved_as("threshold-basis")
@dataclass(frozen=True)
class ThresholdBasis:
    """The held-out scores on which one fit sets its threshold."""

    counts: ScoreCounts
    evidence: int  # how many independent rows or groups of the class they hold

    def point(self, aim: Aim, label: int, stands_for: Floats | None) -> OperatingPoint:
        """Set the threshold that meets the aim for the class `label`."""
        counts = self.counts
        weights = None if stands_for is None else stands_for[counts.y]
        members = counts.y == label
        return operating_point(aim, counts.log_odds, members, self.evidence, weights, counts.sizes)


@saved_as("counted-trial")
@dataclass(frozen=True)
class CountedTrial:
    """A fit on a part of the rows: how it would set its threshold, and the rows that test it."""

    basis: ThresholdBasis | None  # none if the fit saw only one class
    tested: ScoreCounts


@saved_as("aiming")
@dataclass(frozen=True)
class Aiming:
    """All that a model needs to take a new aim for the class `label`."""

    label: int
    classes: tuple[str, ...]
    basis: ThresholdBasis  # of the saved model
    trials: tuple[CountedTrial, ...]
    later: tuple[CountedTrial, ...]  # the last quarter of the dates, if there is drift
    in_blocks: bool  # whether the first kind of unit is the block of dates
    stands_for: Floats | None
    unaimed: dict[str, Any]  # the class's expected figures under the method's own decision

    def point(self, aim: Aim) -> OperatingPoint:
        """Set the saved model's threshold."""
        return self.basis.point(aim, self.label, self.stands_for)

    def expected(self, point: OperatingPoint) -> dict[str, Any]:
        """Give the figures to expect at a threshold. Those of the ranking do not depend on it."""
        answered, units = self._answered(self.trials, point, bool(point.shortfall))
        found = assess(answered, self.label, units)
        # The saved threshold may lie apart from the trials' by chance.
        as_saved, saved_units = self._answered(self.trials, point, as_saved=True)
        found = widened(found, assess(as_saved, self.label, saved_units))
        later = None
        if self.later:
            late, late_units = self._answered(self.later, point, bool(point.shortfall))
            later = assess(late, self.label, late_units)
        only_blocks = self.in_blocks and len(units) == 1
        expected = _with_answers(
            self.unaimed, for_new_rows(found, len(self.trials), only_blocks, later)
        )
        if later:
            expected["later"] = _with_answers(self.unaimed["later"], later)
        if by_class := each_class(answered, self.classes).get("per_class"):
            expected["per_class"] = {
                name: known | {key: by_class[name][key] for key in ("recall", "precision")}
                for name, known in self.unaimed["per_class"].items()
            }
        return expected

    def periods(self, point: OperatingPoint) -> Floats | None:
        """Give the `period_counts` of the blocks of dates at a threshold, if there are blocks."""
        if not self.in_blocks:
            return None
        answered, units = self._answered(self.trials, point, bool(point.shortfall))
        return period_counts(answered, self.label, units[0])

    def trade_off(self, aims: Sequence[Aim]) -> list[dict[str, float]]:
        """Give the threshold and the figures, without intervals, of each aim that can be met."""
        points = (point for point in map(self.point, aims) if not point.shortfall)
        found = []
        for point in points:
            each = figures(self._answered(self.trials, point, as_saved=False)[0], self.label)
            known = {"aim": point.aim.value, "probability": point.probability}
            found.append(known | {name: each[name] for name in OF_ANSWERS})
        return found

    def _answered(
        self, trials: Sequence[CountedTrial], saved: OperatingPoint, as_saved: bool
    ) -> tuple[Answered, list[Ints]]:
        """Count the trials' answers by class and unit, and give each kind of unit."""
        entries = []
        for trial in trials:
            tested = trial.tested
            flagged = tested.log_odds >= self._threshold(trial, saved, as_saved)
            answers = np.where(flagged, self.label, tested.unflagged)
            entries.append(np.column_stack([tested.y, answers, tested.units]))
        rows = np.concatenate(entries)
        shape = rows.max(axis=0) + 1
        keys, places = np.unique(np.ravel_multi_index(tuple(rows.T), shape), return_inverse=True)
        y, answers, *units = np.unravel_index(keys, shape)
        sizes = np.bincount(places, np.concatenate([trial.tested.sizes for trial in trials]))
        unranked = np.zeros((len(y), len(self.classes)))
        answered = Answered(y, answers, unranked, 0 * y, self.stands_for, sizes.astype(int))
        return answered, list(units)

    def _threshold(self, trial: CountedTrial, saved: OperatingPoint, as_saved: bool) -> float:
        """Give a trial's own threshold for the aim, in which its test rows have no say.

        If the trial or the saved model falls short of the aim, their nearest thresholds may lie far
        apart, so the trial flags as large a share as the saved threshold does instead.
        """
        if trial.basis is None:
            return np.inf
        point = trial.basis.point(saved.aim, self.label, self.stands_for)
        if as_saved or point.shortfall:
            return trial.basis.counts.flagging(self.basis.counts.share_from(saved.log_odds))
        return point.log_odds


def _with_answers(known: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    """Give the `known` figures, with those that depend on the threshold taken from `found`."""
    intervals = {n: ends for n, ends in found["intervals"].items() if n in OF_ANSWERS}
    intervals |= {n: ends for n, ends in known["intervals"].items() if n not in OF_ANSWERS}
    return (
        known | {name: found[name] for name in (*OF_ANSWERS, "rejected")} | {"intervals": intervals}
    )
