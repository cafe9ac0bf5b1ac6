"""A fitted model with scores for its training rows, each from a fit that did not see the row."""

from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.calibration import Calibration
from elmbench.datasets.splits import inner_splits
from elmbench.evaluation.fold import Fold, training_set
from elmbench.methods import HeldOut, Method
from elmbench.ranking import for_all_classes, per_class
from elmbench.seeds import Seeds


def cross_validated(cell: Method, fold: Fold, folds: int, seeds: Seeds) -> HeldOut:
    """For a method that has no leave-one-out scores. Each fit prepares its inputs anew."""
    rows: list[Ints] = [np.zeros(0, dtype=np.intp)]
    scores: list[Floats] = [np.zeros((0, fold.n_classes))]
    for split in inner_splits(fold.y_train, folds, seeds.child("held-out"), fold.grouping):
        train, prepare, present = training_set(fold, split.train, cell.wants_scaling(), seeds)
        # The final fit knows every class, so one that lacks a row's says nothing of its scores.
        known = split.test[np.isin(fold.y_train[split.test], present)]
        if train.n_classes > 1 and len(known):
            own = cell.fit(train).scores(prepare(fold.X_train[known]))  # type: ignore[attr-defined]
            rows.append(known)
            scores.append(for_all_classes(per_class(own), present, fold.n_classes))
    return HeldOut(np.concatenate(rows), np.concatenate(scores))


def calibrate(
    held_out: HeldOut, y: Ints, n_classes: int, copies: Ints | None, weights: Floats | None = None
) -> Calibration:
    """Where too few rows leave no held-out score, every row gets the class rates."""
    if not len(held_out.rows):
        held_out = replace(held_out, rows=np.arange(len(y)), scores=np.zeros((len(y), n_classes)))
    rows = held_out.rows
    own, units = (
        None if weights is None else weights[rows],
        rows if copies is None else copies[rows],
    )
    return Calibration.fit(per_class(held_out.scores), y[rows], own, units)
