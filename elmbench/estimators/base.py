"""Defines the base classes that give any method scikit-learn's classifier interface."""

from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from elmbench.arrays import Floats, Ints
from elmbench.datasets.copies import find_copies
from elmbench.fitting.calibrated import CalibratedFit
from elmbench.fitting.fold import Fold
from elmbench.methods import Method, TrainingSet
from elmbench.methods.base import CheapScores
from elmbench.methods.slots import with_slots
from elmbench.ranking import per_class
from elmbench.reading.yaml_file import explain
from elmbench.seeds import Seeds

FOLDS = 5

RandomState = int | np.random.RandomState | None
M = TypeVar("M", bound=Method)


class MethodClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that fits one of elmbench's methods.

    A subclass names its method in `_method`; its arguments are that method's parameters.
    """

    random_state: RandomState

    #: For `check_estimator`'s argument of this name.
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_classifiers_train": "predict favours rare classes, so need not give the likeliest"
    }

    def _method(self) -> Method:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the rows X and their labels y."""
        return self._fit(*self._checked(X, y))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict a label for each row."""
        inputs = self._inputs(X)
        return np.asarray(self.classes_[self.model_.predict(inputs)])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each class's probability, at the class rates of the training rows.

        They are calibrated on held-out scores, at the first call. `predict` favours rare classes,
        so its answer need not be the likeliest.
        """
        scores = self._scores(X)
        return np.exp(self._fitted.calibration.logs(scores))

    def assumed_rates(self) -> Floats:
        """Give the class rates that `predict_proba` holds for: those of the training rows."""
        check_is_fitted(self, "model_")
        return np.asarray(self._fitted.class_sizes / self._fitted.class_sizes.sum())

    def _cell(self, method: type[M], *own: str) -> M:
        """Build the method from this estimator's arguments, leaving out those named in `own`."""
        arguments = {
            "l" if name == "n_hidden" else name: v.item() if isinstance(v, np.generic) else v
            for name, v in self.get_params().items()
            if name not in ("random_state", *own)
        }
        slots = [slot for slot in method.slot_functions if callable(arguments.get(slot))]
        method = with_slots(method, {(slot, slot): arguments[slot] for slot in slots})
        try:
            return method.model_validate(arguments | {slot: slot for slot in slots})
        except ValidationError as error:
            key, cause = explain(error, method)
            name = "n_hidden" if key[:1] == ("l",) else "".join(map(str, key[:1]))
            raise ValueError(f"{type(self).__name__}: {name} {cause}") from None

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any]]:
        # A copy, since calibration may come after the caller has changed the array.
        rows, labels = validate_data(self, X, y, copy=True, **self._array_checks())
        check_classification_targets(labels)
        return rows, labels

    def _class_numbers(self, labels: NDArray[Any]) -> Ints:
        self.classes_, y = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"needs at least two classes, got one class: {self.classes_[0]}")
        return y

    def _fit(self, X: Floats, labels: NDArray[Any], repeats: Floats | None = None) -> Self:
        y = self._class_numbers(labels)
        rows = X, y, X[:0], y[:0], len(self.classes_)
        return self._fit_on(
            Fold(*rows, costs=self._costs(y), grouping=find_copies(X), repeats=repeats)
        )

    def _fit_on(self, fold: Fold) -> Self:
        cell = self._method()
        seeds = Seeds((int(check_random_state(self.random_state).randint(2**31 - 1)),))
        self._fitted = CalibratedFit(cell, fold, FOLDS, seeds, partial(self._fit_model, cell))
        self.model_ = self._fitted.model
        return self

    def _costs(self, y: Ints) -> Floats | None:
        return None

    def _fit_model(self, cell: Any, train: TrainingSet) -> tuple[Any, CheapScores]:
        return cell.fit_with_held_out(train)  # type: ignore[no-any-return]

    def _scores(self, X: ArrayLike) -> Floats:
        """Give each class's score for each row."""
        inputs = self._inputs(X)
        return per_class(self.model_.scores(inputs))

    def _inputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        return self._fitted.preparation(self._raw_rows(X))

    def _raw_rows(self, X: ArrayLike) -> Floats:
        return np.asarray(validate_data(self, X, reset=False, **self._array_checks()))

    def _array_checks(self) -> dict[str, Any]:
        takes_gaps = self.__sklearn_tags__().input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if takes_gaps else True}


class ScoringClassifier(MethodClassifier):
    """A classifier whose model predicts the class with the largest score."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give a score for each class, or with two classes one score, positive for the second."""
        inputs = self._inputs(X)
        scores: Floats = self.model_.scores(inputs)
        if len(self.classes_) > 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]


class NetworkClassifier(ScoringClassifier):
    """A classifier whose model is one hidden layer and its output weights."""

    def hidden_output(self, X: ArrayLike) -> Floats:
        """Give H, with a row per sample and a column per node. X is scaled as in `fit`."""
        inputs = self._inputs(X)
        return np.asarray(self.model_.layer(inputs))

    @property
    def beta_(self) -> Floats:
        """The output weights, a row per node: one column for two classes, else one per class."""
        check_is_fitted(self, "model_")
        return np.asarray(self.model_.beta)
