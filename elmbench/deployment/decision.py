"""One cell, fitted with all that turns its scores into answers."""

from dataclasses import dataclass
from typing import Any

from elmbench.calibration import Calibration
from elmbench.datasets.preparation import Preparation
from elmbench.deployment.operating_point import Aim, OperatingPoint, operating_point
from elmbench.evaluation.fold import Fold, training_set
from elmbench.evaluation.held_out import calibrate, cross_validated
from elmbench.methods import HeldOut, Method
from elmbench.ranking import for_all_classes, per_class
from elmbench.seeds import Seeds


@dataclass(frozen=True)
class Decider:
    """A model with its calibration, and a threshold for each aim."""

    preparation: Preparation
    model: Any
    calibration: Calibration
    points: tuple[OperatingPoint, ...]

    @classmethod
    def fit(
        cls, cell: Method, fold: Fold, folds: int, seeds: Seeds, positive: int, aims: list[Aim]
    ) -> "Decider":
        """On the fold's training part, and on nothing else."""
        train, preparation, present = training_set(fold, slice(None), cell.wants_scaling(), seeds)
        model, held_out = cell.fit_with_held_out(train)
        if held_out is None:
            held_out = cross_validated(cell, fold, folds, seeds)
        else:
            scores = for_all_classes(per_class(held_out.scores), present, fold.n_classes)
            held_out = HeldOut(held_out.rows, scores)
        calibration = calibrate(held_out, fold.y_train, fold.n_classes, train.copies)
        log_odds = calibration.log_odds(held_out.scores)[:, positive]
        members = fold.y_train[held_out.rows] == positive
        group = fold.grouping and fold.grouping.parts[1]
        units = group.keys[held_out.rows] if group else None
        points = tuple(operating_point(aim, log_odds, members, units) for aim in aims)
        return cls(preparation, model, calibration, points)
