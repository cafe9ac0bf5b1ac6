"""Named recipes over the parts in `elmbench.elm`, and the bases for a user's own methods."""

from elmbench.methods.base import Method, Model, Outcome, Shape
from elmbench.methods.search import SearchProblem, WeightSearch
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
]
