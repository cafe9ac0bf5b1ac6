"""Offers the methods as scikit-learn estimators. They call the same code as the runner."""

from elmbench.estimators.automatic import AutoWELMClassifier
from elmbench.estimators.classifiers import (
    BWELMClassifier,
    CSDELMClassifier,
    DEWELMClassifier,
    EASRCClassifier,
    KernelWELMClassifier,
    PSOWELMClassifier,
    WELMClassifier,
)

__all__ = [
    "AutoWELMClassifier",
    "BWELMClassifier",
    "CSDELMClassifier",
    "DEWELMClassifier",
    "EASRCClassifier",
    "KernelWELMClassifier",
    "PSOWELMClassifier",
    "WELMClassifier",
]
