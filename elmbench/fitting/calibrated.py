"""Fits one cell and turns its scores into probabilities, for `fit` and the estimators alike."""

from collections.abc import Callable
from functools import partial
from threading import RLock
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.calibration import Calibration
from elmbench.datasets.preparation import Preparation
from elmbench.datasets.splits import inner_splits
from elmbench.fitting.fold import Fold, training_set
from elmbench.methods import HeldOut, Method, TrainingSet
from elmbench.methods.base import CheapScores
from elmbench.metrics import REJECT
from elmbench.ranking import for_all_classes, per_class, refuse_equal_columns
from elmbench.seeds import Seeds

#: From model inputs to the model's answers and each class's scores.
Decide = Callable[[Floats], tuple[Ints, Floats]]


class CalibratedFit:
    """One cell, fitted on a fold's training part and on nothing else.

    Held-out scores can cost `folds` more fits, so calibrating is put off until it is needed. Until
    then the training rows are kept. A pickle gets the calibration instead of them.
    """

    def __init__(
        self,
        cell: Method,
        fold: Fold,
        folds: int,
        seeds: Seeds,
        fit: Callable[[TrainingSet], tuple[Any, CheapScores]] | None = None,
    ) -> None:
        """Fit the cell. `fit`, if given, stands in for the cell's `fit_with_held_out`."""
        train, self.preparation, self._present = training_set(fold, slice(None), cell, seeds)
        self.model: Any
        self.model, cheap = (fit or cell.fit_with_held_out)(train)
        self.class_sizes = np.bincount(fold.y_train, fold.repeats, fold.n_classes)
        self._lock = RLock()
        self._calibration: Calibration | None = None
        self._calibrate: Callable[[], tuple[Calibration, HeldOut]] | None = partial(
            _calibrated, cell, fold, folds, seeds, cheap, self._present
        )

    def calibrate(self) -> HeldOut:
        """Calibrate now, and give the held-out scores that it took. They are not kept."""
        with self._lock:
            assert self._calibrate, "it is calibrated already"
            self._calibration, held_out = self._calibrate()
            self._calibrate = None
            return held_out

    @property
    def calibration(self) -> Calibration:
        """The calibration for the class rates of the training rows, made on first use."""
        with self._lock:
            if self._calibration is None:
                self.calibrate()
            assert self._calibration
            return self._calibration

    def scores(self, X: Floats) -> Floats:
        """Give the scores of raw rows, with a column for each of the fold's classes."""
        scores = per_class(self.model.scores(self.preparation(X)))
        return for_all_classes(scores, self._present, len(self.class_sizes))

    def predict(self, X: Floats) -> Ints:
        """Give the model's own answers for raw rows."""
        return np.asarray(np.append(self._present, REJECT)[self.model.predict(self.preparation(X))])

    def __getstate__(self) -> dict[str, Any]:
        calibration = self.calibration
        return vars(self) | {"_calibration": calibration, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())


def _calibrated(
    cell: Method, fold: Fold, folds: int, seeds: Seeds, cheap: CheapScores, present: Ints
) -> tuple[Calibration, HeldOut]:
    if given := cheap() if callable(cheap) else cheap:
        scores = for_all_classes(per_class(given.scores), present, fold.n_classes)
        held_out = HeldOut(given.rows, scores)
    else:
        held_out = _cross_validated(cell, fold, folds, seeds)
    rows, scores, y = held_out.rows, held_out.scores, fold.y_train
    if not len(rows):  # too few rows for any held-out score, so every row gets the class rates
        rows, scores = np.arange(len(y)), np.zeros((len(y), fold.n_classes))
    repeats = None if fold.repeats is None else fold.repeats[rows]
    units = fold.grouping.keys[rows] if fold.grouping and fold.grouping.of_copies else rows
    return Calibration.fit(scores, y[rows], repeats, units, fold.stands_for), held_out


def _cross_validated(cell: Method, fold: Fold, folds: int, seeds: Seeds) -> HeldOut:
    """Get held-out scores by cross-validation, for a method that has no leave-one-out scores.

    Each fit prepares its inputs anew.
    """
    rows: list[Ints] = [np.zeros(0, dtype=np.intp)]
    scores: list[Floats] = [np.zeros((0, fold.n_classes))]
    for split in inner_splits(fold.y_train, folds, seeds.child("held-out"), fold.grouping):
        train, prepare, present = training_set(fold, split.train, cell, seeds)
        # The final fit knows every class, so one that lacks a row's says nothing of its scores.
        known = split.test[np.isin(fold.y_train[split.test], present)]
        if train.n_classes > 1 and len(known):
            split_scores = cell.fit(train).scores(prepare(fold.X_train[known]))  # type: ignore[attr-defined]
            refuse_equal_columns(split_scores)
            rows.append(known)
            scores.append(for_all_classes(per_class(split_scores), present, fold.n_classes))
    return HeldOut(np.concatenate(rows), np.concatenate(scores))


def over_known_levels(
    decide: Decide, preparation: Preparation, calibration: Calibration | None, X: Floats
) -> tuple[Ints, Floats]:
    """Give the answers and scores of raw rows.

    No training row lacks every level's indicator, so a model may make anything of such a row. It is
    tried with known levels instead, and gets the scores that stand for their mean probabilities.
    """
    answers, scores = decide(preparation(X))
    pooling = preparation.pooling
    if pooling is None or calibration is None:
        return answers, scores
    unknown = pooling.unknown(X)
    if not len(rows := np.flatnonzero(unknown.any(axis=1))):
        return answers, scores
    # A call costs as much as dozens of rows, so stand-ins share one, of no more rows than X has.
    stand_ins, step, trials = pooling.stand_ins[:, None], len(X) // len(rows), []
    for levels in np.split(stand_ins, range(step, len(stand_ins), step)):
        tried = np.repeat(X[None, rows].astype(np.float64), len(levels), axis=0)
        tried[..., pooling.columns] = np.where(unknown[rows], levels, tried[..., pooling.columns])
        trials.append(decide(preparation(tried.reshape(-1, X.shape[1]))))
    votes, each = map(np.concatenate, zip(*trials, strict=True))
    votes, each = votes.reshape(-1, len(rows)), each.reshape(-1, len(rows), each.shape[1])
    answers, scores = answers.copy(), scores.astype(np.float64)
    scores[rows] = calibration.mean_scores(each)
    # A model that weighs costs, or rejects, need not answer with its best score.
    follows_scores = (votes == each.argmax(axis=2)).all(axis=0)
    majority = np.take_along_axis(votes, (votes[:, None] == votes).sum(axis=0).argmax(0)[None], 0)
    answers[rows] = np.where(follows_scores, scores[rows].argmax(axis=1), majority[0])
    return answers, scores
