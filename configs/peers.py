"""The classifiers of peers.yaml. Settings that are not named here are the libraries' defaults."""

import warnings
from contextlib import suppress
from typing import Any, Self

import numpy as np
from imblearn.ensemble import (
    BalancedRandomForestClassifier,
    EasyEnsembleClassifier,
    RUSBoostClassifier,
)
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from elmbench import metrics


def balanced_forest() -> Any:
    return BalancedRandomForestClassifier()


def easy_ensemble() -> Any:
    return EasyEnsembleClassifier()


def rusboost() -> Any:
    return RetryingRUSBoost()


def balanced_svc() -> Any:
    return make_pipeline(StandardScaler(), TunedSVC())


def smote_logistic() -> Any:
    return make_pipeline(StandardScaler(), SmallClassSMOTE(), LogisticRegression(max_iter=1000))


def weighted_boosting() -> Any:
    return HistGradientBoostingClassifier(class_weight="balanced")


class RetryingRUSBoost(RUSBoostClassifier):
    """RUSBoost gives up if its first stump is no better than chance; this draws again."""

    def fit(self, X: Any, y: Any) -> Self:
        for _ in range(1000):  # on glass2, over nine draws in ten can fail
            with suppress(ValueError):
                return super().fit(X, y)
            self.random_state = check_random_state(self.random_state).randint(2**31 - 1)
        return super().fit(X, y)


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


def _gmean(estimator: Any, X: Any, y: Any) -> float:
    predictions = estimator.predict(X)
    counts = metrics.confusion(y, predictions, max(y.max(), predictions.max()) + 1)
    return float(np.nan_to_num(metrics.gmean(counts)))  # a fold of one class favours no cell


class SmallClassSMOTE(BaseEstimator):
    """SMOTE with fewer neighbours where a class has under six rows, and copies where it has one."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> Any:
        neighbours = min(5, np.bincount(y).min() - 1)
        sampler = SMOTE(k_neighbors=neighbours) if neighbours else RandomOverSampler()
        return sampler.set_params(random_state=self.random_state).fit_resample(X, y)
