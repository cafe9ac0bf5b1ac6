"""Defines the built-in methods from `elmbench.parts`, and the bases for a user's methods."""

from elmbench.methods.base import Method, Model, Outcome, Shape
from elmbench.methods.search import SearchProblem, WeightSearch
from elmbench.parts.network import ridge_solve
from elmbench.parts.training import HeldOut, TrainingSet

__all__ = [
    "HeldOut",
    "Method",
    "Model",
    "Outcome",
    "SearchProblem",
    "Shape",
    "TrainingSet",
    "WeightSearch",
    "ridge_solve",
]
