"""A new method in one function: the weight of each training row."""

from elmbench.arrays import Floats
from elmbench.methods import TrainingSet


def weights(train: TrainingSet, beta: float = 0.999) -> Floats:
    """Rare rows weigh more, but each further row of a class counts for a little less."""
    return (1 - beta) / (1 - beta ** train.class_sizes[train.y])
