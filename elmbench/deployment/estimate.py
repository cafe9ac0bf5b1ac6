"""Says what to expect of a saved model, from the trials of a cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Dataset
from elmbench.deployment import drift
from elmbench.deployment.assessment import (
    Answered,
    assess,
    each_class,
    stretched,
    units_of,
    widened,
)
from elmbench.deployment.operating_point import at_threshold
from elmbench.deployment.trials import Thresholds, Trial

#: The saved model is another fit than the trials, on more rows, which resampling their answers does
#: not show. This, over the folds less one, is added to the variance; see benchmarks/promises.py.
#: Blocks of dates alone are so few that their intervals allow for it already.
OTHER_FIT = 2.0


class Estimate:
    """An `aim` is a place among the thresholds' points, or None for the model's own decision."""

    def __init__(
        self,
        data: Dataset,
        trials: Sequence[Trial],
        saved: Thresholds,
        interest: int,
        stands_for: Floats | None,
    ) -> None:
        """`saved` are the thresholds of the model itself, for the class of `interest`."""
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
            found = widened(widened(found, later), drift.carried_on(found, later))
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
        if not drift.drifts(data, self._interest, in_blocks, ahead):
            return None
        periods = drift.periods_of(data)[rows]
        late = np.flatnonzero(drift.is_late(periods))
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
