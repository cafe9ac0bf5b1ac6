"""The tuned SVC of peers.yaml. Settings that are not named here are scikit-learn's defaults."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from elmbench import metrics


def balanced_svc() -> Any:
    return make_pipeline(StandardScaler(), TunedSVC())


class TunedSVC(ClassifierMixin, BaseEstimator):
    """A class-weighted RBF SVC, with C and γ chosen by Gmean in three inner folds."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        grid = {"C": [0.1, 1, 10, 100, 1000], "gamma": np.array([0.1, 0.5, 2.5]) / X.shape[1]}
        folds = StratifiedKFold(3, shuffle=True, random_state=self.random_state)
        search = GridSearchCV(SVC(class_weight="balanced"), grid, scoring=_gmean, cv=folds)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            self.best_ = search.fit(X, y).best_estimator_
        self.classes_ = self.best_.classes_
        return self

    def predict(self, X: Any) -> Any:
        return self.best_.predict(X)

    def decision_function(self, X: Any) -> Any:
        return self.best_.decision_function(X)


def _gmean(estimator: Any, X: Any, y: Any) -> float:
    predictions = estimator.predict(X)
    counts = metrics.confusion(y, predictions, max(y.max(), predictions.max()) + 1)
    return float(np.nan_to_num(metrics.gmean(counts)))  # a fold of one class favours no cell
