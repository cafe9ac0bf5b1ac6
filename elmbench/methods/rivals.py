"""Defines the usual rivals of an ELM. Each imports its library only when it is fitted.

Settings that are not named here are the libraries' defaults.
"""

import warnings
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_random_state

from elmbench.arrays import Floats
from elmbench.datasets.dataset import Split
from elmbench.methods.auto_welm.threshold import best_offsets
from elmbench.methods.base import Count, Method, Positive
from elmbench.methods.boosters import CatBoostTrees, LightGBMTrees
from elmbench.methods.estimator import FittedEstimator
from elmbench.methods.resampling import Resampling
from elmbench.methods.thresholding import FOLDS, Thresholded, held_out_splits
from elmbench.methods.welm import ELM, WELM1
from elmbench.parts.network import ByBestScore
from elmbench.parts.training import HeldOut, TrainingSet
from elmbench.seeds import Seeds

RUSBOOST_DRAWS = 1000  # on glass2, over nine in ten can fail
SMALLEST_PROBABILITY = 1e-12


class SMOTEELM(Resampling, ELM):
    """ELM after SMOTE has brought every class up to the largest."""

    k_neighbors: Count = 5

    libraries = ("imblearn",)
    samplers = ("SMOTE",)
    unlisted_unless_given = (*ELM.unlisted_unless_given, "bags", "k_neighbors")

    def sampler_settings(self) -> dict[str, Any]:
        """Give SMOTE's number of neighbours."""
        return {"k_neighbors": self.k_neighbors}

    def make_samplers(self, seeds: Seeds) -> list[Any]:
        """Make SMOTE."""
        from imblearn.over_sampling import SMOTE

        seed = seeds.integer("sampler", "random_state")
        return [SMOTE(random_state=seed, **self.sampler_settings())]


class UnderBagging(Resampling, ELM):
    """A vote of ELMs, each fitted to a sample in which all classes have the rarest's size."""

    bags: Count = 10

    libraries = ("imblearn",)
    samplers = ("RandomUnderSampler",)

    def make_samplers(self, seeds: Seeds) -> list[Any]:
        """Make the sampler that draws one bag."""
        from imblearn.under_sampling import RandomUnderSampler

        return [RandomUnderSampler(random_state=seeds.integer("sampler", "random_state"))]


class TunedELM(Thresholded, ELM):
    """ELM, with a tuned threshold."""

    threshold: Literal["gmean", "f1"] | None = "gmean"

    saveable = False  # `elmbench fit` sets any model's threshold itself


class TunedWELM1(Thresholded, WELM1):
    """WELM-W1, with a tuned threshold."""

    threshold: Literal["gmean", "f1"] | None = "gmean"

    saveable = False


class Rival(Method):
    """A method that fits another library's estimator, which no model file can hold."""

    saveable = False
    timed_by_trials = True

    @classmethod
    def warm_up(cls) -> None:
        super().warm_up()
        import_module("sklearn.ensemble")

    def estimator(self, seed: int) -> Any:
        """Make the library's estimator."""
        raise NotImplementedError

    def fitted(self, train: TrainingSet) -> Any:
        """Fit the library's estimator."""
        return self.estimator(seed_of(train)).fit(train.X, train.y)

    def fit(self, train: TrainingSet) -> Any:
        return FittedEstimator(self.fitted(train), train.n_classes)


def seed_of(train: TrainingSet) -> int:
    """Give the seed for a library's estimator."""
    return train.seeds.integer("estimator", "random_state")


class EasyEnsemble(Rival):
    """EasyEnsemble: AdaBoost on each of several balanced samples."""

    n_estimators: Count = 10

    libraries = ("imblearn",)

    def estimator(self, seed: int) -> Any:
        """Make imbalanced-learn's classifier."""
        from imblearn.ensemble import EasyEnsembleClassifier

        return EasyEnsembleClassifier(self.n_estimators, random_state=seed)


class RUSBoost(Rival):
    """RUSBoost: AdaBoost with a new balanced sample in each round."""

    n_estimators: Count = 50
    learning_rate: Positive = 1.0

    libraries = ("imblearn",)

    def estimator(self, seed: int) -> Any:
        """Make imbalanced-learn's classifier."""
        from imblearn.ensemble import RUSBoostClassifier

        return RUSBoostClassifier(
            n_estimators=self.n_estimators, learning_rate=self.learning_rate, random_state=seed
        )

    def fitted(self, train: TrainingSet) -> Any:
        """Fit, and draw again while it gives up over a first stump no better than chance."""
        seed = seed_of(train)
        for _ in range(RUSBOOST_DRAWS):
            try:
                return self.estimator(seed).fit(train.X, train.y)
            except ValueError as error:
                if "worse than random" not in str(error):
                    raise
            seed = check_random_state(seed).randint(2**31 - 1)
        raise ValueError(f"none of RUSBoost's first {RUSBOOST_DRAWS} stumps was better than chance")


@dataclass(frozen=True)
class _Shifted(ByBestScore):
    """An estimator whose scores are moved by the offsets that set its threshold."""

    estimator: Any
    in_logs: bool
    offsets: Floats

    def scores(self, X: Floats) -> Floats:
        scores = _on_scale(self.estimator.predict_proba(X), self.in_logs) + self.offsets
        return scores[:, 1:] - scores[:, :1] if len(self.offsets) == 2 else scores


def _on_scale(probabilities: Floats, in_logs: bool) -> Floats:
    return np.log(np.maximum(probabilities, SMALLEST_PROBABILITY)) if in_logs else probabilities


class _Tuned(Rival):
    """A rival whose threshold is set by auto-welm's rule, on its own held-out probabilities."""

    #: Whether the probabilities crowd at 0 and 1, so that the threshold is set on their logarithms.
    in_logs: ClassVar[bool] = True

    def fit(self, train: TrainingSet) -> _Shifted:
        estimator = self.fitted(train)
        # A row's group or its neighbours in time would be in the trees that lack the row.
        held_out = None if train.grouping else self.out_of_bag(estimator, train)
        held_out = held_out or self._out_of_fold(train)
        offsets = best_offsets(_on_scale(held_out.scores, self.in_logs), train.y[held_out.rows])
        return _Shifted(estimator, self.in_logs, offsets)

    def out_of_bag(self, estimator: Any, train: TrainingSet) -> HeldOut | None:
        """Give held-out probabilities that take no further fit, if the estimator has any."""
        return None

    def _out_of_fold(self, train: TrainingSet) -> HeldOut:
        probabilities = np.zeros((len(train.y), train.n_classes))
        judged = np.zeros(len(train.y), dtype=bool)
        for split in _folds(train):
            known, y = np.unique(train.y[split.train], return_inverse=True)
            judged[split.test] = True
            if len(known) == 1:
                probabilities[split.test, known[0]] = 1
                continue
            fitted = self.fitted(replace(train.take(split.train), y=y, n_classes=len(known)))
            probabilities[np.ix_(split.test, known)] = fitted.predict_proba(train.X[split.test])
        return HeldOut(np.flatnonzero(judged), probabilities[judged])


def _folds(train: TrainingSet) -> list[Split]:
    if train.grouping or train.class_sizes.max() < FOLDS:
        return list(held_out_splits(train))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed_of(train))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [Split(*parts) for parts in folds.split(train.X, train.y)]


class TunedLogistic(_Tuned):
    """Class-weighted logistic regression on standardised inputs, with a tuned threshold."""

    C: Positive = 1.0

    def estimator(self, seed: int) -> Any:
        """Make scikit-learn's classifier behind its scaler."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        regression = LogisticRegression(C=self.C, class_weight="balanced", max_iter=1000)
        return make_pipeline(StandardScaler(), regression)


class _Forest(_Tuned):
    """Trees on bootstrap samples, whose out-of-bag votes are held-out scores."""

    n_estimators: Count = 200
    min_samples_leaf: Count = 1

    in_logs = False
    unlisted_unless_given = ("n_estimators", "min_samples_leaf")

    def tree_settings(self) -> dict[str, int]:
        """Give the parameters that the library's forest takes."""
        return {name: getattr(self, name) for name in _Forest.model_fields}


class TunedForest(_Forest):
    """A balanced random forest, with a tuned threshold."""

    libraries = ("imblearn",)

    def estimator(self, seed: int) -> Any:
        """Make imbalanced-learn's classifier."""
        from imblearn.ensemble import BalancedRandomForestClassifier

        return BalancedRandomForestClassifier(**self.tree_settings(), random_state=seed)

    def out_of_bag(self, estimator: Any, train: TrainingSet) -> HeldOut:
        """Give each row the vote of the trees whose balanced sample lacks it.

        imbalanced-learn's own `oob_score` looks only within each tree's balanced sample.
        """
        votes, voters = np.zeros((len(train.y), train.n_classes)), np.zeros((len(train.y), 1))
        rows = np.ascontiguousarray(train.X, dtype=np.float32)
        for tree, sampler in zip(estimator.estimators_, estimator.samplers_, strict=True):
            unseen = np.ones(len(rows), dtype=bool)
            unseen[sampler.sample_indices_] = False
            votes[unseen] += tree.predict_proba(rows[unseen], check_input=False)
            voters[unseen] += 1
        return HeldOut(np.arange(len(rows)), votes / np.maximum(voters, 1))


class TunedExtraTrees(_Forest):
    """Extra trees on bootstrap samples, with a tuned threshold."""

    def estimator(self, seed: int) -> Any:
        """Make scikit-learn's classifier."""
        from sklearn.ensemble import ExtraTreesClassifier

        settings = self.tree_settings()
        return ExtraTreesClassifier(**settings, bootstrap=True, oob_score=True, random_state=seed)

    def out_of_bag(self, estimator: Any, train: TrainingSet) -> HeldOut:
        """Give each row the vote of the trees whose sample lacks it."""
        return HeldOut(np.arange(len(train.y)), estimator.oob_decision_function_)


class TunedLightGBM(_Tuned):
    """Class-weighted LightGBM, with a tuned threshold."""

    n_estimators: Count = 100
    learning_rate: Positive = 0.1
    num_leaves: Count = 31
    min_child_samples: Count = 20

    libraries = ("lightgbm",)
    raw_inputs = True
    unlisted_unless_given = ("n_estimators", "learning_rate", "num_leaves", "min_child_samples")

    def fitted(self, train: TrainingSet) -> LightGBMTrees:
        """Fit LightGBM's classifier."""
        settings = {name: getattr(self, name) for name in TunedLightGBM.model_fields}
        return LightGBMTrees.fit(train, seed_of(train), balanced=True, **settings)


class TunedCatBoost(_Tuned):
    """Class-weighted CatBoost, with a tuned threshold."""

    iterations: Count = 1000
    depth: Count = 6
    learning_rate: Positive | None = None  # CatBoost then picks one by the number of rows

    libraries = ("catboost",)
    raw_inputs = True

    def fitted(self, train: TrainingSet) -> CatBoostTrees:
        """Fit CatBoost's classifier."""
        settings = {name: getattr(self, name) for name in TunedCatBoost.model_fields}
        return CatBoostTrees.fit(train, seed_of(train), balanced=True, **settings)
