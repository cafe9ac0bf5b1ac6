"""Fits LightGBM and CatBoost, quietly and on one thread, and tells them which inputs are levels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from elmbench.arrays import Floats
from elmbench.parts.training import TrainingSet


def _coded(train: TrainingSet) -> list[int]:
    return list(train.origins.coded) if train.origins else []


@dataclass(frozen=True)
class LightGBMTrees:
    """A fitted LightGBM classifier."""

    estimator: Any

    @classmethod
    def fit(cls, train: TrainingSet, seed: int, balanced: bool, **settings: Any) -> Self:
        """Fit with these of the library's settings."""
        from lightgbm import LGBMClassifier

        weights = "balanced" if balanced else None
        estimator = LGBMClassifier(
            **settings, class_weight=weights, n_jobs=1, verbose=-1, random_state=seed
        )
        return cls(estimator.fit(train.X, train.y, categorical_feature=_coded(train) or "auto"))

    def predict_proba(self, X: Floats, rounds: int | None = None, /) -> Floats:
        """Give the class probabilities after so many rounds, or after all."""
        return np.asarray(self.estimator.predict_proba(X, num_iteration=rounds))


@dataclass(frozen=True)
class CatBoostTrees:
    """A fitted CatBoost classifier."""

    estimator: Any
    coded: list[int]

    @classmethod
    def fit(cls, train: TrainingSet, seed: int, balanced: bool, **settings: Any) -> Self:
        """Fit with these of the library's settings."""
        from catboost import CatBoostClassifier

        estimator = CatBoostClassifier(
            **settings,
            auto_class_weights="Balanced" if balanced else None,
            thread_count=1,
            allow_writing_files=False,
            verbose=0,
            random_seed=seed,
        )
        trees = cls(estimator, _coded(train))
        estimator.fit(trees._rows(train.X), train.y, cat_features=trees.coded or None)
        return trees

    def predict_proba(self, X: Floats, rounds: int | None = None, /) -> Floats:
        """Give the class probabilities after so many rounds, or after all."""
        rows = self._rows(X)
        return np.asarray(self.estimator.predict_proba(rows, ntree_end=rounds or 0, thread_count=1))

    def _rows(self, X: Floats) -> Any:
        """Make whole numbers of the levels, as CatBoost demands. A gap is a level of its own."""
        if not self.coded:
            return X
        rows = X.astype(object)
        rows[:, self.coded] = np.nan_to_num(X[:, self.coded], nan=-1).astype(int)
        return rows
