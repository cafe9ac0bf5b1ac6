"""Wraps any scikit-learn classifier or pipeline as a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from itertools import dropwhile, takewhile
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict, model_serializer, model_validator
from sklearn.base import RegressorMixin
from sklearn.pipeline import make_pipeline

from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError
from elmbench.methods.base import Method
from elmbench.methods.outside import (
    Blueprint,
    instance_of,
    is_unseeded_splitter,
    library_of,
    required_in,
)
from elmbench.methods.samplers import as_step, origins_after, resample
from elmbench.parts.training import TrainingSet
from elmbench.ranking import for_all_classes, per_class


@dataclass(frozen=True)
class FittedEstimator:
    """A fitted scikit-learn classifier, as a model with labels and perhaps scores."""

    estimator: Any
    n_classes: int

    def predict(self, X: Floats) -> Ints:
        """Give the estimator's labels."""
        labels = np.asarray(self.estimator.predict(X))
        return labels[:, 0] if labels.shape == (len(X), 1) else labels  # as CatBoost gives them

    def scores(self, X: Floats) -> Floats | None:
        """Give the estimator's class scores, or None if it has none.

        As scikit-learn's scorers do, it prefers margins for two classes and probabilities for more.
        """
        names = ["decision_function", "predict_proba"][:: 1 if self.n_classes == 2 else -1]
        if self.n_classes > 2 and _scores_pairs(self.estimator):
            names.remove("decision_function")
        name = next((name for name in names if hasattr(self.estimator, name)), None)
        if name is None:
            return None
        scores = np.asarray(getattr(self.estimator, name)(X), dtype=float).reshape(len(X), -1)
        known = np.asarray(getattr(self.estimator, "classes_", range(self.n_classes)), dtype=int)
        if np.array_equal(known, range(self.n_classes)):
            return scores
        # A sampler may have dropped a class, and `classes_` need not be sorted.
        return for_all_classes(
            scores if len(known) == 1 else per_class(scores), known, self.n_classes
        )


def _scores_pairs(estimator: Any) -> bool:
    """Say whether an SVC in the estimator gives a column for each pair of classes.

    With three classes, that looks like a column for each class.
    """
    settings = estimator.get_params().items()
    return any(name.endswith("decision_function_shape") and v == "ovo" for name, v in settings)


class EstimatorMethod(Method):
    """A method that fits a scikit-learn estimator.

    The parameters are the estimator's, with `step__name` within a pipeline.
    """

    model_config = ConfigDict(extra="allow")

    scale_inputs: bool = True

    blueprint: ClassVar[Blueprint]
    saveable = False

    @classmethod
    def parameter_names(cls) -> list[str]:
        """List `scale_inputs` and the names that the estimator's `set_params` takes."""
        return ["scale_inputs", *cls.blueprint.names]

    @classmethod
    def accepts(cls, name: str) -> bool:
        """Say whether a config may give this parameter.

        Some libraries take more names than they list.
        """
        return super().accepts(name) or cls.blueprint.accepts(name)

    @model_validator(mode="after")
    def _accepted(self) -> Self:
        self.blueprint.check(self.model_extra or {})
        return self

    @model_serializer
    def _plain(self) -> dict[str, Any]:
        return {"scale_inputs": self.scale_inputs, **(self.model_extra or {})}

    def wants_scaling(self) -> bool:
        """Ask for scaled inputs, unless the config turns `scale_inputs` off."""
        return self.scale_inputs

    def fit(self, train: TrainingSet) -> FittedEstimator:
        """Build the estimator and fit it.

        Every `random_state` that is left open comes from the run's seed.
        """
        estimator = self.blueprint.build(self.model_extra or {}, train.seeds, "estimator")
        X, y, origins = train.X, train.y, train.origins
        transformers = {}
        # Steps are fitted here for as long as a sampler can be shown the data set's own columns.
        for name, step in _up_to_last_sampler(estimator):
            if _is_sampler(step):
                X, y = resample(step, X, y, origins)
            elif not (origins and origins.nominal):
                break
            elif step not in (None, "passthrough"):
                before, X = X, _transformed(step, X, y)
                origins, transformers[name] = origins_after(step, before, X, origins), step
            estimator.set_params(**{name: "passthrough"})
            if transformers and origins is None:
                break
        for name, step in _up_to_last_sampler(estimator):
            if _is_sampler(step):
                estimator.set_params(**{name: as_step(step)})
        estimator.fit(X, y)
        if transformers:
            estimator.set_params(**transformers)
        return FittedEstimator(estimator, train.n_classes)


def _transformed(step: Any, X: Floats, y: Ints) -> Any:
    """Fit the step and transform a copy of X, since a step may work in place."""
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X.copy(), y)
    return step.fit(X, y).transform(X.copy())


def _is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def _up_to_last_sampler(estimator: Any) -> list[tuple[str, Any]]:
    steps = getattr(estimator, "steps", [])
    return list(dropwhile(lambda step: not _is_sampler(step[1]), reversed(steps)))[::-1]


def method_for(
    parts: Sequence[Any], classes: Mapping[str, Any] | None = None
) -> type[EstimatorMethod]:
    """Make a method from estimator classes, instances or functions that return one."""
    made = [instance_of(part) for part in parts]
    steps = [step for step, _ in made]
    # One that wraps another, as GridSearchCV does, gets `predict` only with its required arguments.
    last = type(steps[-1]) if made[-1][1] else steps[-1]
    if not (hasattr(last, "fit") and hasattr(last, "predict")):
        raise InputError(f"{type(steps[-1]).__name__} has no fit and predict, so is no classifier")
    if isinstance(steps[-1], RegressorMixin):
        raise InputError(f"{type(steps[-1]).__name__} is a regressor, not a classifier")
    if any(map(_is_sampler, steps)):
        from imblearn.pipeline import make_pipeline as make_sampling_pipeline

        whole = make_sampling_pipeline(*steps)
    else:
        whole = make_pipeline(*steps) if len(steps) > 1 else steps[0]

    required = required_in(whole, made) if len(steps) > 1 else made[0][1]
    sampling = [step for _, step in _up_to_last_sampler(whole)]
    leading = list(takewhile(_is_sampler, sampling))

    named = (kind for kind in (classes or {}).values() if hasattr(kind, "get_n_splits"))
    splits = any(map(is_unseeded_splitter, whole.get_params().values())) or any(
        "random_state" in signature(kind).parameters for kind in named
    )

    class Wrapped(EstimatorMethod):
        blueprint = Blueprint(whole, tuple(required), classes or {})
        # The first revision gave CatBoost one seed every time, and splitters none.
        results_revision = 1 + any(library_of(step) == "catboost" for step in steps) + splits
        rejects = bool(getattr(steps[-1], "rejects", False))
        samplers = tuple(type(step).__name__ for step in leading)
        later_samplers = tuple(
            type(step).__name__ for step in sampling[len(leading) :] if _is_sampler(step)
        )

    return Wrapped
