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
from elmbench.model.assessment import (
    Answered,
    Ranking,
    assess,
    each_class,
    resamples,
    stretched,
    units_of,
    widened,
)
from elmbench.model.importances import Ranker
from elmbench.model.operating_point import Aim, OperatingPoint, at_threshold, operating_point
from elmbench.model.predictor import decided
from elmbench.plugins.source import MethodSource
from elmbench.seeds import Seeds

FALSE_ALARMS = 0.01  # the chance of a false trend: in the rate, in the score, or in any input
MOST_INPUTS = 30  # whose effect is followed through time
SURE = 3.5  # standard errors, by which the fit on the earlier half must rank worse
SLIGHT, STEEP = 0.03, 0.1  # losses of ROC AUC: on the same rows, and against earlier rows
RESAMPLES = 100

#: The saved model is another fit than the trials, on more rows, which resampling their answers does
#: not show. This, over the folds less one, is added to the variance; see benchmarks/promises.py.
#: Blocks of dates alone are so few that their intervals allow for it already.
OTHER_FIT = 2.0


@dataclass(frozen=True)
class Thresholds:
    """A fit's operating point for each aim, and the held-out log-odds on which they were set."""

    points: list[OperatingPoint]
    log_odds: Floats

    def share_flagged(self, place: int) -> float:
        """Give the share of the held-out rows that reach one of the points."""
        return float((self.log_odds >= self.points[place].log_odds).mean())

    def flagging(self, share: float) -> float:
        """Give the log-odds that this share of the held-out rows reach."""
        return float(np.quantile(self.log_odds, 1 - share, method="nearest")) if share else np.inf


@dataclass(frozen=True)
class Trial:
    """What a fit on one part of the rows says of the `rows` that it has not seen."""

    rows: Ints
    answers: Ints  # the model's own
    scores: Floats
    log_odds: Floats
    thresholds: Thresholds | None  # none if the fit saw only one class
    ranker: Ranker


def fit_cell(
    source: MethodSource,
    parameters: dict[str, Any],
    fold: Fold,
    folds: int,
    seeds: Seeds,
    positive: int,
    aims: list[Aim],
) -> tuple[CalibratedFit, Thresholds]:
    """Fit the cell on the fold's training part, and set a threshold for each aim."""
    fitted = CalibratedFit(source.load().model_validate(parameters), fold, folds, seeds)
    held_out = fitted.calibrate()
    log_odds = fitted.calibration.log_odds(held_out.scores)[:, positive]
    members = fold.y_train[held_out.rows] == positive
    owners = fold.grouping.owners if fold.grouping else None
    units = None if owners is None else owners[held_out.rows]
    weights = None if fold.stands_for is None else fold.stands_for[fold.y_train[held_out.rows]]
    points = [operating_point(aim, log_odds, members, units, weights) for aim in aims]
    return fitted, Thresholds(points, log_odds if len(log_odds) else np.zeros(1))


def try_cell(
    source: MethodSource,
    parameters: dict[str, Any],
    whole: Fold,
    folds: int,
    seeds: Seeds,
    positive: int,
    aims: list[Aim],
    split: Split,
) -> Trial:
    """Fit as `fit_cell` does on the split's training rows, and predict its test rows."""
    fold = whole.within(split)
    if len(present := np.unique(fold.y_train)) == 1:  # as early rows may be
        rates = (np.bincount(fold.y_train, minlength=whole.n_classes) + 1) / (
            len(fold.y_train) + whole.n_classes
        )
        constant = partial(_for_every_row, np.log(rates / (1 - rates)))
        scores = constant(fold.X_test)
        return Trial(split.test, np.full(len(scores), present[0]), scores, scores, None, constant)
    fitted, thresholds = fit_cell(source, parameters, fold, folds, seeds, positive, aims)
    lowest = float(fitted.scores(fold.X_test).min()) if len(present) < whole.n_classes else 0.0
    answers, scores = _decided(fitted, present, lowest, fold.X_test)
    ranker = partial(_log_odds, fitted, present, lowest)
    return Trial(
        split.test, answers, scores, fitted.calibration.log_odds(scores), thresholds, ranker
    )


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

    def areas(own: Floats) -> Floats:
        rows = ~np.isnan(own)
        return Ranking(own[rows], members[rows]).areas(weights[:, rows])[0]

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
    ahead, last = ~np.isnan(forward), np.where(is_late(periods), forward, np.nan)
    on_same_rows, earlier = (np.where(rows, in_blocks, np.nan) for rows in (ahead, ~ahead))
    return ranks_worse(members, np.where(scored, forward, np.nan), on_same_rows, SLIGHT) or (
        ranks_worse(members, last, earlier, STEEP)
    )


def is_late(periods: Ints) -> Bools:
    """Mark the last quarter of the periods."""
    return np.asarray(periods >= 0.75 * periods.max())


def carried_on(expected: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Give the `later` intervals as they would be if each figure moved as far once more."""
    return {
        "intervals": {
            name: np.clip(np.add(ends, later[name] - expected[name]), 0, 1).tolist()
            for name, ends in later["intervals"].items()
            if expected[name] is not None
        }
    }


class Estimate:
    """The figures to expect of a model on new rows, from the trials of its cross-validation.

    An `aim` is an index into the thresholds' points, or None for the model's own decision.
    """

    def __init__(
        self,
        data: Dataset,
        trials: Sequence[Trial],
        saved: Thresholds,
        interest: int,
        stands_for: Floats | None,
    ) -> None:
        """Pool the trials. `saved` are the final model's thresholds for the class `interest`."""
        self._data, self.trials, self._saved, self._interest = data, trials, saved, interest
        self._stands_for = stands_for
        self.rows: Ints = np.concatenate([trial.rows for trial in trials])
        self._grouping = data.grouping.take(self.rows) if data.grouping else None
        self.units = units_of(self._grouping, len(self.rows))

    def answered(self, aim: int | None) -> Answered:
        """Give the trials' answers.

        Each trial sets its own threshold for the aim, so that its test rows have no say in it. If
        the trial or the saved model falls short of the aim, their nearest thresholds may lie far
        apart, so the trial flags as large a share as the saved threshold does instead.
        """
        falls_short = aim is not None and bool(self._saved.points[aim].shortfall)
        return self._answered(self.trials, aim, as_saved=falls_short)

    def expected(
        self, positive: int | None, aim: int | None, forward: Trial | None = None
    ) -> dict[str, Any]:
        """Give the figures with their intervals. `forward` was fitted on the earlier rows alone."""
        answered, data = self.answered(aim), self._data
        found = assess(answered, positive, self._grouping) | each_class(answered, data.classes)
        if aim is not None:  # the saved threshold may lie apart from the trials' by chance
            as_saved = self._answered(self.trials, aim, as_saved=True)
            found = widened(found, assess(as_saved, positive, self._grouping))
        found |= {"folds": len(self.trials)}
        blocks = data.grouping if data.grouping and data.grouping.in_blocks else None
        if blocks is None or blocks.groups:
            found = stretched(found, np.sqrt(1 + OTHER_FIT / max(len(self.trials) - 1, 1)))
        if blocks is None:
            return found
        if later := self._later(positive, aim, forward):
            found = widened(widened(found, later), carried_on(found, later))
        return found | {"later": later}

    def _later(
        self, positive: int | None, aim: int | None, forward: Trial | None
    ) -> dict[str, Any] | None:
        """Give the figures of the last quarter of the dates, if there is evidence of drift."""
        data, answered, rows = self._data, self.answered(aim), self.rows
        in_blocks, ahead = np.full((2, len(data.y)), np.nan)
        # The test of a trend needs the log-odds at the class rates of these very rows.
        members, weights = answered.y == self._interest, answered.weights
        thinned = self._stands_for is not None and 0 < members.sum() < len(members)
        shift = np.log(weights[~members].mean() / weights[members].mean()) if thinned else 0
        in_blocks[rows] = answered.scores[:, self._interest] + shift
        if forward:
            answered, rows = self._answered([forward], aim, as_saved=False), forward.rows
            ahead[rows] = answered.scores[:, self._interest]
        if not drifts(data, self._interest, in_blocks, ahead):
            return None
        periods = periods_of(data)[rows]
        late = np.flatnonzero(is_late(periods))
        days = data.grouping and replace(data.grouping, in_blocks=False).take(rows[late])
        return assess(answered.take(late), positive, days)

    def _answered(self, trials: Sequence[Trial], aim: int | None, as_saved: bool) -> Answered:
        return Answered(
            self._data.y[np.concatenate([trial.rows for trial in trials])],
            np.concatenate([self._labels(trial, aim, as_saved) for trial in trials]),
            np.concatenate([trial.log_odds for trial in trials]),
            np.repeat(np.arange(len(trials)), [len(trial.rows) for trial in trials]),
            self._stands_for,
        )

    def _labels(self, trial: Trial, aim: int | None, as_saved: bool) -> Ints:
        if aim is None or trial.thresholds is None:
            return trial.answers
        point = trial.thresholds.points[aim]
        if as_saved or point.shortfall:
            share = self._saved.share_flagged(aim)
            point = replace(point, log_odds=trial.thresholds.flagging(share))
        return at_threshold(trial.scores, trial.log_odds, self._interest, point)
