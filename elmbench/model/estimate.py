"""Estimates how a model will do on new rows, by repeating its whole fit on parts of the rows.

Blocks of dates estimate the saved model well, since their fits see every season. But they also see
the future, so they miss drift. A fit on the earlier half does not, but it may lack a season and
then look bad for no fault of the saved model. So the blocks give the estimate, and the earlier
half widens its intervals if there is evidence of drift.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, stdtr

from elmbench import metrics
from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Dataset, Split
from elmbench.datasets.splits import BLOCKS, can_hold_out, hold_out, stretches
from elmbench.fitting.calibrated import CalibratedFit, over_known_levels
from elmbench.fitting.fold import Fold
from elmbench.model.aiming import Aiming, CountedTrial, ScoreCounts, ThresholdBasis, bundled
from elmbench.model.assessment import (
    Answered,
    Ranking,
    assess,
    each_class,
    for_new_rows,
    period_counts,
    resamples,
    units_of,
)
from elmbench.model.importances import Ranker
from elmbench.model.operating_point import (
    best_other,
)
from elmbench.model.predictor import decided
from elmbench.plugins.source import MethodSource
from elmbench.seeds import Seeds

FALSE_ALARMS = 0.01  # the chance of a false trend: in the rate, in the score, or in any input
MOST_INPUTS = 30  # whose effect is followed through time
SURE = 3.5  # standard errors, by which the fit on the earlier half must rank worse
SLIGHT, STEEP = 0.03, 0.1  # losses of ROC AUC: on the same rows, and against earlier rows
RESAMPLES = 100
#: The table sizes at which the refits are drafts. On fewer rows full ones are quick. On more, the
#: intervals are so narrow that a draft's slightly worse figures could fall outside them.
DRAFTED_ROWS = range(2500, 10_001)


@dataclass(frozen=True)
class Trial:
    """What a fit on one part of the rows says of the `rows` that it has not seen."""

    rows: Ints
    answers: Ints  # the model's own
    scores: Floats
    log_odds: Floats
    basis: ThresholdBasis | None  # none if the fit saw only one class
    ranker: Ranker

    def take(self, chosen: Bools) -> "Trial":
        """Give the trial as if it had tested only some of its rows."""
        rows, answers = self.rows[chosen], self.answers[chosen]
        scores, log_odds = self.scores[chosen], self.log_odds[chosen]
        return Trial(rows, answers, scores, log_odds, self.basis, self.ranker)


def fit_cell(
    source: MethodSource,
    parameters: dict[str, Any],
    fold: Fold,
    folds: int,
    seeds: Seeds,
    positive: int,
) -> tuple[CalibratedFit, ThresholdBasis]:
    """Fit the cell on the fold's training part, and count the held-out scores of a class."""
    fitted = CalibratedFit(source.load().model_validate(parameters), fold, folds, seeds)
    held_out = fitted.calibrate()
    log_odds = fitted.calibration.log_odds(held_out.scores)[:, positive]
    y = fold.y_train[held_out.rows]
    owners = fold.grouping.owners if fold.grouping else None
    members = y == positive
    evidence = members.sum() if owners is None else len(np.unique(owners[held_out.rows][members]))
    return fitted, ThresholdBasis(ScoreCounts.of(log_odds, y), int(evidence))


def try_cell(
    source: MethodSource,
    parameters: dict[str, Any],
    whole: Fold,
    folds: int,
    seeds: Seeds,
    positive: int,
    split: Split,
) -> Trial:
    """Fit as `fit_cell` does on the split's training rows, and predict its test rows.

    On a table of middling length the fit is a draft, which a method may make lighter.
    """
    fold = replace(whole.within(split), draft=len(whole.y_train) in DRAFTED_ROWS)
    if len(present := np.unique(fold.y_train)) == 1:  # as early rows may be
        rates = (np.bincount(fold.y_train, minlength=whole.n_classes) + 1) / (
            len(fold.y_train) + whole.n_classes
        )
        constant = partial(_for_every_row, np.log(rates / (1 - rates)))
        scores = constant(fold.X_test)
        return Trial(split.test, np.full(len(scores), present[0]), scores, scores, None, constant)
    fitted, basis = fit_cell(source, parameters, fold, folds, seeds, positive)
    lowest = float(fitted.scores(fold.X_test).min()) if len(present) < whole.n_classes else 0.0
    answers, scores = _decided(fitted, present, lowest, fold.X_test)
    ranker = partial(_log_odds, fitted, present, lowest)
    return Trial(split.test, answers, scores, fitted.calibration.log_odds(scores), basis, ranker)


def _for_every_row(log_odds: Floats, X: Floats) -> Floats:
    return np.tile(log_odds, (len(X), 1))


def _decided(fitted: CalibratedFit, present: Ints, lowest: float, X: Floats) -> tuple[Ints, Floats]:
    """Give answers and scores among all classes. One that the fit lacks has the `lowest` score."""

    def decide(inputs: Floats) -> tuple[Ints, Floats]:
        answers, present_scores = decided(fitted.model, inputs)
        scores = np.full((len(inputs), len(fitted.class_sizes)), lowest)
        scores[:, present] = present_scores
        return np.append(present, metrics.REJECT)[answers], scores

    return over_known_levels(decide, fitted.preparation, fitted.calibration, X)


def _log_odds(fitted: CalibratedFit, present: Ints, lowest: float, X: Floats) -> Floats:
    return fitted.calibration.log_odds(_decided(fitted, present, lowest, X)[1])


def forward_split(data: Dataset) -> tuple[Split, ...]:
    """Give the split of the earlier from the later half, if the rows have a time and allow it."""
    time = data.grouping
    if not (time and time.in_blocks and can_hold_out(data.y, time)):
        return ()
    splits = hold_out(data.y, 1, 0.5, Seeds(()), time)
    return tuple(
        split for split in splits if len(np.unique(data.y[split.train])) == len(data.classes)
    )


def periods_of(data: Dataset) -> Ints:
    """Number each row's block of dates, from the earliest."""
    assert data.grouping is not None
    return stretches(data.grouping.keys, BLOCKS)


def has_trend(X: Floats, members: Bools, log_odds: Floats, periods: Ints) -> bool:
    """Test whether the class's rate, or the effect of an input or the score, moves with time.

    This is the score test for a logistic regression's slopes on time, given held-out `log_odds`.
    A season that the inputs explain leaves no trend in the errors.
    """
    from scipy.stats import rankdata

    n_periods, chances = periods.max() + 1, expit(log_odds)
    errors, weights = members - chances, chances * (1 - chances)
    if n_periods < 4:
        return False
    ranks = rankdata(np.column_stack([log_odds, np.nan_to_num(X[:, :MOST_INPUTS])]), axis=0)
    effects = np.column_stack([np.ones(len(X)), ranks / len(X)])
    effects[:, 1:] -= np.average(effects[:, 1:], axis=0, weights=weights)
    trends = effects * (periods - np.average(periods, weights=weights))[:, None]
    # What a constant error of the model would explain is no trend.
    roots = np.sqrt(weights)[:, None]
    trends -= effects @ np.linalg.lstsq(roots * effects, roots * trends, rcond=None)[0]
    sums, variances = (
        np.array([np.bincount(periods, term) for term in terms.T])
        for terms in (trends * errors[:, None], trends**2 * weights[:, None])
    )
    used = variances.sum(axis=1) > 1e-9
    sums, variances = sums[used], variances[used]
    total, variance = sums.sum(axis=1), variances.sum(axis=1)
    # Rows of one period may err together, as on a stormy day, which makes a trend less sure.
    strays = sums - variances * (total / variance)[:, None]
    spread = np.sqrt(np.maximum(variance, np.square(strays).sum(axis=1)))
    chance = 2 * stdtr(2 * n_periods, -np.abs(total) / spread)
    tries = np.where(np.flatnonzero(used) < 2, 1, used[2:].sum())
    return bool((chance * tries < FALSE_ALARMS).any())


def ranks_worse(members: Bools, scores: Floats, others: Floats, least: float) -> bool:
    """Test whether `scores` have a lower ROC AUC than `others`, by `least` and beyond chance.

    Each is NaN for the rows that it is not judged on.
    """
    weights = np.vstack([np.ones(len(members)), *resamples(np.arange(len(members)), RESAMPLES)])

    def areas(ranking: Floats) -> Floats:
        rows = ~np.isnan(ranking)
        return Ranking(ranking[rows], members[rows]).areas(weights[:, rows])[0]

    losses = areas(others) - areas(scores)
    known = losses[~np.isnan(losses)]
    return bool(len(known) > 1 and losses[0] > max(SURE * known.std(), least))


def drifts(data: Dataset, label: int, in_blocks: Floats, forward: Floats) -> bool:
    """Test whether the held-out log-odds of a class show drift. A row without any has NaN.

    Those `in_blocks` are from the cross-validation, and those `forward` from the earlier half.
    """
    periods, members, scored = periods_of(data), data.y == label, ~np.isnan(in_blocks)
    numbers = np.delete(data.X[scored], data.nominal + data.date_parts, axis=1)
    if has_trend(numbers, members[scored], in_blocks[scored], periods[scored]):
        return True
    ahead, last = ~np.isnan(forward), np.where(is_late(periods, periods.max()), forward, np.nan)
    on_same_rows, earlier = (np.where(rows, in_blocks, np.nan) for rows in (ahead, ~ahead))
    return ranks_worse(members, np.where(scored, forward, np.nan), on_same_rows, SLIGHT) or (
        ranks_worse(members, last, earlier, STEEP)
    )


def is_late(periods: Ints, last: int) -> Bools:
    """Mark the last quarter of the periods."""
    return np.asarray(periods >= 0.75 * last)


class Estimate:
    """The figures to expect of a model on new rows, from the trials of its cross-validation."""

    def __init__(
        self,
        data: Dataset,
        trials: Sequence[Trial],
        forward: Sequence[Trial],
        interest: int,
        stands_for: Floats | None,
    ) -> None:
        """Pool the trials. `forward` has the one on the earlier half alone, if there is one."""
        self._data, self.trials, self._forward = data, trials, forward
        self._interest, self._stands_for = interest, stands_for
        self._in_blocks = bool(data.grouping and data.grouping.in_blocks)
        self.rows: Ints = np.concatenate([trial.rows for trial in trials])
        self.units = units_of(data.grouping.take(self.rows) if data.grouping else None)
        self.answered = self._answered(trials)
        self._late_trials = self._find_drift() if self._in_blocks else []

    def expected(self, positive: int | None) -> dict[str, Any]:
        """Give the figures of the method's own decisions, with their intervals."""
        folds, later = len(self.trials), None
        found = assess(self.answered, positive, self.units)
        if late := self._late_trials:
            later = assess(self._answered(late), positive, self._late_units())
        only_blocks = self._in_blocks and len(self.units) == 1
        found = for_new_rows(found, folds, only_blocks, later)
        found |= each_class(self.answered, self._data.classes) | {"folds": folds}
        return found | {"later": later} if self._in_blocks else found

    def periods(self) -> Floats | None:
        """Give the `period_counts` of the blocks of dates, if there are any."""
        if not self._in_blocks:
            return None
        return period_counts(self.answered, self._interest, self.units[0])

    def aiming(self, saved: ThresholdBasis, unaimed: dict[str, Any]) -> Aiming:
        """Count the trials' scores, so that any aim can be set and judged without the rows."""
        first = int(self._in_blocks)  # blocks of dates are few and large already
        units = [*self.units[:first], *map(bundled, self.units[first:])]
        trials = self._counted(self.trials, units)
        late = self._late_trials
        later = self._counted(late, list(map(bundled, self._late_units()))) if late else ()
        facts = self._in_blocks, self._stands_for, unaimed
        return Aiming(self._interest, self._data.classes, saved, trials, later, *facts)

    def _counted(self, trials: Sequence[Trial], units: list[Ints]) -> tuple[CountedTrial, ...]:
        counted, label, end = [], self._interest, 0
        for trial in trials:
            start, end = end, end + len(trial.rows)
            tested = ScoreCounts.of(
                trial.log_odds[:, label],
                self._data.y[trial.rows],
                best_other(trial.scores, label) if trial.basis else trial.answers,
                [numbers[start:end] for numbers in units],
                trial.basis.counts.step if trial.basis else None,
            )
            counted.append(CountedTrial(trial.basis, tested))
        return tuple(counted)

    def _find_drift(self) -> list[Trial]:
        """Give the trials of the last quarter of the dates, if there is evidence of drift."""
        data, answered, label = self._data, self.answered, self._interest
        in_blocks, ahead = np.full((2, len(data.y)), np.nan)
        # The test of a trend needs the log-odds at the class rates of these very rows.
        members, weights = answered.y == label, answered.weights
        thinned = self._stands_for is not None and 0 < members.sum() < len(members)
        shift = np.log(weights[~members].mean() / weights[members].mean()) if thinned else 0
        in_blocks[self.rows] = answered.scores[:, label] + shift
        for trial in self._forward:
            ahead[trial.rows] = trial.log_odds[:, label]
        if not drifts(data, label, in_blocks, ahead):
            return []
        trials, periods = self._forward or self.trials, periods_of(data)
        last = np.concatenate([periods[trial.rows] for trial in trials]).max()
        late = (trial.take(is_late(periods[trial.rows], last)) for trial in trials)
        return [trial for trial in late if len(trial.rows)]

    def _late_units(self) -> list[Ints]:
        """Give the late rows' units: each day is one, since they span few blocks."""
        assert self._data.grouping is not None
        rows = np.concatenate([trial.rows for trial in self._late_trials])
        return units_of(replace(self._data.grouping, in_blocks=False).take(rows))

    def _answered(self, trials: Sequence[Trial]) -> Answered:
        return Answered(
            self._data.y[np.concatenate([trial.rows for trial in trials])],
            np.concatenate([trial.answers for trial in trials]),
            np.concatenate([trial.log_odds for trial in trials]),
            np.repeat(np.arange(len(trials)), [len(trial.rows) for trial in trials]),
            self._stands_for,
        )
