"""Defines the estimator with nothing to tune, which also takes a raw DataFrame."""

import warnings
from dataclasses import dataclass, make_dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from elmbench.arrays import Floats, Ints
from elmbench.datasets.arrangement import arranged_for_folds
from elmbench.datasets.dataset import Dataset
from elmbench.datasets.tables import interpret
from elmbench.estimators.base import FOLDS, RandomState, ScoringClassifier
from elmbench.fitting.calibrated import over_known_levels
from elmbench.fitting.fold import Fold
from elmbench.methods.auto_welm import AutoWELM
from elmbench.ranking import per_class
from elmbench.reading.columns.inputs import new_levels, read_inputs
from elmbench.reading.formats.frames import as_frame, frame_table
from elmbench.reading.options import CELLS, COLUMNS, ReadOptions, advising_keywords, declared
from elmbench.reading.schema import Schema, in_use
from elmbench.reading.table import Reading
from elmbench.seeds import Seeds

_CLASS = "the class of the row"  # a name that no column of the user's has


_READ_OPTIONS = [key for key in declared(COLUMNS, CELLS) if key != "target"]

if TYPE_CHECKING:
    _ReadKeywords = object
else:
    _keywords = [(key, Any, None) for key in _READ_OPTIONS]
    _ReadKeywords = make_dataclass("_ReadKeywords", _keywords, kw_only=True, repr=False, eq=False)


@dataclass(kw_only=True, repr=False, eq=False)
class AutoWELMClassifier(ScoringClassifier, _ReadKeywords):
    """A blend of weighted ELMs and trees that sets its own threshold, for the best Gmean.

    It takes missing values. It reads a DataFrame of pandas or polars as `elmbench fit` reads a
    file, with its types, dates and identifiers, and later matches the columns by name.

    Parameters
    ----------
    ignore, nominal, numeric : name or list of names
        A DataFrame's columns to leave out, to read as categories, and to read as numbers.
    group, time : name, False or None
        The column of the groups and of the time, which the inner folds keep to. None finds it
        from the data, and False does without one.
    missing : value or list of values
        What marks a missing value in a DataFrame, besides the usual markers.
    decimal, date_format : str or None
        How a DataFrame's text writes numbers and dates. None finds it from the values.
    random_state : int, RandomState or None
        Seeds the hidden layers, the trees and the folds.

    Attributes
    ----------
    notes_ : tuple of str
        What was decided about a DataFrame's columns.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> AutoWELMClassifier(random_state=0).fit(X[::2], y[::2]).predict(X[[1, 51, 101]])
    array([0, 1, 2])
    """

    random_state: RandomState = None

    def _method(self) -> AutoWELM:
        return AutoWELM()

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows X and their labels y."""
        self._schema: Schema | None = None
        self.notes_: tuple[str, ...] = ()
        if (frame := as_frame(X)) is None:
            if self._options() != ReadOptions():
                raise ValueError("the options on columns need a DataFrame, but X is none")
            return super().fit(X, y)
        validate_data(self, frame, y, skip_check_array=True)
        check_consistent_length(frame, y)
        check_classification_targets(labels := column_or_1d(y, warn=True))
        numbers = self._class_numbers(labels)
        data = self._dataset(frame, numbers)
        data = data.pooled()
        rows = data.X, numbers, data.X[:0], numbers[:0], len(self.classes_), data.nominal
        self._fit_on(
            Fold(*rows, grouping=data.grouping, date_parts=data.date_parts, anonymous=True)
        )
        columns = in_use(data.columns, self._fitted.preparation.source)
        self._schema, self.notes_ = replace(data.schema, columns=columns), data.notes
        return self

    def _options(self) -> ReadOptions:
        return ReadOptions.of_keywords(**{key: getattr(self, key) for key in _READ_OPTIONS})

    @advising_keywords()
    def _dataset(self, frame: pd.DataFrame, numbers: Ints) -> Dataset:
        options = replace(self._options(), target=_CLASS)
        frame = frame.set_axis(list(map(str, frame.columns)), axis=1).assign(**{_CLASS: numbers})
        table = frame_table(frame, Reading("X", options), first_line=0)
        table.declared = {**table.declared, _CLASS: tuple(map(str, range(len(self.classes_))))}
        data = interpret(table)
        if np.bincount(numbers).max() < FOLDS:
            return data
        return arranged_for_folds(data, options, FOLDS, Seeds(()), in_blocks=True, strict=False)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict a label for each row."""
        answers = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[answers])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give a score for each class, or with two classes one score, positive for the second."""
        scores = self._scores(X)
        return scores if len(self.classes_) > 2 else (scores[:, 1] - scores[:, 0]) / 2

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        preparation = self._fitted.preparation

        def decide(inputs: Floats) -> tuple[Ints, Floats]:
            scores = per_class(self.model_.scores(inputs))
            return scores.argmax(axis=1), scores

        calibration = self._fitted.calibration if preparation.pooling else None
        return over_known_levels(decide, preparation, calibration, self._raw_rows(X))[1]

    def _raw_rows(self, X: ArrayLike) -> Floats:
        if self._schema is None:
            return super()._raw_rows(X)
        if (frame := as_frame(X)) is None:
            validate_data(self, X, skip_check_array=True, reset=False)
            frame = pd.DataFrame(X).set_axis(self._schema.layout.names[:-1], axis=1)
        with advising_keywords():
            table = frame_table(frame, Reading("X", self._options(), self._schema), first_line=0)
            inputs, found = read_inputs(table, self._schema)
        for note in new_levels(self._schema, found):
            warnings.warn(note, stacklevel=4)
        return inputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
