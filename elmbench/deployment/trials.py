"""Fits one cell with its thresholds: on all rows for the model, or on a part for the estimate."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Split
from elmbench.deployment.importances import Ranker
from elmbench.deployment.operating_point import Aim, OperatingPoint, operating_point
from elmbench.deployment.predictor import decided
from elmbench.evaluation.calibrated import CalibratedFit
from elmbench.evaluation.fold import Fold
from elmbench.evaluation.method_source import MethodSource
from elmbench.evaluation.new_levels import over_known_levels
from elmbench.seeds import Seeds


@dataclass(frozen=True)
class Thresholds:
    """A fit's point for each aim, and the held-out log-odds on which they were set."""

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
    """Do as `fit_cell` on the split's training rows, and answer its test rows."""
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
        answers, own = decided(fitted.model, inputs)
        scores = np.full((len(inputs), len(fitted.class_sizes)), lowest)
        scores[:, present] = own
        return np.append(present, metrics.REJECT)[answers], scores

    return over_known_levels(decide, fitted.preparation, fitted.calibration, X)


def _log_odds(fitted: CalibratedFit, present: Ints, lowest: float, X: Floats) -> Floats:
    return fitted.calibration.log_odds(_decided(fitted, present, lowest, X)[1])
