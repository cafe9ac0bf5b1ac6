"""Extreme learning machines on imbalanced data: an experiment runner, and estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from elmbench.version import __version__

if TYPE_CHECKING:
    from elmbench.estimators import (
        AutoWELMClassifier,
        BWELMClassifier,
        CSDELMClassifier,
        DEWELMClassifier,
        EASRCClassifier,
        KernelWELMClassifier,
        PSOWELMClassifier,
        WELMClassifier,
    )
    from elmbench.model.making import fit
    from elmbench.model.model import Model, load_model
    from elmbench.results.results import load_results

__all__ = [
    "AutoWELMClassifier",
    "BWELMClassifier",
    "CSDELMClassifier",
    "DEWELMClassifier",
    "EASRCClassifier",
    "KernelWELMClassifier",
    "Model",
    "PSOWELMClassifier",
    "WELMClassifier",
    "__version__",
    "fit",
    "load_model",
    "load_results",
]

_MODULES = {
    "Model": "elmbench.model.model",
    "fit": "elmbench.model.making",
    "load_model": "elmbench.model.model",
    "load_results": "elmbench.results.results",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without scikit-learn.
    if name in __all__:
        return getattr(import_module(_MODULES.get(name, "elmbench.estimators")), name)
    raise AttributeError(f"module 'elmbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
