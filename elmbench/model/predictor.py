"""Holds a fitted model with all that it needs to read new rows and name its answers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.calibration import Calibration
from elmbench.datasets.preparation import Preparation
from elmbench.errors import InputError, unknown
from elmbench.fitting.calibrated import over_known_levels
from elmbench.model.aiming import Aiming
from elmbench.model.importances import Leak
from elmbench.model.operating_point import Aim, OperatingPoint, at_threshold
from elmbench.model.shares import TrainingShares
from elmbench.model.sketch import Sketch
from elmbench.parts.network import ByBestScore
from elmbench.ranking import per_class
from elmbench.reading.options import flag
from elmbench.reading.schema import Column, Layout, Schema
from elmbench.saving import saved_as

ROWS_AT_ONCE = 2**13  # since a hidden layer takes kilobytes a row


@dataclass(frozen=True)
class Scored:
    """All that one pass through the model says of some rows."""

    answers: Ints  # a class index for each row, or REJECT
    scores: Floats  # as (row, class)
    rankings: Floats  # for each class, what puts the rows in the order of its probability


@saved_as("predictor")
@dataclass(frozen=True)
class Predictor:
    """A fitted model with its columns, preparation and calibration: what a model file holds."""

    method: str
    parameters: dict[str, Any]
    target: str
    classes: tuple[str, ...]
    columns: tuple[Column, ...]
    preparation: Preparation
    model: Any
    layout: Layout
    calibration: Calibration | None  # a model of format 1 has none
    positive: int | None  # the class of interest
    point: OperatingPoint | None  # None: the model's own decision
    class_sizes: tuple[int, ...]
    expected: dict[str, Any] | None  # the figures of its cross-validation
    keeps_rows: bool  # whether training rows can be read out of it
    gaps: tuple[float, ...]  # the share of each column that was missing in training
    usual_values: Floats | None = None  # a few for each column, with which a row's are compared
    importances: dict[str, float] | None = None  # of the columns that matter most
    leaks: tuple[Leak, ...] = ()
    importance_margins: dict[str, float] | None = None  # half of each one's 95% interval
    sketch: Sketch | None = None  # by which a file of the training rows is recognised
    aiming: Aiming | None = None
    training_shares: TrainingShares | None = None  # with which new rows are compared
    periods: Floats | None = None  # the held-out `period_counts` of the blocks of dates
    grid_sizes: dict[str, int] | None = None  # how many values of each parameter were tried
    notes: tuple[str, ...] = ()  # on how the training rows were read and used

    def with_aim(self, aim: Aim) -> "Predictor":
        """Give the same model with the threshold for an aim, and the figures to expect of it."""
        if self.aiming is None:
            raise InputError(
                "this model was saved by an earlier release, which kept nothing to set another "
                "threshold from; fit it again"
            )
        point = self.aiming.point(aim)
        expected, periods = self.aiming.expected(point), self.aiming.periods(point)
        return replace(
            self, positive=self.aiming.label, point=point, expected=expected, periods=periods
        )

    @property
    def threshold(self) -> float | None:
        """The probability from which a row is flagged, or None if no one probability decides."""
        if self.point:
            return self.point.probability
        by_score = isinstance(self.model, ByBestScore) and len(self.classes) == 2
        if not (by_score and self.calibration) or self.positive is None:
            return None
        return float(self.probabilities(np.zeros((1, 2)))[0, self.positive])  # where scores tie

    def scored(self, X: Floats) -> Scored:
        """Give the answers, scores and rankings of raw rows."""
        decide = partial(
            over_known_levels, partial(decided, self.model), self.preparation, self.calibration
        )
        starts = range(0, len(X), ROWS_AT_ONCE)
        parts = [decide(X[n : n + ROWS_AT_ONCE]) for n in starts]
        answers, scores = map(np.concatenate, zip(*parts, strict=True))
        rankings = self.calibration.log_odds(scores) if self.calibration else scores
        if self.point and self.positive is not None:
            answers = at_threshold(scores, rankings, self.positive, self.point)
        return Scored(answers, scores, rankings)

    def rankings(self, X: Floats) -> Floats:
        """Give, for each class, values that put raw rows in the order of its probability."""
        return self.scored(X).rankings

    def labels(self, X: Floats) -> list[str | None]:
        """Give the predicted label of each raw row, or None where the model rejects it."""
        names = [*self.classes, None]
        return [names[index] for index in self.scored(X).answers]

    def probabilities(self, scores: Floats) -> Floats:
        """Turn scores into each class's probability, at the class rates of the training rows."""
        if self.calibration is None:
            raise InputError(
                "this model was saved by an earlier release, which calibrated no probabilities; "
                "run `elmbench fit` again"
            )
        return np.exp(self.calibration.logs(scores))

    @property
    def schema(self) -> Schema:
        """The columns, target, classes and layout of the training file."""
        return Schema(self.columns, self.target, self.classes, self.layout)


def class_index(label: object, classes: Sequence[str]) -> int | None:
    """Give the index of the class that a user names as the positive one, or None for no label."""
    if label is None:
        return None
    found = [n for n, name in enumerate(classes) if name == str(label)]
    if not found and not isinstance(label, str):  # as True or 1.0 from Python
        found = [n for n, name in enumerate(classes) if _value_of(name) == label]
    if len(found) != 1:
        raise InputError(f"{flag('positive')}: {unknown('class', label, classes)}")
    return found[0]


def _value_of(label: str) -> object:
    with suppress(ValueError):
        return float(label)
    return {"true": True, "false": False}.get(label.casefold())


def decided(model: Any, inputs: Floats) -> tuple[Ints, Floats]:
    """Give a fitted model's answers and each class's scores, in one pass if it has `decide`."""
    if hasattr(model, "decide"):
        answers, scores = model.decide(inputs)
    else:
        answers, scores = model.predict(inputs), model.scores(inputs)
    return answers, per_class(scores)
