"""The classifiers of peers.py, given auto-welm's rule for the threshold."""

from typing import Any, Self

import numpy as np
import peers
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from elmbench.methods.auto_welm.threshold import best_offsets


class Thresholded(ClassifierMixin, BaseEstimator):
    """A binary classifier whose threshold is set on its out-of-fold scores."""

    def __init__(self, peer: str = "balanced_forest", random_state: int | None = None) -> None:
        self.peer = peer
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        estimator = getattr(peers, self.peer)()
        seeded = (name for name in estimator.get_params() if name.endswith("random_state"))
        self.fitted_ = estimator.set_params(**dict.fromkeys(seeded, self.random_state)).fit(X, y)
        if self.peer == "balanced_svc":  # C and γ are chosen once, not again in each fold
            self.fitted_.steps[-1] = ("svc", self.fitted_[-1].best_)
        has_margin = hasattr(self.fitted_, "decision_function")
        self.output_ = "decision_function" if has_margin else "predict_proba"
        folds = StratifiedKFold(3, shuffle=True, random_state=self.random_state)
        held_out = cross_val_predict(clone(self.fitted_), X, y, cv=folds, method=self.output_)
        (self.offset_,) = best_offsets(_one_column(held_out), y)
        self.classes_ = np.arange(2)
        return self

    def predict(self, X: Any) -> Any:
        scores = _one_column(getattr(self.fitted_, self.output_)(X))
        return (scores[:, 0] + self.offset_ > 0).astype(int)


def _one_column(scores: Any) -> Any:
    return scores[:, None] if scores.ndim == 1 else scores[:, 1:] - scores[:, :1]
