"""Builds other libraries' objects from a config's settings, seeded and on one thread."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from elmbench.errors import InputError, describe
from elmbench.seeds import Seeds

#: Settings that keep a library quiet and on one thread, with the names that overrule each.
_MANNERS: dict[str, list[tuple[Any, tuple[str, ...]]]] = {
    "lightgbm": [
        (1, ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads")),
        (-1, ("verbose", "verbosity")),
    ],
    "xgboost": [(1, ("n_jobs", "nthread"))],
    "catboost": [
        (1, ("thread_count",)),
        (False, ("allow_writing_files",)),
        (0, ("verbose", "silent", "logging_level")),
    ],
}


@dataclass(frozen=True)
class Blueprint:
    """An estimator or a sampler, yet to be given its settings."""

    prototype: Any
    required: tuple[str, ...]
    classes: Mapping[str, Any]  # what a setting may name with `class:`

    @cached_property
    def names(self) -> list[str]:
        """The names of the prototype's parameters.

        `get_params` is not enough: CatBoost lists only those that are set, and LightGBM only the
        usual ones.
        """
        names = list(self.prototype.get_params())
        for prefix, step in steps_of(self.prototype):
            names += [prefix + name for name in _signature(type(step)) if name != "**"]
            names += [prefix + name for name in _lightgbm_names(step)]
        return list(dict.fromkeys(names))

    def accepts(self, name: str) -> bool:
        """Say whether a config may give this parameter.

        Where a library takes any name, only a near miss of a known one can be caught.
        """
        owner, _, argument = name.rpartition("__")
        if name in self.names or (owner in self.names and owner not in _step_names(self.prototype)):
            return True
        step = dict(steps_of(self.prototype)).get(f"{owner}__" if owner else "")
        takes_any = (
            step is not None and "**" in _signature(type(step)) and not _lightgbm_names(step)
        )
        return (
            takes_any
            and not get_close_matches(name, self.names, cutoff=0.85)
            and argument.isidentifier()
        )

    def build(self, settings: Mapping[str, Any], seeds: Seeds | None = None, name: str = "") -> Any:
        """Make a copy of the prototype with these settings.

        With `seeds`, every `random_state` that is left open comes from them.
        """
        if lacking := [key for key in self.required if key not in settings]:
            raise ValueError(
                f"cannot make {type(self.prototype).__name__} without {', '.join(lacking)}"
            )
        made = clone(self.prototype)
        # Outer objects first, so that their own settings have something to go to.
        for key in sorted(settings, key=lambda key: key.count("__")):
            made.set_params(**{key: self._value(settings[key])})
        if seeds:
            _prepare(made, seeds, name)
        return made

    def check(self, settings: Mapping[str, Any]) -> None:
        """Raise any objection to the settings as a ValueError, which pydantic reports."""
        try:
            _refuse_bad_values(self.build(settings))
        except Exception as error:
            raise ValueError(
                str(error) if isinstance(error, ValueError) else describe(error)
            ) from None

    def _value(self, value: Any) -> Any:
        if isinstance(value, list):
            items = [self._value(item) for item in value]
            named = (
                len(items) == 2 and isinstance(items[0], str) and hasattr(items[1], "get_params")
            )
            return tuple(items) if named else items
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("class"), str):
            settings = {key: self._value(item) for key, item in value.items() if key != "class"}
            return self.classes[value["class"]](**settings)
        # A config's keys are always text, but class_weight wants class indices.
        return {int(key) if key.isdecimal() else key: item for key, item in value.items()}


def instance_of(part: Any) -> tuple[Any, list[str]]:
    """Give an instance of `part`, and the names of the arguments that it must still get.

    `part` is a class, an instance or a function that returns one.
    """
    name = getattr(part, "__name__", type(part).__name__)
    required = (
        [key for key, needed in _signature(part).items() if needed]
        if isinstance(part, type)
        else []
    )
    try:
        instance = part(**dict.fromkeys(required)) if callable(part) else part
    except Exception as error:
        raise InputError(
            f"cannot make {name} without arguments ({describe(error)}); "
            "build it in a file of your own and name that: file.py:name"
        ) from None
    if not hasattr(instance, "get_params"):
        raise InputError(
            f"{name} is neither an elmbench Method nor a scikit-learn estimator "
            "(one that derives from sklearn.base.BaseEstimator)"
        )
    return instance, required


def required_in(pipeline: Any, made: Sequence[tuple[Any, list[str]]]) -> tuple[str, ...]:
    """Name the steps' required arguments, from `instance_of`, as the pipeline's step__NAME."""
    named = zip(steps_of(pipeline), made, strict=True)
    return tuple(prefix + name for (prefix, _), (_, names) in named for name in names)


def steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """List a pipeline's steps with their parameters' prefixes, or else the estimator itself."""
    return [(f"{name}__", step) for name, step in getattr(estimator, "steps", ())] or [
        ("", estimator)
    ]


def library_of(estimator: Any) -> str:
    """Name the boosting library that the estimator's class derives from, or else its package."""
    modules = [kind.__module__.split(".")[0] for kind in type(estimator).__mro__]
    return next((module for module in modules if module in _MANNERS), modules[0])


def _step_names(estimator: Any) -> list[str]:
    return [name for name, _ in getattr(estimator, "steps", ())]


def _signature(kind: Any) -> dict[str, bool]:
    """Map each argument's name to whether it is required. "**" stands for any other."""
    with suppress(TypeError, ValueError):
        return {
            "**" if p.kind is p.VAR_KEYWORD else p.name: p.default is p.empty
            and p.kind is not p.VAR_KEYWORD
            for p in inspect.signature(kind).parameters.values()
            if p.kind is not p.VAR_POSITIONAL
        }
    return {}


def _lightgbm_names(estimator: Any) -> list[str]:
    if library_of(estimator) == "lightgbm":
        with suppress(ImportError, AttributeError):  # it has no public list
            from lightgbm.basic import _ConfigAliases

            aliases = _ConfigAliases._get_all_param_aliases()
            return [name for names in aliases.values() for name in names]
    return []


def is_unseeded_splitter(value: Any) -> bool:
    """Say whether the value is a cross-validator that would shuffle differently each time."""
    shuffles = hasattr(value, "get_n_splits") and getattr(value, "shuffle", True)
    return bool(shuffles) and getattr(value, "random_state", 0) is None


def _prepare(made: Any, seeds: Seeds, name: str) -> None:
    settings = made.get_params()
    open_seeds = {
        key: seeds.integer(name, key)
        for key, value in settings.items()
        if key.rpartition("__")[2] == "random_state" and value is None
    }
    made.set_params(**open_seeds)
    for key, part in [("", made), *settings.items()]:
        if is_unseeded_splitter(part):  # it has no set_params, but `clone` has copied it
            part.random_state = seeds.integer(name, key)
        library = library_of(part)
        manners = _MANNERS.get(library, []) if hasattr(part, "set_params") else []
        if manners and library == "catboost":
            manners = [*manners, (seeds.integer(name, key), ("random_seed", "random_state"))]
        for value, names in manners:
            if all(part.get_params().get(alias) is None for alias in names):
                part.set_params(**{names[0]: value})


def _refuse_bad_values(estimator: Any) -> None:
    """Fit each scikit-learn or imbalanced-learn step on no data, to refuse bad settings early.

    They check values only in `fit`, but before they look at the data.
    """
    for _, step in steps_of(estimator):
        if not type(step).__module__.startswith(("sklearn.", "imblearn.")):
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                step.fit(np.empty((0, 0)), np.empty(0))
        except Exception as error:
            if type(error).__name__ == "InvalidParameterError":
                raise
