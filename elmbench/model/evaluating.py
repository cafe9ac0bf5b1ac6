"""Scores a saved model on a labelled file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats
from elmbench.datasets.files import read_test
from elmbench.model.assessment import Answered, assess, each_class
from elmbench.model.importances import FileColumns, Shuffling
from elmbench.model.new_rows import Oddities
from elmbench.model.predictor import Predictor
from elmbench.ranking import for_all_classes
from elmbench.reading.options import ReadOptions
from elmbench.reading.table import Reading


@dataclass(frozen=True)
class Evaluation:
    """A saved model's answers and figures on a labelled file.

    `classes` are the model's, and then any that only the file has.
    """

    classes: list[str]
    positive: int | None
    answered: Answered
    probabilities: Floats | None
    figures: dict[str, Any]
    notes: tuple[str, ...]
    share_trained_on: float  # of the file's rows, roughly; 0 unless that is beyond doubt


def evaluate(
    predictor: Predictor, path: Path, options: ReadOptions, positive: int | None, importances: bool
) -> Evaluation:
    """Score the model on a file, for the class `positive` or else the one it was fitted for."""
    data = read_test(Reading(str(path), options, predictor.schema))
    classes = list(dict.fromkeys([*predictor.classes, *data.classes]))
    y = np.array([classes.index(label) for label in data.classes])[data.y]
    known = np.arange(len(predictor.classes))
    if positive is None:
        positive = predictor.positive
    if positive is None and len(known) == 2:  # format 1 did not record its rare class
        positive = metrics.rarest(np.bincount(y, minlength=2)[:2].tolist())
    scored = predictor.scored(data.X)
    scores = for_all_classes(scored.rankings, known, len(classes))
    answered = Answered(y, scored.answers, scores, np.zeros(len(y), dtype=int))
    figures = assess(answered, positive, data.grouping) | each_class(answered, classes)
    probabilities = predictor.probabilities(scored.scores) if predictor.calibration else None
    figures |= {
        "brier": None if probabilities is None else _brier(y, probabilities, positive),
        "positive": None if positive is None else classes[positive],
        "confusion": {
            true: dict(zip(classes, row, strict=False))
            for true, row in zip(classes, answered.counts.tolist(), strict=True)
        },
    }
    if importances:
        # A class that the model lacks keeps its one score, whatever is shuffled.
        def rank(X: Floats) -> Floats:
            unknown = np.tile(scores[0, len(known) :], (len(X), 1))
            return np.hstack([predictor.rankings(X), unknown])

        shuffling = Shuffling(data.X, FileColumns.of(predictor.columns), answered, [rank], positive)
        figures["importances"] = shuffling.of_all()
    return Evaluation(
        classes,
        positive,
        answered,
        probabilities,
        figures,
        (*data.notes, *Oddities(predictor).add(data.X).notes()),
        predictor.sketch.share_known(data.X, predictor.columns) if predictor.sketch else 0.0,
    )


def _brier(y: Any, probabilities: Floats, positive: int | None) -> float:
    """Give the mean squared error of one class's probability, or its mean over the classes."""
    errors = np.square(probabilities - (y[:, None] == np.arange(probabilities.shape[1])))
    return float((errors if positive is None else errors[:, positive]).mean())
